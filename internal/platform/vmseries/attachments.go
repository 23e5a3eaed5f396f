package vmseries

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// reservedAddresses keeps the addresses of a firewall that stays.
func (j *judge) reservedAddresses(s *guard.Subject) {
	for _, r := range s.All(address.TypeIP) {
		name := fmt.Sprintf("address %s (%s)", r.Before().At("name"), r.Before().At("address"))
		if s.Main().Exists() {
			s.Report.Changes = append(s.Report.Changes, comesOrGoes("reserved address", r)...)
		}
		switch {
		case r.Is(tfplan.Update) && len(s.Report.Changes) == 0:
			s.Report.Changes = j.Changes(r)
		case r.Replaced() && !isFailedCreate(r, "users") && !r.Imported():
			why, undo := j.WhyReplaced(r)
			if !r.Tainted { // a reservation's attributes are no keys of the config
				undo = "undo that"
			}
			j.Refuse(s.Refusal(addressLost, fmt.Sprintf("would release its %s and reserve another, because %s", name, why), "To keep the address, "+undo+"."),
				append(tfplan.Facts(r.Forcing()), r.Identity(), "replace")...)
		case r.Dropped():
			fate := "release"
			if r.Is(tfplan.Forget) {
				fate = "lose track of"
			}
			j.Refuse(s.Refusal(addressLost, fmt.Sprintf("would %s its %s, because that is no longer in the %s", fate, name, j.Result.Source()),
				"To keep the address, restore its interface as it was."), r.Identity(), fate)
		}
	}
}

// isFailedCreate reports whether r is tainted and nothing relies on it, which the given attribute would list.
func isFailedCreate(r *tfplan.Resource, users string) bool {
	return r.Tainted && r.Before().At(users).Empty()
}

// comesOrGoes shows a part of a firewall that is added or taken away as a change of the firewall.
func comesOrGoes(part string, r *tfplan.Resource) []guard.Change {
	if !r.Is(tfplan.Create) && !r.Dropped() {
		return nil
	}
	return []guard.Change{{Attribute: part, Before: r.Before().At("name").String(), After: r.After().At("name").String()}}
}

// publicIPsOf returns the public addresses of a VM, of which some may be unknown.
func publicIPsOf(vm tfplan.Value) []tfplan.Value {
	var ips []tfplan.Value
	for _, nic := range vm.At("network_interface").List() {
		for _, config := range nic.At("access_config").List() {
			ips = append(ips, config.At("nat_ip"))
		}
		for _, config := range nic.At("ipv6_access_config").List() {
			ips = append(ips, config.At("external_ipv6"))
		}
	}
	return ips
}

// publicIPs keeps on the VM those that are reserved elsewhere, or not at all.
func (j *judge) publicIPs(s *guard.Subject, vm *tfplan.Resource) {
	if !vm.Stays() || vm.Is(tfplan.UnknownOp) {
		return
	}
	after := publicIPsOf(vm.After())
	for _, ip := range publicIPsOf(vm.Before()) {
		kept := slices.ContainsFunc(after, func(other tfplan.Value) bool { return other.Text() == ip.Text() })
		refusedAlready := slices.ContainsFunc(s.All(address.TypeIP), func(r *tfplan.Resource) bool {
			return r.Destroyed() && r.Before().At("address").Text() == ip.Text()
		})
		switch {
		case ip.Empty(), kept, refusedAlready:
		case slices.ContainsFunc(promotionsOf(s, vm), func(p promotion) bool { return p.live.Text() == ip.Text() }): // ephemeralAddresses has judged it
		case slices.ContainsFunc(after, func(other tfplan.Value) bool { return !other.Known() }):
			j.Refuse(s.Refusal(guard.UnknownValue, fmt.Sprintf("may lose its public IP %s, because the one it gets is not known until apply", ip),
				"To keep it, give it as the interface's public IP."), vm.Identity(), ip.String())
		default:
			j.Refuse(s.Refusal(publicIPLost, fmt.Sprintf("would lose its public IP %s", ip), "To keep it, restore its interface as it was."), vm.Identity(), ip.String())
		}
	}
}

// instanceGroup keeps a firewall that stays where its load balancer finds it.
func (j *judge) instanceGroup(s *guard.Subject, vm *tfplan.Resource) {
	const behind = " A load balancer that uses the group would lose the firewall."
	for _, group := range s.All(address.TypeInstanceGroup) {
		name := group.Before().At("name")
		if vm.Exists() {
			s.Report.Changes = append(s.Report.Changes, comesOrGoes("instance group", group)...)
		}
		switch {
		case group.Is(tfplan.Update):
			s.Report.Changes = append(s.Report.Changes, j.Changes(group)...)
		case clashesWithItself(group) && !group.Tainted && !group.Imported():
			why, _ := j.WhyReplaced(group)
			j.Refuse(s.Refusal(createFirst, fmt.Sprintf("would have its instance group %s rebuilt, because %s, and the new one would be made while the old one still has its name", name, why),
				"To keep the group, undo that. To put nic0 into another network, add a firewall that has it there, and then retire this one."), group.Identity(), vm.Identity())
			return
		case group.Replaced() && !isFailedCreate(group, "instances") && !group.Imported():
			why, _ := j.WhyReplaced(group)
			j.Refuse(s.Refusal(groupLeft, fmt.Sprintf("would have its instance group %s replaced, because %s", name, why),
				"To keep the group, undo that."+behind), append(tfplan.Facts(group.Forcing()), group.Identity(), vm.Identity(), "replace")...)
			return
		case group.Dropped():
			j.Refuse(s.Refusal(groupLeft, fmt.Sprintf("would lose its instance group %s", name),
				"To keep the group, restore "+j.Result.InWords("create_instance_group: true.", "CreateInstanceGroup.")+behind), group.Identity(), vm.Identity(), string(guard.ActionOf(group)))
			return
		}
	}

	member := s.One(address.TypeMembership)
	group := member.Before().At("instance_group")
	rejoins := member.Replaced() && tfplan.SameLink(group.Text(), member.After().At("instance_group").Text())
	switch {
	case member.Is(tfplan.Delete) && j.isInTurn(s):
	case member.Is(tfplan.Create) && !vm.Made() && s.One(address.TypeInstanceGroup).Exists() && s.Report.Down:
		s.Note("It is out of its instance group, and is put back.")
	case !member.Exists(), vm.Is(tfplan.Create), rejoins && (vm.Replaced() || member.Tainted && !running(vm)):
	case rejoins && member.Tainted: // the refresh has found the VM in the group
		j.Refuse(s.Refusal(groupLeft, fmt.Sprintf("would be taken out of its instance group %s and put back, because its membership is marked as tainted", group.Short()),
			"To keep it there, run: terraform untaint "+escape.Shell(member.Address)), member.Identity(), vm.Identity(), "tainted")
	case vm.Replaced() && !member.Destroyed():
		j.Refuse(s.Refusal(groupLeft, fmt.Sprintf("would not return to its instance group %s once it is rebuilt", group.Short()),
			"Restore replace_triggered_by on "+member.Address+"."), member.Identity(), vm.Identity(), "stale")
	case member.Destroyed(), member.Is(tfplan.Forget):
		j.Refuse(s.Refusal(groupLeft, fmt.Sprintf("would be taken out of its instance group %s", group.Short()),
			"To keep it there, plan without the change to "+member.Address+"."), member.Identity(), vm.Identity(), string(guard.ActionOf(member)))
	}
}

// inlineMembers keeps the VMs of a group that lists them itself.
func (j *judge) inlineMembers(s *guard.Subject, group *tfplan.Resource) {
	if !group.Is(tfplan.Update) {
		return
	}
	for _, vm := range group.Before().At("instances").List() {
		after := group.After().At("instances")
		if slices.ContainsFunc(after.Texts(), func(link string) bool { return tfplan.SameLink(link, vm.Text()) }) ||
			slices.ContainsFunc(j.Plan.Resources, func(r *tfplan.Resource) bool { // that is refused by itself
				return r.Type == address.TypeInstance && r.Destroyed() && tfplan.SameLink(r.Before().At("self_link").Text(), vm.Text())
			}) {
			continue
		}
		refusal := s.Refusal(groupLeft, "would lose its member "+vm.Short(), "To keep it, put it back in the group's instances.")
		if !after.Known() {
			refusal.Kind, refusal.Cause = guard.UnknownValue, fmt.Sprintf("%s may lose its member %s, because its instances are not known until apply.", s, vm.Short())
		}
		j.Refuse(refusal, group.Identity(), tfplan.Relative(vm.String()))
	}
}
