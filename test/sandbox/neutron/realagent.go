package neutron

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed wire.py
	wireScript string

	//go:embed agent.py
	agentScript string
)

// A realAgent is a process that runs FWaaS's L3 agent extension and iptables driver, with an agent
// for each project. Each of its methods is a line to agent.py and a line back.
type realAgent struct {
	mu      sync.Mutex
	process *process
}

func startAgent(dir string) (*realAgent, error) {
	p, err := startPython(dir, "agent.log", wireScript+agentScript)
	return &realAgent{process: p}, err
}

func (a *realAgent) call(method string, arguments object, result any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	must(json.NewEncoder(a.process.stdin).Encode(object{"method": method, "arguments": arguments}))
	line, err := a.process.stdout.ReadBytes('\n')
	if err != nil {
		must(fmt.Errorf("the real agent has ended; see %s", a.process.log))
	}
	must(json.Unmarshal(line, result))
}

func (a *realAgent) plug(project, router, port string) {
	a.call("plug", object{"project": project, "router": router, "port": port}, new(any))
}

// push returns the status with which the agent answers.
func (a *realAgent) push(project string, m *message) (status string) {
	a.call("push", object{"project": project, "group": m.raw}, &status)
	return status
}

func (a *realAgent) send(project, router, from, to string, packets []Packet, keep bool) (verdicts []Verdict) {
	a.call("send", object{"project": project, "router": router, "enter": from, "leave": to, "packets": packets, "keep": keep}, &verdicts)
	return verdicts
}

// Connect is Send for TCP connections that stay open, and needs the real agent. The function that it
// returns says which of them the router has forgotten since. The next Send makes it forget all.
func (c *Cloud) Connect(from, to string, packets ...Packet) (forgotten func() []Packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	router := c.routerOf(cmp.Or(from, to)).ID
	c.realAgent.send(c.project, router, from, to, packets, true)
	return func() []Packet {
		var table string
		c.realAgent.call("tracked", object{"project": c.project, "router": router}, &table)
		return slices.DeleteFunc(slices.Clone(packets), func(p Packet) bool {
			return strings.Contains(table, fmt.Sprintf("src=%s dst=%s sport=%d dport=%d ", p.Source.Addr(), p.Destination.Addr(), p.Source.Port(), p.Destination.Port()))
		})
	}
}
