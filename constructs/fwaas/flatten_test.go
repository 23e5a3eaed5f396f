package fwaas

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRewritingKeepsEveryKey(t *testing.T) {
	office := list("198.51.100.0/24", "2001:db8:10::/48", "192.0.2.7")
	plain := PolicyProps{Rules: []Rule{
		{Name: "ssh", Action: Allow, Protocol: TCP, Source: office, DestinationPort: list("22")},
		{Name: "web", Action: Allow, Protocol: TCP, Source: office, DestinationPort: list("443", "80", "8000-8100")},
		{Name: "ping", Description: "for all", Action: Allow, Protocol: ICMP, IPVersion: BothVersions},
	}}
	rewritten := fromFile(t, "name,action,service,ip version,description,owner\nping,allow,icmp,both,for all,operations")
	rewritten.Networks = Networks{"office": list("main", "none", "192.0.2.7", "main"), "main": office[:2], "none": nil}
	rewritten.Services = Services{"web": list("tcp/443", "TCP/80")}
	rewritten.RuleSets = RuleSets{
		"head":  {{Include: "empty"}, {Name: "ssh", Action: Allow, Source: list("office"), Service: list("tcp/22"), Ticket: "7", Expires: "2001-01-01"}},
		"empty": {},
		"tail":  rewritten.Rules,
	}
	rewritten.Rules = []Rule{
		{Include: "head"},
		{Name: "nobody", Action: Allow, Source: list("none")},
		{Name: "nowhere", Action: Allow, Source: list("office"), Destination: list("none")},
		{Name: "web", Action: Allow, Source: list("office"), Service: list("web", "tcp/8000-8100", "tcp/80")},
		{Include: "empty"},
		{Include: "tail"},
	}
	if diff := cmp.Diff(mustKeys(t, plain), mustKeys(t, rewritten)); diff != "" {
		t.Error(diff)
	}
}

func TestAServiceOfSeveralProtocols(t *testing.T) {
	props := only(Rule{Service: list("udp/53", "tcp/53", "udp/5353", "icmp", "tcp")})
	rules, err := props.PolicyRules()
	const want = "[{r deny udp 0.0.0.0/0 -> any:53,5353} {r deny tcp 0.0.0.0/0 -> any} {r deny icmp 0.0.0.0/0 -> any}]"
	if got := fmt.Sprint(rules); got != want || len(mustKeys(t, props)) != 4 {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestNestingCannotMultiplyTheWork(t *testing.T) {
	doubling := PolicyProps{Rules: []Rule{{Include: "s60"}}, RuleSets: RuleSets{"s0": {{Name: "r"}}}}
	for i := range 60 {
		inner := Rule{Include: fmt.Sprint("s", i)}
		doubling.RuleSets[fmt.Sprint("s", i+1)] = []Rule{inner, inner}
	}
	if err := doubling.Validate(); !strings.Contains(fmt.Sprint(err), "already has the rule set s0") {
		t.Errorf("got %v", err)
	}
	if doubling.RuleSets["s0"] = nil; doubling.Validate() != nil {
		t.Errorf("sets without rules: %v", doubling.Validate())
	}

	chain := Networks{"n0": nil}
	for i := range 5000 {
		chain[fmt.Sprint("n", i+1)] = list(fmt.Sprint("n", i), fmt.Sprintf("10.0.%d.%d", i/256, i%256))
	}
	if got := fmt.Sprint(chain.Validate()); !strings.Contains(got, "limit of 200000 addresses") || strings.Contains(got, "\n") {
		t.Errorf("got %.300s", got)
	}
}
