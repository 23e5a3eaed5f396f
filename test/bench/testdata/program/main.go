// Program synthesizes the benchmark's firewalls as a Go user would, on the constructs.
//
// usage: program COUNT OUTDIR
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/vmseries"
)

func main() {
	defer jsii.Close() // It waits for Node, whose CPU time then counts as ours.
	count, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	app := cdktf.NewApp(&cdktf.AppConfig{Outdir: &os.Args[2], StackTraces: jsii.Bool(false)})
	stack := cdktf.NewTerraformStack(app, jsii.String("bench-vmseries"))
	for i := range count {
		_, err := vmseries.New(stack, fmt.Sprint("fw-", i), vmseries.Props{
			Project:             "acme-net",
			Zone:                "us-east1-b",
			Image:               "vmseries-flex-byol-10210h9",
			Fleet:               "edge",
			CreateInstanceGroup: true,
			BootstrapOptions:    map[string]string{"type": "dhcp-client"},
			NetworkInterfaces: []vmseries.NetworkInterface{
				{Network: "untrust", Subnetwork: "untrust", CreatePublicIP: true}, {Subnetwork: "mgmt"}, {Subnetwork: "trust"},
			},
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	app.Synth()
}
