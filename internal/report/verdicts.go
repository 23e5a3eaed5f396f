package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/standpat/standpat/policy"
)

// An effect is what a change of verdict means to whoever sends the packet.
type effect int

const (
	newlyAllowed effect = iota
	newlyBlocked
	blockedOtherwise // between deny and reject
	effects
)

var effectWords = [effects]struct{ inPlan, inDiff string }{
	newlyAllowed:     {"Newly allowed", "Newly allowed"},
	newlyBlocked:     {"Newly blocked", "Newly blocked"},
	blockedOtherwise: {"Blocked in another way", "Still blocked, but in another way"},
}

func byEffect(changes []policy.Change) (sorted [effects][]policy.Change) {
	for _, c := range changes {
		e := blockedOtherwise
		switch policy.Allow {
		case c.After.Verdict:
			e = newlyAllowed
		case c.Before.Verdict:
			e = newlyBlocked
		}
		sorted[e] = append(sorted[e], c)
	}
	return sorted
}

func wasAndNow(before, after any) string { return fmt.Sprintf("was %s, now %s", before, after) }

// limit returns how many of the changes with this effect are listed. An opening is never left out.
func (e effect) limit() int {
	if e == newlyAllowed {
		return math.MaxInt
	}
	return mostVerdicts
}

// addVerdicts adds changes to a plan's entry. The headings end with on, which may name a direction.
func (e *entry) addVerdicts(changes []policy.Change, named func(policy.Traffic) string, on string) {
	for kind, sorted := range byEffect(changes) {
		heading := detail{text: effectWords[kind].inPlan + on + ":"}
		if effect(kind) == newlyAllowed {
			heading.tone, heading.weight = caution, opening
		}
		if len(sorted) > 0 {
			e.details = append(e.details, heading)
		}
		for _, d := range shorten(sorted, effect(kind).limit(), asJSON, func(c policy.Change) []string {
			return []string{named(c.Traffic), wasAndNow(c.Before, c.After) + "; such as " + c.Packet.String()}
		}) {
			e.details = append(e.details, detail{depth: d.depth + 1, text: d.text, weight: heading.weight})
		}
	}
}

// verdicts lists changes on a page of their own, and adds their numbers to totals.
func (p *page) verdicts(changes []policy.Change, totals *[effects]int) {
	long := false
	for kind, sorted := range byEffect(changes) {
		totals[kind] += len(sorted)
		long = long || len(sorted) > mostVerdicts
		p.list(effectWords[kind].inDiff, some(p, sorted, effect(kind).limit(), func(c policy.Change) []string {
			verdicts := wasAndNow(p.decision(c.Before), p.decision(c.After))
			if c.OrderOnly {
				verdicts += " (by order alone)"
			}
			return p.traffic(c.Traffic, p.all || effect(kind) == newlyAllowed, verdicts, c.Packet)
		}))
	}
	if long {
		p.note("Rules in the most changes: " + busiest(p, changes) + ".")
	}
}

func (p *page) decision(d policy.Decision) string {
	if d.Rule != "" {
		d.Rule = p.name(d.Rule)
	}
	return d.String()
}

// traffic returns the lines of an item about some traffic, with an example unless it is one packet.
func (p *page) traffic(t policy.Traffic, whole bool, verdicts string, example policy.Packet) []string {
	const limit = 240
	text, suffix := p.named(t), ""
	if len(text) > limit && !whole {
		// The cut falls between values, so that none reads as another.
		text, suffix = text[:strings.LastIndexAny(text[:limit], ", ")+1]+"...", " (cut short)"
	}
	lines := []string{p.packets(text) + suffix, verdicts}
	if packet := example.String(); packet != t.String() {
		lines = append(lines, "such as "+p.packets(packet))
	}
	return lines
}

// packets shows a packet or some traffic, whose text is only ever protocols, addresses, ports and checked names.
func (p *page) packets(text string) string {
	if p.markdown {
		return "`" + text + "`"
	}
	return text
}
