package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// The states that only a whole object has.
const (
	missing guard.State = "missing" // it is wanted and does not exist
	down    guard.State = "down"    // it exists and carries no traffic
)

var stateTones = map[guard.State]tone{guard.Current: good, guard.Held: waiting, guard.Pending: caution, guard.CannotTell: caution, missing: bad, down: bad}

// stateOf sums up an object by what most needs attention.
func stateOf(object guard.Object) guard.State {
	has := func(state guard.State) bool {
		return slices.ContainsFunc(object.Settings, func(s guard.Setting) bool { return s.State == state })
	}
	switch {
	case object.Action == guard.Create:
		return missing
	case object.Down && object.Stays():
		return down
	case object.Action == guard.Unknown:
		return guard.CannotTell
	case object.Action != guard.None:
		return guard.Pending
	case has(guard.Held):
		return guard.Held
	case has(guard.CannotTell):
		return guard.CannotTell
	default:
		return guard.Current
	}
}

func showStatus(p *page, stacks []Stack, options Options) {
	counts := map[guard.State]int{}
	var refusals int
	var changes bool
	for _, stack := range stacks {
		s := section{title: stack.name(), notes: stack.notes()}
		for _, object := range stack.Result.Objects {
			counts[stateOf(object)]++
			s.entries = append(s.entries, statusEntry(stack.Result, object, options))
		}
		for _, other := range stack.Result.Others {
			counts[guard.Pending]++
			s.entries = append(s.entries, entry{label: string(guard.Pending), tone: faint, text: fmt.Sprintf("%s: to %s (not judged)", other.Address, other.Action)})
		}
		for _, refusal := range stack.Result.Blocking() {
			refusals++
			s.entries = append(s.entries, refusalEntry(refusal, options))
		}
		if stack.Result.Changes && len(stack.Result.Others) == 0 && !slices.ContainsFunc(stack.Result.Objects, acts) {
			s.notes = append(s.notes, onlyState)
		}
		changes = changes || stack.Result.Changes
		p.section(s)
	}

	var parts []string
	for _, state := range []guard.State{guard.Current, guard.Held, guard.Pending, down, missing, guard.CannotTell} {
		if n := counts[state]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	if refusals > 0 {
		parts = append(parts, fmt.Sprintf("%d refused", refusals))
	}
	outcome := "Status: " + strings.Join(parts, ", ") + "."
	if len(parts) == 0 {
		outcome = "Nothing is configured or deployed."
	}
	if changes {
		p.remark("To see what an apply would do, run: " + withFlags("standpat plan", options))
	}
	p.conclude(outcome, strong)
}

func acts(object guard.Object) bool { return object.Action != guard.None }

func statusEntry(result *guard.Result, object guard.Object, options Options) entry {
	state := stateOf(object)
	e := entry{label: string(state), tone: stateTones[state], text: object.Address}
	if state == guard.Pending || state == down && acts(object) {
		e.text += ": to " + string(object.Action)
	}
	if object.Condition != "" {
		e.add(object.Condition)
	}
	for i, setting := range object.Settings {
		// The first setting is the one that people look for; the rest are news only if they differ.
		if i == 0 || setting.State != guard.Current {
			e.addSetting(setting)
		}
	}
	e.addSome(ruleLines(object))
	if object.Outage != "" && state != missing {
		e.add("It " + object.Outage + ".")
	}
	if advice, _ := heldAdvice(result, object, options); advice != "" {
		e.add(advice)
	}
	return e
}

func (e *entry) addSetting(s guard.Setting) {
	if len(s.Changes) == 0 {
		e.add(settingLine(s))
	}
	e.addChanges(s.Changes)
}

func settingLine(s guard.Setting) string {
	switch {
	case s.State == guard.Current && s.Why != "":
		return fmt.Sprintf("%s: %s (%s)", s.Name, clip(s.Live), s.Why)
	case s.State == guard.Current:
		return s.Name + ": " + clip(s.Live)
	case s.State == guard.CannotTell:
		return fmt.Sprintf("%s: cannot tell, because %s", s.Name, s.Why)
	case s.Live == tfplan.Hidden && s.Why != "":
		return changeLine(s.Name, tfplan.Hidden, tfplan.Hidden) + "; " + s.Why
	case s.Live == tfplan.Hidden || s.Wanted == tfplan.Hidden:
		return changeLine(s.Name, tfplan.Hidden, tfplan.Hidden)
	case s.Live == s.Wanted: // rules that are edited in their places
		return s.Name + ": " + clip(s.Live)
	case s.Why != "":
		return fmt.Sprintf("%s: has %s, wants %s (%s)", s.Name, clip(s.Live), clip(s.Wanted), s.Why)
	case strings.Contains(s.Live, ", "):
		return fmt.Sprintf("%s: has %s; wants %s", s.Name, clip(s.Live), clip(s.Wanted))
	default:
		return fmt.Sprintf("%s: has %s, wants %s", s.Name, clip(s.Live), clip(s.Wanted))
	}
}
