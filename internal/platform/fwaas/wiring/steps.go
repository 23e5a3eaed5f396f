package wiring

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

// A Write is one write to a group or a policy.
type Write struct {
	Act Act
	Key string
}

// An Act is a kind of [Write].
type Act int

// The acts.
const (
	WritePolicy Act = iota // what the change does to a policy, with its mark if it gets one
	Detach                 // a group gives up all its ports
	WriteGroup             // what the change does to a group
	Unmark                 // a policy loses its mark
)

// A Schedule is the writes of a change, in steps.
type Schedule struct {
	// No step writes to a group twice, because Neutron refuses a second write until the agent has
	// answered the first. Writes that reach no agent are not listed, and are made in the first step.
	Steps [][]Write

	// Marked has the policies that are written to in order to put a group right. Each is given a mark
	// before the group is written, and loses it afterwards. So a run that is cut off between the two
	// leaves a difference, which the next one finds. An edit to the policy would not do for that,
	// since the user may take it back.
	Marked []string
}

// ErrCircular says that no order of the writes gives each group only its old rules or its new ones.
var ErrCircular = errors.New("each write must come before another")

// Schedule orders the writes so that, in each direction, a group only ever has the rules that it had or those that it is to get.
func (c Change) Schedule() (Schedule, error) {
	var schedule Schedule
	routes := map[string]Route{}
	for _, g := range c.Groups {
		route := c.Route(g)
		routes[g.Key] = route
		if route.Way == Repush && !slices.Contains(schedule.Marked, route.carrier) {
			schedule.Marked = append(schedule.Marked, route.carrier)
		}
	}

	waits := c.order(routes, schedule.Marked)
	for len(waits) > 0 {
		var (
			step    []Write
			reached []string
		)
		for _, w := range slices.SortedFunc(maps.Keys(waits), Write.compare) {
			waiting := slices.ContainsFunc(waits[w], func(earlier Write) bool { _, due := waits[earlier]; return due })
			if groups := c.reaches(w); !waiting && len(common(groups, reached)) == 0 {
				step, reached = append(step, w), append(reached, groups...)
			}
		}
		if step == nil {
			return Schedule{}, ErrCircular
		}
		schedule.Steps = append(schedule.Steps, step)
		maps.DeleteFunc(waits, func(w Write, _ []Write) bool { return slices.Contains(step, w) })
	}
	return schedule, nil
}

// compare puts last what opens a window, so that the write which closes it can follow at once.
func (w Write) compare(other Write) int {
	rank := map[Act]int{Unmark: 0, WritePolicy: 1, WriteGroup: 2, Detach: 3}
	return cmp.Or(cmp.Compare(rank[w.Act], rank[other.Act]), cmp.Compare(w.Key, other.Key))
}

// order returns every write that can reach an agent, each with the writes that it must wait for.
// Those may include writes that the change does not make, and Schedule does not wait for these.
func (c Change) order(routes map[string]Route, marked []string) map[Write][]Write {
	waits := map[Write][]Write{}
	wait := func(w Write, earlier ...Write) { waits[w] = append(waits[w], earlier...) }
	for policy, written := range c.Policies {
		inForce := slices.ContainsFunc(c.Groups, func(g Group) bool { return g.Before.Filters() && g.Before.uses(policy) })
		if inForce && (written || slices.Contains(marked, policy)) {
			wait(Write{WritePolicy, policy})
		}
	}

	for _, g := range c.Groups {
		route, own := routes[g.Key], Write{WriteGroup, g.Key}
		var policies, groups []Write // what the group's write waits for
		for _, policy := range slices.Concat(g.Before.Policies[:], g.After.Policies[:]) {
			w := Write{WritePolicy, policy}
			editedOnceLeft := c.Policies[policy] && g.leaves(policy)
			if _, due := waits[w]; due && editedOnceLeft {
				wait(w, own)
			}
			if c.Policies[policy] && g.gains(policy) || policy == route.carrier {
				policies = append(policies, w)
			}
		}
		for _, other := range c.others(g, func(other Group) bool { return c.takesDefaultFrom(g, other) }) {
			if routes[other.Key].Way == Repush {
				policies = append(policies, Write{WritePolicy, routes[other.Key].carrier})
			}
		}
		for _, first := range c.predecessors(g) {
			if routes[first.Key].Way == Reattach {
				groups = append(groups, Write{Detach, first.Key})
			} else {
				groups = append(groups, Write{WriteGroup, first.Key})
			}
		}
		for _, other := range c.displaced(g) {
			for _, policy := range other.After.Policies {
				if c.Policies[policy] && !g.Before.uses(policy) {
					groups = append(groups, Write{WritePolicy, policy})
				}
			}
		}

		if g.Written {
			wait(own, slices.Concat(policies, groups)...)
		}
		switch route.Way {
		case Reattach:
			wait(Write{Detach, g.Key}, policies...)
			wait(own, append(groups, Write{Detach, g.Key})...)
		case Repush:
			wait(Write{Unmark, route.carrier}, append(groups, Write{WritePolicy, route.carrier}, own)...)
		}
	}
	return waits
}

// reaches returns the keys of the groups whose agents may be told of a write.
func (c Change) reaches(w Write) []string {
	if w.Act == Detach || w.Act == WriteGroup {
		return []string{w.Key}
	}
	var keys []string
	for _, g := range c.Groups {
		if g.Before.Filters() && g.Before.uses(w.Key) || g.After.Filters() && g.After.uses(w.Key) {
			keys = append(keys, g.Key)
		}
	}
	return keys
}
