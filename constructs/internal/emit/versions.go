package emit

import (
	"cmp"

	"github.com/aws/jsii-runtime-go"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
)

var providers = map[address.Platform]struct{ name, source, version string }{
	address.VMSeries: {"google", "hashicorp/google", "~> 7.33"},
	address.OneFlow:  {"opennebula", "OpenNebula/opennebula", "~> 1.5"}, // earlier ones replace or corrupt an edited template
	address.FWaaS:    {"openstack", "terraform-provider-openstack/openstack", "~> 3.4"},
}

// requiredProviders leaves out a provider that the user has declared, whose version is theirs to choose.
func (s *Stack) requiredProviders() map[string]any {
	required := map[string]any{}
	for platform := range s.platforms {
		provider := providers[platform]
		pinned, _ := s.stack.Node().TryGetContext(jsii.String(token.PinContext + provider.name)).(string)
		required[provider.name] = map[string]any{"source": provider.source, "version": cmp.Or(pinned, provider.version)}
	}
	if !s.literal {
		for _, declared := range *s.stack.AllProviders() {
			delete(required, *declared.TerraformResourceType())
		}
	}
	return required
}

// requiredVersion returns the versions of Terraform that can read the stack. OpenTofu compares its
// own version with it too, though it can forget an object only from 1.10 on.
func (s *Stack) requiredVersion() string {
	if s.fragment["removed"] != nil {
		return ">= 1.7.0"
	}
	return ">= 1.5.0" // for import and check blocks
}
