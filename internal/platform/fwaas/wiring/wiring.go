// Package wiring finds the writes that take firewall groups from one set of ports and policies to
// another, so that Neutron's agent ends up filtering the right ports with the right rules.
//
// One write is often not enough. Neutron tells the agent only which ports a write added and removed.
// The agent takes the added ports for all that the group has, and no added port for every port of
// the project. Only a write to one of the group's policies tells it the true list, and that mends
// only the routers on which the group has a port.
//
// So a group takes one of three [Way]s to its new binding, and [Change.Schedule] orders the writes of
// all groups. Some words recur:
//
//   - A group's carrier is the policy that is written to after it, to send the agent its true ports.
//   - The carrier has a mark from before the group's write until that last one, so that the next run
//     can finish a run that was cut off.
//   - The agent keeps one default deny for each router. It belongs to the group that was written
//     last, and goes when any group leaves the router.
//
// The package knows nothing of Terraform or its plans.
package wiring

import "slices"

// A Binding is which policies a group puts on which ports.
type Binding struct {
	Policies [2]string // for ingress and egress; "" for none
	Ports    []string
}

// HasPolicy reports whether either direction has a policy. Without one the agent is told nothing.
func (b Binding) HasPolicy() bool { return b.Policies != [2]string{} }

// Filters reports whether the binding puts any policy on any port.
func (b Binding) Filters() bool { return b.HasPolicy() && len(b.Ports) > 0 }

func (b Binding) uses(policy string) bool { return slices.Contains(b.Policies[:], policy) }

// A Group is a firewall group before and after a change. One that does not exist has the zero Binding.
type Group struct {
	Key           string
	Before, After Binding

	Written    bool // the change creates, updates or deletes it
	Deleted    bool
	OtherEdits bool // it also changes something that is not in the binding, such as its name
	Revived    bool // it is switched on again, of which the agent is not told

	// NeedsDefault says that some packet will match none of its rules, and is left to the default deny.
	NeedsDefault bool

	// GainsCatchAll says that it needs the default deny now, and that this change gives its policies
	// last rules that match every packet.
	GainsCatchAll bool
}

// Rewired reports whether the group's ports or policies change.
func (g Group) Rewired() bool {
	return g.Before.Policies != g.After.Policies || len(g.added())+len(g.removed()) > 0
}

func (g Group) added() []string   { return without(g.After.Ports, g.Before.Ports) }
func (g Group) removed() []string { return without(g.Before.Ports, g.After.Ports) }
func (g Group) kept() []string    { return without(g.After.Ports, g.added()) }

// gains reports whether the group will enforce policy in a direction in which it did not.
func (g Group) gains(policy string) bool {
	for d, after := range g.After.Policies {
		if after == policy && len(g.After.Ports) > 0 && (g.Before.Policies[d] != policy || len(g.Before.Ports) == 0) {
			return true
		}
	}
	return false
}

// leaves reports whether the group enforces policy in a direction in which it will not.
func (g Group) leaves(policy string) bool {
	return Group{Before: g.After, After: g.Before}.gains(policy)
}

// A Change is what is to happen to the groups and policies of one project.
type Change struct {
	Groups []Group

	// Policies has each policy that may be written to. The value says whether the change itself edits or creates it.
	Policies map[string]bool

	// Exact says that the driver is not the iptables one, and does just what each write says.
	Exact bool

	Routers Routers
}

// Routers has the router of each inside port of the project's routers. It is nil if they are not known.
type Routers map[string]string

// UnknownPort stands for a port that does not exist yet, and so may be on any router.
const UnknownPort = "(unknown)"

// Shared reports whether one of these ports and one of those are, or may be, on one router.
func (r Routers) Shared(these, those []string) bool {
	return len(r.beside(these, those)) > 0
}

// beside returns those of ports that are, or may be, on a router with one of others.
func (r Routers) beside(ports, others []string) []string {
	return slices.DeleteFunc(slices.Clone(ports), func(port string) bool {
		return !slices.ContainsFunc(others, func(other string) bool {
			return r == nil || port == UnknownPort || other == UnknownPort || r[port] != "" && r[port] == r[other]
		})
	})
}

// common returns those of ports that are also among others.
func common(ports, others []string) []string { return without(ports, without(ports, others)) }

func without(ports, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(ports), func(port string) bool { return slices.Contains(unwanted, port) })
}
