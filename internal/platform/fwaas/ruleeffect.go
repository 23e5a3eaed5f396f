package fwaas

import (
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// addedByHand is appended to the name of a rule that is not in the state.
const addedByHand = " (added by hand)"

// effect is equal for two rules that do the same to the same packets.
func (r rule) effect() string {
	switch {
	case r.opaque:
		return "unknown " + r.id + r.content
	case r.disabled:
		return "disabled " + r.enabled().effect()
	}
	return r.Verdict.String() + " " + r.Match.String()
}

func (r rule) enabled() rule {
	r.disabled = false
	return r
}

func (r rule) actsLike(other rule) bool { return r.effect() == other.effect() }

// anyEdited reports whether some rule keeps its name and does something else.
func anyEdited(before, after []rule) bool {
	_, oldParts := byWrittenName(before)
	names, newParts := byWrittenName(after)
	return slices.ContainsFunc(names, func(name string) bool {
		return oldParts[name] != nil && !slices.EqualFunc(oldParts[name], newParts[name], rule.actsLike)
	})
}

// renames maps old names to new ones, for the rules that changed their name and not their effect.
func renames(before, after []rule) map[string]string {
	oldNames, oldParts := byWrittenName(before)
	newNames, newParts := byWrittenName(after)
	effect := func(parts []rule) string {
		effects := make([]string, len(parts))
		for i, part := range parts {
			effects[i] = part.effect()
		}
		return strings.Join(effects, "\n")
	}
	arrivals := map[string][]string{}
	for _, name := range guard.Where(newNames, func(name string) bool { return oldParts[name] == nil }) {
		key := effect(newParts[name])
		arrivals[key] = append(arrivals[key], name)
	}
	renamed := map[string]string{}
	for _, name := range guard.Where(oldNames, func(name string) bool { return newParts[name] == nil }) {
		if key := effect(oldParts[name]); len(arrivals[key]) > 0 {
			renamed[name], arrivals[key] = arrivals[key][0], arrivals[key][1:]
		}
	}
	return renamed
}

// enforced returns the rules that reach the data plane. Of those that make the same line, iptables gets only the last.
func (j *judge) enforced(rules []rule) []rule {
	if !j.usesIPTables() {
		return rules
	}
	var kept []rule
	seen := map[string]bool{}
	for _, r := range slices.Backward(rules) {
		if r.opaque || !seen[r.line] {
			kept, seen[r.line] = append(kept, r), true
		}
	}
	slices.Reverse(kept)
	return kept
}

// applied returns the rules with these IDs, also those that have been deleted since the last apply.
func (x ruleIndex) applied(ids tfplan.Value) []rule {
	rules := x.list(ids, (*tfplan.Resource).Before)
	for i, r := range rules {
		if gone := x.drift[r.id]; gone.Is(tfplan.Delete) {
			rules[i] = x.read(gone, gone.Before())
			rules[i].Name, _ = address.CutDigest(gone.Key())
		}
	}
	return rules
}

// handEdits returns how a live rule of ours was edited by hand. Each difference has the applied value
// as its Before. standpat never edits a rule in place, so any such edit was made by a person.
func (x ruleIndex) handEdits(r *tfplan.Resource) []tfplan.Difference {
	var edits []tfplan.Difference
	switch drift := x.drift[r.Before().At("id").Text()]; {
	case drift.Is(tfplan.Update):
		edits = drift.Differences()
	case r.Is(tfplan.Update) && !r.Imported(): // a refresh has taken the edit into the state
		edits = tfplan.Differences("", r.After(), r.Before())
	}
	return guard.Where(edits, func(d tfplan.Difference) bool { return d.Under(matchAttributes...) || d.Under("name", "description") })
}
