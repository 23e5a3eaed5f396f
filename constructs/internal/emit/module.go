package emit

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

// ModuleMark is a file that every copy of a module has, and that tells it from a user's own folder.
const ModuleMark = "standpat.tf.json"

const modulesDir = "modules"

// calledModules has the names of a stack's module calls.
type calledModules map[string]bool

// ModuleDir returns the folder that must hold the module for the call module.NAME. It lies in the
// one that the stack is synthesized into, and so travels with that.
func (s *Stack) ModuleDir(name string) string {
	return filepath.Join(s.outdir(), "stacks", s.Intent.Name, modulesDir, name)
}

func (s *Stack) outdir() string { return *cdktf.App_Of(s.stack).Outdir() }

// Module adds the call module.NAME of the module in [Stack.ModuleDir].
func (s *Scope) Module(name string, inputs Block) Reference {
	variables := s.block(inputs)
	call := cdktf.NewTerraformHclModule(s.Construct, jsii.String("module"), &cdktf.TerraformHclModuleConfig{
		Source:                            jsii.String("./" + path.Join(modulesDir, name)),
		SkipAssetCreationFromLocalModules: jsii.Bool(true),
		Variables:                         &variables,
	})
	call.OverrideLogicalId(&name)
	Shared[calledModules](s.Stack)[name] = true
	s.blocks[Expr("module."+name)] = nil
	return Reference{owner: Expr("module." + name), token: call.GetString}
}

// removeUncalledModules deletes the copies that an earlier synth left. Terraform does not read
// them, so one that cannot be deleted does no harm.
func (s *Stack) removeUncalledModules() {
	dir := s.ModuleDir("")
	marks, _ := fs.Glob(os.DirFS(dir), path.Join("*", ModuleMark))
	for _, mark := range marks {
		if name := path.Dir(mark); !Shared[calledModules](s)[name] {
			_ = os.RemoveAll(filepath.Join(dir, name))
			_ = os.Remove(dir) // only if that was the last
		}
	}
}
