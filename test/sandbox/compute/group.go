package compute

import (
	"net/http"
	"slices"
	"time"
)

type group struct {
	identity
	Zone        string      `json:"zone"`
	Network     string      `json:"network,omitempty"`
	NamedPorts  []NamedPort `json:"namedPorts,omitempty"`
	Fingerprint string      `json:"fingerprint"`
	Size        int         `json:"size"`
	members     []string
}

// A NamedPort is a port of an instance group that a load balancer refers to by name.
type NamedPort struct {
	Name string `json:"name"`
	Port int    `json:"port"`
}

func (g *group) remove(vm string) {
	g.members = slices.DeleteFunc(g.members, func(member string) bool { return member == vm })
}

func (s *Sim) serveGroup(r *request) (any, error) {
	if r.creates() {
		return nil, s.createGroup(r)
	}
	g := s.groups[r.link()]
	if g == nil {
		return nil, notFound(r.link())
	}
	switch r.action() {
	case http.MethodGet:
		g.Size = len(g.members)
		return g, nil
	case http.MethodDelete:
		if user := s.userOf(g.SelfLink); user != "" {
			return nil, inUse(g.SelfLink, user)
		}
		delete(s.groups, g.SelfLink)
		return nil, nil
	case "listInstances":
		items := []document{}
		for _, member := range g.members {
			items = append(items, document{"instance": member, "status": s.instances[member].Status})
		}
		return document{"items": items}, nil
	case "addInstances", "removeInstances":
		return nil, s.changeMembers(r, g)
	case "setNamedPorts":
		var next group
		if err := r.decode(&next); err != nil {
			return nil, err
		}
		g.NamedPorts, g.Fingerprint = next.NamedPorts, s.nextID()
		return nil, nil
	}
	return nil, unsupported(r)
}

func (s *Sim) createGroup(r *request) error {
	g := new(group)
	if err := r.decode(g); err != nil {
		return err
	}
	if err := identify(s, r, &g.identity, s.groups); err != nil {
		return err
	}
	g.Zone, g.Network, g.Fingerprint = r.scope, selfLink(g.Network), s.nextID()
	s.groups[g.SelfLink] = g
	return nil
}

func (s *Sim) changeMembers(r *request, g *group) error {
	var body struct{ Instances []struct{ Instance string } }
	if err := r.decode(&body); err != nil {
		return err
	}
	for _, item := range body.Instances {
		link := selfLink(item.Instance)
		vm, member := s.instances[link], slices.Contains(g.members, link)
		switch {
		case vm == nil:
			return notFound(link)
		case r.verb == "removeInstances" && !member:
			return invalid("The resource '%s' is not a member of '%s'", relative(link), relative(g.SelfLink))
		case r.verb == "removeInstances":
			g.remove(link)
			vm.guest.left, vm.guest.leftAt = g.SelfLink, time.Now()
		case member:
			return invalid("The resource '%s' is already a member of '%s'", relative(link), relative(g.SelfLink))
		default:
			if err := s.addMember(g, vm); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sim) addMember(g *group, vm *instance) error {
	nic0 := vm.NetworkInterfaces[0]
	switch {
	case vm.Zone != g.Zone:
		return invalid("The resource '%s' is not in the zone of '%s'", relative(vm.SelfLink), relative(g.SelfLink))
	case g.Network == "":
		g.Network = nic0.Network
	case g.Network != nic0.Network && !s.subnetwork(nic0.Subnetwork).assumed:
		return invalid("The resource '%s' is expected to be in the network '%s'", relative(vm.SelfLink), relative(g.Network))
	}
	g.members = append(g.members, vm.SelfLink)
	if vm.guest.software != nil {
		vm.guest.noticedBy = map[string]bool{}
	}
	return nil
}
