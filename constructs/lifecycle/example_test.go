package lifecycle_test

import (
	"fmt"
	"log"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/vmseries"
)

func Example() {
	stack := cdktf.NewTerraformStack(cdktf.Testing_App(nil), jsii.String("edge"))

	// A new suffix is the request to replace the VM.
	fw, err := vmseries.New(stack, "fw-a", vmseries.Props{
		Project:           "acme-net",
		Zone:              "us-east1-b",
		NetworkInterfaces: []vmseries.NetworkInterface{{Subnetwork: "mgmt"}},
		Lifecycle:         lifecycle.Options{Redeploy: "r2", IgnoreChanges: []string{"labels"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fw.Name())

	// Only an object that is no longer in the stack can be retired.
	fmt.Println(lifecycle.Retire(stack, "firewall/fw-old"))
	fmt.Println(lifecycle.Retire(stack, "firewall/fw-a"))

	// Output:
	// fw-a-r2
	// <nil>
	// firewall/fw-a is both configured and retired; remove one or the other
}
