package vmseries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/lifecycle"
)

// This file is how a protected stack learns what its own plan does to a firewall. What it refuses
// is in protect_checks.go.

// The stamps of a firewall. Their names and triggers stand in users' state: changing a trigger
// would make every firewall look changed to the next plan.
const (
	vmStamp      = "vm"
	restartStamp = "restart"

	// A firewall has this only if its VM's name cannot tell that a redeploy is asked for.
	requestStamp = "request"

	// Only a firewall with alias ranges has these.
	rangesStamp     = "alias ranges"
	rangeCountStamp = "number of alias ranges"
)

// The states of a firewall in a plan, as Terraform strings. Each completes a sentence about it.
const (
	isUp      = `"stays up"`
	isNew     = `"is not up yet"`
	isGoing   = `"goes down"`
	isGone    = `"has no VM"`
	isStopped = `"is not running"`
	isOut     = `"is out of its instance group"`
)

// checkedFirewalls has the firewalls of a stack by their keys.
type checkedFirewalls map[string]checkedFirewall

type checkedFirewall struct {
	name, fleet string
	facts       map[string]any // what a plan shows of it; the expressions in this file read them as f
}

// protect has the firewall checked, if its stack turns out to be protected.
func (f *Firewall) protect(s *emit.Scope) {
	all := emit.Shared[checkedFirewalls](s.Stack)
	if len(all) == 0 {
		s.IfProtected(func() { all.emitChecks(s.Stack) })
	}
	p := f.props
	triggers := map[string]any{vmStamp: f.parts.vm.At("instance_id").Expr(), restartStamp: p.interruptingSettings()}
	if !p.asksByName() {
		triggers[requestStamp] = p.request()
	}
	if ranges := p.aliasRanges(); len(ranges) > 0 {
		triggers[rangesStamp], triggers[rangeCountStamp] = ranges, len(ranges)
	}
	facts := map[string]any{
		"address":      s.Object.String(),
		"fleet":        emit.Text(p.Fleet),
		"name":         p.vmName(),
		"zone":         p.Zone,
		"asks_by_name": p.asksByName(),
		"fresh":        s.Stamps(s.Object.AppliedRecord(), triggers).Fresh(),
		"new_parts":    s.Keep(f.keptParts()).Fresh(),
		"status":       f.parts.vm.At("current_status").Expr(),
		// A refresh puts the link of the VM that runs now among the users of its addresses.
		"live":     "try(" + f.parts.addresses[slot{0, privateIPv4}].At("users").Expr() + `[0], "")`,
		"in_group": true,
	}
	if f.group != nil {
		facts["in_group"] = "try(length(" + f.group.Address().Dot("instances") + "), 0) > 0"
	}
	all[s.Object.Key] = checkedFirewall{name: p.Name, fleet: p.Fleet, facts: facts}
}

// asksByName reports whether a new name for the VM always means that a redeploy is asked for. A new
// name could also come from a change of Name. But if an address is named after Name, that change
// would replace the address and is refused for it, which leaves only a new suffix.
func (p Props) asksByName() bool {
	namesAnAddress := slices.ContainsFunc(p.reservations(), func(r reservation) bool { return r.derived })
	return namesAnAddress && p.Lifecycle.OnChange != lifecycle.Redeploy
}

// request returns the settings whose change asks for a redeploy.
func (p Props) request() []string {
	if p.Lifecycle.OnChange == lifecycle.Redeploy {
		return []string{p.Lifecycle.Redeploy, p.imageURL(), p.DiskType, p.MetadataStartupScript}
	}
	return []string{p.Lifecycle.Redeploy}
}

// interruptingSettings returns the settings that the provider changes in place, and cuts traffic to
// change. They come from the props, since the API may spell the VM's attributes differently from the plan.
func (p Props) interruptingSettings() []any {
	var reverseNames []string
	for _, nic := range p.NetworkInterfaces {
		if names := nic.PublicPTRDomainName + nic.PublicIPv6PTRDomainName; names != "" {
			reverseNames = append(reverseNames, names)
		}
	}
	return []any{p.MachineType, p.MinCPUPlatform, p.ServiceAccount, slices.Sorted(slices.Values(p.Scopes)), reverseNames}
}

func (p Props) aliasRanges() []string {
	var ranges []string
	for _, nic := range p.NetworkInterfaces {
		for _, alias := range nic.AliasIPRanges {
			ranges = append(ranges, alias.IPCIDRRange)
		}
	}
	return slices.Sorted(slices.Values(ranges))
}

const groupPart = "its instance group"

func (s slot) part() string {
	return fmt.Sprintf("the %s address of nic%d", strings.ReplaceAll(string(s.role), "_ipv", " IPv"), s.nic)
}

// keptParts returns what the firewall must not lose, even in a redeploy.
func (f *Firewall) keptParts() map[string]any {
	parts := map[string]any{}
	for i, nic := range f.props.NetworkInterfaces {
		for role, given := range map[role]string{publicIPv4: nic.PublicIP, publicIPv6: nic.PublicIPv6} {
			if given != "" {
				parts[slot{i, role}.part()] = given
			}
		}
	}
	for s, reserved := range f.parts.addresses {
		parts[s.part()] = reserved.At("id").Expr()
	}
	if f.group != nil {
		parts[groupPart] = f.group.Address().Dot("id")
	}
	return parts
}

func isFresh(stamp string) emit.Expr { return emit.Expr(fmt.Sprintf("contains(f.fresh, %q)", stamp)) }

func isNewPart(stamp string) emit.Expr {
	return emit.Expr(fmt.Sprintf("contains(f.new_parts, %q)", stamp))
}

// fromLiveLink returns the name after a collection, such as "zones", in the link of the VM that runs now.
func fromLiveLink(collection emit.Expr) emit.Expr {
	return `try(regex("/` + collection + `/([^/]+)", f.live)[0], "")`
}

// stateInPlan returns one of the states above. The order of the cases keeps it known while planning:
// a fact that can be unknown is read only after the cases in which it is.
func stateInPlan() emit.Expr {
	// To swap an alias range the provider takes the old one off first. Only gaining or losing one is harmless.
	swapsRange := "(" + isFresh(rangesStamp) + " && !" + isFresh(rangeCountStamp) + ")"
	return firstOf(
		isNewPart(emit.FirstPartsStamp), isNew,
		`f.live == ""`, isGone,
		isFresh(vmStamp)+" || "+isFresh(restartStamp)+" || "+swapsRange, isGoing,
		`f.status != "RUNNING"`, isStopped,
		isNewPart(emit.LaterPartStamp(groupPart)), isUp, // no load balancer has that group yet
		"!f.in_group", isOut,
		isUp)
}

// whyRebuiltUnasked returns "" unless the plan replaces the VM with no request to. It means nothing
// for a firewall that is new or has no VM.
func whyRebuiltUnasked() emit.Expr {
	zone, name := fromLiveLink("zones"), fromLiveLink("instances")
	asked := firstOf("f.asks_by_name", name+" != f.name", isFresh(requestStamp))
	return firstOf(
		"!"+isFresh(vmStamp), `""`,
		asked, `""`,
		zone+" != f.zone", `format("its zone changes (%s to %s)", `+zone+", f.zone)",
		name+" != f.name", `format("its name changes (%s to %s)", `+name+", f.name)",
		`"something changes that a running VM cannot take, such as the number of its interfaces"`)
}

// firstOf takes pairs of a condition and a value, and then the value for when none holds.
func firstOf(cases ...emit.Expr) emit.Expr {
	if len(cases) == 1 {
		return cases[0]
	}
	return "(" + cases[0] + " ? " + cases[1] + " : " + firstOf(cases[2:]...) + ")"
}
