package bench

import (
	"cmp"
	"slices"
	"time"
)

// A usage is what one run of a program took, with the programs that it started.
type usage struct {
	cpu, wall time.Duration
	memory    float64 // MB, of the largest process
}

// A series is the runs of one program, one from each round.
type series []usage

// inTurns runs each program once in each round, so that a change in the machine's speed meets them all.
func inTurns(rounds int, programs ...func() usage) []series {
	all := make([]series, len(programs))
	for range rounds {
		for i, run := range programs {
			all[i] = append(all[i], run())
		}
	}
	return all
}

// median returns the run of median CPU time.
func (s series) median() usage {
	return slices.SortedFunc(slices.Values(s), func(a, b usage) int { return cmp.Compare(a.cpu, b.cpu) })[len(s)/2]
}

// over returns the median, over the rounds, of s's CPU time divided by the other's.
func (s series) over(other series) float64 {
	var ratios []float64
	for i := range s {
		ratios = append(ratios, s[i].cpu.Seconds()/other[i].cpu.Seconds())
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func (s series) peakMemory() float64 {
	return slices.MaxFunc(s, func(a, b usage) int { return cmp.Compare(a.memory, b.memory) }).memory
}
