package policy_test

import (
	"encoding/json"
	"fmt"
	"go/build"
	"net/netip"
	"strings"
	"testing"

	"github.com/standpat/standpat/policy"
)

func TestImportsOnlyTheStandardLibrary(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, ".") {
			t.Errorf("policy imports %s", path)
		}
	}
}

// list reads rules written as "NAME VERDICT FLOW", parted by semicolons.
func list(t *testing.T, text string) (rules []policy.Rule) {
	t.Helper()
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		verdict, err := policy.ParseVerdict(words[1])
		if err != nil {
			t.Fatal(err)
		}
		rules = append(rules, policy.Rule{Name: words[0], Verdict: verdict, Match: flow(words[2])})
	}
	return rules
}

func TestDescriptions(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"only the added ports", "web allow tcp any -> 10.0.1.0/24:80", "web allow tcp any -> 10.0.1.0/24:80-90",
			"tcp any -> 10.0.1.0/24:81-90"},
		{"only the added half", "a allow udp 10.0.0.0/24 -> any", "a allow udp 10.0.0.0/23 -> any",
			"udp 10.0.1.0/24 -> any"},
		{"both families on a line", "", "a allow icmp 10.0.0.0/8,2001:db8::/32 -> any",
			"icmp 10.0.0.0/8,2001:db8::/32 -> any"},
		{"an exception", "x deny tcp any -> any:22", "x deny tcp any -> any:22; a allow any any -> any",
			"any any -> any, except tcp any -> any:22"},
		{"too many exceptions", "",
			"w deny 1 any -> any; x deny 2 any -> any; y deny 3 any -> any; z deny 4 any -> any; a allow any any -> 10.0.0.1",
			"part of any any -> 10.0.0.1"},
	} {
		changes, err := policy.Diff(list(t, c.before), list(t, c.after), 0)
		if err != nil || len(changes) != 1 || changes[0].Traffic.String() != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.name, changes, err, c.want)
		}
	}
}

func TestChangeAsJSON(t *testing.T) {
	changes, err := policy.Diff(nil, list(t, "ping allow icmp ::1 -> ::2; zero reject udp 10.0.0.1:0 -> 10.0.0.2:0"), 0)
	if err != nil {
		t.Fatal(err)
	}
	got, err := json.Marshal(changes)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`{"before":{"rule":null,"verdict":"deny"},"after":{"rule":"ping","verdict":"allow"},"packet":{"protocol":58,"source":"::1","destination":"::2"}`,
		`"packet":{"protocol":17,"source":"10.0.0.1","source_port":0,"destination":"10.0.0.2","destination_port":0}`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}

func TestMalformedRulesAreRefused(t *testing.T) {
	huge := policy.Flow{Protocol: policy.TCP}
	for i := range uint16(1000) {
		huge.SourcePorts = append(huge.SourcePorts, policy.PortRange{First: 2 * i, Last: 2 * i})
	}
	huge.DestinationPorts = huge.SourcePorts

	for want, rule := range map[string]policy.Rule{
		"has no name":         {},
		"not a verdict":       {Name: "r", Verdict: 9},
		"not a protocol":      {Name: "r", Match: policy.Flow{Protocol: 6}},
		"not a family":        {Name: "r", Match: policy.Flow{Family: 4}},
		"not a valid prefix":  {Name: "r", Match: policy.Flow{Sources: []netip.Prefix{{}}}},
		"runs backwards":      {Name: "r", Match: policy.Flow{Protocol: policy.TCP, SourcePorts: []policy.PortRange{{2, 1}}}},
		"has no ports":        {Name: "r", Match: policy.Flow{SourcePorts: []policy.PortRange{{1, 2}}}},
		"IP version":          {Name: "r", Match: policy.Flow{Family: policy.IPv6, Sources: networks["db"]}},
		"too many to analyse": {Name: "r", Match: huge},
	} {
		rules := []policy.Rule{rule}
		_, lintErr := policy.Lint(rules, 0)
		_, beforeErr := policy.Diff(rules, nil, 0)
		_, afterErr := policy.Diff(nil, rules, 0)
		_, traceErr := policy.Trace(rules, policy.Flow{}, 0)
		for _, err := range []error{lintErr, beforeErr, afterErr, traceErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	}
}

func TestARuleShadowedByThousandsTogetherIsDecided(t *testing.T) {
	const side = 100
	ports := func(first, last uint16) []policy.PortRange { return []policy.PortRange{{First: first, Last: last}} }
	var rules []policy.Rule
	for n := range uint16(side * side) {
		rules = append(rules, policy.Rule{Name: fmt.Sprint(n), Verdict: policy.Allow, Match: policy.Flow{
			Protocol: policy.TCP, SourcePorts: ports(n/side, n/side), DestinationPorts: ports(n%side, n%side),
		}})
	}
	rules = append(rules, policy.Rule{Name: "square", Match: policy.Flow{
		Protocol: policy.TCP, SourcePorts: ports(0, side-1), DestinationPorts: ports(0, side-1),
	}})
	findings, err := policy.Lint(rules, policy.DefaultBudget/10)
	if err != nil || len(findings) != 1 || len(findings[0].By) != side*side {
		t.Errorf("got %d findings and the error %v; want one that names every other rule", len(findings), err)
	}
}
