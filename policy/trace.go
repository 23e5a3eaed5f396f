package policy

import (
	"maps"
	"math"
	"net/netip"
	"slices"
)

// A Match is the part of a flow that one rule, or the default deny, decides.
type Match struct {
	Decision Decision
	Packet   Packet // one of Traffic
	Traffic  Traffic
}

// Trace returns each rule that decides some packet of flow, in the order of the
// rules, and last the default deny if any packet is left for it.
// A budget of 0 means [DefaultBudget].
func Trace(rules []Rule, flow Flow, budget int64) ([]Match, error) {
	return TraceTraffic(rules, Traffic{Flows: []Flow{flow}}, budget)
}

// Check returns the counterexamples to the claim that every packet of flow gets
// the verdict want: the matches of [Trace] that have another verdict. The claim
// holds if there is none and the error is nil.
func Check(rules []Rule, flow Flow, want Verdict, budget int64) ([]Match, error) {
	return trace(rules, Traffic{Flows: []Flow{flow}}, budget, func(v Verdict) bool { return v != want })
}

// TraceTraffic is [Trace] for the packets of traffic's flows that are in none of
// its exceptions. If verdicts are given, it returns only the matches that have one.
func TraceTraffic(rules []Rule, traffic Traffic, budget int64, only ...Verdict) ([]Match, error) {
	return trace(rules, traffic, budget, func(v Verdict) bool { return len(only) == 0 || slices.Contains(only, v) })
}

// Each exception is traced as a rule that comes before all others, and so takes
// its packets away from them. Those rules have this verdict, which is never reported.
const excepted Verdict = math.MaxUint8

func trace(rules []Rule, traffic Traffic, budget int64, wanted func(Verdict) bool) ([]Match, error) {
	var asked []Rule
	for _, flow := range slices.Concat(traffic.Flows, traffic.Except) {
		if err := flow.Validate(); err != nil {
			return nil, err
		}
		asked = append(asked, Rule{Verdict: excepted, Match: flow})
	}
	if err := validate(rules); err != nil {
		return nil, err
	}
	if len(traffic.Flows) == 1 {
		rules = near(rules, &traffic.Flows[0])
	}
	s, err := newSolver(budget, rules, asked)
	if err != nil {
		return nil, err
	}
	t, err := newTable(s.space, slices.Concat(asked[len(traffic.Flows):], rules))
	if err != nil {
		return nil, err
	}
	var boxes []box
	for i := range traffic.Flows {
		if boxes, err = s.appendBoxes(boxes, &traffic.Flows[i], new(product)); err != nil {
			return nil, err
		}
	}

	regions := s.deciders(t, boxes, 0, func(v Verdict) bool { return v != excepted && wanted(v) })
	if err := s.err(); err != nil {
		return nil, err
	}
	var matches []Match
	for _, r := range slices.Sorted(maps.Keys(regions)) {
		matches = append(matches, Match{t.rules[r].Decision, regions[r].example, s.traffic(regions[r])})
	}
	return matches, nil
}

// near leaves out rules that plainly match no packet of flow. Indexing the rules
// costs more than the search, and a config checks each expectation apart.
func near(rules []Rule, flow *Flow) []Rule {
	portsOverlap := func(a, b PortRange) bool { return a.First <= b.Last && b.First <= a.Last }
	var kept []Rule
	for i := range rules {
		m := &rules[i].Match
		// Without this rule, two namesakes would become neighbours and count as one.
		separates := len(kept) > 0 && i+1 < len(rules) && kept[len(kept)-1].Name == rules[i+1].Name
		if separates ||
			mayMeet(flow.Sources, m.Sources, netip.Prefix.Overlaps) && mayMeet(flow.SourcePorts, m.SourcePorts, portsOverlap) &&
				mayMeet(flow.Destinations, m.Destinations, netip.Prefix.Overlaps) && mayMeet(flow.DestinationPorts, m.DestinationPorts, portsOverlap) {
			kept = append(kept, rules[i])
		}
	}
	return kept
}

// mayMeet is false only if a field of a flow and that of a rule share no value.
// It gives up on a long list, as its work is not charged to the budget.
func mayMeet[T any](flow, rule []T, overlap func(a, b T) bool) bool {
	const long = 64
	if len(flow) == 0 || len(rule) == 0 || len(flow) > long {
		return true
	}
	return slices.ContainsFunc(rule, func(r T) bool {
		return slices.ContainsFunc(flow, func(f T) bool { return overlap(f, r) })
	})
}

// deciders returns what each rule of t with a wanted verdict decides of boxes.
// It leaves out the rules before the box at index from.
func (s *solver) deciders(t *table, boxes []box, from int, wanted func(Verdict) bool) map[int32]*region {
	regions := map[int32]*region{}
	for _, b := range boxes {
		for i := range s.overlapping(t, b, from, len(t.boxes)) {
			if rule := t.ruleOf(i); wanted(rule.Verdict) {
				both := b.meet(&t.boxes[i])
				if p, ok := s.reach(t, &both, rule.start); ok {
					if regions[t.owner[i]] == nil {
						regions[t.owner[i]] = new(region)
					}
					s.add(regions[t.owner[i]], both, p)
				}
			}
			if t.boxes[i].contains(&b) {
				break
			}
		}
	}
	return regions
}
