package neutron

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// Pushed is the journal's event for a Push.
const Pushed = "push"

// A Push is what the agent was told to enforce on one group's ports. A group
// without ports gets none, apart from the one that takes its last port away.
type Push struct {
	Group           string // its name
	Ports           []string
	Ingress, Egress Rules

	at journal.Mark
}

// A message is a push as Neutron sends it.
type message struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Ports    []string `json:"ports"`
	Added    []string `json:"add-port-ids"`
	Removed  []string `json:"del-port-ids"`
	Up       bool     `json:"admin_state_up"`
	Ingress  Rules    `json:"ingress_rule_list"`
	Egress   Rules    `json:"egress_rule_list"`
	LastPort bool     `json:"last-port"`

	raw json.RawMessage // all of it, if real Neutron sent it
}

// Pushes returns the pushes since a mark of the journal, oldest first. Mark 0 gives all.
func (c *Cloud) Pushes(since journal.Mark) []Push {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.pushes), func(p Push) bool { return p.at < since })
}

// SetAgentDelay sets how long the agent takes to answer each later push. Until
// it does the group is pending, and writes to it, its policies and their rules
// get 409. With no delay, the default, it answers before the write returns.
func (c *Cloud) SetAgentDelay(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agentDelay = d
}

// SetAgentFailing makes the agent answer each later push with ERROR and leave the routers as they are, until it is unset.
func (c *Cloud) SetAgentFailing(failing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agentFailing = failing
}

// Settle makes the agent answer every outstanding push now.
func (c *Cloud) Settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for m, timer := range c.unanswered {
		timer.Stop()
		c.answer(m)
	}
}

func (c *Cloud) receive(m *message) {
	c.pushes = append(c.pushes, Push{Group: m.Name, Ports: m.Ports, Ingress: m.Ingress, Egress: m.Egress, at: c.journal.Mark()})
	c.journal.Event(Service, Pushed, fmt.Sprintf("%s ingress=%q egress=%q", m.Name, m.Ingress.Names(), m.Egress.Names()))
	if c.agentDelay == 0 {
		c.answer(m)
		return
	}
	c.unanswered[m] = time.AfterFunc(c.agentDelay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.unanswered[m] != nil { // Settle may have got the lock first.
			c.answer(m)
		}
	})
}

func (c *Cloud) answer(m *message) {
	delete(c.unanswered, m)
	if c.agentFailing {
		c.backend.setStatus(m.ID, Failed)
		return
	}
	status := c.enforce(m)
	if c.realAgent != nil {
		status = c.realAgent.push(c.project, m)
	}
	c.backend.setStatus(m.ID, status)
}

// enforce is the model of the L3 agent extension, and returns its answer. A message names only the
// ports that a write added and removed. The agent takes the added ones for all that the group has,
// and none for every port of the project.
func (c *Cloud) enforce(m *message) (status string) {
	c.commit(m.Removed, func(r *Router, _ []string) { r.remove(m.ID) })
	if m.LastPort && m.Up {
		return Inactive
	}
	status, ports := Active, m.Added
	if len(ports) == 0 {
		ports = c.allPorts()
	}
	if !m.Up {
		status, m = Down, &message{ID: m.ID, Name: m.Name}
	}
	c.commit(ports, func(r *Router, own []string) { r.install(m, own) })
	return status
}

// commit changes each router that has some of the ports.
func (c *Cloud) commit(ports []string, change func(r *Router, own []string)) {
	for _, r := range c.routers {
		if own := without(ports, without(ports, r.ports)); len(own) > 0 {
			change(r, own)
			c.committed()
		}
	}
}

func without(ids, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(unwanted, id) })
}
