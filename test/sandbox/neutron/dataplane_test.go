package neutron_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox/neutron"
)

// TestDataPlaneConformance is TestConformance for what becomes of packets. `make test-neutron`
// sends them through the real agent's iptables rules.
func TestDataPlaneConformance(t *testing.T) {
	for name, check := range map[string]func(*project){
		"verdicts":       checkVerdicts,
		"duplicates":     checkDuplicates,
		"group changes":  checkGroupChanges,
		"several groups": checkSeveralGroups,
	} {
		t.Run(name+"/simulator", func(t *testing.T) { check(simulated(t)) })
		t.Run(name+"/real", func(t *testing.T) { check(withRealAgent(t)) })
	}
}

func withRealAgent(t *testing.T) *project {
	t.Helper()
	if os.Getenv(neutron.Setting) != neutron.RealPackets {
		t.Skip("make test-neutron runs this with real packets, under root")
	}
	return opened(t)
}

func tcpTo(port int) neutron.Packet {
	return neutron.NewPacket(neutron.TCP, "198.51.100.1:49152", fmt.Sprint("10.0.0.5:", port))
}

func (p *project) tcpRule(action, port string) string {
	p.Helper()
	return p.create(rule, fields{"action": action, "protocol": "tcp", "destination_port": port})
}

func (p *project) sees(what, from, to, want string, packets ...neutron.Packet) {
	p.Helper()
	p.equal(what, fmt.Sprint(p.Send(from, to, packets...)), "["+want+"]")
}

func checkVerdicts(p *project) {
	port := p.CreatePort()
	packets := []neutron.Packet{
		tcpTo(80), tcpTo(90), tcpTo(91), tcpTo(22),
		neutron.NewPacket(neutron.UDP, "198.51.100.1:53", "10.0.0.5:1"),
		neutron.NewPacket(neutron.UDP, "198.51.101.1:53", "10.0.0.5:1"),
		neutron.NewPacket(neutron.ICMP, "198.51.100.1:0", "10.0.0.5:0"),
		neutron.NewPacket(neutron.ICMPv6, "[2001:db8::1]:0", "[2001:db8:1::5]:0"),
		neutron.NewPacket(neutron.TCP, "[2001:db8::1]:1", "[2001:db8:1::5]:80"),
		neutron.NewPacket(neutron.UDP, "[2001:db8::1]:1", "[2001:db8:2::5]:80"),
	}
	all := func(verdict string) string { return strings.TrimSpace(strings.Repeat(verdict+" ", len(packets))) }
	p.sees("no group", neutron.Outside, port, all("allow"), packets...)

	p.create(group, fields{"ports": []string{port}, ingress: p.policy("in",
		p.create(rule, fields{"action": "allow", "enabled": false}),
		p.tcpRule("allow", "80:90"),
		p.tcpRule("reject", "22"),
		p.create(rule, fields{"action": "allow", "protocol": "udp", "source_ip_address": "198.51.100.9/24", "source_port": "53"}),
		p.create(rule, fields{"action": "allow", "protocol": "icmp", "ip_version": 6}),
		p.create(rule, fields{"action": "reject", "ip_version": 6, "destination_ip_address": "2001:db8:1::5"}),
	)})
	p.sees("ingress", neutron.Outside, port, "allow allow deny reject allow deny deny allow reject deny", packets...)
	p.sees("egress, which has no policy", port, neutron.Outside, all("deny"), packets...)
}

func checkDuplicates(p *project) {
	port := p.CreatePort()
	deny := func(source string) string { return p.create(rule, fields{"source_ip_address": source}) }
	allow := p.create(rule, fields{"action": "allow"})
	in := p.policy("in")
	p.create(group, fields{"ports": []string{port}, ingress: in})
	for _, tc := range []struct{ first, last, want string }{
		{"198.51.100.0/24", "198.51.100.0/24", "allow"},
		{"198.51.100.1", "198.51.100.1/32", "allow"},
		{"198.51.100.0/24", "198.51.100.0/23", "deny"},
		{"198.51.100.0/24", "198.51.100.1/24", "deny"},
	} {
		p.put(ok, policy, in, fields{"firewall_rules": []string{deny(tc.first), allow, deny(tc.last)}})
		p.sees(fmt.Sprintf("deny %s, allow, deny %s", tc.first, tc.last), neutron.Outside, port, tc.want, tcpTo(22))
	}
}

func checkGroupChanges(p *project) {
	a, b, c, far := p.CreatePort(), p.CreatePort(), p.CreatePort(), p.CreateRouter().CreatePort("far")
	web := p.tcpRule("allow", "80")
	in, other := p.policy("in", web), p.policy("other", web)
	g := p.create(group, fields{"ports": []string{a}})
	committed := p.Filters()
	p.OnFilter(func(filters map[string]neutron.Filter) { committed = filters })
	set := func(f fields) func() { return func() { p.put(ok, group, g, f) } }
	write := func(id string) func() { return func() { p.put(ok, policy, id, fields{"description": ""}) } }

	for _, step := range []struct {
		what string
		do   func()
		want string // a, b, c and far: - passes all, f filters, x drops all
	}{
		{"ports and no policy", func() {}, "----"},
		{"no ports", set(fields{"ports": []string{}}), "----"},
		{"a port and a policy", set(fields{"ports": []string{a}, ingress: in}), "f---"},
		{"a second port", set(fields{"ports": []string{a, b}}), "-f--"},
		{"a write to the policy", write(in), "ff--"},
		{"a port on another router", set(fields{"ports": []string{a, b, far}}), "ff-f"},
		{"the last port", set(fields{"ports": []string{}}), "----"},
		{"two ports", set(fields{"ports": []string{a, b}}), "ff--"},
		{"a port less", set(fields{"ports": []string{a}}), "ffff"},
		{"a write to the policy", write(in), "f--f"},
		{"an equal policy", set(fields{ingress: other}), "ffff"},
		{"a write to that", write(other), "f--f"},
		{"down", set(fields{"admin_state_up": false}), "f--f"},
		{"a write while down", write(other), "x--f"},
		{"up, and no policy", set(fields{"admin_state_up": true, ingress: nil}), "xxxx"},
		{"no ports, and still no policy", set(fields{"ports": []string{}}), "xxxx"},
	} {
		step.do()
		got := ""
		for _, port := range []string{a, b, c, far} {
			verdicts := fmt.Sprint(p.Send(neutron.Outside, port, tcpTo(80), tcpTo(22)))
			filter := p.Filters()[port]
			p.equal("the filter after "+step.what, fmt.Sprint([]neutron.Verdict{filter.Verdict(neutron.In, tcpTo(80)), filter.Verdict(neutron.In, tcpTo(22))}), verdicts)
			got += map[string]string{"[allow allow]": "-", "[allow deny]": "f", "[deny deny]": "x"}[verdicts]
		}
		p.equal("after "+step.what, got, step.want)
		p.equal("the last commit after "+step.what, committed, p.Filters())
	}
}

func checkSeveralGroups(p *project) {
	a, b := p.CreatePort(), p.CreatePort()
	ssh, other := tcpTo(22), tcpTo(23)
	first, second := p.policy("first", p.tcpRule("reject", "22")), p.policy("second", p.tcpRule("allow", "22"))
	p.create(group, fields{"ports": []string{a}, ingress: first, egress: first})
	g := p.create(group, fields{"ports": []string{b}, ingress: second})
	p.sees("the group written first", neutron.Outside, a, "reject allow", ssh, other)
	p.sees("the group written last", neutron.Outside, b, "allow deny", ssh, other)
	p.sees("from the first to the last", a, b, "reject deny", ssh, other)

	p.put(ok, policy, first, fields{"description": "new"})
	p.sees("the group written again", neutron.Outside, a, "reject deny", ssh, other)
	p.sees("the other group", neutron.Outside, b, "allow allow", ssh, other)
	p.sees("from the last to the first", a, b, "allow deny", ssh, other)

	p.put(ok, group, g, fields{"ports": []string{}})
	p.sees("the group that stays", neutron.Outside, a, "reject allow", ssh, other)
}

// TestModelFollowsTheRealAgent makes seeded random writes, and compares the model with real packets after each.
func TestModelFollowsTheRealAgent(t *testing.T) {
	p := withRealAgent(t)
	random := rand.New(rand.NewPCG(1, 1))
	second := p.CreateRouter()
	ports := []string{p.CreatePort(), p.CreatePort(), p.CreatePort(), second.CreatePort(""), second.CreatePort("")}
	rules := []string{p.tcpRule("allow", "1"), p.tcpRule("deny", "1:2"), p.tcpRule("reject", "2:3"), p.tcpRule("allow", "1"), p.rule("rest")}
	policies := []any{p.policy("p"), p.policy("q"), p.policy("r"), nil}
	groups := []string{p.create(group, fields{}), p.create(group, fields{})}
	some := func(ids []string) []string {
		picked := []string{}
		for _, i := range random.Perm(len(ids))[:random.IntN(4)] {
			picked = append(picked, ids[i])
		}
		return picked
	}

	packets := []neutron.Packet{tcpTo(1), tcpTo(2), tcpTo(3), tcpTo(4)}
	for step := range 40 {
		path, body := "firewall_groups/"+groups[random.IntN(2)], fields{group: fields{"ports": some(ports)}}
		switch random.IntN(3) {
		case 0:
			body = fields{group: fields{[]string{ingress, egress}[random.IntN(2)]: policies[random.IntN(4)]}}
		case 1:
			path, body = fmt.Sprint("firewall_policies/", policies[random.IntN(3)]), fields{policy: fields{"firewall_rules": some(rules)}}
		}
		if err := p.Call("PUT", path, body, nil); err != nil {
			p.status(409, "taking another group's port", err)
		}
		for _, way := range [][2]string{{neutron.Outside, ports[0]}, {ports[1], neutron.Outside}, {ports[2], ports[0]}, {ports[3], ports[4]}} {
			p.equal(fmt.Sprint("after write ", step, " ", body), p.Predict(way[0], way[1], packets...), p.Send(way[0], way[1], packets...))
		}
	}
}

func checkPorts(p *project) {
	router := p.CreateRouter()
	id := router.CreatePort("web")
	p.CreatePort()
	type port struct {
		ID     string
		Router string `json:"device_id"`
	}
	list := func(query string) []port {
		w := httptest.NewRecorder()
		p.ServeHTTP(w, httptest.NewRequestWithContext(p.Context(), http.MethodGet, "/v2.0/ports?"+query, nil))
		var body struct{ Ports []port }
		p.status(ok, query, json.Unmarshal(w.Body.Bytes(), &body))
		return body.Ports
	}
	p.equal("by name", list("name=web"), []port{{id, router.ID}})
	p.equal("by ID", list("id="+id), []port{{id, router.ID}})
	p.equal("by owner", []int{len(list("device_owner=network:router_interface")), len(list("device_owner=compute:nova"))}, []int{2, 0})
}

func checkStatuses(p *project) {
	in := p.policy("in")
	p.SetDistributed()
	p.SetAgentDelay(time.Hour)
	g := p.create(group, fields{"name": "g", ingress: in, "ports": []string{p.CreatePort()}})
	p.equal("a new group on distributed routers", p.Group("g").Status, neutron.Created)
	p.SetAgentFailing(true)
	p.Settle()
	p.equal("after the agent's failure", p.Group("g").Status, neutron.Failed)

	p.SetAgentFailing(false)
	p.SetAgentDelay(0)
	p.put(ok, group, g, fields{"admin_state_up": false})
	p.put(ok, policy, in, fields{"description": "again"})
	p.equal("after a push to a group that is down", p.Group("g").Status, neutron.Down)
}
