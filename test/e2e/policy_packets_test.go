package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

// A packetWitness is an entry of the JSON of policy trace or policy diff.
type packetWitness struct {
	Policy        string
	Verdict       neutron.Verdict
	Before, After struct{ Verdict neutron.Verdict }
	Packet        struct {
		Protocol            uint8
		Source, Destination netip.Addr
		SourcePort          uint16 `json:"source_port"`
		DestinationPort     uint16 `json:"destination_port"`
	}
}

func (w packetWitness) packet() neutron.Packet {
	p := w.Packet
	return neutron.Packet{
		Protocol: p.Protocol, Source: netip.AddrPortFrom(p.Source, p.SourcePort), Destination: netip.AddrPortFrom(p.Destination, p.DestinationPort),
	}
}

func packetWitnesses(t *testing.T, run sandbox.Result) []packetWitness {
	t.Helper()
	var report struct{ Matches, Changes []packetWitness }
	if err := json.Unmarshal([]byte(run.Stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, run)
	}
	return append(report.Matches, report.Changes...)
}

// packetRule returns a random rule without its name. The values are few, so that rules overlap and repeat.
func packetRule(random *rand.Rand) string {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	protocol := pick("tcp", "tcp", "udp", "icmp", "any")
	fields := []string{"action: " + pick("allow", "allow", "deny", "reject"), "protocol: " + protocol}
	if protocol == "tcp" || protocol == "udp" {
		fields = append(fields,
			pick("", "", "", "source_port: 1024-65535", "source_port: 53"),
			pick("", "destination_port: 22", "destination_port: [22, 3389]", "destination_port: 1-1023", "destination_port: [443, 8000-8100]"))
	}
	fields = append(fields, pick(
		"", "ip_version: both", "ip_version: 6",
		"source: 203.0.113.0/24", "source: [203.0.113.128/25, '2001:db8:a::/48']", "source: 203.0.113.200, destination: 10.0.0.0/16",
		"destination: 10.0.1.0/24", "destination: [10.0.1.5, '2001:db8:1::5']", "source: '2001:db8::/32', destination: '2001:db8:1::/64'",
	))
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), ", ")
}

// packetEdit moves a rule, replaces one and repeats one.
func packetEdit(random *rand.Rand, rules []string) []string {
	rules = slices.Clone(rules)
	at := func() int { return random.IntN(len(rules)) }
	from, to := at(), at()
	rules[from], rules[to] = rules[to], rules[from]
	rules[at()] = packetRule(random)
	rules[len(rules)-1] = rules[random.IntN(3)]
	return rules
}

// TestPolicyVerdictsAreThoseOfPackets deploys a series of seeded random policies, and sends every
// witness of policy trace, and of policy diff both before and after the change.
func TestPolicyVerdictsAreThoseOfPackets(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	sb.Neutron.SetQuota(neutron.Quota{Rules: -1})
	port, random := sb.Neutron.CreatePort(), rand.New(rand.NewPCG(13, 1))
	rounds := 2
	if os.Getenv(neutron.Setting) == neutron.RealPackets {
		rounds = 12
	}

	sent := map[neutron.Verdict]int{}
	check := func(what string, witnesses []packetWitness, reported func(packetWitness) neutron.Verdict) {
		t.Helper()
		for key, way := range map[string][2]string{"in": {neutron.Outside, port}, "out": {port, neutron.Outside}} {
			own := slices.DeleteFunc(slices.Clone(witnesses), func(w packetWitness) bool { return w.Policy != key })
			packets := make([]neutron.Packet, len(own))
			for i, w := range own {
				packets[i] = w.packet()
			}
			for i, got := range sb.Neutron.Send(way[0], way[1], packets...) {
				if sent[got]++; got != reported(own[i]) {
					t.Fatalf("%s of policy/%s: %s gets %s, and the report says %s\n%s", what, key, packets[i], got, reported(own[i]), sb.Read("dev.yaml"))
				}
			}
		}
	}

	policies := map[string][]string{}
	for round := range rounds {
		config := fmt.Sprintf("version: 1\nfwaas:\n  quota: -1\n  groups:\n    edge: {ingress: in, egress: out, ports: [%s]}\n  policies:\n", port)
		for _, key := range []string{"in", "out"} {
			if round%3 == 0 {
				policies[key] = make([]string, 8)
				for i := range policies[key] {
					policies[key][i] = packetRule(random)
				}
			}
			policies[key] = packetEdit(random, policies[key])
			config += "    " + key + ":\n      rules:\n"
			for i, rule := range policies[key] {
				config += fmt.Sprintf("        - {name: r%d, %s}\n", i, rule)
			}
		}
		sb.Write("dev.yaml", config)

		var changes []packetWitness
		if round > 0 {
			changes = packetWitnesses(t, sb.Standpat("policy", "diff", "old.yaml", "dev.yaml", "--format", "json"))
		}
		check("the old side of the diff", changes, func(w packetWitness) neutron.Verdict { return w.Before.Verdict })
		sb.Synth("dev.yaml")
		sb.Stack("dev-fwaas").Apply("-parallelism=1") // The agent answers at once, but not between two writes that arrive together.
		check("the new side of the diff", changes, func(w packetWitness) neutron.Verdict { return w.After.Verdict })

		for _, protocol := range []string{"any", "tcp", "udp", "icmp"} {
			trace := sb.Standpat("policy", "trace", "-f", "dev.yaml", "--format", "json", protocol+" any -> any").Want(0)
			check("the trace", packetWitnesses(t, trace), func(w packetWitness) neutron.Verdict { return w.Verdict })
		}
		sb.Write("old.yaml", config)
	}
	if t.Logf("packets by verdict: %v", sent); len(sent) != 3 {
		t.Error("want packets of every verdict")
	}
}

func TestPolicyWithARepeatedRuleKeepsTheFirst(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	port := sb.Neutron.CreateRouter().CreatePort("router1-web")
	sb.Write("dev.yaml", `version: 1
fwaas:
  policies:
    in:
      rules:
        - {name: no-ssh, action: deny, protocol: tcp, destination_port: 22}
        - {name: tcp, action: allow, protocol: tcp}
        - {name: no-admin, action: deny, protocol: tcp, destination_port: [22, 3389]}
  groups:
    edge: {ingress: in, ports: [router1-www]}
`)
	stack := sb.Stack("dev-fwaas")

	t.Log("A port's name is looked up before anything is written.")
	sb.Synth("dev.yaml")
	applyWantNoWrites(t, stack.TryApply().Want(1, "No openstack_networking_port_v2 found", "router1-www"))
	sb.Edit("dev.yaml", "www", "web")
	sb.Synth("dev.yaml")
	stack.Apply()
	stack.AssertNoChanges()

	got := sb.Neutron.Send(neutron.Outside, port, packetTo(22), packetTo(80))
	if !slices.Equal(got, []neutron.Verdict{neutron.Deny, neutron.Allow}) {
		t.Errorf("SSH and HTTP get %v", got)
	}
}

func packetTo(port int) neutron.Packet {
	return neutron.NewPacket(neutron.TCP, "198.51.100.1:49152", fmt.Sprint("10.0.0.5:", port))
}
