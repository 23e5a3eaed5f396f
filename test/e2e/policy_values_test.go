package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

const policyValues = `version: 1
fwaas:
  networks:
    office: [198.51.100.0/24, "2001:DB8:10::/48"]
  policies:
    edge:
      name: Edge (inbound)
      rules:
        - {name: loud, action: ALLOW, protocol: TCP, source: 10.0.0.1/24, source_port: 080, destination: 10.0.1.5, destination_port: "80:80"}
        - {name: admin, action: allow, protocol: tcp, source: office, destination: [0.0.0.0/0, "::/0"], destination_port: 8000-8100}
        - {name: old-vpn, action: allow, protocol: udp, destination_port: 1194, enabled: false}
        - {name: web, action: allow, protocol: tcp, destination_port: [443]}
        - {name: ping, action: allow, protocol: icmp, ip_version: both}
        - {name: 'a "b" ${c} %{d} @é', description: "${TfToken[TOKEN.1]} $${x} <\\>\n007"}
        - {name: blank, neutron_name: "", shared: true}
  groups:
    edge: {ingress: edge, ports: [PORT]}
`

func TestPolicyValues(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	port, stack := sb.Neutron.CreatePort(), sb.Stack("dev-fwaas")
	live := func() neutron.Policy { return sb.Neutron.Policy("Edge (inbound)") }
	sb.Write("dev.yaml", policyValues)
	sb.Edit("dev.yaml", "PORT", port)
	sb.Synth("dev.yaml")
	stack.Apply()

	want := neutron.Rules{
		{Name: "loud", Action: "allow", Protocol: "tcp", IPVersion: 4, Source: "10.0.0.0/24", SourcePort: "80", Destination: "10.0.1.5/32", DestinationPort: "80"},
		{Name: "admin", Action: "allow", Protocol: "tcp", IPVersion: 4, Source: "198.51.100.0/24", DestinationPort: "8000:8100"},
		{Name: "admin", Action: "allow", Protocol: "tcp", IPVersion: 6, Source: "2001:db8:10::/48", DestinationPort: "8000:8100"},
		{Name: "web", Action: "allow", Protocol: "tcp", IPVersion: 4, DestinationPort: "443"},
		{Name: "ping", Action: "allow", Protocol: "icmp", IPVersion: 4},
		{Name: "ping", Action: "allow", Protocol: "icmp", IPVersion: 6},
		{Name: `a "b" ${c} %{d} @é`, Description: "${TfToken[TOKEN.1]} $${x} <\\>\n007", Action: "deny", IPVersion: 4},
		{Action: "deny", IPVersion: 4, Shared: true},
	}
	before := live()
	if diff := cmp.Diff(want, before.Rules, cmpopts.IgnoreFields(neutron.Rule{}, "ID", "Enabled")); diff != "" || len(sb.Neutron.Rules()) != len(want) {
		t.Fatalf("Neutron has %d rules:\n%s", len(sb.Neutron.Rules()), diff)
	}

	t.Log("neither an auditor's mark nor another spelling is a change")
	if err := sb.Neutron.Call(http.MethodPut, "firewall_policies/"+before.ID, map[string]any{"firewall_policy": map[string]any{"audited": true}}, nil); err != nil {
		t.Fatal(err)
	}
	sb.Edit("dev.yaml", "ALLOW", "allow", "10.0.0.1/24", "10.0.0.0/24", `"80:80"`, "80", "8000-8100", `"8000:8100"`)
	sb.Synth("dev.yaml")
	stack.AssertNoChanges()

	t.Log("edits that Neutron refuses in place, and one more port in a list")
	sb.Edit("dev.yaml",
		"protocol: TCP, source: 10.0.0.0/24, source_port: 080, destination: 10.0.1.5, destination_port: 80", "protocol: icmp",
		"[443]", "[80, 443]",
		fmt.Sprintf(", ports: [%s]", port), "")
	sb.Synth("dev.yaml")
	run := stack.Apply()
	after := live().Rules
	if after[0].Protocol != "icmp" || after[0].Source != "" || after[3].DestinationPort != "80" {
		t.Errorf("the rules are now %+v", after)
	}
	if kept := slices.Concat(after[1:3], after[4:]); !slices.Equal(kept.IDs(), before.Rules[1:].IDs()) {
		t.Errorf("rules that did not change were replaced:\n%s", run.Journal)
	}

	t.Log("a group without the key ports has kept its port, and an empty list takes it away")
	if got := sb.Neutron.Group("edge").Ports; !slices.Equal(got, []string{port}) {
		t.Errorf("the group has the ports %q", got)
	}
	sb.Edit("dev.yaml", "{ingress: edge}", "{ingress: edge, ports: []}")
	sb.Watch.Expect("port/" + port)
	sb.Synth("dev.yaml")
	stack.Apply()
	if got := sb.Neutron.Group("edge").Ports; len(got) > 0 {
		t.Errorf("the group has the ports %q", got)
	}
	stack.AssertNoChanges()
}
