package stacks_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/stacks"
)

func ExampleSynth() {
	env, err := config.Load("../config/environments/dev.yaml")
	if err != nil {
		log.Fatal(err)
	}
	outdir, err := os.MkdirTemp("", "cdktf.out")
	if err != nil {
		log.Fatal(err)
	}
	written, err := stacks.Synth(outdir, env)
	if err != nil {
		log.Fatal(err)
	}
	for _, stack := range written {
		fmt.Println(stack.Name)
	}
	if err := os.RemoveAll(outdir); err != nil {
		log.Fatal(err)
	}
	// Output:
	// dev-vmseries
	// dev-oneflow
	// dev-fwaas
}

// This program deploys a config, and beside it a DNS record for one of its firewalls.
func ExampleAdd() {
	file, err := config.Load("../config/environments/dev.yaml")
	if err != nil {
		log.Fatal(err)
	}
	outdir, err := os.MkdirTemp("", "cdktf.out") // leave Outdir out to run under standpat or cdktf
	if err != nil {
		log.Fatal(err)
	}
	app := cdktf.NewApp(&cdktf.AppConfig{Outdir: &outdir})
	env, err := stacks.Add(app, file)
	if err != nil {
		log.Fatal(err)
	}

	record := cdktf.NewTerraformResource(env.VMSeries, jsii.String("dev-fw"), &cdktf.TerraformResourceConfig{
		TerraformResourceType: jsii.String("google_dns_record_set"),
	})
	record.AddOverride(jsii.String("managed_zone"), "internal")
	record.AddOverride(jsii.String("name"), "dev-fw.internal.example.com.")
	record.AddOverride(jsii.String("type"), "A")
	record.AddOverride(jsii.String("rrdatas"), []string{env.Firewalls["dev-fw"].PrivateIPs()[1]})
	app.Synth()

	written, err := os.ReadFile(filepath.Join(outdir, "stacks", "dev-vmseries", "cdk.tf.json"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`"rrdatas": \[\s*(.*)`).FindStringSubmatch(string(written))[1])
	if err := os.RemoveAll(outdir); err != nil {
		log.Fatal(err)
	}
	// Output: "${google_compute_address.dev-fw_1_private.address}"
}
