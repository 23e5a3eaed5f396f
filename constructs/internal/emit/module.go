package emit

import (
	"path/filepath"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

// Dir returns the folder that the stack is synthesized into, and that Terraform runs in.
func (s *Stack) Dir() string {
	return filepath.Join(*cdktf.App_Of(s.stack).Outdir(), "stacks", *s.stack.Node().Id())
}

// Module adds the call module.NAME of the module in dir, which is relative to [Stack.Dir].
func (s *Scope) Module(name, dir string, inputs Block) Reference {
	variables := s.block(inputs)
	call := cdktf.NewTerraformHclModule(s.Construct, jsii.String("module"), &cdktf.TerraformHclModuleConfig{
		Source:                            jsii.String("./" + filepath.ToSlash(dir)),
		SkipAssetCreationFromLocalModules: jsii.Bool(true),
		Variables:                         &variables,
	})
	call.OverrideLogicalId(&name)
	return Reference{owner: Expr("module." + name), token: call.GetString}
}
