package vmseries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/machine"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Google judges a VM's settings only once the old VM has been deleted or stopped. This file judges
// them first. What the running VM has already is known to work, and is left out.

// A successor is the VM that a firewall is to have after it has gone down.
type successor struct {
	*judge
	subject *guard.Subject
	vm      *tfplan.Resource

	unchecked []string // what could not be looked up
}

// comesBack refuses to take a firewall down for settings on which it would stay down.
func (j *judge) comesBack(s *guard.Subject, vm *tfplan.Resource, wanted intent.Firewall) {
	next := &successor{judge: j, subject: s, vm: vm}
	if vm.Replaced() {
		next.checkDeprecation(wanted)
	}
	next.checkSettings()
	next.checkResourcePolicies()
	for _, nic := range vm.After().At("network_interface").List() {
		next.checkSubnetwork(nic)
		next.checkPublicIP(nic.At("access_config", 0, "nat_ip"))
	}
	if len(next.unchecked) > 0 {
		s.Note("This plan could not look up %s. If Google refuses that, the firewall stays down.", prose.And(next.unchecked))
	}
}

func (n *successor) refuse(why, remedy string, facts ...string) {
	n.Refuse(n.subject.Refusal(invalidSetting, "would go down and might not come back, because "+why, remedy), append(facts, n.vm.Identity())...)
}

func (n *successor) changes(attribute string) bool {
	return len(tfplan.Differences(attribute, n.vm.Before().At(attribute), n.vm.After().At(attribute))) > 0
}

// plain returns a value's text, or "" if it is unknown or secret.
func plain(v tfplan.Value) string {
	if v.Hidden() {
		return ""
	}
	return v.Text()
}

func (n *successor) checkDeprecation(wanted intent.Firewall) {
	ref, ok := image.Parse(wanted.Image, "")
	if !ok || ref.Family || n.Plan.Check(wanted.ImageCheck) != "pass" { // a family leaves such images out
		return
	}
	switch found, outcome := n.find(retiredImage(ref)); {
	case outcome != answered:
		n.unchecked = append(n.unchecked, "whether the image is obsolete")
	case !found.At("images").Empty():
		link := tfplan.Relative(wanted.Image)
		n.Refuse(n.subject.Refusal(missingImage, fmt.Sprintf("would be deleted and not come back, because the image %s is obsolete, and Google makes no disk from it", link),
			"Choose another image."), n.vm.Identity(), link)
	}
}

func settingsOf(vm tfplan.Value) machine.Settings {
	settings := machine.Settings{
		MachineType:      plain(vm.At("machine_type")),
		MinCPUPlatform:   plain(vm.At("min_cpu_platform")),
		DiskType:         plain(bootDisk(vm).At("type")),
		MetadataSizes:    map[string]int{"startup-script": len(vm.At(scriptPath).Text())},
		Tags:             len(vm.At("tags").List()),
		Labels:           len(vm.At("effective_labels").List()),
		ResourcePolicies: len(vm.At("resource_policies").List()),
	}
	for _, nic := range vm.At("network_interface").List() {
		settings.HasPTR = append(settings.HasPTR, !nic.At("access_config", 0, "public_ptr_domain_name").Empty())
	}
	if metadata := vm.At("metadata"); !metadata.Hidden() { // or its keys may be secrets too
		for _, step := range metadata.Steps() {
			key, _ := step.(string)
			settings.MetadataSizes[key] = len(metadata.At(key).Text())
		}
	}
	return settings
}

func (n *successor) checkSettings() {
	if !n.checkMachineType() {
		return // the other faults would follow from that
	}
	wanted, disproved := settingsOf(n.vm.After()), settingsOf(n.vm.Before()).Faults()
	for _, fault := range wanted.Faults() {
		if slices.ContainsFunc(disproved, func(other problem.Problem) bool { return other.Message == fault.Message }) {
			continue
		}
		why, remedy, _ := strings.Cut(fault.Message, "; ")
		n.refuse(why, "To mend that, "+remedy+".", fault.Path.String(), wanted.MachineType, wanted.MinCPUPlatform, wanted.DiskType)
	}
}

// checkMachineType reports whether it found nothing wrong. A zone that does not exist shows here too.
func (n *successor) checkMachineType() bool {
	after := n.vm.After()
	name, zone := plain(after.At("machine_type")), after.At("zone").Text()
	if !n.changes("machine_type") && !n.changes("zone") {
		return true
	}
	var why string
	switch found, outcome := n.find(machineType(after.At("project").Text(), zone, name)); {
	case outcome == answered && (machine.IsCustom(name) || !found.At("machine_types").Empty()):
	case outcome == answered:
		why = fmt.Sprintf("the zone %s has no machine type %s", zone, name)
	case outcome == failed && n.changes("zone"):
		why = fmt.Sprintf("the zone %s does not exist, or its machine types cannot be read", zone)
	case name != "" && n.changes("machine_type") && !machine.IsKnownType(name) && !machine.IsCustom(name):
		why = name + " is no machine type that standpat knows, and this plan could not look it up"
	default:
		n.unchecked = append(n.unchecked, "its machine type")
	}
	if why != "" {
		n.refuse(why, "Correct its machine_type or its zone.", "machine_type", zone, name)
	}
	return why == ""
}

func (n *successor) checkResourcePolicies() {
	had := n.vm.Before().At("resource_policies").Texts()
	for _, policy := range n.vm.After().At("resource_policies").List() {
		link := plain(policy)
		if slices.ContainsFunc(had, func(old string) bool { return tfplan.SameLink(old, policy.Text()) }) || n.writes(resourcePolicyType, link) {
			continue
		}
		switch _, outcome := n.find(regional(resourcePolicyType, link)); outcome {
		case failed:
			n.refuse(fmt.Sprintf("the resource policy %s does not exist or cannot be read", policy.Short()), "Correct its resource_policies.", tfplan.Relative(link))
		case notAsked:
			n.unchecked = append(n.unchecked, "its resource policy")
		}
	}
}

// writes reports whether the plan makes or changes what a link names, so that a look-up is out of date.
func (n *successor) writes(resourceType, link string) bool {
	return slices.ContainsFunc(n.Plan.Resources, func(r *tfplan.Resource) bool {
		return r.Type == resourceType && (r.Made() || r.Is(tfplan.Update)) && r.After().At("name").Text() == tfplan.ShortName(link)
	})
}

// checkPublicIP looks for an address that was reserved outside the firewall.
func (n *successor) checkPublicIP(ip tfplan.Value) {
	isIt := func(other tfplan.Value) bool { return other.Text() == ip.Text() }
	ownReservation := slices.ContainsFunc(n.subject.Resources, func(r *tfplan.Resource) bool { return isIt(r.After().At("address")) })
	if ip.Text() == "" || ownReservation {
		return
	}
	after, hasIt := n.vm.After(), slices.ContainsFunc(publicIPsOf(n.vm.Before()), isIt)
	switch found, outcome := n.find(publicAddress(after.At("project").Text(), after.At("zone").Text(), ip.Text())); {
	case hasIt && outcome == answered && found.At("addresses").Empty(): // adopt cannot always see that in a state
		n.refuse(fmt.Sprintf("its public IP %s is ephemeral, and Google takes it back from a VM that stops", ip), "Reserve that address first.", ip.String())
	case hasIt && outcome == failed:
		n.unchecked = append(n.unchecked, "whether the public IP "+ip.String()+" is reserved")
	case hasIt:
	case outcome != answered:
		n.unchecked = append(n.unchecked, "the public IP "+ip.String())
	case found.At("addresses", 0, "status").Text() != "RESERVED":
		n.refuse(fmt.Sprintf("the public IP %s is in use, or is not reserved in its project and region", ip), "Correct its public_ip, or reserve that address first.", ip.String())
	}
}
