package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

const groupPolicies = `version: 1
fwaas:
  policies:
    web:
      rules: [{name: http, action: allow, protocol: tcp, destination_port: 80}]
    tls:
      rules: [{name: https, action: allow, protocol: tcp, destination_port: 443}]
  groups:
`

// A groupProject has routers whose ports are named by single letters.
type groupProject struct {
	*sandbox.Sandbox
	t     *testing.T
	names []string
	ids   map[string]string
}

// newGroupProject makes a router for each word, with a port for each of its letters.
func newGroupProject(t *testing.T, sb *sandbox.Sandbox, routers string) groupProject {
	p := groupProject{Sandbox: sb, t: t, ids: map[string]string{}}
	for letters := range strings.FieldsSeq(routers) {
		router := sb.Neutron.CreateRouter()
		for name := range strings.SplitSeq(letters, "") {
			p.names, p.ids[name] = append(p.names, name), router.CreatePort(name)
		}
	}
	return p
}

// filters sends packets to each port in turn. It wants web or tls for a port that has that policy,
// open for one that passes everything, and shut for one that passes nothing.
func (p groupProject) filters(want string) {
	p.t.Helper()
	words := map[string]string{"[allow deny deny]": "web", "[deny allow deny]": "tls", "[allow allow allow]": "open", "[deny deny deny]": "shut"}
	var got []string
	for _, name := range p.names {
		got = append(got, words[fmt.Sprint(p.Neutron.Send(neutron.Outside, p.ids[name], packetTo(80), packetTo(443), packetTo(22)))])
	}
	if strings.Join(got, " ") != want {
		p.t.Fatalf("the ports %v are %q, want %q", p.names, got, want)
	}
}

// accepting returns an apply with the plan's refusals accepted, which must have the given texts.
func (p groupProject) accepting(texts ...string) *sandbox.Command {
	p.t.Helper()
	var args []string
	for _, match := range applyAcceptID.FindAllStringSubmatch(p.Standpat("plan", "-f", "dev.yaml").Want(3, texts...).Stdout, -1) {
		args = append(args, "--accept", match[1])
	}
	return applyCommand(p.Sandbox, args...)
}

// expectWindow says that the next run gives these ports other rules for a while, or none.
func (p groupProject) expectWindow(names ...string) {
	for _, name := range names {
		p.Watch.Expect("port/" + p.ids[name])
	}
}

func (p groupProject) shown(name string) string { return p.ids[name] + " (" + name + ")" }

func TestPolicyStaysOnItsOwnPorts(t *testing.T) {
	t.Parallel()
	p := newGroupProject(t, sandbox.NewExtended(t), "abc")
	p.Write("dev.yaml", groupPolicies+"    edge: {ingress: web, ports: [a]}\n")
	applyCommand(p.Sandbox).Run().Want(0)
	p.filters("web open open")

	t.Log("The group gains a port. The run is cut off while the first one has no firewall, and the next one mends that.")
	p.Edit("dev.yaml", "[a]", "[a, b]")
	p.expectWindow("a")
	p.Journal.FailNth(2, applyPolicyWrite, 500)
	p.accepting("would leave "+p.shown("a")+" with no firewall").Run().Want(1, "group/edge may be off its ports")
	p.filters("open web open")
	p.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, "an apply was cut off")
	applyCommand(p.Sandbox).Run().Want(0)
	p.filters("web web open")

	t.Log("It loses that port and switches to another policy.")
	p.Edit("dev.yaml", "ingress: web, ports: [a, b]", "ingress: tls, ports: [a]")
	p.expectWindow("a", "b", "c")
	p.accepting("put its rules on", p.shown("c")).Run().Want(0)
	p.filters("tls open open")
	if description := p.Neutron.Policy("tls").Description; description != "" {
		t.Errorf("the policy is left with the description %q", description)
	}
}

func TestPolicyGroupIsNotLeftOffAPort(t *testing.T) {
	t.Parallel()
	p := newGroupProject(t, sandbox.NewLong(t), "abc")
	p.Write("dev.yaml", groupPolicies+"    edge: {ingress: web, ports: [a]}\n")
	applyCommand(p.Sandbox).Run().Want(0)
	p.Watch.Allow("port/"+p.ids["a"], "port/"+p.ids["b"])

	t.Log("A port is added beside an edit to a rule. The run is cut off, and the edit is taken back.")
	p.Edit("dev.yaml", "[a]", "[a, b]", "destination_port: 80", "destination_port: [80, 81]")
	p.Journal.FailNth(2, applyPolicyWrite, 500)
	p.accepting().Run().Want(1)
	p.filters("open web open")
	p.Edit("dev.yaml", "[80, 81]", "80")
	applyCommand(p.Sandbox).Run().Want(0)
	p.filters("web web open")

	t.Log("A port is added by hand, and then to the config.")
	ports := []string{p.ids["a"], p.ids["b"], p.ids["c"]}
	applyMust(t, p.Neutron.Call("PUT", "firewall_groups/"+p.Neutron.Group("edge").ID, map[string]any{"firewall_group": map[string]any{"ports": ports}}, nil))
	p.filters("open open web")
	p.Edit("dev.yaml", "[a, b]", "[a, b, c]")
	applyCommand(p.Sandbox).Run().Want(3, "group/edge may be on the wrong ports", "Change the description of one of its policies")
	p.Edit("dev.yaml", "    web:\n", "    web:\n      description: again\n")
	applyCommand(p.Sandbox).Run().Want(0)
	p.filters("web web web")
}

func TestPolicyGroupsShareARouter(t *testing.T) {
	t.Parallel()
	p := newGroupProject(t, sandbox.NewLong(t), "abc x")

	t.Log("Groups on different routers need nothing more.")
	p.Write("dev.yaml", groupPolicies+"    edge: {ingress: web, egress: none, ports: [a]}\n    far: {ingress: tls, ports: [x]}\n")
	p.Edit("dev.yaml", "  policies:\n", "  policies:\n    none: {rules: []}\n")
	applyCommand(p.Sandbox).Run().Want(0)
	p.filters("web open open tls")

	t.Log("A second group on one router is refused, as is a group with no policy. One line mends both.")
	p.Write("dev.yaml", p.Read("dev.yaml")+"    near: {ingress: tls, ports: [b]}\n    bare: {ports: [c]}\n")
	refused := applyCommand(p.Sandbox).Run().Want(3, "group/edge shares a router with group/near", "group/bare has ports and no policy", "add under fwaas: explicit_deny: true")
	if applyWantNoWrites(t, refused); strings.Contains(refused.Stdout, "group/far shares") {
		t.Errorf("the group on the other router is refused too\n%s", refused)
	}
	p.Edit("dev.yaml", "fwaas:\n", "fwaas:\n  explicit_deny: true\n")
	p.expectWindow("x") // its group gets an egress policy
	p.accepting("leave " + p.shown("x") + " with no firewall").Run().Want(0)
	p.filters("web tls shut tls")
	for _, name := range p.names {
		out := p.Neutron.Send(p.ids[name], neutron.Outside, packetTo(80), neutron.NewPacket(neutron.UDP, "[2001:db8:1::5]:1", "[2001:db8::1]:53"))
		if slices.Contains(out, neutron.Allow) {
			t.Errorf("egress from %s gets %v", name, out)
		}
	}

	t.Log("Between their ports the group that was written earlier decides, and the plan says so.")
	for _, write := range []struct {
		policy string
		want   neutron.Verdict
	}{{"web", neutron.Allow}, {"tls", neutron.Deny}} {
		p.Edit("dev.yaml", "    "+write.policy+":\n", "    "+write.policy+":\n      description: again\n")
		applyCommand(p.Sandbox).Run().Want(0, "this write may change its verdict")
		if got := p.Neutron.Send(p.ids["a"], p.ids["b"], packetTo(443)); got[0] != write.want {
			t.Errorf("after a write to %s, TLS from a to b gets %v", write.policy, got)
		}
	}
}

func TestPolicyPortMovesBetweenGroups(t *testing.T) {
	t.Parallel()
	p := newGroupProject(t, sandbox.NewLong(t), "abc")
	p.Write("dev.yaml", groupPolicies+"    edge: {ingress: web, ports: [a, b]}\n    near: {ingress: tls, ports: [c]}\n  explicit_deny: true\n")
	applyCommand(p.Sandbox).Run().Want(0)
	p.filters("web web tls")
	p.Watch.Allow("port/"+p.ids["a"], "port/"+p.ids["b"], "port/"+p.ids["c"])

	t.Log("A port that does not exist is refused before any group lets go of its own.")
	p.Edit("dev.yaml", "[c]", "[c, 00000000-0000-4000-8000-000000000000]")
	applyWantNoWrites(t, applyCommand(p.Sandbox).Run().Want(3, "Neutron does not have every port", "cannot be accepted"))

	t.Log("A port moves, while the agent is slow.")
	p.Edit("dev.yaml", "[a, b]", "[a]", "00000000-0000-4000-8000-000000000000", "b")
	p.Neutron.SetAgentDelay(time.Second)
	p.accepting("applied in steps").Run().Want(0)
	p.Neutron.SetAgentDelay(0)
	p.filters("web tls tls")

	t.Log("A group gets a new key, and the other is retired with its policy.")
	p.Write("dev.yaml", `version: 1
retire: [group/edge, group/near, policy/tls, policy/standpat-deny]
fwaas:
  policies:
    web:
      rules: [{name: http, action: allow, protocol: tcp, destination_port: 80}]
  groups:
    front: {ingress: web, ports: [a, b]}
`)
	p.accepting("group/front would leave").Run().Want(0)
	p.filters("web web open")
	p.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(0, "state: ACTIVE")
}

func TestPolicyGroupWithoutListedPortsIsNotDetached(t *testing.T) {
	t.Parallel()
	p := newGroupProject(t, sandbox.NewExtended(t), "a x")
	p.Write("dev.yaml", groupPolicies+"    edge: {ingress: web, ports: [a]}\n")
	applyCommand(p.Sandbox).Run().Want(0)

	p.Edit("dev.yaml", "ingress: web, ports: [a]", "ingress: tls")
	advice := p.accepting().Run().Want(3, "must give up its ports")
	p.Edit("dev.yaml", "ingress: tls", "ingress: tls, "+adviceAfter(t, advice, "Add to the group: "))
	p.expectWindow("a")
	p.accepting().Run().Want(0)
	p.filters("tls open")
}

// adviceAfter returns the rest of the line that has the given words.
func adviceAfter(t *testing.T, run sandbox.Result, words string) string {
	t.Helper()
	match := regexp.MustCompile(regexp.QuoteMeta(words) + "(.*)").FindStringSubmatch(run.Output())
	if match == nil {
		t.Fatalf("want advice with %q\n%s", words, run)
	}
	return match[1]
}

func TestPolicyDirectionsAndAgent(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	const dns = "        - {name: dns, action: allow, protocol: udp, destination_port: 53}\n"
	sb.Write("dev.yaml", "version: 1\nfwaas:\n  groups:\n    edge: {ingress: main, egress: main, ports: ["+sb.Neutron.CreatePort()+"]}\n"+
		"  policies:\n    main:\n      rules:\n        - {name: web, action: allow, protocol: tcp, destination_port: 80}\n"+dns)
	applyCommand(sb).Run().Want(0)

	t.Log("A rule moves to a new egress policy, and egress is never without it.")
	sb.Edit("dev.yaml", "egress: main", "egress: out", dns, "    out:\n      rules:\n"+dns)
	mark := sb.Journal.Mark()
	applyAccepting(sb).Want(0, "group/edge, then policy/main")
	for _, push := range sb.Neutron.Pushes(mark) {
		if !slices.Contains(push.Egress.Names(), "dns") {
			t.Errorf("a push has the egress %v", push.Egress.Names())
		}
	}

	t.Log("The apply waits for the agent's answer to its last write, and fails with it.")
	sb.Edit("dev.yaml", "port: 80", "port: 81")
	sb.Neutron.SetAgentDelay(time.Hour)
	waiting := applyCommand(sb).Start()
	waiting.WaitForOutput("for group/edge to leave PENDING_UPDATE")
	sb.Neutron.SetAgentDelay(0)
	sb.Neutron.SetAgentFailing(true)
	sb.Neutron.Settle()
	waiting.Wait().Want(1, "group/edge is ERROR")
	sb.Neutron.SetAgentFailing(false)
	sb.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, "1 down", "state: ERROR")
	applyCommand(sb).Run().Want(1, "change the description of one of its policies")

	sb.Edit("dev.yaml", "    main:\n", "    main:\n      description: again\n")
	applyCommand(sb).Run().Want(0)
	if got := sb.Neutron.Send(neutron.Outside, sb.Neutron.Group("edge").Ports[0], packetTo(80), packetTo(81)); fmt.Sprint(got) != "[deny allow]" {
		t.Errorf("the old port and the new one get %v", got)
	}
}

func TestPolicyGroupIsRetiredAfterItsAgentFailed(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	port := sb.Neutron.CreatePort()
	group := "  groups:\n    edge: {ingress: main, ports: [" + port + "]}\n"
	sb.Write("dev.yaml", "version: 1\nfwaas:\n  policies:\n    main: {rules: [{name: web, action: allow, protocol: tcp, destination_port: 80}]}\n"+group)
	applyCommand(sb).Run().Want(0)
	sb.Neutron.SetAgentFailing(true)
	sb.Edit("dev.yaml", group, "retire: [group/edge]\n")
	applyCommand(sb).Run().Want(1, "unexpected state 'ERROR'")
	sb.Neutron.SetAgentFailing(false)

	id := sb.Neutron.Group("edge").ID
	applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "openstack firewall group set --port PORT "+id))
	applyMust(t, sb.Neutron.Call("PUT", "firewall_groups/"+id, map[string]any{"firewall_group": map[string]any{"ports": []string{port}}}, nil))
	sb.Watch.Expect("port/" + port)
	applyCommand(sb).Run().Want(0)
	if got := sb.Neutron.Send(neutron.Outside, port, packetTo(81)); fmt.Sprint(got) != "[allow]" {
		t.Errorf("the deleted group's port gives %v", got)
	}
}

func TestPolicyChangesByHandAreKeptByPasting(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	port := sb.Neutron.CreatePort()
	const ssh = "{name: ssh, action: allow, protocol: tcp, source: 198.51.100.0/24, destination_port: 22, description: new}"
	sb.Write("dev.yaml", `version: 1
protect: true
fwaas:
  groups:
    edge: {ingress: in, ports: [`+port+`]}
  policies:
    in:
      rules:
        - `+strings.Replace(ssh, ", description: new", "", 1)+`
        - {name: web, action: allow, protocol: tcp, destination_port: 80}
        - {name: mail, action: allow, protocol: tcp, destination_port: 25}
`)
	applyCommand(sb).Run().Want(0)

	t.Log("A write that failed is not taken for a change by hand.")
	sb.Write("dev.yaml", sb.Read("dev.yaml")+"        - {name: tls, action: allow, protocol: tcp, destination_port: 443}\n")
	fault := sb.Journal.Fail(journal.Match{Method: "PUT", Path: "firewall_policies/"}, 500)
	applyCommand(sb).Run().Want(1)
	fault.Clear()
	applyCommand(sb).Run().Want(0)

	t.Log("By hand, one rule is narrowed, one is taken out and one is added. The config describes the first.")
	live := sb.Neutron.Policy("in")
	applyMust(t, sb.Neutron.Call("PUT", "firewall_rules/"+live.Rules[0].ID, map[string]any{"firewall_rule": map[string]string{"source_ip_address": "198.51.100.7"}}, nil))
	applyMust(t, sb.Neutron.Call("PUT", "firewall_policies/"+live.ID+"/remove_rule", map[string]string{"firewall_rule_id": live.Rules[2].ID}, nil))
	_, err := sb.Neutron.AddRule("in", neutron.Rule{Name: "incident: #4", Action: "deny", Protocol: "tcp", DestinationPort: "80:90"})
	applyMust(t, err)
	sb.Edit("dev.yaml", "destination_port: 22}", "destination_port: 22, description: new}")
	run := applyCommand(sb).Run().Want(3, "Refused: 3 findings", "was deny by default, now allow by ssh", "was deny by incident: #4 (added by hand), now allow by web")
	applyWantNoWrites(t, run)

	t.Log("With the advice pasted in, nothing is refused and no verdict changes.")
	sb.Edit("dev.yaml",
		ssh, adviceAfter(t, run, "add at the top of its rules: ")+"\n        - "+adviceAfter(t, run, "write the rule as: "),
		"destination_port: 25", "destination_port: 25, "+strings.TrimSuffix(adviceAfter(t, run, "add to mail: "), "."))
	applyCommand(sb).Run().Want(0, "No packet changes verdict.")
	admin := neutron.NewPacket(neutron.TCP, "198.51.100.7:49152", "10.0.0.5:22")
	if got := sb.Neutron.Send(neutron.Outside, port, admin, packetTo(22), packetTo(80), packetTo(25), packetTo(443)); fmt.Sprint(got) != "[allow deny deny deny allow]" {
		t.Errorf("the packets get %v", got)
	}

	t.Log("A file that gives one rule of an inherited policy would drop the others.")
	sb.Write("_base.yaml", sb.Read("dev.yaml"))
	sb.Write("dev.yaml", "extends: _base.yaml\nfwaas:\n  policies:\n    in:\n      rules: [{name: web, action: allow, protocol: tcp, destination_port: 8080}]\n")
	sb.Standpat("plan", "-f", "dev.yaml").Want(3, "would lose 3 of its 4 rules")
}

func TestPolicyPlanUsesTheConfigsNames(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("dev.yaml", "version: 1\nfwaas:\n  networks: {office: 198.51.100.0/24}\n  services: {mail: tcp/25}\n  policies:\n    in: {rules: []}\n")
	applyCommand(sb).Run().Want(0)
	sb.Edit("dev.yaml", "[]", "[{name: post, action: allow, source: office, service: mail}]")
	sb.Standpat("plan", "-f", "dev.yaml").Want(0, "tcp office -> any:mail")
}

func TestPolicyPlanNamesTheConnectionsThatAreCut(t *testing.T) {
	if os.Getenv(neutron.Setting) != neutron.RealPackets {
		t.Skip("only the real agent tracks connections; make test-neutron runs this, under root")
	}
	t.Parallel()
	sb := sandbox.New(t)
	port := sb.Neutron.CreatePort()
	const all = "        - {name: all, action: allow, ip_version: both}\n"
	sb.Write("dev.yaml", "version: 1\nfwaas:\n  groups:\n    edge: {ingress: in, ports: ["+port+"]}\n  policies:\n    in:\n      rules:\n"+all)
	applyCommand(sb).Run().Want(0)

	overIPv6 := neutron.NewPacket(neutron.TCP, "[2001:db8::1]:49152", "[2001:db8:1::5]:22")
	for _, edit := range []struct {
		rule, told string
		cut        []neutron.Packet
	}{
		{"name: lab-ssh, protocol: tcp, destination_port: 22", "IPv4 tcp to port 22.", []neutron.Packet{packetTo(22)}},
		{"name: lab", "all IPv4.", []neutron.Packet{packetTo(22), packetTo(80)}},
	} {
		forgotten := sb.Neutron.Connect(neutron.Outside, port, packetTo(22), packetTo(80), overIPv6)
		sb.Edit("dev.yaml", all, "        - {action: deny, source: 203.0.113.0/24, "+edit.rule+"}\n"+all)
		applyCommand(sb).Run().Want(0, "may be cut, whatever their addresses: "+edit.told)
		if got := forgotten(); !slices.Equal(got, edit.cut) {
			t.Errorf("with %s the router forgot %v, want %v", edit.rule, got, edit.cut)
		}
	}
}

// On real Neutron each sandbox is a project of one server, and its user an administrator who sees them all.
func TestPolicyNamesCountOnlyInTheirProject(t *testing.T) {
	t.Parallel()
	theirs, ours := sandbox.NewExtended(t), sandbox.NewExtended(t)
	for _, sb := range []*sandbox.Sandbox{theirs, ours} {
		applyWritePolicies(sb, "protect: true\n")
		applyCommand(sb).Run().Want(0)
	}
	applyMust(t, os.RemoveAll(ours.Path("state")))
	applyWantNoWrites(t, applyCommand(ours).Run().Want(3, "The cloud already has"))
}
