package neutron

import (
	"cmp"
	"fmt"
	"slices"
)

// Outside stands in place of a port's ID for a router's gateway, which no group can have.
const Outside = ""

// A Router is one of the project's routers. One agent hosts them all.
type Router struct {
	ID string

	cloud  *Cloud
	ports  []string
	chains []chains // in the order in which a packet meets them
	denied []string // the ports that have a default deny
}

// chains are what the iptables driver keeps for one group on one router.
type chains struct {
	groupID, group  string
	ports           []string
	ingress, egress Rules
}

// CreateRouter returns a new router with no ports.
func (c *Cloud) CreateRouter() *Router {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &Router{ID: newID(), cloud: c}
	c.routers = append(c.routers, r)
	return r
}

// CreatePort returns the ID of a new inside port, which a group can take. Its name may be empty.
func (r *Router) CreatePort(name string) string {
	c := r.cloud
	c.mu.Lock()
	defer c.mu.Unlock()
	id := c.backend.createPort(r.ID, name)
	r.ports = append(r.ports, id)
	if c.realAgent != nil {
		c.realAgent.plug(c.project, r.ID, id)
	}
	return id
}

// CreatePort returns the ID of a new port on the project's first router.
func (c *Cloud) CreatePort() string { return c.firstRouter().CreatePort("") }

func (c *Cloud) allPorts() (ports []string) {
	for _, r := range c.routers {
		ports = append(ports, r.ports...)
	}
	return ports
}

// Send returns what becomes of packets that enter a router at one port and are routed to another.
// Either may be Outside. The packets are real if the agent is, and otherwise follow the model.
func (c *Cloud) Send(from, to string, packets ...Packet) []Verdict {
	if c.realAgent == nil {
		return c.Predict(from, to, packets...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.realAgent.send(c.project, c.routerOf(cmp.Or(from, to)).ID, from, to, packets, false)
}

// Predict is Send by the model of the agent, even where the real one runs.
func (c *Cloud) Predict(from, to string, packets ...Packet) []Verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.routerOf(cmp.Or(from, to))
	verdicts := make([]Verdict, len(packets))
	for i, p := range packets {
		verdicts[i] = r.forward(from, to, p)
	}
	return verdicts
}

func (c *Cloud) routerOf(port string) *Router {
	i := slices.IndexFunc(c.routers, func(r *Router) bool { return slices.Contains(r.ports, port) })
	if i < 0 {
		must(fmt.Errorf("no router has the port %q", port))
	}
	return c.routers[i]
}

// forward lets the first rule that matches decide, at whichever of the two ports it is.
func (r *Router) forward(from, to string, p Packet) Verdict {
	if verdict, ok := slices.Concat(r.rulesMet(from, to)...).Verdict(p); ok {
		return verdict
	}
	if slices.Contains(r.denied, from) || slices.Contains(r.denied, to) {
		return Deny
	}
	return Allow
}

func (r *Router) rulesMet(from, to string) (lists []Rules) {
	for _, group := range r.chains {
		if slices.Contains(group.ports, to) {
			lists = append(lists, group.ingress)
		}
		if slices.Contains(group.ports, from) {
			lists = append(lists, group.egress)
		}
	}
	return lists
}

// remove takes a group off all the router's ports. The default deny of every group is one chain, which goes too.
func (r *Router) remove(groupID string) {
	r.chains = slices.DeleteFunc(r.chains, func(group chains) bool { return group.groupID == groupID })
	r.denied = nil
}

// install puts a group on just these ports, after the other groups.
func (r *Router) install(m *message, ports []string) {
	r.remove(m.ID)
	r.chains = append(r.chains, chains{m.ID, m.Name, ports, installed(m.Ingress), installed(m.Egress)})
	r.denied = ports
}

// installed returns the rules that reach iptables. Of those that make the same line, only the last does.
func installed(rules Rules) Rules {
	var kept Rules
	seen := map[Rule]bool{}
	for _, r := range slices.Backward(rules) {
		line := r
		line.ID, line.Name, line.Description, line.Shared = "", "", "", false
		line.Source, line.Destination = cidr(r.Source), cidr(r.Destination)
		if r.Enabled && !seen[line] {
			kept, seen[line] = append(kept, r), true
		}
	}
	slices.Reverse(kept)
	return kept
}
