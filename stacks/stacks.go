// Package stacks turns environments into constructs: one Terraform stack for each environment and
// platform. [Synth] writes them as they are, and [Add] puts them into a program's own app.
// It holds none of any platform's rules.
package stacks

import (
	"path/filepath"
	"slices"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/node"
)

// A Stack is a synthesized stack.
type Stack struct {
	Name string // ENVIRONMENT-PLATFORM
	Dir  string // where its cdk.tf.json is, and where Terraform runs
}

// Synth writes the environments' stacks and CDKTF's manifest under outdir, and leaves all else
// there alone. It needs Node, and is not safe for concurrent use.
func Synth(outdir string, environments ...*config.Environment) ([]Stack, error) {
	var stacks []Stack
	err := node.Synth(outdir, "", func(app cdktf.App) error {
		for _, env := range environments {
			added, err := Add(app, env)
			if err != nil {
				return err
			}
			for _, name := range added.names {
				stacks = append(stacks, Stack{Name: name, Dir: filepath.Join(outdir, "stacks", name)})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return stacks, nil
}

// pinProviders must be called before the stack has any children.
func pinProviders(stack cdktf.TerraformStack, pins config.Providers) {
	for name, pin := range map[string]string{"google": pins.Google, "opennebula": pins.OpenNebula, "openstack": pins.OpenStack} {
		if pin != "" {
			stack.Node().SetContext(jsii.String(token.PinContext+name), pin)
		}
	}
}

// isOn reports whether an address belongs to a platform. Text that is no address belongs to every
// platform, so that its fault is reported and not passed over.
func isOn(platform address.Platform, text string) bool {
	object, err := address.Parse(text)
	return err != nil || object.Kind.Platform() == platform
}

func addressesOn(addresses []string, platform address.Platform) []string {
	return slices.DeleteFunc(slices.Clone(addresses), func(text string) bool { return !isOn(platform, text) })
}

// addRequests records the environment's retire, forget, moved, accept, protect and require_guard.
func addRequests(stack cdktf.TerraformStack, env *config.Environment, platform address.Platform) error {
	if err := lifecycle.Retire(stack, addressesOn(env.Retire, platform)...); err != nil {
		return err
	}
	if err := lifecycle.Forget(stack, addressesOn(env.Forget, platform)...); err != nil {
		return err
	}
	for _, move := range env.Moved {
		if isOn(platform, move.To) {
			if err := lifecycle.Moved(stack, move.From, move.To); err != nil {
				return err
			}
		}
	}
	for _, accepted := range env.Accept {
		if err := lifecycle.Accept(stack, accepted.ID, accepted.Reason); err != nil {
			return err
		}
	}
	if env.Protect {
		if err := lifecycle.Protect(stack); err != nil {
			return err
		}
	}
	if env.RequireGuard {
		return lifecycle.RequireGuard(stack)
	}
	return nil
}
