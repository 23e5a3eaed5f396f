package neutron_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

// TestConformance keeps the simulator honest: `make test-neutron` puts the same
// calls and expectations to real Neutron.
func TestConformance(t *testing.T) {
	for name, check := range map[string]func(*project){
		"rule values":   checkRuleValues,
		"rule edits":    checkRuleEdits,
		"policies":      checkPolicies,
		"groups":        checkGroups,
		"pushes":        checkPushes,
		"slow agent":    checkSlowAgent,
		"quotas":        checkQuotas,
		"journal":       checkJournal,
		"reserved name": checkReservedNames,
		"ports":         checkPorts,
		"statuses":      checkStatuses,
	} {
		t.Run(name+"/simulator", func(t *testing.T) { check(simulated(t)) })
		t.Run(name+"/real", func(t *testing.T) {
			if os.Getenv(neutron.Setting) == "" {
				t.Skip("make test-neutron runs this against real Neutron")
			}
			check(opened(t))
		})
	}
}

func simulated(t *testing.T) *project {
	j := new(journal.Journal)
	return &project{t, neutron.New(j), j}
}

func opened(t *testing.T) *project {
	t.Helper()
	j := new(journal.Journal)
	cloud, err := neutron.Open(j, "../../../.tools/neutron")
	if err != nil {
		t.Fatal(err)
	}
	return &project{t, cloud, j}
}

type fields = map[string]any

const (
	rule   = "firewall_rule"
	policy = "firewall_policy"
	group  = "firewall_group"

	ingress = "ingress_firewall_policy_id"
	egress  = "egress_firewall_policy_id"

	ok        = 0
	missingID = "00000000-0000-4000-8000-000000000000"
)

var plural = map[string]string{rule: "firewall_rules", policy: "firewall_policies", group: "firewall_groups"}

func checkRuleValues(p *project) {
	tcp := func(port any) fields { return fields{"protocol": "tcp", "destination_port": port} }
	defaults := fields{"action": "deny", "ip_version": 4.0, "enabled": true, "protocol": nil, "source_port": nil, "name": ""}
	for _, tc := range []struct{ sent, stored fields }{
		{fields{}, defaults},
		{fields{"enabled": false}, fields{"enabled": false}}, // It is the provider that loses this.
		{fields{"action": "ALLOW"}, fields{"action": "allow"}},
		{tcp("80:90"), tcp("80:90")},
		{tcp("1:65535"), tcp("1:65535")},
		{tcp("0"), tcp(nil)},
		{tcp("0:1023"), tcp(nil)},
		{tcp("80:80"), tcp("80")},
		{tcp("080"), tcp("80")},
		{tcp(443), tcp("443")},
		{fields{"source_ip_address": "10.0.0.1/24"}, nil},
		{fields{"source_ip_address": "10.0.0.1"}, nil},
		{fields{"source_ip_address": "0.0.0.0/0"}, nil},
		{fields{"ip_version": 6.0, "protocol": "icmp", "destination_ip_address": "2001:DB8:0::1/32"}, nil},
		{fields{"name": strings.Repeat("é", 255), "description": " padded "}, nil},
	} {
		if tc.stored == nil {
			tc.stored = tc.sent
		}
		got := p.get(rule, p.create(rule, tc.sent))
		maps.DeleteFunc(got, func(key string, _ any) bool { _, wanted := tc.stored[key]; return !wanted })
		p.equal(fmt.Sprint("stored for ", tc.sent), got, tc.stored)
	}
	for _, sent := range []fields{
		{"protocol": "TCP"}, {"protocol": "6"}, {"protocol": "any"}, {"protocol": ""},
		{"action": "drop"}, {"ip_version": 5}, {"position": 1}, {"colour": "red"},
		tcp("80-90"), tcp("90:80"), tcp("65536"), tcp("-1"), tcp("80:"), tcp("80,443"), tcp(""),
		{"destination_port": "80"},
		{"protocol": "icmp", "source_port": "80"},
		{"source_ip_address": "2001:db8::/32"},
		{"ip_version": 6, "destination_ip_address": "10.0.0.0/8"},
		{"source_ip_address": "10.0.0.0/33"}, {"source_ip_address": "example.com"}, {"source_ip_address": ""},
		{"name": strings.Repeat("n", 256)}, {"description": strings.Repeat("d", 256)},
	} {
		p.post(400, rule, sent)
	}
}

func checkRuleEdits(p *project) {
	id := p.create(rule, fields{"protocol": "tcp", "destination_port": "22", "source_ip_address": "10.0.0.0/8"})
	p.put(400, rule, id, fields{"protocol": "icmp"})
	p.put(400, rule, id, fields{"protocol": nil})
	p.put(400, rule, id, fields{"source_ip_address": ""})
	p.put(400, rule, id, fields{"ip_version": 6})
	p.put(404, rule, missingID, fields{"name": "x"})
	p.put(ok, rule, id, fields{"protocol": "icmp", "destination_port": nil, "source_ip_address": nil})
	p.equal("rules", p.Rules(), neutron.Rules{{ID: id, Action: "deny", Protocol: "icmp", IPVersion: 4, Enabled: true}})
	p.delete(ok, rule, id)
	p.delete(404, rule, id)
}

func checkPolicies(p *project) {
	a, b, c, d := p.rule("a"), p.rule("b"), p.rule("c"), p.rule("d")
	p.post(400, policy, fields{"firewall_rules": []string{a, a}})
	p.post(404, policy, fields{"firewall_rules": []string{missingID}})
	p.post(404, policy, fields{"firewall_rules": []string{a}, "shared": true})
	id := p.create(policy, fields{"name": "p", "firewall_rules": []string{b, a}})
	p.put(409, policy, id, fields{"shared": true})
	p.equal("a rule's policies", p.get(rule, a)["firewall_policy_id"], []any{id})
	p.equal("a free rule's policies", p.get(rule, c)["firewall_policy_id"], nil)
	p.delete(409, rule, a)
	p.editRules(409, id, "insert_rule", fields{"firewall_rule_id": a})
	p.editRules(404, id, "insert_rule", fields{"firewall_rule_id": missingID})
	p.editRules(400, id, "insert_rule", fields{"firewall_rule_id": c, "insert_after": d})
	p.editRules(400, id, "remove_rule", fields{"firewall_rule_id": c})

	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() { p.editRules(ok, id, "insert_rule", fields{"firewall_rule_id": c}) }, "c b a"},
		{func() { p.editRules(ok, id, "insert_rule", fields{"firewall_rule_id": d, "insert_after": b}) }, "c b d a"},
		{func() { p.editRules(ok, id, "remove_rule", fields{"firewall_rule_id": c}) }, "b d a"},
		{func() { p.editRules(ok, id, "insert_rule", fields{"firewall_rule_id": c, "insert_before": a}) }, "b d c a"},
		{func() { p.put(ok, policy, id, fields{"firewall_rules": []string{a, c, b}}) }, "a c b"},
		{func() { p.put(ok, policy, id, fields{"description": "new"}) }, "a c b"},
		{func() { p.put(ok, rule, c, fields{"name": "e"}) }, "a e b"},
	} {
		p.put(ok, policy, id, fields{"audited": true})
		p.equal("audited when set", p.Policy("p").Audited, true)
		step.do()
		p.equal("order", strings.Join(p.Policy("p").Rules.Names(), " "), step.want)
		p.equal("audited after a change", p.Policy("p").Audited, false)
	}

	p.delete(ok, policy, id)
	p.equal("rules that outlive their policy", p.Rules().Names(), []string{"a", "b", "d", "e"})
}

func checkGroups(p *project) {
	port, in := p.CreatePort(), p.policy("in")
	p.post(404, group, fields{ingress: missingID})
	p.post(400, group, fields{ingress: ""})
	p.post(404, group, fields{"ports": []string{missingID}})
	id := p.create(group, fields{"name": "g", ingress: in, "ports": []string{port}})
	p.equal("group", p.Group("g"), neutron.Group{
		ID: id, Name: "g", Status: neutron.Active, AdminStateUp: true, IngressPolicyID: in, Ports: []string{port},
	})
	p.post(409, group, fields{"ports": []string{port}})
	p.delete(409, policy, in)
	p.delete(409, group, id)
	p.put(ok, group, id, fields{"ports": []string{}})
	p.equal("status without ports", p.Group("g").Status, neutron.Inactive)
	p.delete(ok, group, id)
	p.delete(404, group, id)
	p.delete(ok, policy, in)
}

func checkReservedNames(p *project) {
	p.post(409, group, fields{"name": "default"})
	p.put(409, group, p.create(group, fields{}), fields{"name": "default"})
	p.post(409, policy, fields{"name": "default ingress"})
	id := p.policy("p")
	p.put(ok, policy, id, fields{"name": "default egress"})
	p.put(409, policy, id, fields{"name": "p"})
}

func checkPushes(p *project) {
	a, b, port1, port2 := p.rule("a"), p.rule("b"), p.CreatePort(), p.CreatePort()
	in, out := p.policy("in", a, b), p.policy("out", b)
	var g string
	for _, step := range []struct {
		what   string
		do     func()
		want   []string
		status string
	}{
		{"a group without ports", func() { g = p.create(group, fields{"name": "g", ingress: in}) }, nil, "INACTIVE"},
		{"its policy", func() { p.put(ok, policy, in, fields{"firewall_rules": []string{b, a}}) }, nil, "INACTIVE"},
		{"a first port", func() { p.put(ok, group, g, fields{"ports": []string{port1}}) }, []string{"[b a] []"}, "ACTIVE"},
		{"a second port", func() { p.put(ok, group, g, fields{"ports": []string{port1, port2}}) }, []string{"[b a] []"}, "ACTIVE"},
		{"the same ports", func() { p.put(ok, group, g, fields{"ports": []string{port2, port1}}) }, nil, "ACTIVE"},
		{"a description", func() { p.put(ok, group, g, fields{"description": "d"}) }, nil, "ACTIVE"},
		{"an egress policy", func() { p.put(ok, group, g, fields{egress: out}) }, []string{"[b a] [b]"}, "ACTIVE"},
		{"a policy's name", func() { p.put(ok, policy, in, fields{"name": "x"}) }, []string{"[b a] [b]"}, "ACTIVE"},
		{"a free rule", func() { p.delete(ok, rule, p.rule("free")) }, nil, "ACTIVE"},
		{"a rule in both policies", func() { p.put(ok, rule, b, fields{"name": "c"}) }, []string{"[c a] [c]", "[c a] [c]"}, "ACTIVE"},
		{"a disabled rule", func() { p.put(ok, rule, a, fields{"enabled": false}) }, []string{"[c a] [c]"}, "ACTIVE"},
		{"remove_rule", func() { p.editRules(ok, in, "remove_rule", fields{"firewall_rule_id": b}) }, []string{"[a] [c]"}, "ACTIVE"},
		{"a rule by hand", func() { _, err := p.AddRule("x", neutron.Rule{Name: "h"}); p.status(ok, "AddRule", err) }, []string{"[h a] [c]"}, "ACTIVE"},
		{"swapped policies", func() { p.put(ok, group, g, fields{ingress: out, egress: in}) }, []string{"[c] [h a]"}, "ACTIVE"},
		{"no ingress policy", func() { p.put(ok, group, g, fields{ingress: nil}) }, []string{"[] [h a]"}, "ACTIVE"},
		{"the last port", func() { p.put(ok, group, g, fields{"ports": []string{}}) }, []string{"[] [h a]"}, "INACTIVE"},
		{"no policy", func() { p.put(ok, group, g, fields{egress: nil}) }, nil, "INACTIVE"},
		{"a port and no policy", func() { p.put(ok, group, g, fields{"ports": []string{port1}}) }, nil, "INACTIVE"},
	} {
		mark := p.journal.Mark()
		step.do()
		var got []string
		for _, push := range p.Pushes(mark) {
			got = append(got, fmt.Sprint(push.Ingress.Names(), push.Egress.Names()))
		}
		p.equal("pushes for "+step.what, got, step.want)
		p.equal("status after "+step.what, p.Group("g").Status, step.status)
	}

	mark := p.journal.Mark()
	wide := p.create(rule, fields{"protocol": "tcp", "destination_port": "0:1023", "action": "allow"})
	p.put(ok, group, g, fields{ingress: p.policy("wide", wide)})
	p.equal("the push of ports 0:1023", p.Pushes(mark), []neutron.Push{{
		Group: "g", Ports: []string{port1},
		Ingress: neutron.Rules{{ID: wide, Action: "allow", Protocol: "tcp", IPVersion: 4, Enabled: true}},
	}})
}

func checkSlowAgent(p *project) {
	a, b := p.rule("a"), p.rule("b")
	in, out, unused := p.policy("in", a), p.policy("out"), p.policy("unused")
	p.SetAgentDelay(time.Hour)
	g := p.create(group, fields{"name": "g", ingress: in, egress: out, "ports": []string{p.CreatePort()}})
	p.equal("status", p.Group("g").Status, neutron.PendingCreate)
	p.put(409, policy, in, fields{"name": "x"})
	p.Settle()

	p.put(ok, policy, in, fields{"firewall_rules": []string{a, b}})
	p.equal("status", p.Group("g").Status, neutron.PendingUpdate)
	p.put(409, policy, in, fields{"firewall_rules": []string{b}})
	p.put(409, policy, out, fields{"firewall_rules": []string{b}})
	p.put(409, rule, a, fields{"name": "x"})
	p.put(409, group, g, fields{"name": "x"})
	p.editRules(409, in, "remove_rule", fields{"firewall_rule_id": a})
	p.editRules(409, out, "insert_rule", fields{"firewall_rule_id": a})
	p.put(ok, policy, unused, fields{"firewall_rules": []string{a}})
	p.delete(ok, rule, p.rule("free"))
	p.equal("pushes", len(p.Pushes(0)), 2)
	p.Settle()

	p.SetAgentDelay(50 * time.Millisecond)
	p.put(ok, group, g, fields{egress: unused})
	for deadline := time.Now().Add(time.Minute); p.Group("g").Status != neutron.Active; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal("the agent never answered")
		}
	}
}

func checkQuotas(p *project) {
	room := func(kind string) int {
		for n := 0; ; n++ {
			if err := p.Call("POST", plural[kind], fields{kind: fields{}}, nil); err != nil || n > 200 {
				p.status(409, "one "+kind+" too many", err)
				return n
			}
		}
	}
	p.equal("room by default", []int{room(rule), room(policy), room(group)}, []int{96, 8, 9})
	p.SetQuota(neutron.Quota{Rules: 103, Policies: 12, Groups: 5})
	p.equal("room after a change", []int{room(rule), room(policy), room(group)}, []int{3, 2, 0})
	p.SetQuota(neutron.Quota{Rules: -1})
	p.rule("unlimited")
}

func checkJournal(p *project) {
	send := func(path, body string) int {
		w := httptest.NewRecorder()
		r := httptest.NewRequestWithContext(p.Context(), http.MethodPost, path, strings.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		p.ServeHTTP(w, r)
		return w.Code
	}
	p.rule("by hand")
	p.journal.FailNth(1, journal.Match{Service: neutron.Service}, 403)
	got := []int{
		send("/v3/auth/tokens", `{}`),
		send("/v2.0/fwaas/firewall_rules", `{"firewall_rule": {"name": "failed"}}`),
		send("/v2.0/fwaas/firewall_rules", `{"firewall_rule": {"name": "served"}}`),
	}
	p.equal("statuses", got, []int{201, 403, 201})
	p.equal("rules", p.Rules().Names(), []string{"by hand", "served"})
	p.equal("journal", p.journal.All().String(),
		"neutron POST /v2.0/fwaas/firewall_rules -> 403\nneutron POST /v2.0/fwaas/firewall_rules -> 201\n")
}

// A project makes calls, and fails its test when one gets another status than expected.
type project struct {
	*testing.T
	*neutron.Cloud
	journal *journal.Journal
}

func (p *project) equal(what string, got, want any) {
	p.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(neutron.Push{})); diff != "" {
		p.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (p *project) status(want int, what string, err error) {
	p.Helper()
	refusal, refused := errors.AsType[*neutron.Error](err)
	if refused && refusal.Status != want || !refused && (err != nil || want != ok) {
		p.Errorf("%s: got %v, want status %d", what, err, want)
	}
}

func (p *project) call(want int, method, path string, in any) map[string]any {
	p.Helper()
	var out map[string]any
	p.status(want, fmt.Sprint(method, " ", path, " ", in), p.Call(method, path, in, &out))
	return out
}

func (p *project) post(want int, kind string, f fields) fields {
	p.Helper()
	created, _ := p.call(want, "POST", plural[kind], fields{kind: f})[kind].(fields)
	return created
}

func (p *project) create(kind string, f fields) string {
	p.Helper()
	id, created := p.post(ok, kind, f)["id"].(string)
	if !created {
		p.FailNow()
	}
	return id
}

func (p *project) get(kind, id string) fields {
	p.Helper()
	found, _ := p.call(ok, "GET", plural[kind]+"/"+id, nil)[kind].(fields)
	return found
}

func (p *project) put(want int, kind, id string, f fields) {
	p.Helper()
	p.call(want, "PUT", plural[kind]+"/"+id, fields{kind: f})
}

func (p *project) editRules(want int, id, action string, f fields) {
	p.Helper()
	p.call(want, "PUT", plural[policy]+"/"+id+"/"+action, f)
}

func (p *project) delete(want int, kind, id string) {
	p.Helper()
	p.status(want, "DELETE "+kind, p.Call("DELETE", plural[kind]+"/"+id, nil, nil))
}

func (p *project) rule(name string) string {
	p.Helper()
	return p.create(rule, fields{"name": name})
}

func (p *project) policy(name string, rules ...string) string {
	p.Helper()
	return p.create(policy, fields{"name": name, "firewall_rules": rules})
}
