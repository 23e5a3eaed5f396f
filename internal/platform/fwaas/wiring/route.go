package wiring

import (
	"maps"
	"slices"
)

// A Way is how a group is brought to its new binding.
type Way int

// The ways.
const (
	Direct   Way = iota // by the change's own write, if it has one
	Repush              // by that, and then a write to one of its policies
	Reattach            // it gives up all its ports, and then takes the new ones in one write
)

// A Route is the way for one group, with what is wrong until its last write.
type Route struct {
	Way       Way
	Open      []string // its ports that have no firewall meanwhile
	Spilled   []string // ports that are not to be its own, and get its rules meanwhile
	NoDefault bool     // it has no default deny meanwhile, because another group leaves its router

	carrier string // the policy that is written to, for Repush
}

// Harmless reports whether every port has its old rules or its new ones throughout.
func (r Route) Harmless() bool { return len(r.Open)+len(r.Spilled) == 0 && !r.NoDefault }

// Route returns the way for one of the change's groups.
func (c Change) Route(g Group) Route {
	route := c.ownRoute(g)
	if route.Way != Reattach && !g.sendsAllPorts() && len(c.leavers(g)) > 0 {
		route.Way, route.NoDefault = Repush, true
	}
	if route.Way == Repush {
		route.carrier = c.carrier(g)
	}
	lacksCarrier := route.Way == Repush && route.carrier == ""
	if route.Way == Reattach || lacksCarrier || c.waitsAndIsAwaited(g) {
		route = Route{Way: Reattach}
		if g.Before.HasPolicy() {
			route.Open = g.kept()
		}
	}
	route.Open = append(route.Open, c.handedOver(g)...)
	return route
}

// waitsAndIsAwaited reports whether g must follow one group and precede another. Such groups may be
// waiting for each other, and then none can be written unless they first let go of their ports.
func (c Change) waitsAndIsAwaited(g Group) bool {
	return len(c.predecessors(g)) > 0 && slices.ContainsFunc(c.Groups, func(other Group) bool { return c.precedes(g, other) })
}

// handedOver returns the ports that g takes from other groups, which must let go of them first.
func (c Change) handedOver(g Group) (ports []string) {
	for _, giver := range c.others(g, func(other Group) bool { return other.Before.Filters() }) {
		ports = append(ports, common(g.added(), giver.removed())...)
	}
	return ports
}

// NeedsSteps reports whether the group would end up wrong, or be refused a port, or take another's
// default deny away, if its write were made together with the rest of the change.
func (c Change) NeedsSteps(g Group) bool {
	return c.Route(g).Way != Direct || len(c.predecessors(g))+len(c.displaced(g)) > 0
}

// sendsAllPorts reports whether the group's own write tells the agent of all its ports.
func (g Group) sendsAllPorts() bool { return len(g.kept()) == 0 }

// ownRoute returns the route that g would take if it were the only group.
func (c Change) ownRoute(g Group) Route {
	switch {
	case len(g.Before.Ports) == 0:
		return Route{}
	case g.takesTwoWrites():
		return Route{Way: Reattach}
	case c.Exact || g.sendsAllPorts():
		return Route{}
	case !g.Rewired() && g.Revived && g.After.HasPolicy():
		return Route{Way: Repush}
	case !g.Rewired():
		return Route{}
	case !g.Before.HasPolicy():
		return Route{Way: Reattach} // its ports have no firewall to lose
	case !g.After.HasPolicy():
		return Route{Way: Reattach} // or else every router of the project would drop everything, for good
	case len(g.added()) > 0:
		return c.adding(g)
	}
	return c.spilling(g)
}

// takesTwoWrites reports whether the provider would write twice without waiting for the agent, as
// it takes a policy away in a write of its own.
func (g Group) takesTwoWrites() bool {
	cleared, others := 0, g.OtherEdits || len(g.added())+len(g.removed()) > 0
	for d, after := range g.After.Policies {
		switch after {
		case g.Before.Policies[d]:
		case "":
			cleared++
		default:
			others = true
		}
	}
	return cleared > 0 && others && !g.Deleted
}

// adding is the route of a write that adds ports. It takes the group off its other ports on the routers that it touches.
func (c Change) adding(g Group) Route {
	open := c.Routers.beside(g.kept(), slices.Concat(g.added(), g.removed()))
	if len(open) > 0 || g.Before.Policies != g.After.Policies || g.Revived {
		return Route{Way: Repush, Open: open}
	}
	return Route{}
}

// spilling is the route of a write that adds no port, and so puts the group on every port of the project.
func (c Change) spilling(g Group) Route {
	others := without(slices.Sorted(maps.Keys(c.Routers)), g.After.Ports)
	switch {
	case c.Routers == nil || len(c.Routers.beside(others, g.kept())) < len(others):
		return Route{Way: Reattach} // no write would take the group off those routers again
	case len(others) == 0:
		return Route{}
	}
	return Route{Way: Repush, Spilled: others, Open: c.Routers.beside(g.kept(), g.removed())}
}

// carrier picks the policy whose write puts the group right, or returns "" if it has none that can
// be marked first. An edited policy cannot be, if a group must leave it before the edit.
func (c Change) carrier(g Group) (carrier string) {
	for _, policy := range g.After.Policies {
		edited, writable := c.Policies[policy]
		mustWait := edited && slices.ContainsFunc(c.Groups, func(other Group) bool { return other.leaves(policy) })
		if writable && !mustWait && (carrier == "" || edited) {
			carrier = policy
		}
	}
	return carrier
}

// StaysWrong reports whether the agent may have the group on the wrong ports even after the change,
// given that someone took it in one write from the binding applied to the one that it has now.
func (c Change) StaysWrong(g Group, applied Binding) bool {
	if c.Exact || !g.After.Filters() || c.ownRoute(Group{Before: applied, After: g.Before}).Way == Direct {
		return false
	}
	policyWritten := slices.ContainsFunc(g.After.Policies[:], func(policy string) bool { return c.Policies[policy] })
	return !policyWritten && !g.sendsAllPorts() && c.Route(g).Way == Direct
}

// leavers returns the groups that take g's default deny away as they leave one of its routers.
func (c Change) leavers(g Group) []Group {
	return c.others(g, func(other Group) bool { return c.takesDefaultFrom(other, g) })
}

// takesDefaultFrom reports whether leaver wholly leaves a router on which g needs the default deny.
func (c Change) takesDefaultFrom(leaver, g Group) bool {
	if c.Exact || !g.NeedsDefault || !g.After.Filters() || !leaver.Before.Filters() {
		return false
	}
	onRoutersKept := c.Routers.beside(leaver.Before.Ports, leaver.After.Ports)
	onRoutersLeft := without(leaver.Before.Ports, onRoutersKept)
	return c.Routers.Shared(onRoutersLeft, g.After.Ports)
}

// displaced returns the groups that lose the default deny as g comes onto their routers, and that
// need it until their policies have gained a catch-all. Those policies must be written first.
func (c Change) displaced(g Group) []Group {
	return c.others(g, func(other Group) bool {
		arrives := g.After.Filters() && c.Routers.Shared(other.kept(), g.After.Ports) && !c.Routers.Shared(other.kept(), g.inForceOn())
		return !c.Exact && other.GainsCatchAll && other.Before.Filters() && arrives
	})
}

// inForceOn returns the ports that the group filters before the change.
func (g Group) inForceOn() []string {
	if !g.Before.HasPolicy() {
		return nil
	}
	return g.Before.Ports
}

// precedes reports whether first must let go of its ports before g is written.
func (c Change) precedes(first, g Group) bool {
	handsOver := len(common(first.removed(), g.added())) > 0
	return first.Key != g.Key && (handsOver || c.takesDefaultFrom(first, g))
}

func (c Change) predecessors(g Group) []Group {
	return c.others(g, func(other Group) bool { return c.precedes(other, g) })
}

func (c Change) others(g Group, wanted func(Group) bool) []Group {
	return slices.DeleteFunc(slices.Clone(c.Groups), func(other Group) bool { return other.Key == g.Key || !wanted(other) })
}
