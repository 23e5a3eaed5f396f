// Package history draws what might happen to an environment over time, and plays it in a sandbox:
// edits, reverts, changes by hand, and applies that fail, are interrupted or are killed. It checks
// what must hold whatever happened, and knows of standpat only what a user does.
package history

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A History is what happens to one platform, starting from empty clouds. Every step can be taken
// in every state, so a history is still one when some of its steps are left out. Its text is:
//
//	vmseries: apply; bump fw-a; roll killed after write 3; revert; recover
type History struct {
	Platform string
	Steps    []string
}

// The steps that every platform has, beside the runs.
const (
	revertStep  = "revert"  // the config goes back one commit
	protectStep = "protect" // protect is switched on or off
	recoverStep = "recover" // every fault ends, and the operator follows the advice until all is well
)

func (h History) String() string { return h.Platform + ": " + strings.Join(h.Steps, "; ") }

// Parse reads the text of a history.
func Parse(text string) (History, error) {
	name, steps, _ := strings.Cut(text, ": ")
	p, ok := platforms[name]
	if !ok {
		return History{}, fmt.Errorf("the history %q starts with none of %v", text, slices.Sorted(maps.Keys(platforms)))
	}
	h := History{Platform: name, Steps: strings.Split(steps, "; ")}
	for _, step := range h.Steps {
		_, isRun := parseRun(step)
		if _, isChange := p.change(step); !isRun && !isChange && !slices.Contains([]string{revertStep, protectStep, recoverStep}, step) {
			return History{}, fmt.Errorf("%s has no step %q", name, step)
		}
	}
	return h, nil
}

// Draw returns the history of a seed. Each of its rounds is a few changes and a run.
func Draw(platform string, runner Runner, seed uint64, rounds int) History {
	d := dice{rand.New(rand.NewPCG(seed, 0)), platforms[platform], runner}
	var steps []string
	if runner == Standpat && d.IntN(2) == 0 {
		steps = append(steps, protectStep)
	}
	if d.IntN(5) == 0 {
		steps = append(steps, d.run())
	} else {
		steps = append(steps, "apply")
	}
	for round := range rounds {
		for range 1 + d.IntN(3) {
			steps = append(steps, d.change())
		}
		steps = append(steps, d.run())
		if round < rounds-1 && d.IntN(6) == 0 {
			steps = append(steps, recoverStep)
		}
	}
	return History{platform, append(steps, recoverStep)}
}

type dice struct {
	*rand.Rand
	platform *platform
	runner   Runner
}

func (d dice) change() string {
	switch n := d.IntN(20); {
	case n < 5:
		return d.oneOf(d.platform.requests)
	case n < 12:
		return d.oneOf(d.platform.edits)
	case n < 15:
		return revertStep
	case n < 18:
		return d.oneOf(d.platform.byHand)
	default:
		return d.oneOf(d.platform.troubles)
	}
}

func (d dice) oneOf(all changes) string {
	names := slices.Sorted(maps.Keys(all))
	if d.runner == Terraform {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(d.platform.needGuard, name) })
	}
	return names[d.IntN(len(names))]
}

func (d dice) run() string {
	step := "apply"
	if d.runner == Standpat && d.IntN(2) == 0 {
		step = d.platform.otherRun
	}
	if d.IntN(2) == 0 {
		return step
	}
	mishaps := []mishap{failing, failing, interrupted, killedBefore, killedAfter}
	// Most runs make few writes, so the early ones are drawn more often.
	write := 1 + min(d.IntN(d.platform.writes), d.IntN(d.platform.writes))
	return fmt.Sprintf("%s %s write %d", step, mishaps[d.IntN(len(mishaps))], write)
}

// A mishap befalls a run at one of its writes, if it gets that far.
type mishap string

const (
	failing      mishap = "failing at"     // the cloud refuses that write
	interrupted  mishap = "interrupted at" // Ctrl-C
	killedBefore mishap = "killed before"  // the machine is lost, and the write with it
	killedAfter  mishap = "killed after"   // the machine is lost, and the cloud's answer with it
)

// A run is one apply.
type run struct {
	rolling  bool
	insists  bool     // if it is refused, it is made again and accepts what it can
	accepted []string // the text of each refusal, which ends in its ID
	mishap   mishap
	write    int
}

// agreesTo reports whether the operator has accepted a refusal that says so.
func (r run) agreesTo(harm string) bool {
	return slices.ContainsFunc(r.accepted, func(refusal string) bool { return strings.Contains(refusal, harm) })
}

var runStep = regexp.MustCompile(`^(apply|roll|insist)(?: (failing at|interrupted at|killed before|killed after) write (\d{1,3}))?$`)

func parseRun(step string) (r run, ok bool) {
	parts := runStep.FindStringSubmatch(step)
	if parts == nil {
		return run{}, false
	}
	write, _ := strconv.Atoi(parts[3]) // A run with no mishap has none.
	return run{rolling: parts[1] == "roll", insists: parts[1] == "insist", mishap: mishap(parts[2]), write: write}, true
}

// Shrink leaves out each step without which h still fails, for as long as more returns true.
func Shrink(h History, fails func(History) bool, more func() bool) History {
	for i := len(h.Steps) - 2; i >= 0 && more(); i-- {
		if shorter := (History{h.Platform, slices.Delete(slices.Clone(h.Steps), i, i+1)}); fails(shorter) {
			h = shorter
		}
	}
	return h
}
