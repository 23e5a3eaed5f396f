package neutron

import (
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
	Ingress  Rules    `json:"ingress_rule_list"`
	Egress   Rules    `json:"egress_rule_list"`
	LastPort bool     `json:"last-port"`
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
	if m.LastPort {
		c.backend.setStatus(m.ID, Inactive)
	} else {
		c.backend.setStatus(m.ID, Active)
	}
}
