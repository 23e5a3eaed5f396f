package secret_test

import (
	"fmt"
	"log"
	"regexp"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/constructs/vmseries"
)

func ExampleVariable() {
	stack := cdktf.NewTerraformStack(cdktf.Testing_App(nil), jsii.String("edge"))

	_, err := vmseries.New(stack, "fw-a", vmseries.Props{
		Project:           "acme-net",
		Zone:              "us-east1-b",
		NetworkInterfaces: []vmseries.NetworkInterface{{Subnetwork: "mgmt"}},
		BootstrapOptions:  map[string]string{"authcodes": secret.Variable("licence")}, // from TF_VAR_licence
	})
	if err != nil {
		log.Fatal(err)
	}

	synthesized := *cdktf.Testing_Synth(stack, nil)
	fmt.Println(regexp.MustCompile(`"authcodes": ".*"`).FindString(synthesized))
	// Output: "authcodes": "${var.licence}"
}
