// Command network is a user's own CDKTF app, in a module of its own. Each argument is a firewall,
// as KEY or KEY=SUFFIX.
package main

import (
	"flag"
	"log"
	"strings"
	"time"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/constructs/vmseries"
)

func main() {
	name := flag.String("stack", "edge", "the stack's name")
	image := flag.String("image", "vmseries-flex-byol-10210h9", "the firewalls' image")
	retire := flag.String("retire", "", "an address to retire")
	flag.Parse()
	defer jsii.Close()

	app := cdktf.NewApp(nil)
	stack := cdktf.NewTerraformStack(app, name)
	for _, firewall := range flag.Args() {
		key, suffix, _ := strings.Cut(firewall, "=")
		if _, err := vmseries.New(stack, key, vmseries.Props{
			Project:             "acme-net",
			Zone:                "us-east1-b",
			Image:               *image,
			CreateInstanceGroup: true,
			BootstrapOptions:    map[string]string{"vm-auth-key": secret.Variable("key")},
			NetworkInterfaces:   []vmseries.NetworkInterface{{Network: "untrust", Subnetwork: "untrust"}, {Subnetwork: "mgmt"}},
			Fleet:               "edge",
			Health:              &vmseries.Health{Command: []string{"./healthy.sh"}, Timeout: vmseries.Duration(time.Minute), Interval: vmseries.Duration(time.Second / 10)},
			Lifecycle:           lifecycle.Options{Redeploy: suffix},
		}); err != nil {
			log.Fatal(err)
		}
	}
	cdktf.NewTerraformOutput(stack, jsii.String("password"), &cdktf.TerraformOutputConfig{Value: "hunter2", Sensitive: jsii.Bool(true)})
	if *retire != "" {
		if err := lifecycle.Retire(stack, *retire); err != nil {
			log.Fatal(err)
		}
	}
	app.Synth()
}
