package wiring

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func bind(ingress, egress, ports string) Binding {
	return Binding{Policies: [2]string{ingress, egress}, Ports: strings.Fields(ports)}
}

func (w Write) String() string { return []string{"", "detach ", "", "unmark "}[w.Act] + w.Key }

func TestSchedules(t *testing.T) {
	one := Routers{"a": "r", "b": "r", "c": "r"}
	two := Routers{"a": "r", "b": "r", "x": "far"}
	edit := func(key string, before, after Binding) Group {
		return Group{Key: key, Before: before, After: after, Written: true}
	}
	for name, test := range map[string]struct {
		groups  []Group
		edited  string
		routers Routers
		want    string
	}{
		"a new group":                {[]Group{edit("g", Binding{}, bind("p", "q", "a"))}, "p q", one, "[[g]]"},
		"a port added":               {[]Group{edit("g", bind("p", "", "a"), bind("p", "", "a b"))}, "", one, "[[p] [g] [unmark p]]"},
		"a port added, with an edit": {[]Group{edit("g", bind("p", "", "a"), bind("p", "", "a b"))}, "p", one, "[[p] [g] [unmark p]]"},
		"a port on another router":   {[]Group{edit("g", bind("p", "", "a"), bind("p", "", "a x"))}, "", two, "[[g]]"},
		"a switch on the only port":  {[]Group{edit("g", bind("p", "", "a"), bind("q", "", "a"))}, "", Routers{"a": "r"}, "[[g]]"},
		"a switch":                   {[]Group{edit("g", bind("p", "", "a"), bind("q", "", "a"))}, "", one, "[[g] [unmark q]]"},
		"a switch, with two routers": {[]Group{edit("g", bind("p", "", "a"), bind("q", "", "a"))}, "", two, "[[detach g] [g]]"},
		"a first policy":             {[]Group{edit("g", bind("", "", "a"), bind("p", "", "a"))}, "", one, "[[detach g] [g]]"},
		"unknown routers":            {[]Group{edit("g", bind("p", "", "a b"), bind("p", "", "a"))}, "", nil, "[[detach g] [g]]"},
		"a policy from elsewhere":    {[]Group{edit("g", bind("z", "", "a"), bind("z", "", "a b"))}, "", one, "[[detach g] [g]]"},
		"egress gets its own policy": {[]Group{edit("g", bind("p", "p", "a"), bind("p", "q", "a"))}, "p q", one, "[[g] [unmark q] [p]]"},
		"a new key": {
			[]Group{edit("g", Binding{}, bind("p", "", "a")), {Key: "h", Before: bind("p", "", "a"), Written: true, Deleted: true}}, "", one, "[[h] [g]]",
		},
		"ports swapped": {
			[]Group{edit("g", bind("p", "", "a"), bind("p", "", "b")), edit("h", bind("q", "", "b"), bind("q", "", "a"))}, "", one, "[[detach g detach h] [g h]]",
		},
		"edited policies swapped": {[]Group{edit("g", bind("p", "q", "a"), bind("q", "p", "a"))}, "p q", one, "[]"},
	} {
		change := Change{Groups: test.groups, Routers: test.routers, Policies: map[string]bool{}}
		for _, policy := range []string{"p", "q"} {
			change.Policies[policy] = strings.Contains(test.edited, policy)
		}
		if schedule, _ := change.Schedule(); fmt.Sprint(schedule.Steps) != test.want {
			t.Errorf("%s: got %v, want %s", name, schedule.Steps, test.want)
		}
	}
}

// A cloud is a small model of Neutron and its agent. The sandbox has a full one, which is checked against the real agent.
type cloud struct {
	routers  Routers
	groups   map[string]Binding
	edited   map[string]bool                 // the policies that have their new rules
	chains   map[string]map[string]installed // by router, then by group
	defaults map[string][]string             // by router, the ports that have a default deny
	pushed   func(group string, lists [2]string)
}

type installed struct {
	lists [2]string
	ports []string
}

func (c *cloud) lists(b Binding) (lists [2]string) {
	for d, policy := range b.Policies {
		lists[d] = fmt.Sprint(policy, c.edited[policy])
	}
	return lists
}

func (c *cloud) push(key string, added, removed []string) {
	g := c.groups[key]
	for _, port := range removed {
		delete(c.chains[c.routers[port]], key)
		delete(c.defaults, c.routers[port])
	}
	if len(g.Ports) == 0 {
		c.pushed(key, [2]string{})
		return
	}
	if len(added) == 0 {
		added = slices.Sorted(maps.Keys(c.routers))
	}
	for _, port := range added {
		own := c.routers.beside(added, []string{port})
		c.chains[c.routers[port]][key], c.defaults[c.routers[port]] = installed{c.lists(g), own}, own
	}
	c.pushed(key, c.lists(g))
}

func (c *cloud) put(key string, next Binding) {
	g := Group{Before: c.groups[key], After: next}
	c.groups[key] = next
	if len(g.added())+len(g.removed()) > 0 && next.HasPolicy() || g.Before.Policies != next.Policies && len(next.Ports) > 0 {
		c.push(key, g.added(), g.removed())
	}
}

// update is what the provider does: it takes each policy away in a write of its own.
func (c *cloud) update(g Group) {
	if g.Deleted {
		c.put(g.Key, Binding{Policies: g.Before.Policies})
	}
	for d, policy := range g.After.Policies {
		if next := c.groups[g.Key]; policy == "" {
			next.Policies[d] = ""
			c.put(g.Key, next)
		}
	}
	c.put(g.Key, g.After)
}

func (c *cloud) writePolicy(policy string) {
	for _, key := range slices.Sorted(maps.Keys(c.groups)) {
		if g := c.groups[key]; g.uses(policy) && len(g.Ports) > 0 {
			c.push(key, g.Ports, nil)
		}
	}
}

func (c *cloud) groupsOn(port string) (keys []string) {
	for key, chain := range c.chains[c.routers[port]] {
		if slices.Contains(chain.ports, port) {
			keys = append(keys, key)
		}
	}
	return keys
}

func drawChange(t *rapid.T) Change {
	change := Change{Routers: Routers{}, Policies: map[string]bool{}, Groups: []Group{{Key: "g"}, {Key: "h"}, {Key: "i"}}}
	for _, port := range []string{"a", "b", "c", "d"} {
		change.Routers[port] = rapid.SampledFrom([]string{"r", "r", "r", "far"}).Draw(t, "router")
		before := rapid.IntRange(0, 3).Draw(t, "group")
		after := rapid.OneOf(rapid.Just(before), rapid.IntRange(0, 3)).Draw(t, "new group")
		if before < 3 {
			change.Groups[before].Before.Ports = append(change.Groups[before].Before.Ports, port)
		}
		if after < 3 {
			change.Groups[after].After.Ports = append(change.Groups[after].After.Ports, port)
		}
	}
	for _, policy := range []string{"p", "q", "r"} {
		change.Policies[policy] = rapid.Bool().Draw(t, "edited")
	}
	for i := range change.Groups {
		g := &change.Groups[i]
		for d, choices := range [][]string{{"p", "q", "r", "elsewhere"}, {"", "p", "q", "r"}} {
			g.Before.Policies[d] = rapid.SampledFrom(choices).Draw(t, "policy")
			g.After.Policies[d] = rapid.OneOf(rapid.Just(g.Before.Policies[d]), rapid.SampledFrom(choices)).Draw(t, "new policy")
		}
		if g.Deleted = len(g.After.Ports) == 0 && rapid.Bool().Draw(t, "deleted"); g.Deleted {
			g.After = Binding{}
		}
		g.Written = g.Rewired()
	}
	for i, g := range change.Groups { // The guard refuses a group that needs the default deny and shares a router.
		alone := len(change.others(g, func(other Group) bool { return change.Routers.Shared(g.After.Ports, other.After.Ports) })) == 0
		change.Groups[i].NeedsDefault = alone && rapid.Bool().Draw(t, "needs default")
		change.Groups[i].GainsCatchAll = !change.Groups[i].NeedsDefault && rapid.Bool().Draw(t, "gets last deny")
	}
	return change
}

func TestEveryScheduleEndsRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		change := drawChange(t)
		c := &cloud{
			routers: change.Routers, groups: map[string]Binding{}, edited: map[string]bool{},
			chains: map[string]map[string]installed{"r": {}, "far": {}}, defaults: map[string][]string{}, pushed: func(string, [2]string) {},
		}
		groups, old := map[string]Group{}, map[string][2]string{}
		for _, g := range change.Groups {
			c.put(g.Key, g.Before)
			groups[g.Key], old[g.Key] = g, c.lists(g.Before)
		}
		schedule, err := change.Schedule()
		if errors.Is(err, ErrCircular) {
			for policy, edited := range change.Policies {
				left := slices.ContainsFunc(change.Groups, func(g Group) bool { return g.leaves(policy) })
				if edited && left && slices.ContainsFunc(change.Groups, func(g Group) bool { return g.gains(policy) }) {
					return
				}
			}
			if slices.ContainsFunc(change.Groups, func(g Group) bool { return g.Before.Filters() && len(change.displaced(g)) > 0 }) {
				return // a group comes onto the router of one that may be waiting for its ports
			}
			t.Fatalf("no order is found, though no edited policy is both taken up and left: %+v", change)
		}
		t.Logf("%+v\n%v", change, schedule)

		var pushes map[string]bool
		c.pushed = func(key string, lists [2]string) {
			if pushes[key] {
				t.Fatalf("%s is written twice in a step", key)
			}
			pushes[key] = true
			wanted := (&cloud{edited: change.Policies}).lists(groups[key].After)
			for d, list := range lists {
				if list != "" && list != wanted[d] && (list != old[key][d] || len(groups[key].Before.Ports) == 0) {
					t.Fatalf("%s gets %v, which is neither old nor new", key, lists)
				}
			}
		}
		for policy, edited := range change.Policies {
			c.edited[policy] = edited && !slices.Contains(slices.Concat(schedule.Steps...), Write{WritePolicy, policy})
		}
		for _, step := range schedule.Steps {
			pushes = map[string]bool{}
			for _, w := range rapid.Permutation(step).Draw(t, "order") {
				c.carryOut(t, w, change, groups[w.Key])
				c.checkWindowsAreTold(t, change)
			}
		}
		c.checkEnd(t, change)
	})
}

func TestNewGroupWaitsUntilItsNeighbourHasALastDeny(t *testing.T) {
	edge := Binding{Policies: [2]string{"in", "out"}, Ports: []string{"a"}}
	change := Change{
		Routers:  Routers{"a": "r", "b": "r"},
		Policies: map[string]bool{"in": true, "out": true, "other": true},
		Groups: []Group{
			{Key: "edge", Before: edge, After: edge, GainsCatchAll: true},
			{Key: "new", After: Binding{Policies: [2]string{"other", "other"}, Ports: []string{"b"}}, Written: true},
		},
	}
	schedule, err := change.Schedule()
	want := [][]Write{{{WritePolicy, "in"}}, {{WritePolicy, "out"}}, {{WriteGroup, "new"}}}
	if err != nil || !slices.EqualFunc(schedule.Steps, want, slices.Equal) {
		t.Errorf("got %v, %v", schedule.Steps, err)
	}
}

func (c *cloud) carryOut(t *rapid.T, w Write, change Change, g Group) {
	switch w.Act {
	case WritePolicy, Unmark:
		c.edited[w.Key] = change.Policies[w.Key]
		c.writePolicy(w.Key)
	case Detach:
		c.put(w.Key, Binding{Policies: g.Before.Policies})
	case WriteGroup:
		for key, other := range c.groups {
			if key != g.Key && len(without(other.Ports, g.After.Ports)) < len(other.Ports) {
				t.Fatalf("%s takes a port that %s has", g.Key, key)
			}
		}
		c.update(g)
	}
}

func (c *cloud) checkWindowsAreTold(t *rapid.T, change Change) {
	for _, g := range change.Groups {
		route := change.Route(g)
		for port := range c.routers {
			on := slices.Contains(c.groupsOn(port), g.Key)
			if !on && slices.Contains(g.kept(), port) && !slices.Contains(route.Open, port) {
				t.Fatalf("%s is off its port %s, and its route is %+v", g.Key, port, route)
			}
			hadOne := slices.ContainsFunc(change.Groups, func(old Group) bool { return slices.Contains(old.Before.Ports, port) })
			if hadOne && len(c.groupsOn(port)) == 0 && slices.Contains(g.After.Ports, port) && !slices.Contains(route.Open, port) {
				t.Fatalf("%s has no group, and the route of %s is %+v", port, g.Key, route)
			}
			if on && !slices.Contains(slices.Concat(g.Before.Ports, g.After.Ports, route.Spilled), port) {
				t.Fatalf("%s is on the port %s, and its route is %+v", g.Key, port, route)
			}
		}
	}
}

func (c *cloud) checkEnd(t *rapid.T, change Change) {
	for port, router := range c.routers {
		var want []string
		for _, g := range change.Groups {
			if !slices.Contains(g.After.Ports, port) {
				continue
			}
			want = append(want, g.Key)
			if got := c.chains[router][g.Key].lists; got != (&cloud{edited: change.Policies}).lists(g.After) {
				t.Fatalf("%s ends with %v on %s", g.Key, got, port)
			}
			if g.NeedsDefault && !slices.Contains(c.defaults[router], port) {
				t.Fatalf("%s ends with no default deny on %s", g.Key, port)
			}
		}
		if got := c.groupsOn(port); !slices.Equal(got, want) {
			t.Fatalf("%s ends with the groups %v, want %v", port, got, want)
		}
	}
}
