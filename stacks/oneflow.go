package stacks

import (
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
)

func addOneFlow(cdktf.TerraformStack, *config.OneFlow) error { return nil }
