package vmseries

import (
	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// emitGroup makes the instance group, and the VM's membership as a resource of its own. A group
// that lists its VM inline is left empty when that VM is rebuilt under the same name.
func (f *Firewall) emitGroup(s *emit.Scope) {
	p := f.props
	if !p.CreateInstanceGroup {
		return
	}
	ports := make([]emit.Block, len(p.NamedPorts))
	for i, port := range p.NamedPorts {
		ports[i] = emit.Block{"name": port.Name, "port": port.Port}
	}
	f.group = s.Resource(emit.Resource{
		ID:         "group",
		Type:       address.TypeInstanceGroup,
		Name:       s.Object.Key,
		Attributes: emit.Block{"name": p.groupName(), "project": p.Project, "zone": p.Zone, "network": p.groupNetworkValue(s), "named_port": ports},
		// This has a backend service let go of the group before it is deleted. The setting spreads
		// to whatever the group refers to, so that must never be the VM.
		Lifecycle: emit.Lifecycle{CreateBeforeDestroy: true},
	})

	membership := emit.Resource{
		ID:   "membership",
		Type: address.TypeMembership,
		Name: s.Object.Key,
		Attributes: emit.Block{
			"project":        p.Project,
			"zone":           p.Zone,
			"instance_group": f.group.Address().Dot("name"),
			"instance":       f.parts.vm.At("self_link").Expr(),
		},
	}
	// A new VM's self link is unknown in the plan, which replaces the membership. The trigger says
	// so outright, but cannot reach into a module. On the whole VM it would also fire for a new label.
	if p.Module == nil {
		membership.Lifecycle.ReplaceTriggeredBy = []emit.Expr{f.parts.vm.At("instance_id").Expr()}
	}
	s.Resource(membership)
}
