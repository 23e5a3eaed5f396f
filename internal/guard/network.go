package guard

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
)

// reservedAddresses keeps the addresses of a firewall that stays.
func (j *judge) reservedAddresses(s *subject) {
	for _, r := range s.all(address.TypeIP) {
		name := fmt.Sprintf("address %s (%s)", r.before().at("name"), r.before().at("address"))
		if s.main().exists() {
			s.report.Changes = append(s.report.Changes, comesOrGoes("reserved address", r)...)
		}
		switch {
		case r.is(opUpdate) && len(s.report.Changes) == 0:
			s.report.Changes = r.changes()
		case r.replaced() && !r.tainted && !r.imported():
			why, _ := r.whyReplaced()
			j.refuse(s.refusal(AddressLost, fmt.Sprintf("would release its %s and reserve another, because %s", name, why), "To keep the address, undo that."),
				append(facts(r.forcing()), r.identity(), "replace")...)
		case r.dropped():
			fate := "release"
			if r.is(opForget) {
				fate = "lose track of"
			}
			j.refuse(s.refusal(AddressLost, fmt.Sprintf("would %s its %s, because that is no longer in the config", fate, name),
				"To keep the address, restore its interface as it was."), r.identity(), fate)
		}
	}
}

// comesOrGoes shows a part of a firewall that is added or taken away as a change of the firewall.
func comesOrGoes(part string, r *resource) []Change {
	if !r.is(opCreate) && !r.dropped() {
		return nil
	}
	return []Change{{part, r.before().at("name").String(), r.after().at("name").String()}}
}

// publicIPsOf returns the public addresses of a VM, of which some may be unknown.
func publicIPsOf(vm value) []value {
	var ips []value
	for _, nic := range vm.at("network_interface").list() {
		for _, config := range nic.at("access_config").list() {
			ips = append(ips, config.at("nat_ip"))
		}
		for _, config := range nic.at("ipv6_access_config").list() {
			ips = append(ips, config.at("external_ipv6"))
		}
	}
	return ips
}

// publicIPs keeps on the VM those that are reserved elsewhere, or not at all.
func (j *judge) publicIPs(s *subject, vm *resource) {
	if !vm.stays() || vm.is(opUnknown) {
		return
	}
	after := publicIPsOf(vm.after())
	for _, ip := range publicIPsOf(vm.before()) {
		kept := slices.ContainsFunc(after, func(other value) bool { return other.text() == ip.text() })
		refusedAlready := slices.ContainsFunc(s.all(address.TypeIP), func(r *resource) bool {
			return r.destroyed() && r.before().at("address").text() == ip.text()
		})
		switch {
		case ip.empty(), kept, refusedAlready:
		case slices.ContainsFunc(after, func(other value) bool { return !other.known() }):
			j.refuse(s.refusal(UnknownValue, fmt.Sprintf("may lose its public IP %s, because the one it gets is not known until apply", ip),
				"To keep it, give it as the interface's public IP."), vm.identity(), ip.String())
		default:
			j.refuse(s.refusal(PublicIPLost, fmt.Sprintf("would lose its public IP %s", ip), "To keep it, restore its interface as it was."), vm.identity(), ip.String())
		}
	}
}

// instanceGroup keeps a firewall that stays where its load balancer finds it.
func (j *judge) instanceGroup(s *subject, vm *resource) {
	const behind = " A load balancer that uses the group would lose the firewall."
	for _, group := range s.all(address.TypeInstanceGroup) {
		name := group.before().at("name")
		if vm.exists() {
			s.report.Changes = append(s.report.Changes, comesOrGoes("instance group", group)...)
		}
		switch {
		case group.is(opUpdate):
			s.report.Changes = append(s.report.Changes, group.changes()...)
		case group.replaced() && !group.tainted && !group.imported():
			why, _ := group.whyReplaced()
			j.refuse(s.refusal(GroupLeft, fmt.Sprintf("would have its instance group %s replaced, because %s", name, why),
				"To keep the group, undo that."+behind), append(facts(group.forcing()), group.identity(), vm.identity(), "replace")...)
			return
		case group.dropped():
			j.refuse(s.refusal(GroupLeft, fmt.Sprintf("would lose its instance group %s", name),
				"To keep the group, restore create_instance_group: true."+behind), group.identity(), vm.identity(), string(group.action()))
			return
		}
	}

	member := s.one(address.TypeMembership)
	group := member.before().at("instance_group")
	rejoins := member.replaced() && sameLink(group.text(), member.after().at("instance_group").text())
	switch {
	case member.is(opCreate) && !vm.made() && s.one(address.TypeInstanceGroup).exists() && s.report.Down:
		s.note("It is out of its instance group, and is put back.")
	case !member.exists(), vm.is(opCreate), rejoins && (vm.replaced() || member.tainted):
	case vm.replaced() && !member.destroyed():
		j.refuse(s.refusal(GroupLeft, fmt.Sprintf("would not return to its instance group %s once it is rebuilt", group.short()),
			"Restore replace_triggered_by on "+member.Address+"."), member.identity(), vm.identity(), "stale")
	case member.destroyed(), member.is(opForget):
		j.refuse(s.refusal(GroupLeft, fmt.Sprintf("would be taken out of its instance group %s", group.short()),
			"To keep it there, plan without the change to "+member.Address+"."), member.identity(), vm.identity(), string(member.action()))
	}
}

// inlineMembers keeps the VMs of a group that lists them itself.
func (j *judge) inlineMembers(s *subject, group *resource) {
	if !group.is(opUpdate) {
		return
	}
	for _, vm := range group.before().at("instances").list() {
		after := group.after().at("instances")
		if slices.ContainsFunc(after.texts(), func(link string) bool { return sameLink(link, vm.text()) }) ||
			slices.ContainsFunc(j.plan.Resources, func(r *resource) bool { // that is refused by itself
				return r.Type == address.TypeInstance && r.destroyed() && sameLink(r.before().at("self_link").text(), vm.text())
			}) {
			continue
		}
		refusal := s.refusal(GroupLeft, "would lose its member "+vm.short(), "To keep it, put it back in the group's instances.")
		if !after.known() {
			refusal.Kind, refusal.Cause = UnknownValue, fmt.Sprintf("%s may lose its member %s, because its instances are not known until apply.", s, vm.short())
		}
		j.refuse(refusal, group.identity(), relative(vm.String()))
	}
}
