package report

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

type lintReport struct {
	Findings []lintFinding `json:"findings"`
	policies []string
}

type lintFinding struct {
	Policy string `json:"policy"`
	policy.Finding
}

// Lint finds the rules of an environment that do not do what they seem to.
func Lint(env *config.Environment, query Query) (Answer, error) {
	s := fwaasOf(env)
	keys, err := query.keys(s)
	if err != nil {
		return nil, err
	}
	r := &lintReport{Findings: []lintFinding{}, policies: keys}
	for _, key := range keys {
		list, err := rulesOf(s, key)
		if err != nil {
			return nil, err
		}
		findings, err := policy.Lint(list, query.Budget)
		if err != nil {
			return nil, fmt.Errorf("policy/%s: %w", key, err)
		}
		isCatchAll := catchAlls(list)
		for _, f := range findings {
			if restatesDefault := f.Kind == policy.Redundant && len(f.By) == 0; !restatesDefault || !isCatchAll[f.Rule] {
				r.Findings = append(r.Findings, lintFinding{key, f})
			}
		}
	}
	return r, nil
}

// catchAlls returns the names of the rules that match every packet of their IP families. Many teams
// require one that spells out the default deny, so it is no finding that it changes nothing.
func catchAlls(rules []policy.Rule) map[string]bool {
	narrow := func(p netip.Prefix) bool { return p.Bits() > 0 }
	names := map[string]bool{}
	for _, r := range rules {
		if r.Match.Protocol == policy.Any && !slices.ContainsFunc(r.Match.Sources, narrow) && !slices.ContainsFunc(r.Match.Destinations, narrow) {
			names[r.Name] = true
		}
	}
	return names
}

func (r *lintReport) Found() bool { return len(r.Findings) > 0 }

var lintHeadings = []struct {
	kind    policy.Kind
	heading string
}{
	{policy.IPv4Only, "Covers only IPv4, and IPv6 gets past it"},
	{policy.Shadowed, "Shadowed: no packet reaches it, so move it up or remove it"},
	{policy.Redundant, "Redundant: removing it alone changes no verdict"},
}

func (r *lintReport) show(p *page) {
	const limit = 50
	for key, findings := range runs(r.Findings, func(f lintFinding) string { return f.Policy }) {
		p.title(p.name("policy/" + key))
		for _, h := range lintHeadings {
			some := filter(findings, func(f lintFinding) bool { return f.Kind == h.kind })
			p.list(h.heading, shorten(some, limit, p.name(asJSON), p.finding))
		}
	}
	switch {
	case r.Found():
		p.outcome(prose.Count(len(r.Findings), "finding"))
	case len(r.policies) == 0:
		p.outcome("no findings, as the environment has no policies")
	default:
		p.outcome("no findings in " + prose.Some(each(r.policies, p.name)))
	}
}

func (p *page) finding(f lintFinding) []string {
	rule, by := p.name(f.Rule), prose.Some(each(f.By, p.name))
	if len(f.By) > 1 && f.Kind != policy.IPv4Only {
		by += " together"
	}
	switch {
	case f.Kind == policy.IPv4Only:
		return []string{
			fmt.Sprintf("%s has no address, and the same traffic over IPv6 is allowed by %s", rule, by),
			"such as " + p.packets(f.Packet),
			fmt.Sprintf("set %s, or %s if only IPv4 is meant", p.name("ip_version: both"), p.name("source: 0.0.0.0/0")),
		}
	case f.Kind == policy.Shadowed:
		return []string{fmt.Sprintf("%s is shadowed by %s", rule, by)}
	case len(f.By) == 0:
		return []string{rule + " denies only what is denied anyway, by default or by a later rule"}
	}
	return []string{fmt.Sprintf("%s is covered further down by %s", rule, by)}
}
