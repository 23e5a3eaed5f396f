package policy

import (
	"fmt"
	"slices"
)

// maxBoxes bounds the memory of an analysis, as its budget bounds the time.
const maxBoxes = 500_000

// A table is a policy as boxes, in the order in which they match. It ends with
// the default deny, so every packet is in some box.
type table struct {
	boxes []box
	owner []int32 // for each box, its index in rules
	rules []entry
	index index
}

// An entry is a written rule, or the default deny.
type entry struct {
	Decision
	parts      []Rule
	start, end int // its boxes
}

var defaultDeny = []Rule{{Match: Flow{Family: BothFamilies}}}

func validate(rules []Rule) error {
	for i := range rules {
		r := &rules[i]
		if r.Name == "" {
			return fmt.Errorf("rule %d has no name: give it one", i+1)
		}
		if r.Verdict > Reject {
			return fmt.Errorf("rule %q: %v is not a verdict: use Allow, Deny or Reject", r.Name, r.Verdict)
		}
		if err := r.Match.Validate(); err != nil {
			return fmt.Errorf("rule %q: %w", r.Name, err)
		}
	}
	return nil
}

func newTable(s *space, rules []Rule) (*table, error) {
	t := &table{
		boxes: make([]box, 0, len(rules)+2),
		owner: make([]int32, 0, len(rules)+2),
		rules: make([]entry, 0, len(rules)+1),
	}
	for len(rules) > 0 {
		n := 1
		for n < len(rules) && rules[n].Name == rules[0].Name && rules[n].Verdict == rules[0].Verdict {
			n++
		}
		t.rules = append(t.rules, entry{Decision: Decision{rules[0].Name, rules[0].Verdict}, parts: rules[:n]})
		rules = rules[n:]
	}
	t.rules = append(t.rules, entry{parts: defaultDeny})

	var scratch product
	for i := range t.rules {
		e := &t.rules[i]
		e.start = len(t.boxes)
		for j := range e.parts {
			var err error
			if t.boxes, err = s.appendBoxes(t.boxes, &e.parts[j].Match, &scratch); err != nil {
				return nil, err
			}
		}
		e.end = len(t.boxes)
		for range e.end - e.start {
			t.owner = append(t.owner, int32(i))
		}
	}
	t.boxes = slices.Clip(t.boxes)
	t.index = newIndex(t.boxes)
	return t, nil
}

func (s *space) appendBoxes(dst []box, f *Flow, scratch *product) ([]box, error) {
	families := f.Families()
	for _, family := range [...]Family{IPv4, IPv6} {
		if families&family == 0 {
			continue
		}
		s.product(scratch, f, family)
		if float64(len(dst))+scratch.size() > maxBoxes {
			return nil, fmt.Errorf("there are more than %d combinations of addresses and ports, which is too many to analyse: shorten the lists, or join them into wider CIDRs and ranges", maxBoxes)
		}
		dst = scratch.appendBoxes(dst)
	}
	return dst, nil
}

// ruleOf returns the rule that box i belongs to.
func (t *table) ruleOf(i int) *entry { return &t.rules[t.owner[i]] }

func (t *table) boxesOf(e *entry) []box { return t.boxes[e.start:e.end] }

// names returns the names of some rules, in the order of the policy.
func (t *table) names(rules []int32) []string {
	slices.Sort(rules)
	names := make([]string, 0, len(rules))
	for _, r := range slices.Compact(rules) {
		names = append(names, t.rules[r].Rule)
	}
	return names
}
