package fwaas

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/policy"
)

func list(values ...string) []string { return values }

func only(rule Rule) PolicyProps {
	if rule.Name == "" {
		rule.Name = "r"
	}
	return PolicyProps{
		Rules:    []Rule{rule},
		Networks: Networks{"office": list("198.51.100.0/24", "2001:db8:10::/48")},
	}
}

func mustKeys(t *testing.T, props PolicyProps) []string {
	t.Helper()
	keys, err := props.RuleKeys()
	if err != nil {
		t.Fatal(err)
	}
	if count, err := props.RuleCount(); count != len(keys) {
		t.Errorf("RuleCount is %d (%v) for the keys %v", count, err, keys)
	}
	return keys
}

// These keys stand in users' state. If this test fails, mend the code: a new key replaces a live rule.
func TestRuleKeysNeverChange(t *testing.T) {
	got := mustKeys(t, PolicyProps{Rules: []Rule{
		{Name: "rest"},
		{Name: "unnamed", NeutronName: new("")},
		{Name: "web", Action: Allow, Protocol: TCP, Destination: list("10.0.1.0/24"), DestinationPort: list("443")},
		{
			Name: "all of it", NeutronName: new("Älles"), Description: "a\nb", Action: Reject, Protocol: UDP, Shared: true,
			Source: list("2001:DB8::1"), SourcePort: list("1024-65535"), Destination: list("2001:db8:1::/48"), DestinationPort: list("53"),
		},
	}})
	want := list(
		"rest@c68e5027d794948d",    // printf 'name=4:rest\n' | sha256sum
		"unnamed@e3b0c44298fc1c14", // of nothing
		"web@60b5895afa9f7f0a",
		"all of it@fe85d58d0adf5635",
	)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSpellingDoesNotChangeAKey(t *testing.T) {
	tcp := func(port string) Rule { return Rule{Protocol: TCP, DestinationPort: list(port)} }
	from := func(address string) Rule { return Rule{Source: list(address)} }
	for _, same := range [][]Rule{
		{tcp("80"), tcp("080"), tcp("80:80"), tcp("80-80"), {Protocol: "TCP", DestinationPort: list("80", "80:80")}},
		{tcp("80:90"), tcp("80-90")},
		{{Action: Allow}, {Action: "ALLOW"}},
		{{}, {Action: Deny, Protocol: AnyProtocol, IPVersion: IPv4, Enabled: new(true), NeutronName: new("r")}, from("0.0.0.0/0")},
		{{IPVersion: IPv6}, from("::/0")},
		{from("10.0.0.0/24"), from("10.0.0.1/24"), {Source: list("10.0.0.0/24", "10.0.0.1/24")}},
		{from("10.0.0.1/32"), from("10.0.0.1")},
		{from("2001:db8::/32"), from("2001:0DB8:0::/32")},
		{from("198.51.100.0/24"), {Source: list("office"), IPVersion: IPv4}},
	} {
		want := mustKeys(t, only(same[0]))
		for _, rule := range same[1:] {
			if got := mustKeys(t, only(rule)); !slices.Equal(got, want) {
				t.Errorf("%+v has the keys %q, and %+v has %q", rule, got, same[0], want)
			}
		}
	}
}

func sent(t *testing.T, props PolicyProps) []string {
	t.Helper()
	parsed, err := props.check()
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, rule := range props.expand(parsed.rules) {
		a := rule.attributes
		lines = append(lines, fmt.Sprintf("%s v%s %s>%s:%s", a["name"], a["ip_version"], a["source_ip_address"], a["destination_ip_address"], a["destination_port"]))
	}
	return lines
}

func TestExpansion(t *testing.T) {
	props := only(Rule{
		Protocol: TCP, Source: list("2001:db8:20::1", "office"), Destination: list("10.0.1.5", "2001:db8:1::/48"), DestinationPort: list("443", "80-90"),
	})
	props.Rules = append(props.Rules, Rule{Name: "off", Enabled: new(false)}, Rule{Name: "rest", IPVersion: BothVersions})
	want := list(
		"r v 198.51.100.0/24>10.0.1.5/32:443",
		"r v 198.51.100.0/24>10.0.1.5/32:80:90",
		"r v6 2001:db8:20::1/128>2001:db8:1::/48:443",
		"r v6 2001:db8:20::1/128>2001:db8:1::/48:80:90",
		"r v6 2001:db8:10::/48>2001:db8:1::/48:443",
		"r v6 2001:db8:10::/48>2001:db8:1::/48:80:90",
		"rest v >:",
		"rest v6 >:",
	)
	if diff := cmp.Diff(want, sent(t, props)); diff != "" {
		t.Error(diff)
	}
}

func TestVerbatimAddresses(t *testing.T) {
	props := only(Rule{Source: list("10.0.0.1/24", "10.0.0.9"), Destination: list("0.0.0.0/0")})
	props.VerbatimAddresses = true
	if diff := cmp.Diff(list("r v 10.0.0.1/24>0.0.0.0/0:", "r v 10.0.0.9>0.0.0.0/0:"), sent(t, props)); diff != "" {
		t.Error(diff)
	}
}

func TestTwoSpellingsOfAnAddressAreOneRule(t *testing.T) {
	props := only(Rule{
		Protocol: TCP, DestinationPort: list("80", "080", "81"),
		Source: list("198.51.100.7/24", "office", "10.0.0.1", "10.0.0.1/32"),
	})
	if keys := mustKeys(t, props); len(keys) != 3*2 {
		t.Errorf("got the keys %v", keys)
	}
	props.VerbatimAddresses = true
	if keys := mustKeys(t, props); len(keys) != 5*2 {
		t.Errorf("verbatim, got the keys %v", keys)
	}
}

func TestARepeatThatWouldChangeAVerdictIsNotSent(t *testing.T) {
	props := PolicyProps{Rules: []Rule{
		{Name: "ssh", Protocol: TCP, DestinationPort: list("22")},
		{Name: "tcp", Action: Allow, Protocol: TCP},
		{Name: "admin", Description: "other text", Protocol: TCP, Source: list("0.0.0.0/0"), DestinationPort: list("22:22", "3389")},
		{Name: "told", Action: Reject, Protocol: TCP, DestinationPort: list("22")},
		{Name: "both", Protocol: TCP, DestinationPort: list("22"), IPVersion: BothVersions},
		{Name: "again", Action: Allow, Protocol: TCP},
		{Name: "dns", Action: Allow, Protocol: UDP},
		{Name: "harmless", Protocol: TCP, DestinationPort: list("3389")},
	}}
	if diff := cmp.Diff(list("ssh v >:22", "tcp v >:", "admin v >:3389", "told v >:22", "both v6 >:22", "dns v >:", "harmless v >:3389"), sent(t, props)); diff != "" {
		t.Error(diff)
	}
	mustKeys(t, props)
}

func TestKeepingOnlyTheLastOfEqualRulesChangesNoVerdict(t *testing.T) {
	some := func(t *rapid.T, values ...string) []string {
		return append([]string(nil), rapid.SliceOfN(rapid.SampledFrom(values), 0, 2).Draw(t, "values")...)
	}
	rapid.Check(t, func(t *rapid.T) {
		var props PolicyProps
		for i := range 12 {
			rule := Rule{Name: fmt.Sprint("r", i), Source: some(t, "10.0.0.0/8", "10.1.0.0/16", "192.0.2.1", "::/0")}
			rule.Action = rapid.SampledFrom([]Action{Allow, Deny, Reject}).Draw(t, "action")
			if rule.Protocol = rapid.SampledFrom([]Protocol{TCP, TCP, AnyProtocol, ICMP}).Draw(t, "protocol"); rule.Protocol == TCP {
				rule.DestinationPort = some(t, "22", "20-80", "443")
			}
			props.Rules = append(props.Rules, rule)
		}
		parsed, _ := props.check()
		var lines []string
		for _, rule := range props.expand(parsed.rules) {
			delete(rule.attributes, "name")
			line, _ := json.Marshal(rule.attributes)
			lines = append(slices.DeleteFunc(lines, func(earlier string) bool { return earlier == string(line) }), string(line))
		}
		var enforced PolicyProps
		for i, line := range lines {
			var a attributes
			_ = json.Unmarshal([]byte(line), &a)
			one := func(name string) []string { return append([]string(nil), strings.Fields(a[name])...) }
			enforced.Rules = append(enforced.Rules, Rule{
				Name: fmt.Sprint("r", i), Action: Action(a["action"]), Protocol: Protocol(a["protocol"]), IPVersion: IPVersion(a["ip_version"]),
				Source: one("source_ip_address"), DestinationPort: one("destination_port"),
			})
		}
		real, err := enforced.PolicyRules()
		if changes, diffErr := policy.Diff(analysable(parsed.rules), real, 0); len(changes) > 0 || err != nil || diffErr != nil {
			t.Fatal(changes, err, diffErr)
		}
	})
}

func TestAddingAPortKeepsTheOtherRules(t *testing.T) {
	before := mustKeys(t, only(Rule{Protocol: TCP, DestinationPort: list("443")}))
	after := mustKeys(t, only(Rule{Protocol: TCP, DestinationPort: list("80", "443")}))
	if len(after) != 2 || after[1] != before[0] {
		t.Errorf("the keys went from %q to %q", before, after)
	}
}

func TestRefusals(t *testing.T) {
	long := strings.Repeat("é", 256)
	port := func(port string) PolicyProps { return only(Rule{Protocol: TCP, DestinationPort: list(port)}) }
	for _, test := range []struct {
		props PolicyProps
		want  string
	}{
		{port("0"), `rules[0].destination_port[0]: "0" includes port 0`},
		{port("0:1023"), "every port"},
		{port("90:80"), "backwards"},
		{port(""), "not a port"},
		{only(Rule{SourcePort: list("80")}), "rules[0].source_port: only tcp and udp have ports"},
		{only(Rule{Protocol: ICMP, DestinationPort: list("8")}), "the protocol is icmp"},
		{only(Rule{Protocol: "6", DestinationPort: list("80")}), "takes no number"},
		{only(Rule{Protocol: "gre"}), "write tcp, udp, icmp or any"},
		{only(Rule{Protocol: "ipv6-icmp"}), "write icmp, with ip_version: 6"},
		{port("any"), "remove the key to match every port"},
		{only(Rule{Action: "permit"}), "rules[0].action"},
		{only(Rule{IPVersion: "5"}), "write 4, 6 or both"},
		{only(Rule{IPVersion: IPv6, Source: list("10.0.0.0/8")}), "rules[0].ip_version: ip_version is 6 and the addresses are of the other"},
		{only(Rule{Source: list("10.0.0.0/8"), Destination: list("2001:db8::/32")}), "share no IP family"},
		{only(Rule{Source: []string{}}), "rules[0].source: the list is empty"},
		{only(Rule{Source: list("")}), "not an IP address"},
		{only(Rule{Source: list("10.0.0.0/024")}), "write /24"},
		{only(Rule{Source: list("any")}), "which IP families"},
		{only(Rule{Source: list("ofice")}), `did you mean "office"?`},
		{only(Rule{Source: list(secret.Variable("s"))}), "a secret or a reference"},
		{only(Rule{Source: list("${TfToken[TOKEN.1]}")}), "a secret or a reference"},
		{only(Rule{Source: list("10.0.0.300"), Enabled: new(false)}), "rules[0].source[0]"},
		{only(Rule{Name: long}), "rules[0].name: this has 256 characters"},
		{only(Rule{Name: "a\nb"}), "control character"},
		{only(Rule{Description: long}), "rules[0].description: this has 256"},
		{only(Rule{NeutronName: &long}), "rules[0].neutron_name: this has 256"},
		{PolicyProps{Rules: []Rule{{}}}, "needs a name"},
		{PolicyProps{Rules: []Rule{{Name: "a"}, {Name: "a"}}}, `rules[1].name: an earlier rule is called "a"`},
		{PolicyProps{Name: new("default ingress")}, "reserved"},
		{PolicyProps{Networks: Networks{"any": list("10.0.0.0/8")}}, "cannot name a network"},
		{PolicyProps{Expect: []Expectation{{Flow: "tcp any -> any"}}}, "expect[0].verdict"},
		{PolicyProps{Expect: []Expectation{{Flow: "tcp", Verdict: Deny}}}, "expect[0].flow"},
		{PolicyProps{Import: &PolicyImport{}}, "import.id: the ID is missing"},
		{PolicyProps{Import: &PolicyImport{ID: "p", Rules: map[string]string{"web": "1"}}}, "NAME@HASH"},
		{PolicyProps{Import: &PolicyImport{ID: "p", Rules: map[string]string{"a@1": "1", "b@2": "1"}}}, "has this ID too"},
	} {
		if err := test.props.Validate(); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one problem with %q", err, test.want)
		}
	}
}

func TestExpansionIsLimitedBeforeItIsDone(t *testing.T) {
	var addresses, ports []string
	for i := range 5000 {
		addresses, ports = append(addresses, fmt.Sprintf("10.0.%d.%d", i/256, i%256)), append(ports, fmt.Sprint(i+1))
	}
	err := only(Rule{Protocol: TCP, Source: addresses, Destination: addresses, SourcePort: ports, DestinationPort: ports}).Validate()
	if want := "625000000000000 Neutron rules, and the limit is 50000"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	if got := len(mustKeys(t, manyRules(10_000))); got != 10_000 {
		t.Errorf("10000 written rules became %d", got)
	}
}

func manyRules(n int) PolicyProps {
	var props PolicyProps
	for i := range n {
		props.Rules = append(props.Rules, Rule{Name: fmt.Sprint("r", i), Action: Allow, Protocol: TCP, DestinationPort: list(fmt.Sprint(i + 1))})
	}
	return props
}

func TestExpectationHoldsForEveryPacket(t *testing.T) {
	props := only(Rule{Name: "admin", Action: Allow, Protocol: TCP, Source: list("office"), DestinationPort: list("8000-8100")})
	props.Expect = []Expectation{{Flow: "tcp office -> any:8000-8100", Verdict: Allow}, {Flow: "udp any -> any", Verdict: Deny}}
	if err := props.Validate(); err != nil {
		t.Fatal(err)
	}
	if err := props.InsertBefore("admin", Rule{Name: "one", Protocol: TCP, Source: list("198.51.100.77"), DestinationPort: list("8042")}); err != nil {
		t.Fatal(err)
	}
	err := props.Validate()
	for _, want := range list("expect[0]: expected allow", "198.51.100.77", ":8042 gets deny by one") {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if rules, err := props.PolicyRules(); err != nil || len(rules) != 2 || rules[1].Verdict != policy.Allow {
		t.Errorf("rules that fail an expectation must still be open to analysis; got %v, %v", rules, err)
	}
}

func TestInsertLeavesASharedListAlone(t *testing.T) {
	baseline := append(make([]Rule, 0, 8), Rule{Name: "first"}, Rule{Name: "last"})
	props := PolicyProps{Rules: baseline}
	if err := props.InsertAfter("first", Rule{Name: "a"}, Rule{Name: "b"}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]Rule{{Name: "first"}, {Name: "a"}, {Name: "b"}, {Name: "last"}}, props.Rules); diff != "" || baseline[1].Name != "last" {
		t.Errorf("the baseline is now %v\n%s", baseline, diff)
	}
	if err := props.InsertBefore("lasts", Rule{Name: "c"}); err == nil || !strings.Contains(err.Error(), `did you mean "last"?`) {
		t.Errorf("got %v", err)
	}
}

// Every command counts the rules of every policy, so counting must not expand or hash them.
func TestCountingIsCheap(t *testing.T) {
	props := only(Rule{Protocol: TCP})
	for i := range 40 {
		props.Rules[0].SourcePort = append(props.Rules[0].SourcePort, fmt.Sprint(i+1))
	}
	props.Rules[0].DestinationPort = props.Rules[0].SourcePort
	var count int
	if allocations := testing.AllocsPerRun(1, func() { count, _ = props.RuleCount() }); count != 1600 || allocations > 400 {
		t.Errorf("counted %d rules with %.0f allocations", count, allocations)
	}
}
