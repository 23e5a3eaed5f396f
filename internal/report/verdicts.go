package report

import (
	"fmt"
	"slices"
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

// addVerdicts adds changes to a plan's entry. The headings end with on, which may name a direction.
func (e *entry) addVerdicts(changes []policy.Change, on string) {
	for effect, some := range byEffect(changes) {
		if len(some) > 0 {
			e.add(effectWords[effect].inPlan + on + ":")
		}
		for _, d := range shorten(some, mostVerdicts, asJSON, func(c policy.Change) []string {
			return []string{c.Traffic.String(), wasAndNow(c.Before, c.After) + "; such as " + c.Packet.String()}
		}) {
			e.details = append(e.details, detail{d.depth + 1, d.text})
		}
	}
}

// verdicts lists changes on a page of their own, and adds their numbers to totals.
func (p *page) verdicts(changes []policy.Change, totals *[effects]int) {
	sorted := byEffect(changes)
	for effect, some := range sorted {
		totals[effect] += len(some)
		p.list(effectWords[effect].inDiff, shorten(some, mostVerdicts, p.name(asJSON), func(c policy.Change) []string {
			verdicts := wasAndNow(p.decision(c.Before), p.decision(c.After))
			if c.OrderOnly {
				verdicts += " (by order alone)"
			}
			return p.traffic(c.Traffic, verdicts, c.Packet)
		}))
	}
	if slices.ContainsFunc(sorted[:], func(some []policy.Change) bool { return len(some) > mostVerdicts }) {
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
func (p *page) traffic(t policy.Traffic, verdicts string, example policy.Packet) []string {
	lines := []string{p.packets(t), verdicts}
	if packet := p.packets(example); packet != lines[0] {
		lines = append(lines, "such as "+packet)
	}
	return lines
}

// packets shows a packet or some traffic, whose text is only ever protocols, addresses and ports.
func (p *page) packets(v fmt.Stringer) string {
	const limit = 240
	text, suffix := v.String(), ""
	if len(text) > limit {
		// The cut falls between values, so that none reads as another.
		text, suffix = text[:strings.LastIndexAny(text[:limit], ", ")+1]+"...", " (cut short)"
	}
	if p.markdown {
		text = "`" + text + "`"
	}
	return text + suffix
}
