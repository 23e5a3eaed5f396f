package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

// A liveSite is a project whose firewall was made by hand.
type liveSite struct {
	*sandbox.Sandbox
	t *testing.T
}

type liveFields = map[string]any

// create makes a firewall rule, policy or group, and returns its ID.
func (s liveSite) create(kind string, fields liveFields) string {
	s.t.Helper()
	var made map[string]struct{ ID string }
	path := "firewall_" + strings.Replace(kind, "policy", "policie", 1) + "s"
	if err := s.Neutron.Call(http.MethodPost, path, liveFields{"firewall_" + kind: fields}, &made); err != nil {
		s.t.Fatal(err)
	}
	return made["firewall_"+kind].ID
}

func (s liveSite) edge(ingress, egress []string) {
	s.t.Helper()
	s.create("group", liveFields{
		"name": "edge", "ports": []string{s.Neutron.CreatePort()},
		"ingress_firewall_policy_id": s.create("policy", liveFields{"name": "Edge (in)", "firewall_rules": ingress}),
		"egress_firewall_policy_id":  s.create("policy", liveFields{"name": "out", "firewall_rules": egress}),
	})
	s.Neutron.Settle()
}

func (s liveSite) adopt() sandbox.Result {
	return s.Standpat("adopt", "--live", "fwaas", "-f", "dev.yaml")
}

func (s liveSite) apply() sandbox.Result {
	return s.Standpat("apply", "-f", "dev.yaml", "--auto-approve")
}

// liveRewritten has the rules of TestAdoptPolicyLive as a person would keep them.
const liveRewritten = `version: 1
protect: true
fwaas:
  networks: {lab: 203.0.113.0/24, banned: [lab, partners], partners: [], dmz: 10.0.1.0/24}
  services: {remote: tcp/22-23}
  rule_sets:
    head: [{name: lab, action: deny, source: banned, owner: security, expires: 2020-01-31}]
  policies:
    edge-in:
      name: Edge (in)
      rules: [{include: head}, {file: rules.csv}, {name: partners, action: allow, source: partners}]
    out: {}
  groups:
    edge: {ingress: edge-in, egress: out, ports: [PORT]}
`

func TestAdoptPolicyLive(t *testing.T) {
	t.Parallel()
	s := liveSite{sandbox.New(t), t}
	s.adopt().Want(1, "no firewall policy or group besides its default ones")

	s.create("rule", liveFields{"name": "spare"})
	s.edge([]string{
		s.create("rule", liveFields{"name": "lab", "source_ip_address": "203.0.113.0/24"}),
		s.create("rule", liveFields{"name": "ssh", "action": "allow", "protocol": "tcp", "destination_ip_address": "10.0.1.0/24", "destination_port": "22:23"}),
		s.create("rule", liveFields{"name": "ping6", "action": "allow", "protocol": "icmp", "ip_version": 6}),
	}, []string{})
	adopted := s.adopt().Want(0, "policy/edge-in", "policy/out", "group/edge", "in no policy", "Neutron keeps it")
	t.Logf("%s\n%s", adopted.Output(), s.Read("dev.yaml"))
	if writes := slices.Concat(adopted.Journal.Writes(), s.apply().Want(0).Journal.Writes()); len(writes) > 0 {
		t.Fatalf("the adoption wrote to Neutron:\n%s", writes)
	}

	t.Log("the same rules from a set, nested networks, a service and a spreadsheet plan no change")
	s.Write("dev.yaml", liveRewritten)
	s.Edit("dev.yaml", "PORT", s.Neutron.Group("edge").Ports[0])
	s.Write("rules.csv", "\ufeffEdge rules;;;;;\r\nName;Action;Service;Destination;IP Version;Ticket\r\nssh;Allow;remote;dmz;;CHG-1\r\nping6;allow;icmp;any;6;\r\n")
	s.Standpat("plan", "-f", "dev.yaml").Want(0)
	s.Synth("dev.yaml")
	s.Stack("dev-fwaas").AssertNoChanges()
}

func TestAdoptPolicyWithDisabledAndSharedRules(t *testing.T) {
	t.Parallel()
	s := liveSite{sandbox.NewExtended(t), t}
	lab := s.create("rule", liveFields{"name": "lab", "source_ip_address": "203.0.113.7/24"})
	s.edge([]string{
		s.create("rule", liveFields{"name": "old-vpn", "action": "allow", "protocol": "udp", "enabled": false}),
		lab,
		s.create("rule", liveFields{"name": "web", "action": "allow", "protocol": "tcp", "destination_port": "443"}),
	}, []string{lab, s.create("rule", liveFields{"name": "rest", "action": "allow"})})
	ingress, egress := s.Neutron.Policy("Edge (in)").Rules[1:], s.Neutron.Policy("out").Rules
	adopted := s.adopt().Want(0, "in several policies", "disabled, so", "write once to policy/edge-in")
	t.Logf("%s\n%s", adopted.Output(), s.Read("dev.yaml"))

	t.Log("an import that would switch on the disabled rule is refused")
	written := s.Read("dev.yaml")
	s.Edit("dev.yaml", "enabled: false", "enabled: true")
	if run := s.apply().Want(3, "is being adopted"); len(run.Journal.Writes()) > 0 {
		t.Fatalf("a refused import wrote:\n%s", run.Journal)
	}

	t.Log("each list that the agent gets has the rules that were in force")
	s.Write("dev.yaml", written)
	mark := s.Journal.Mark()
	t.Log(s.apply().Want(0).Output())
	pushes := s.Neutron.Pushes(mark)
	if len(pushes) != 2 {
		t.Fatalf("two policies were written in %d pushes", len(pushes))
	}
	for _, push := range pushes {
		inForce := slices.DeleteFunc(slices.Concat(push.Ingress, push.Egress), func(r neutron.Rule) bool { return !r.Enabled })
		if diff := cmp.Diff(slices.Concat(ingress, egress), inForce, cmpopts.IgnoreFields(neutron.Rule{}, "ID")); diff != "" {
			t.Error(diff)
		}
	}
	s.Standpat("plan", "-f", "dev.yaml").Want(0)

	t.Log("an edit to one policy's copy leaves the other alone")
	egress = s.Neutron.Policy("out").Rules
	s.Write("dev.yaml", strings.Replace(written, "203.0.113.7/24", "203.0.112.0/23", 1))
	s.apply().Want(0)
	if in, out := s.Neutron.Policy("Edge (in)").Rules, s.Neutron.Policy("out").Rules; in[0].Source != "203.0.112.0/23" || !slices.Equal(out, egress) {
		t.Errorf("ingress is %+v and egress %+v", in, out)
	}
}
