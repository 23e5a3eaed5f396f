package neutron

import (
	"slices"
	"strings"
)

// A Filter is what the agent enforces between one port and the outside, which need not be what
// Neutron's API says. The zero Filter passes everything.
type Filter struct {
	Group           string // the name of the group whose rules these are; several are joined by +
	Ingress, Egress Rules
	DefaultDeny     bool // what no rule matches is dropped
}

// A Direction is the way that a packet crosses a port.
type Direction int

// The directions.
const (
	In  Direction = iota // from the outside into the port's subnet
	Out                  // from the port's subnet to the outside
)

// Verdict returns what the filter does with a packet.
func (f Filter) Verdict(d Direction, p Packet) Verdict {
	rules := f.Ingress
	if d == Out {
		rules = f.Egress
	}
	switch verdict, matched := rules.Verdict(p); {
	case matched:
		return verdict
	case f.DefaultDeny:
		return Deny
	}
	return Allow
}

// Filters returns what the model of the agent enforces now, for each port of each router.
func (c *Cloud) Filters() map[string]Filter {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.filters()
}

// OnFilter has watch called with every port's filter each time that the agent commits a change to
// a router. One push can make several commits. watch must not call the Cloud, which is locked.
func (c *Cloud) OnFilter(watch func(map[string]Filter)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(c.watchers, watch)
}

func (c *Cloud) committed() {
	for _, watch := range c.watchers {
		watch(c.filters())
	}
}

func (c *Cloud) filters() map[string]Filter {
	filters := map[string]Filter{}
	for _, r := range c.routers {
		for _, port := range r.ports {
			filters[port] = r.filter(port)
		}
	}
	return filters
}

func (r *Router) filter(port string) Filter {
	var groups []string
	for _, group := range r.chains {
		if slices.Contains(group.ports, port) {
			groups = append(groups, group.group)
		}
	}
	return Filter{
		Group:       strings.Join(groups, "+"),
		Ingress:     slices.Concat(r.rulesMet(Outside, port)...),
		Egress:      slices.Concat(r.rulesMet(port, Outside)...),
		DefaultDeny: slices.Contains(r.denied, port),
	}
}
