package policyreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

// An effect is what a change means to whoever sends the packet.
type effect int

const (
	newlyAllowed effect = iota
	newlyBlocked
	blockedOtherwise // between deny and reject
	effects
)

var effectWords = [effects]struct{ heading, summary string }{
	newlyAllowed:     {"Newly allowed", "newly allowed"},
	newlyBlocked:     {"Newly blocked", "newly blocked"},
	blockedOtherwise: {"Still blocked, but in another way", "blocked in another way"},
}

func effectOf(c policy.Change) effect {
	switch policy.Allow {
	case c.After.Verdict:
		return newlyAllowed
	case c.Before.Verdict:
		return newlyBlocked
	}
	return blockedOtherwise
}

func (r *diffReport) show(p *page) {
	var totals [effects]int
	byPolicy := map[string][]policy.Change{}
	for _, c := range r.Changes {
		byPolicy[c.Policy] = append(byPolicy[c.Policy], c.Change)
	}
	policyName := func(key string) string {
		if key == "" {
			return "no policy"
		}
		return p.name("policy/" + key)
	}
	// Several groups may make one switch, or switch to a new policy. Each change is shown and counted once.
	shownUnder := map[comparison]string{}
	for _, c := range r.compared {
		title := policyName(c.key())
		switch {
		case c.from == "":
			p.title(title + " is new")
			p.note("It is compared with no policy, which denies everything.")
		case c.to == "":
			p.title(title + " is removed")
			p.note("It is compared with no policy, which denies everything.")
		case c.from != c.to:
			continue // it has a new key, which shows as a switch
		case len(byPolicy[c.key()]) > 0:
			p.title(title)
		}
		showChanges(p, byPolicy[c.key()], &totals)
		shownUnder[c] = title
	}
	for _, s := range r.Switches {
		group := p.name("group/" + s.Group)
		p.title(fmt.Sprintf("%s switches its %s from %s to %s", group, s.Direction, policyName(s.compared.from), policyName(s.compared.to)))
		switch earlier, shown := shownUnder[s.compared]; {
		case len(s.Changes) == 0:
			p.note("The two give every packet the same verdict.")
		case shown:
			p.note("The changes are those under " + earlier + ".")
		default:
			showChanges(p, s.Changes, &totals)
			shownUnder[s.compared] = group
		}
	}
	for _, u := range r.NotCompared {
		p.title(p.name("group/" + u.Group))
		p.note("Not compared: " + u.Reason + ".")
	}
	p.outcome(r.summary(totals))
}

func (r *diffReport) summary(totals [effects]int) string {
	var parts []string
	total := 0
	for e, n := range totals {
		if total += n; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, effectWords[e].summary))
		}
	}
	switch uncompared := prose.Count(len(r.NotCompared), "edit") + " to groups could not be compared"; {
	case total > 0 && len(r.NotCompared) > 0:
		return fmt.Sprintf("%s of verdict: %s; %s", prose.Count(total, "change"), prose.And(parts), uncompared)
	case total > 0:
		return fmt.Sprintf("%s of verdict: %s", prose.Count(total, "change"), prose.And(parts))
	case len(r.NotCompared) > 0:
		return "the policies give the same verdicts, but " + uncompared
	case len(r.compared) == 0:
		return "no packet changes verdict, as neither environment has a policy"
	}
	return "no packet changes verdict"
}

func showChanges(p *page, changes []policy.Change, totals *[effects]int) {
	const limit = 8
	shortened := false
	for e := range effects {
		some := filter(changes, func(c policy.Change) bool { return effectOf(c) == e })
		totals[e] += len(some)
		shortened = shortened || len(some) > limit
		p.list(effectWords[e].heading, len(some), limit, func(i int) []string {
			c := some[i]
			verdicts := fmt.Sprintf("was %s, now %s", p.decision(c.Before), p.decision(c.After))
			if c.OrderOnly {
				verdicts += " (by order alone)"
			}
			return p.traffic(c.Traffic, verdicts, c.Packet)
		})
	}
	if shortened {
		p.note("Rules in the most changes: " + busiest(p, changes) + ".")
	}
}

// busiest names the rules that the most changes involve. A large diff usually comes from a few wide rules.
func busiest(p *page, changes []policy.Change) string {
	involved := map[string]int{}
	for _, c := range changes {
		involved[c.Before.Rule]++
		if c.After.Rule != c.Before.Rule {
			involved[c.After.Rule]++
		}
	}
	names := slices.SortedFunc(maps.Keys(involved), func(a, b string) int {
		return cmp.Or(cmp.Compare(involved[b], involved[a]), cmp.Compare(a, b))
	})
	var words []string
	for _, name := range names[:min(len(names), 3)] {
		shown := "the default deny"
		if name != "" {
			shown = p.name(name)
		}
		words = append(words, fmt.Sprintf("%s (%d)", shown, involved[name]))
	}
	return prose.And(words)
}
