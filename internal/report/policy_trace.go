package report

import (
	"fmt"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/policy"
)

type traceReport struct {
	Flow    string  `json:"flow"`
	Matches []match `json:"matches"`
}

type match struct {
	Policy  string         `json:"policy"`
	Rule    *string        `json:"rule"` // nil for the default deny
	Verdict policy.Verdict `json:"verdict"`
	Packet  policy.Packet  `json:"packet"`
	Traffic policy.Traffic `json:"traffic"`

	decision policy.Decision
}

// Trace finds the rules that decide a flow, which may name the environment's networks.
func Trace(env *config.Environment, text string, query Query) (Answer, error) {
	s := fwaasOf(env)
	if len(s.Policies) == 0 {
		return nil, fmt.Errorf("%s has no policy to trace a flow through; add one under fwaas.policies", env.Name)
	}
	keys, err := query.keys(s)
	if err != nil {
		return nil, err
	}
	networks, err := s.Networks.Prefixes()
	if err != nil {
		return nil, err
	}
	flow, err := policy.ParseFlow(text, networks)
	if err != nil {
		return nil, err
	}

	r := &traceReport{Flow: flow.String()}
	for _, key := range keys {
		list, err := rulesOf(s, key)
		if err != nil {
			return nil, err
		}
		matches, err := policy.Trace(list, flow, query.Budget)
		if err != nil {
			return nil, fmt.Errorf("policy/%s: %w", key, err)
		}
		for _, m := range matches {
			r.Matches = append(r.Matches, match{key, orNil(m.Decision.Rule), m.Decision.Verdict, m.Packet, m.Traffic, m.Decision})
		}
	}
	return r, nil
}

// Found is false because any verdict is an answer, and none is a fault.
func (r *traceReport) Found() bool { return false }

func (r *traceReport) show(p *page) {
	const limit = 10
	for key, matches := range runs(r.Matches, func(m match) string { return m.Policy }) {
		p.title(p.name("policy/" + key))
		if len(matches) == 1 {
			p.note(p.decision(matches[0].decision))
			continue
		}
		// Grouped by verdict, a long list cannot hide the one rule that disagrees with the rest.
		for _, group := range []struct {
			verdict policy.Verdict
			heading string
		}{{policy.Allow, "Allowed"}, {policy.Deny, "Denied"}, {policy.Reject, "Rejected"}} {
			some := filter(matches, func(m match) bool { return m.Verdict == group.verdict })
			p.list(group.heading, shorten(some, limit, p.name(asJSON), func(m match) []string {
				return p.traffic(m.Traffic, p.decision(m.decision), m.Packet)
			}))
		}
	}
}
