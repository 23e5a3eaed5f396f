package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Change is the packets that one rule decided before and another, or an
// edited one, now decides with a different verdict.
type Change struct {
	Before  Decision `json:"before"`
	After   Decision `json:"after"`
	Packet  Packet   `json:"packet"` // one of Traffic
	Traffic Traffic  `json:"traffic"`
	// OrderOnly means that the two rules merely swapped places: each is in both
	// lists with the same verdict, and matches the same packets. It may have been
	// renamed, if neither name is in both lists.
	OrderOnly bool `json:"order_only"`
}

// Diff returns one change for each pair of deciding rules whose verdicts differ
// on some packet, in the order of the rules before and then of those after. If
// there is none and the error is nil, no packet changes verdict.
// A budget of 0 means [DefaultBudget].
func Diff(before, after []Rule, budget int64) ([]Change, error) {
	if err := validate(before); err != nil {
		return nil, fmt.Errorf("before: %w", err)
	}
	if err := validate(after); err != nil {
		return nil, fmt.Errorf("after: %w", err)
	}
	s, err := newSolver(budget, before, after)
	if err != nil {
		return nil, err
	}
	d := differ{solver: s, regions: map[[2]int32]*region{}}
	for side, rules := range [2][]Rule{before, after} {
		if d.tables[side], err = newTable(s.space, rules); err != nil {
			return nil, err
		}
	}

	// If the boxes that decide a packet before and after both kept their order,
	// they are the same box. So only pairs with one that did not can differ.
	d.kept = keptInOrder(d.tables[0], d.tables[1])
	for side, kept := range d.kept {
		for i := range kept {
			if !kept[i] {
				d.compare(side, i)
			}
		}
	}
	changes := d.changes()
	if err := s.err(); err != nil {
		return nil, err
	}
	return changes, nil
}

// A differ's arrays hold the side before and the side after.
type differ struct {
	*solver
	tables  [2]*table
	kept    [2][]bool
	regions map[[2]int32]*region // by the deciding rule of each side
}

// compare finds the packets that box i decides on its side and that get another verdict on the other.
func (d *differ) compare(side, i int) {
	here, there := d.tables[side], d.tables[1-side]
	b, rule := &here.boxes[i], here.ruleOf(i)
	if _, ok := d.reach(here, b, rule.start); !ok {
		return
	}
	for j := range d.overlapping(there, *b, 0, len(there.boxes)) {
		// A pair in which neither was kept is met from both sides; take it from the first.
		if other := there.ruleOf(j); other.Verdict != rule.Verdict && (side == 0 || d.kept[0][j]) {
			both := b.meet(&there.boxes[j])
			d.reset()
			if d.block(there, &both, 0, other.start) && d.block(here, &both, 0, rule.start) {
				var pair [2]int32
				pair[side], pair[1-side] = here.owner[i], there.owner[j]
				d.record(pair, both)
			}
		}
		if there.boxes[j].contains(b) {
			break
		}
	}
}

// record notes that a pair of rules decides the packets of b outside the blockers, if there are any.
func (d *differ) record(pair [2]int32, b box) {
	p, ok := d.escape(b, d.blockers, nil)
	if !ok {
		return
	}
	if d.regions[pair] == nil {
		d.regions[pair] = new(region)
	}
	d.add(d.regions[pair], b, p)
}

func (d *differ) changes() []Change {
	if len(d.regions) == 0 || d.err() != nil {
		return nil
	}
	unchanged := [2]func(int32) bool{d.unchanged(0), d.unchanged(1)}
	changes := make([]Change, 0, len(d.regions))
	for _, pair := range slices.SortedFunc(maps.Keys(d.regions), func(a, b [2]int32) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]))
	}) {
		r := d.regions[pair]
		changes = append(changes, Change{
			Before:    d.tables[0].rules[pair[0]].Decision,
			After:     d.tables[1].rules[pair[1]].Decision,
			Packet:    r.example,
			Traffic:   d.traffic(r),
			OrderOnly: unchanged[0](pair[0]) && unchanged[1](pair[1]),
		})
	}
	return changes
}

// unchanged returns a function that reports whether a rule of one side is on the other too, under
// its own name or renamed.
func (d *differ) unchanged(side int) func(rule int32) bool {
	here, there := d.tables[side], d.tables[1-side]
	namedHere, namedThere := here.nameSet(), there.nameSet()
	hasTwin := func(r int32) bool {
		rule := &here.rules[r]
		sample := here.boxes[rule.start].middle()
		for j := range d.overlapping(there, sample.box(), 0, len(there.boxes)) {
			other := there.ruleOf(j)
			renamed := !namedThere[rule.Rule] && !namedHere[other.Rule]
			if other.Verdict == rule.Verdict && (other.Rule == rule.Rule || renamed) &&
				d.coveredBy(there, here.boxesOf(rule), there.owner[j]) && d.coveredBy(here, there.boxesOf(other), r) {
				return true
			}
		}
		return false
	}
	known := map[int32]bool{}
	return func(r int32) bool {
		if _, ok := known[r]; !ok {
			known[r] = hasTwin(r)
		}
		return known[r]
	}
}

func (t *table) nameSet() map[string]bool {
	names := make(map[string]bool, len(t.rules))
	for r := range t.rules {
		names[t.rules[r].Rule] = true
	}
	return names
}

// keptInOrder marks in each table a long sequence of boxes that the other has
// too, with the same verdicts and in the same order. Any such sequence gives
// the right diff; a longer one gives it sooner.
func keptInOrder(before, after *table) [2][]bool {
	type content struct {
		box     box
		verdict Verdict
	}
	places := make(map[content][]int, len(after.boxes))
	for j, b := range after.boxes {
		c := content{b, after.ruleOf(j).Verdict}
		places[c] = append(places[c], j)
	}

	// Pair equal boxes off, and take the longest run of pairs that ascends on both
	// sides. tails[n] ends the run of n+1 pairs that ends earliest in after.
	type link struct {
		i, j     int
		previous *link
	}
	var tails []*link
	for i, b := range before.boxes {
		c := content{b, before.ruleOf(i).Verdict}
		free := places[c]
		if len(free) == 0 {
			continue
		}
		places[c] = free[1:]
		l := &link{i: i, j: free[0]}
		n, _ := slices.BinarySearchFunc(tails, l.j, func(t *link, j int) int { return cmp.Compare(t.j, j) })
		if n > 0 {
			l.previous = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, nil)
		}
		tails[n] = l
	}

	kept := [2][]bool{make([]bool, len(before.boxes)), make([]bool, len(after.boxes))}
	// The default deny is in both tables, so there is a run.
	for l := tails[len(tails)-1]; l != nil; l = l.previous {
		kept[0][l.i], kept[1][l.j] = true, true
	}
	return kept
}
