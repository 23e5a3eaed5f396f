package policy_test

import (
	"fmt"
	"log"
	"net/netip"

	"github.com/standpat/standpat/policy"
)

func flow(text string) policy.Flow {
	f, err := policy.ParseFlow(text, nil)
	if err != nil {
		log.Fatal(err)
	}
	return f
}

func ExampleDiff() {
	blockLab := policy.Rule{Name: "block-lab", Verdict: policy.Deny, Match: flow("any 203.0.113.0/24 -> any")}
	web := policy.Rule{Name: "web", Verdict: policy.Allow, Match: flow("tcp any -> 10.0.1.0/24:80,443")}

	changes, err := policy.Diff([]policy.Rule{blockLab, web}, []policy.Rule{web, blockLab}, policy.DefaultBudget)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range changes {
		fmt.Println(c.Traffic)
		fmt.Printf("was %v, is now %v (by order alone: %v)\n", c.Before, c.After, c.OrderOnly)
		fmt.Println("such as", c.Packet)
	}
	// Output:
	// tcp 203.0.113.0/24 -> 10.0.1.0/24:80,443
	// was deny by block-lab, is now allow by web (by order alone: true)
	// such as tcp 203.0.113.1:49152 -> 10.0.1.1:80
}

func ExampleLint() {
	findings, err := policy.Lint([]policy.Rule{
		{Name: "low-ports", Verdict: policy.Reject, Match: flow("tcp any -> any:0-1023")},
		{Name: "high-ports", Verdict: policy.Reject, Match: flow("tcp any -> any:1024-65535")},
		{Name: "admin", Verdict: policy.Allow, Match: flow("tcp any -> 10.0.1.5:22,8443")},
	}, policy.DefaultBudget)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f.Rule, f.Kind, f.By)
	}
	// Output: admin shadowed [low-ports high-ports]
}

func ExampleTrace() {
	rules := []policy.Rule{
		{Name: "block-lab", Verdict: policy.Deny, Match: flow("any 203.0.113.0/24 -> any")},
		{Name: "web", Verdict: policy.Allow, Match: flow("tcp any -> 10.0.1.0/24:443")},
	}
	matches, err := policy.Trace(rules, flow("tcp any -> 10.0.1.5:443"), policy.DefaultBudget)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range matches {
		fmt.Printf("%v: %v\n", m.Decision, m.Traffic)
	}
	// Output:
	// deny by block-lab: tcp 203.0.113.0/24 -> 10.0.1.5:443
	// allow by web: tcp any -> 10.0.1.5:443, except tcp 203.0.113.0/24 -> 10.0.1.5:443
}

func ExampleCheck() {
	rules := []policy.Rule{{Name: "admin", Verdict: policy.Allow, Match: flow("tcp 198.51.100.0/24 -> any:8000-8100")}}
	office, err := policy.ParseFlow("tcp office -> any:8080", map[string][]netip.Prefix{
		"office": {netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("2001:db8:10::/48")},
	})
	if err != nil {
		log.Fatal(err)
	}
	counterexamples, err := policy.Check(rules, office, policy.Allow, policy.DefaultBudget)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range counterexamples {
		fmt.Printf("%v: %v\n", m.Packet, m.Decision)
	}
	// Output: tcp [2001:db8:10::1]:49152 -> [2001:db8:b::1]:8080: deny by default
}
