package fwaas

import (
	"net/netip"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// An Expectation is a verdict that a policy must give to every packet of a flow. A policy that does
// not is refused, with a packet that shows it.
type Expectation struct {
	// Flow is some traffic, such as "tcp office -> 10.0.1.0/24:443". It is required.
	Flow string `yaml:"flow"`

	// Verdict is allow, deny or reject. It is required.
	Verdict Action `yaml:"verdict"`
}

// checkExpectations checks their form and, if the rules are whole, that they hold.
func checkExpectations(expectations []Expectation, rules []policy.Rule, networks map[string][]netip.Prefix, whole bool) error {
	var problems problem.List
	for i, expected := range expectations {
		flow, flowErr := policy.ParseFlow(expected.Flow, networks)
		problems.Nest(problem.At(i, "flow"), flowErr)
		verdict, verdictErr := policy.ParseVerdict(string(expected.Verdict))
		problems.Nest(problem.At(i, "verdict"), verdictErr)
		if flowErr != nil || verdictErr != nil || !whole {
			continue
		}
		switch against, err := policy.Check(rules, flow, verdict, 0); {
		case err != nil:
			problems.Add(problem.At(i), "whether %s gets %s is %v; expect it of less traffic", expected.Flow, verdict, err)
		case len(against) > 0:
			problems.Add(problem.At(i), "expected %s for %s, but %s gets %s; change the rules or the expectation",
				verdict, expected.Flow, against[0].Packet, against[0].Decision)
		}
	}
	return problems.Err()
}
