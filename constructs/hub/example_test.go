package hub_test

import (
	"fmt"
	"log"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
)

func ExampleNew() {
	stack := cdktf.NewTerraformStack(cdktf.Testing_App(nil), jsii.String("edge"))

	nics := []vmseries.NetworkInterface{{Subnetwork: "mgmt"}, {Subnetwork: "trust"}}
	h, err := hub.New(stack, "hub", hub.Props{
		Project: "acme-hub",
		Region:  "us-east1",
		Networks: map[string]hub.NetworkProps{
			"mgmt": {CIDR: "10.0.0.0/28"},
			"trust": {
				CIDR:   "10.0.2.0/28",
				Allow:  map[string]hub.AllowRule{"spokes": {Source: []string{"10.1.0.0/16"}}},
				Routes: map[string]hub.Route{"default": {Destination: "0.0.0.0/0", Via: "outbound"}},
			},
			"shop": {CIDR: "10.1.0.0/24", Hub: "trust"},
		},
		LoadBalancers: map[string]hub.LoadBalancerProps{
			"outbound": {Type: hub.Internal, Fleet: "edge", Subnetwork: "trust"},
		},
		Firewalls: map[string]vmseries.Props{
			"fw-a": {Fleet: "edge", Zone: "us-east1-b", NetworkInterfaces: nics},
			"fw-b": {Fleet: "edge", Zone: "us-east1-c", NetworkInterfaces: nics},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	cdktf.NewTerraformOutput(stack, jsii.String("next_hop"), &cdktf.TerraformOutputConfig{Value: h.LoadBalancers["outbound"].IPAddress()})

	fmt.Println(h.Firewalls["fw-b"].Name())
	// Output: fw-b
}
