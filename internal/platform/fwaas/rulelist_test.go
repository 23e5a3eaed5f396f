package fwaas

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/policy"
)

func TestUnmovedIsALargestCommonOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfDistinct(rapid.SampledFrom(strings.Split("abcdefgh", "")), rapid.ID)
		before, after := list.Draw(t, "before"), list.Draw(t, "after")
		stay := unmoved(before, after)
		kept := func(names []string) []string { return guard.Where(names, func(name string) bool { return stay[name] }) }
		if !slices.Equal(kept(before), kept(after)) || len(stay) != longestCommon(before, after) {
			t.Fatalf("%v stay", stay)
		}
	})
}

func longestCommon(a, b []string) int {
	switch {
	case len(a) == 0 || len(b) == 0:
		return 0
	case a[0] == b[0]:
		return 1 + longestCommon(a[1:], b[1:])
	default:
		return max(longestCommon(a[1:], b), longestCommon(a, b[1:]))
	}
}

// allowing returns the parts of a written rule that allows these flows.
func allowing(t *testing.T, flows ...string) (parts []rule) {
	t.Helper()
	for _, text := range flows {
		flow, err := policy.ParseFlow(text, nil)
		if err != nil {
			t.Fatal(err)
		}
		flow.Family = policy.IPv4
		parts = append(parts, rule{Rule: policy.Rule{Name: "web", Verdict: policy.Allow, Match: flow}, content: text})
	}
	return parts
}

func TestAWrittenRuleIsDescribedWithAllThatItMatches(t *testing.T) {
	const https, http, dns, tcp = "tcp any -> 10.0.0.0/8:443", "tcp any -> 10.0.0.0/8:80", "udp any -> 10.0.0.0/8:53", "tcp any -> 10.0.0.0/8"
	for want, flows := range map[string][]string{
		"allow " + http + ",443":               {http, https},
		"allow " + http + ",443; allow " + dns: {http, dns, https},
		"allow " + http + "; allow " + tcp:     {http, tcp},
	} {
		if got := describe(allowing(t, flows...)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	changes := ruleChanges(allowing(t, https, dns), allowing(t, http, dns))
	if len(changes) != 1 || !strings.Contains(changes[0].Detail, "now allow "+http) {
		t.Errorf("an edit of a rule with two protocols reads as %v", changes)
	}
}
