package stacks

import (
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/vmseries"
)

func addVMSeries(stack cdktf.TerraformStack, section *config.VMSeries) error {
	// Directly under the stack, a firewall's key could meet the ID of its backend.
	scope := constructs.NewConstruct(stack, jsii.String("firewalls"))
	firewalls := section.Firewalls()
	for _, key := range slices.Sorted(maps.Keys(firewalls)) {
		if _, err := vmseries.New(scope, key, firewalls[key].Props); err != nil {
			return err
		}
	}
	return nil
}
