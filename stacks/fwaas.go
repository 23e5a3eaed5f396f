package stacks

import (
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
)

func addFWaaS(cdktf.TerraformStack, *config.FWaaS) error { return nil }
