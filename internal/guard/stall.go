package guard

import (
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
)

// noteStalls tells of the updates that the provider plans for a running VM and then cannot make.
// They do no harm, so none is refused.
func (s *subject) noteStalls(vm *resource) {
	addresses := s.all(address.TypeIP)
	if slices.ContainsFunc(addresses, func(r *resource) bool {
		return r.is(opCreate) && r.after().at("ip_version").text() == "IPV6" && r.after().at("address_type").text() == "INTERNAL"
	}) {
		s.note("The provider can need three applies to give a running VM a reserved IPv6 address, and the first two fail. " +
			"To do it in one, redeploy it too, or set create_private_ipv6: false.")
	}
	if slices.ContainsFunc(addresses, func(r *resource) bool { return r.destroyed() && !r.before().at("users").empty() }) {
		s.note("Terraform releases an address before it updates the VM that uses it, so that apply fails. " +
			"To give the address up, redeploy it too, or first take the address off the VM by hand.")
	}
	if slices.ContainsFunc(vm.differences(), func(d difference) bool {
		return strings.HasSuffix(d.path, ".ipv6_access_config[0].public_ptr_domain_name")
	}) {
		s.note("The provider does not change an IPv6 PTR name on a running VM, so every plan shows it until a redeploy.")
	}
	if after := vm.after(); !after.at(scriptPath).empty() && !after.at("metadata", "startup-script").empty() && vm.before().at("metadata", "startup-script").empty() {
		s.note("Its VM was made with metadata_startup_script, so the provider refuses the metadata key startup-script until a redeploy.")
	}
}
