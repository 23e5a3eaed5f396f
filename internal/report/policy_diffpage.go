package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

func (r *diffReport) show(p *page) {
	p.named = r.names.Formatter()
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
		renamed := filter(r.Renamed, func(n rename) bool { return n.Policy == c.key() })
		switch {
		case c.from == "":
			p.title(title + " is new")
			p.note("It is compared with no policy, which denies everything.")
		case c.to == "":
			p.title(title + " is removed")
			p.note("It is compared with no policy, which denies everything.")
		case c.from != c.to:
			continue // it has a new key, which shows as a switch
		case len(byPolicy[c.key()])+len(renamed) > 0:
			p.title(title)
		}
		p.verdicts(byPolicy[c.key()], &totals)
		p.list("Renamed", some(p, renamed, mostVerdicts, func(n rename) []string { return []string{p.name(n.From) + " is now " + p.name(n.To)} }))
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
			p.verdicts(s.Changes, &totals)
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
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ToLower(effectWords[e].inPlan)))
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
