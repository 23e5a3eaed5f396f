package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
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
