package stacks

import (
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
)

func addVMSeries(cdktf.TerraformStack, *config.VMSeries) error { return nil }
