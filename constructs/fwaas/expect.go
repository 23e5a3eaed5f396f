package fwaas

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// An Expectation is a verdict that a policy must give to every packet of a flow. A policy that does
// not is refused, with a packet that shows it.
type Expectation struct {
	// Flow is some traffic, such as "tcp office -> 10.0.1.0/24:443" or "tcp any except office -> any:22".
	// It is required.
	Flow string `yaml:"flow"`

	// Verdict is allow, deny, reject, or blocked for either of the last two. It is required.
	Verdict Action `yaml:"verdict"`
}

// Blocked is the verdict of an expectation that both deny and reject meet.
const Blocked = "blocked"

// checkExpectations checks that each is well formed and, if the rules are valid, that it holds.
func checkExpectations(expectations []Expectation, rules []policy.Rule, known policy.Names, rulesValid bool) error {
	var problems problem.List
	for i, expected := range expectations {
		traffic, flowErr := known.Parse(expected.Flow)
		problems.Nest(problem.At(i, "flow"), flowErr)
		wanted, others, verdictErr := expected.parseVerdict()
		problems.Nest(problem.At(i, "verdict"), verdictErr)
		if flowErr != nil || verdictErr != nil || !rulesValid {
			continue
		}
		switch against, err := policy.TraceTraffic(rules, traffic, 0, others...); {
		case err != nil:
			problems.Add(problem.At(i), "whether %s gets %s is %v; expect it of less traffic", expected.Flow, wanted, err)
		case len(against) > 0:
			problems.Add(problem.At(i), "expected %s for %s, but %s gets %s; change the rules or the expectation",
				wanted, expected.Flow, against[0].Packet, against[0].Decision)
		}
	}
	return problems.Err()
}

// parseVerdict returns the verdict's name, and the verdicts that do not meet it.
func (e Expectation) parseVerdict() (name string, others []policy.Verdict, err error) {
	if strings.EqualFold(strings.TrimSpace(string(e.Verdict)), Blocked) {
		return Blocked, []policy.Verdict{policy.Allow}, nil
	}
	wanted, err := policy.ParseVerdict(string(e.Verdict))
	if err != nil {
		return "", nil, fmt.Errorf("%w; blocked stands for both deny and reject", err)
	}
	all := []policy.Verdict{policy.Allow, policy.Deny, policy.Reject}
	return wanted.String(), slices.DeleteFunc(all, func(v policy.Verdict) bool { return v == wanted }), nil
}

// emptyExpectations warns of those that hold only because they are about no packet.
func emptyExpectations(expectations []Expectation, known names) error {
	if len(expectations) == 0 {
		return nil
	}
	var warnings problem.List
	forFlows := known.forFlows()
	for i, expected := range expectations {
		traffic, err := forFlows.Parse(expected.Flow)
		if err != nil {
			continue
		}
		if len(traffic.Flows) == 0 {
			warnings.Add(problem.At(i, "flow"), "an empty network leaves this flow no packet, so the expectation checks nothing")
		} else if packets, err := policy.TraceTraffic(nil, traffic, 0); err == nil && len(packets) == 0 {
			warnings.Add(problem.At(i, "flow"), "its exceptions leave this flow no packet, so the expectation checks nothing")
		}
	}
	return warnings.Err()
}
