package vmseries_test

import (
	"fmt"
	"log"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/constructs/vmseries"
)

func ExampleNew() {
	stack := cdktf.NewTerraformStack(cdktf.Testing_App(nil), jsii.String("edge"))

	fw, err := vmseries.New(stack, "fw-a", vmseries.Props{
		Project:          "acme-net",
		Zone:             "us-east1-b",
		Image:            "vmseries-flex-byol-1114h7",
		BootstrapOptions: map[string]string{"type": "dhcp-client", "authcodes": secret.Variable("authcodes")},
		NetworkInterfaces: []vmseries.NetworkInterface{
			{Subnetwork: "mgmt", CreatePublicIP: true},
			{Subnetwork: "trust", PrivateIP: "10.10.2.2"},
		},
		Lifecycle: lifecycle.Options{Redeploy: "r2"},
	})
	if err != nil {
		log.Fatal(err)
	}
	cdktf.NewTerraformOutput(stack, jsii.String("management"), &cdktf.TerraformOutputConfig{Value: fw.PublicIPs()[0]})

	fmt.Println(fw.Name())
	// Output: fw-a-r2
}
