package policy

import "fmt"

// A solver holds the one search that every analysis is made of: find a packet
// in this box and outside those boxes.
//
// Once the budget is spent its searches end at once and find nothing, so an
// analysis must ask err before it trusts any result.
type solver struct {
	*space
	budget, left int64
	blockers     []blocker // what the next search must stay outside of
}

// A blocker is a box of a table, with the index of its rule there.
type blocker struct {
	*box
	rule int32
}

func newSolver(budget int64, lists ...[]Rule) (*solver, error) {
	if budget < 0 {
		return nil, fmt.Errorf("the budget is %d: give a positive number of steps, or 0 for the default", budget)
	}
	if budget == 0 {
		budget = DefaultBudget
	}
	return &solver{space: newSpace(lists...), budget: budget, left: budget}, nil
}

// spend takes steps from the budget, and reports whether it held them.
func (s *solver) spend(steps int) bool {
	s.left -= int64(steps)
	return s.left >= 0
}

func (s *solver) err() error {
	if s.left < 0 {
		return fmt.Errorf("%w: the analysis needs more than its budget of %d steps", ErrUndecided, s.budget)
	}
	return nil
}

func (s *solver) reset() { s.blockers = s.blockers[:0] }

// block adds to the blockers those boxes of t, from ≤ i < to, that overlap b.
// It stops and returns false at one that contains b, as nothing can then escape.
func (s *solver) block(t *table, b *box, from, to int) bool {
	for i := range s.overlapping(t, *b, from, to) {
		s.blockers = append(s.blockers, blocker{&t.boxes[i], t.owner[i]})
		if t.boxes[i].contains(b) {
			return false
		}
	}
	return true
}

// reach returns a packet of b that none of the first n boxes of t matches.
func (s *solver) reach(t *table, b *box, n int) (point, bool) {
	s.reset()
	if !s.block(t, b, 0, n) {
		return point{}, false
	}
	return s.escape(*b, s.blockers, nil)
}

// escape returns a point of b that is in none of the blockers, all of which
// overlap b. It reorders them. If used is not nil, escape appends to it the
// rules that it relied on, which cover b when there is no such point.
//
// It tries the middle of b. Failing that it cuts the largest blocker out of b,
// which leaves up to two boxes in each dimension, and searches those.
func (s *solver) escape(b box, blockers []blocker, used *[]int32) (point, bool) {
	if !s.spend(len(blockers) + 1) {
		return point{}, false
	}
	middle := b.middle()
	if !blocked(&middle, blockers) {
		return middle, true
	}

	var cut blocker
	largest := 0.0
	for _, c := range blockers {
		if c.contains(&b) {
			cut = c
			break
		}
		if volume := b.shared(c.box); volume > largest {
			cut, largest = c, volume
		}
	}
	if used != nil {
		*used = append(*used, cut.rule)
	}
	for d := range dims {
		var sides [2]span
		for _, side := range b[d].appendWithout(sides[:0], cut.box[d]) {
			rest := b
			rest[d] = side
			if p, ok := s.escape(rest, s.narrow(blockers, &rest), used); ok {
				return p, true
			}
		}
		b[d] = b[d].meet(cut.box[d])
	}
	return point{}, false
}

// narrow moves the blockers that overlap b to the front, and returns them.
// Working in place keeps the memory of a search linear, however deep it goes.
func (s *solver) narrow(blockers []blocker, b *box) []blocker {
	if !s.spend(len(blockers)) {
		return nil
	}
	n := 0
	for i, c := range blockers {
		if c.overlaps(b) {
			blockers[i], blockers[n] = blockers[n], c
			n++
		}
	}
	return blockers[:n]
}

// coveredBy reports whether every packet of boxes matches one rule of t.
func (s *solver) coveredBy(t *table, boxes []box, r int32) bool {
	for i := range boxes {
		s.reset()
		if !s.block(t, &boxes[i], t.rules[r].start, t.rules[r].end) {
			continue
		}
		if _, ok := s.escape(boxes[i], s.blockers, nil); ok {
			return false
		}
	}
	return true
}

func blocked(p *point, blockers []blocker) bool {
	for _, c := range blockers {
		if c.has(p) {
			return true
		}
	}
	return false
}
