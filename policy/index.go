package policy

import (
	"iter"
	"math/bits"
	"slices"
)

// An index finds the boxes that overlap a given one, 64 at a time.
//
// Two boxes overlap if in each dimension each starts before the other ends.
// That makes ten conditions, and for each a ladder holds bitsets of the boxes
// that may meet it. What is in all ten is then tested exactly.
type index struct {
	starts, ends [dims]ladder
}

// rungs is the most bitsets that a ladder holds. One for every value would be
// exact, but would take memory quadratic in the number of boxes.
const rungs = 128

// A ladder holds, for some limits, the set of boxes whose key is at most that limit.
type ladder struct {
	limits []uint32 // ascending; the last is the highest key
	sets   [][]uint64
}

func newIndex(boxes []box) (x index) {
	keys := make([]uint32, len(boxes))
	for d := range dims {
		for i := range boxes {
			keys[i] = boxes[i][d].lo
		}
		x.starts[d] = newLadder(keys)
		// The complement turns "ends at v or later" into "has a key of at most ^v".
		for i := range boxes {
			keys[i] = ^boxes[i][d].hi
		}
		x.ends[d] = newLadder(keys)
	}
	return x
}

func newLadder(keys []uint32) (l ladder) {
	sorted := slices.Clone(keys)
	slices.Sort(sorted)
	// Rungs are evenly spaced among the boxes. A key that many boxes share also
	// gets a rung just below it, or a search below it would be given them all.
	step := len(sorted)/rungs + 1
	for i := 0; i < len(sorted); {
		limit := sorted[min(i+step, len(sorted))-1]
		if same, _ := slices.BinarySearch(sorted, limit); same > i && same+step < len(sorted) && sorted[same+step] == limit {
			limit--
		}
		l.limits = append(l.limits, limit)
		for i < len(sorted) && sorted[i] <= limit {
			i++
		}
	}

	words := (len(keys) + 63) / 64
	l.sets = slices.Collect(slices.Chunk(make([]uint64, words*len(l.limits)), words))
	for i, key := range keys {
		l.atMost(key)[i/64] |= 1 << (i % 64)
	}
	for r := 1; r < len(l.sets); r++ {
		for w, below := range l.sets[r-1] {
			l.sets[r][w] |= below
		}
	}
	return l
}

// atMost returns a set that has every box whose key is at most v, and few others.
func (l *ladder) atMost(v uint32) []uint64 {
	r, _ := slices.BinarySearch(l.limits, v)
	return l.sets[min(r, len(l.sets)-1)]
}

// overlapping yields in order each i, from ≤ i < to, for which box i of t overlaps b.
func (s *solver) overlapping(t *table, b box, from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		var starts, ends [dims][]uint64
		for d := range dims {
			starts[d], ends[d] = t.index.starts[d].atMost(b[d].hi), t.index.ends[d].atMost(^b[d].lo)
		}
		s.spend(2 * dims)
		for w := from / 64; w*64 < to && s.spend(1); w++ {
			maybe := starts[dimSource][w] & ends[dimSource][w] & starts[dimDestination][w] & ends[dimDestination][w]
			if maybe == 0 {
				continue
			}
			maybe &= starts[dimProtocol][w] & ends[dimProtocol][w] &
				starts[dimSourcePort][w] & ends[dimSourcePort][w] &
				starts[dimDestinationPort][w] & ends[dimDestinationPort][w]
			s.spend(bits.OnesCount64(maybe))
			for ; maybe != 0; maybe &= maybe - 1 {
				i := w*64 + bits.TrailingZeros64(maybe)
				if from <= i && i < to && t.boxes[i].overlaps(&b) && !yield(i) {
					return
				}
			}
		}
	}
}
