// Loadbalancer is a CDKTF app that uses standpat as a library. It puts firewalls in a stack of its
// own, beside its own networks and an internal load balancer.
//
//	go run . -project acme-net fw-a fw-b               # two firewalls
//	go run . -project acme-net fw-a=r2 fw-b            # redeploy one
//	go run . -project acme-net -retire fw-b fw-a=r2    # retire the other
//
// Each writes cdktf.out/stacks/edge, for Terraform to apply.
package main

import (
	"flag"
	"log"
	"os"
	"strings"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/vmseries"
)

var (
	project = flag.String("project", os.Getenv("GOOGLE_PROJECT"), "the Google Cloud project")
	retire  = flag.String("retire", "", "a firewall that is meant to be deleted")
	module  = flag.String("module", "", "a folder with the vendor's module, to call that")
)

const (
	region = "us-east1"
	zone   = "us-east1-b"
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	firewalls := flag.Args()
	if len(firewalls) == 0 {
		firewalls = []string{"fw-a", "fw-b"}
	}
	if err := synth(firewalls); err != nil {
		log.Fatal(err)
	}
}

// synth takes each firewall as KEY or KEY=SUFFIX.
func synth(firewalls []string) error {
	defer jsii.Close()
	app := cdktf.NewApp(nil)
	stack := cdktf.NewTerraformStack(app, jsii.String("edge"))
	if err := lifecycle.Protect(stack); err != nil {
		return err
	}

	trust, trustSubnetwork := network(stack, "trust", "10.10.2.0/24")
	_, managementSubnetwork := network(stack, "mgmt", "10.10.1.0/24")

	probes := resource(stack, "firewall", "allow-probes", map[string]any{
		"network": trust, "source_ranges": []string{"35.191.0.0/16", "130.211.0.0/22"}, "allow": map[string]any{"protocol": "tcp"},
	})

	var backends []any
	for _, firewall := range firewalls {
		key, suffix, _ := strings.Cut(firewall, "=")
		props := vmseries.Props{
			Project:             *project,
			Zone:                zone,
			Image:               "vmseries-flex-byol-1114h7",
			BootstrapOptions:    map[string]string{"type": "dhcp-client", "mgmt-interface-swap": "enable"},
			CreateInstanceGroup: true,
			// References go in...
			NetworkInterfaces: []vmseries.NetworkInterface{{Network: trust, Subnetwork: trustSubnetwork}, {Subnetwork: managementSubnetwork}},
			Dependencies:      []string{probes},
			Lifecycle:         lifecycle.Options{Redeploy: suffix},
		}
		if *module != "" {
			props.Module = &vmseries.Module{Source: *module}
		}
		fw, err := vmseries.New(stack, key, props)
		if err != nil {
			return err
		}

		// ...and come out. A redeploy changes neither of these.
		backends = append(backends, map[string]any{"group": fw.InstanceGroupSelfLink(), "balancing_mode": "CONNECTION"})
		resource(stack, "route", "via-"+key, map[string]any{
			"network": trust, "dest_range": "0.0.0.0/0", "next_hop_ip": fw.PrivateIPs()[0], "tags": []string{"via-" + key},
		})
	}
	if *retire != "" {
		if err := lifecycle.Retire(stack, "firewall/"+*retire); err != nil {
			return err
		}
	}

	health := resource(stack, "health_check", "firewalls", map[string]any{"tcp_health_check": map[string]any{"port": 80}})
	resource(stack, "region_backend_service", "firewalls", map[string]any{
		"region": region, "network": trust, "health_checks": []string{health}, "backend": backends,
	})

	cdktf.Aspects_Of(stack).Add(&label{key: "team", value: "netops"})
	app.Synth()
	return nil
}

func network(scope constructs.Construct, name, cidr string) (network, subnetwork string) {
	network = resource(scope, "network", name, map[string]any{"auto_create_subnetworks": false})
	return network, resource(scope, "subnetwork", name, map[string]any{"network": network, "region": region, "ip_cidr_range": cidr})
}

// resource adds a google_compute_KIND and returns its self link. An app that has the provider's
// generated bindings would use those, whose references work in the same way.
func resource(scope constructs.Construct, kind, name string, attributes map[string]any) string {
	r := cdktf.NewTerraformResource(scope, jsii.Sprintf("%s-%s", kind, name), &cdktf.TerraformResourceConfig{
		TerraformResourceType: jsii.String("google_compute_" + kind),
	})
	attributes["name"], attributes["project"] = name, *project
	for key, value := range attributes {
		r.AddOverride(&key, value)
	}
	return *r.GetStringAttribute(jsii.String("self_link"))
}

// label is an Aspect that labels everything that can have a label.
type label struct{ key, value string }

func (l *label) Visit(node constructs.IConstruct) {
	path := "labels." + l.key
	switch node := node.(type) {
	case cdktf.TerraformResource:
		if kind := *node.TerraformResourceType(); kind == "google_compute_instance" || kind == "google_compute_address" {
			node.AddOverride(&path, l.value)
		}
	case cdktf.TerraformModule: // an Aspect cannot see inside, but the vendor's module labels its VM
		node.AddOverride(&path, l.value)
	}
}
