package fwaas_test

import (
	"fmt"
	"log"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/fwaas"
)

func Example() {
	stack := cdktf.NewTerraformStack(cdktf.Testing_App(nil), jsii.String("edge"))

	props := fwaas.PolicyProps{
		Networks: fwaas.Networks{"office": {"198.51.100.0/24", "2001:db8:10::/48"}},
		Rules: []fwaas.Rule{
			{Name: "ssh", Action: fwaas.Allow, Protocol: fwaas.TCP, Source: []string{"office"}, DestinationPort: []string{"22"}},
			{Name: "rest", Action: fwaas.Reject, IPVersion: fwaas.BothVersions},
		},
		Expect: []fwaas.Expectation{{Flow: "tcp office -> any:22", Verdict: fwaas.Allow}},
	}
	if err := props.InsertBefore("rest", fwaas.Rule{Name: "ping", Action: fwaas.Allow, Protocol: fwaas.ICMP}); err != nil {
		log.Fatal(err)
	}
	ingress, err := fwaas.NewPolicy(stack, "ingress", props)
	if err != nil {
		log.Fatal(err)
	}

	port := cdktf.NewTerraformVariable(stack, jsii.String("router_port"), &cdktf.TerraformVariableConfig{})
	group, err := fwaas.NewGroup(stack, "perimeter", fwaas.GroupProps{Ingress: ingress, Ports: []string{*port.StringValue()}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*group.Node().Path())

	// A rule that would lock the office out is refused before anything is synthesized.
	if err := props.InsertBefore("ssh", fwaas.Rule{Name: "guests", Source: []string{"198.51.100.200"}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(props.Validate() != nil)

	// Output:
	// edge/perimeter
	// true
}
