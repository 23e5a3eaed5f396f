package policy

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The property tests have too few distinct values to make the index round any.
func TestIndexAgainstAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomBox := func() (b box) {
		for d := range dims {
			b[d] = span{0, 5000}
			if random.IntN(2) == 0 {
				lo := random.Uint32N(4000)
				b[d] = span{lo, lo + random.Uint32N(1000)}
			}
		}
		return b
	}
	for _, size := range []int{1, 63, 64, 65, 20 * rungs} {
		boxes := make([]box, size)
		for i := range boxes {
			boxes[i] = randomBox()
		}
		indexed, s := &table{boxes: boxes, index: newIndex(boxes)}, &solver{left: DefaultBudget}
		for range 300 {
			b, from, to := randomBox(), random.IntN(size), random.IntN(size+1)
			var want []int
			for i := from; i < to; i++ {
				if boxes[i].overlaps(&b) {
					want = append(want, i)
				}
			}
			if got := slices.Collect(s.overlapping(indexed, b, from, to)); !slices.Equal(got, want) {
				t.Fatalf("boxes %d to %d of %d that overlap %v: got %v, want %v", from, to, size, b, got, want)
			}
		}
	}
}
