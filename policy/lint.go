package policy

import (
	"maps"
	"slices"
)

// A Kind is what is wrong with a rule. More kinds may be added.
type Kind string

const (
	// Shadowed means that no packet reaches the rule. By names earlier rules that
	// together match all of its packets: one rule if one is enough, and never a
	// rule that could be left out.
	Shadowed Kind = "shadowed"

	// Redundant means that packets reach the rule, but would get the same verdict
	// without it. By names later rules with that verdict that together match
	// them all, and is empty if some would be left to the default deny.
	//
	// Each finding supposes that all other rules stay. Of two equal rules the
	// first is redundant and the second shadowed, and only one of them can go.
	Redundant Kind = "redundant"

	// IPv4Only means that the rule denies or rejects, has no address and covers
	// only IPv4, while the later rules in By allow the same traffic over IPv6.
	IPv4Only Kind = "ipv4-only"
)

// A Finding is a rule that does not do what it seems to.
type Finding struct {
	Rule   string   `json:"rule"`
	Kind   Kind     `json:"kind"`
	By     []string `json:"by"`              // never nil, and in the order of the rules
	Packet Packet   `json:"packet,omitzero"` // for IPv4Only, a packet that is allowed
}

// Lint returns the findings about rules, in the order of the rules.
// A budget of 0 means [DefaultBudget].
func Lint(rules []Rule, budget int64) ([]Finding, error) {
	if err := validate(rules); err != nil {
		return nil, err
	}
	s, err := newSolver(budget, rules)
	if err != nil {
		return nil, err
	}
	t, err := newTable(s.space, rules)
	if err != nil {
		return nil, err
	}

	l := linter{s, t}
	var findings []Finding
	for r := range t.rules[:len(t.rules)-1] {
		rule := &t.rules[r]
		switch {
		case !l.reachable(rule):
			findings = append(findings, Finding{Rule: rule.Rule, Kind: Shadowed, By: t.names(l.shadowers(rule))})
		case !l.needed(rule):
			findings = append(findings, Finding{Rule: rule.Rule, Kind: Redundant, By: t.names(l.heirs(rule))})
		}
		if f, ok := l.ipv4Only(rule); ok {
			findings = append(findings, f)
		}
		if err := s.err(); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

type linter struct {
	*solver
	t *table
}

func (l linter) reachable(rule *entry) bool {
	for i := rule.start; i < rule.end; i++ {
		if _, ok := l.reach(l.t, &l.t.boxes[i], rule.start); ok {
			return true
		}
	}
	return false
}

// shadowers returns earlier rules that cover an unreachable one.
func (l linter) shadowers(rule *entry) []int32 {
	boxes := l.t.boxesOf(rule)
	// A rule that covers it alone must match any one of its packets.
	sample := boxes[0].middle()
	for i := range l.overlapping(l.t, sample.box(), 0, rule.start) {
		if l.coveredBy(l.t, boxes, l.t.owner[i]) {
			return []int32{l.t.owner[i]}
		}
	}

	var cover []int32
	for i := range boxes {
		l.reset()
		l.block(l.t, &boxes[i], 0, rule.start)
		l.escape(boxes[i], l.blockers, &cover)
		slices.Sort(cover)
		cover = slices.Compact(cover)
		l.spend(len(cover))
	}
	kept := make(map[int32]bool, len(cover))
	for _, r := range cover {
		kept[r] = true
	}
	for _, r := range slices.Backward(cover) {
		kept[r] = false
		kept[r] = l.leavesGap(rule, &l.t.rules[r], kept)
	}
	return slices.DeleteFunc(cover, func(r int32) bool { return !kept[r] })
}

// leavesGap reports whether some packet of both rule and dropped matches none of the kept rules.
func (l linter) leavesGap(rule, dropped *entry, kept map[int32]bool) bool {
	for _, b := range l.t.boxesOf(dropped) {
		for i := range l.overlapping(l.t, b, rule.start, rule.end) {
			both := b.meet(&l.t.boxes[i])
			l.reset()
			for j := range l.overlapping(l.t, both, 0, rule.start) {
				if kept[l.t.owner[j]] {
					l.blockers = append(l.blockers, blocker{&l.t.boxes[j], l.t.owner[j]})
				}
			}
			if _, ok := l.escape(both, l.blockers, nil); ok {
				return true
			}
		}
	}
	return false
}

// needed reports whether some packet would get another verdict without rule.
func (l linter) needed(rule *entry) bool {
	for _, b := range l.t.boxesOf(rule) {
		for j := range l.overlapping(l.t, b, rule.end, len(l.t.boxes)) {
			if later := l.t.ruleOf(j); later.Verdict != rule.Verdict {
				both := b.meet(&l.t.boxes[j])
				l.reset()
				if l.block(l.t, &both, rule.end, later.start) && l.block(l.t, &both, 0, rule.start) {
					if _, ok := l.escape(both, l.blockers, nil); ok {
						return true
					}
				}
			}
			if l.t.boxes[j].contains(&b) {
				break
			}
		}
	}
	return false
}

// heirs returns later rules that cover what a redundant rule decides, or none
// if the default deny has to take some of it.
func (l linter) heirs(rule *entry) []int32 {
	fallback := &l.t.rules[len(l.t.rules)-1]
	var heirs []int32
	for _, b := range l.t.boxesOf(rule) {
		l.reset()
		l.block(l.t, &b, 0, rule.start)
		// Take a packet that is not yet covered, and add the rule that it would fall to.
		for p, ok := l.escape(b, l.blockers, nil); ok; p, ok = l.escape(b, l.blockers, nil) {
			heir := -1
			for heir = range l.overlapping(l.t, p.box(), rule.end, fallback.start) {
				break
			}
			if heir < 0 {
				return nil
			}
			heirs = append(heirs, l.t.owner[heir])
			l.blockers = append(l.blockers, blocker{&l.t.boxes[heir], l.t.owner[heir]})
		}
	}
	return heirs
}

func (l linter) ipv4Only(rule *entry) (Finding, bool) {
	if rule.Verdict == Allow {
		return Finding{}, false
	}
	var twins []box
	for i := range rule.parts {
		if f := &rule.parts[i].Match; len(f.Sources)+len(f.Destinations) == 0 && f.Families() == IPv4 {
			var twin product
			l.product(&twin, f, IPv6)
			twins = twin.appendBoxes(twins)
		}
	}
	if len(twins) == 0 {
		return Finding{}, false
	}
	allowed := l.deciders(l.t, twins, rule.end, func(v Verdict) bool { return v == Allow })
	if len(allowed) == 0 {
		return Finding{}, false
	}
	by := slices.Sorted(maps.Keys(allowed))
	return Finding{Rule: rule.Rule, Kind: IPv4Only, By: l.t.names(by), Packet: allowed[by[0]].example}, true
}
