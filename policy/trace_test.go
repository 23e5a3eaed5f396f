package policy

import (
	"net/netip"
	"slices"
	"testing"
)

func TestNearKeepsWhatATraceNeeds(t *testing.T) {
	to := func(name, prefix string) Rule {
		return Rule{Name: name, Match: Flow{Destinations: []netip.Prefix{netip.MustParsePrefix(prefix)}}}
	}
	rules := []Rule{
		to("far", "10.1.0.0/16"),
		to("twin", "10.0.0.0/25"), to("far", "::/0"), to("between", "10.2.0.0/16"), to("twin", "10.0.0.128/25"),
		{Name: "other port", Match: Flow{Protocol: TCP, DestinationPorts: []PortRange{{1, 79}, {81, 90}}}},
		to("host bits", "10.9.9.9/8"),
	}
	flow, err := ParseFlow("tcp any -> 10.0.0.0/24:80", nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, rule := range near(rules, &flow) {
		got = append(got, rule.Name)
	}
	if want := []string{"twin", "between", "twin", "host bits"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
