package vmseries

import (
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// noteStalls tells of the updates that the provider plans for a running VM and then cannot make.
// They do no harm, so none is refused.
func noteStalls(s *guard.Subject, vm *tfplan.Resource) {
	addresses := s.All(address.TypeIP)
	if slices.ContainsFunc(addresses, func(r *tfplan.Resource) bool {
		return r.Is(tfplan.Create) && r.After().At("ip_version").Text() == "IPV6" && r.After().At("address_type").Text() == "INTERNAL"
	}) {
		s.Note("The provider can need three applies to give a running VM a reserved IPv6 address, and the first two fail. " +
			"To do it in one, redeploy it too, or set create_private_ipv6: false.")
	}
	if slices.ContainsFunc(addresses, func(r *tfplan.Resource) bool { return r.Destroyed() && !r.Before().At("users").Empty() }) {
		s.Note("Terraform releases an address before it updates the VM that uses it, so that apply fails. " +
			"To give the address up, redeploy it too, or first take the address off the VM by hand.")
	}
	if slices.ContainsFunc(vm.Differences(), func(d tfplan.Difference) bool {
		return strings.HasSuffix(d.Path, ".ipv6_access_config[0].public_ptr_domain_name")
	}) {
		s.Note("The provider does not change an IPv6 PTR name on a running VM, so every plan shows it until a redeploy.")
	}
	if after := vm.After(); !after.At(scriptPath).Empty() && !after.At("metadata", "startup-script").Empty() && vm.Before().At("metadata", "startup-script").Empty() {
		s.Note("Its VM was made with metadata_startup_script, so the provider refuses the metadata key startup-script until a redeploy.")
	}
}
