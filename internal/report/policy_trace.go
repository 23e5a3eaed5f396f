package report

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/policy"
)

type traceReport struct {
	Flow      string      `json:"flow"`
	Matches   []match     `json:"matches"`
	NotTraced []notTraced `json:"not_traced,omitempty"`

	traces    []trace
	names     policy.Names
	hasGroups bool
}

type match struct {
	Policy    string         `json:"policy"`              // "" for a direction that has none
	Direction string         `json:"direction,omitempty"` // only when a group is traced
	Rule      *string        `json:"rule"`                // nil for the default deny
	Verdict   policy.Verdict `json:"verdict"`
	Packet    policy.Packet  `json:"packet"`
	Traffic   policy.Traffic `json:"traffic"`
	InForce   []use          `json:"in_force"`
}

// A notTraced is a direction of a group whose verdicts no policy of the config gives.
type notTraced struct {
	Direction string `json:"direction"`
	Reason    string `json:"reason"`
}

// A trace is the answer of one policy, or of one direction of a group.
type trace struct {
	policy, direction string
	uses              []use
	whyNot            string // why it cannot be traced, or ""
	matches           []policy.Match
	whole             bool // one rule decides all of the flow
}

// Trace finds the rules that decide a flow, which may name the environment's networks and services.
func Trace(env *config.Environment, text string, query Query) (Answer, error) {
	s := fwaasOf(env)
	if len(s.Policies) == 0 && query.Group == "" {
		return nil, fmt.Errorf("%s has no policy to trace a flow through; add one under fwaas.policies", env.Name)
	}
	traces, err := query.traces(s)
	if err != nil {
		return nil, err
	}
	names, err := namesOf(s)
	if err != nil {
		return nil, err
	}
	traffic, err := names.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(traffic.Flows) == 0 {
		return nil, fmt.Errorf("flow %q: an empty network leaves it no packet; give that network an address", text)
	}

	r := &traceReport{Flow: traffic.String(), Matches: []match{}, names: names, hasGroups: len(s.Groups) > 0}
	for _, t := range traces {
		if t.whyNot != "" {
			r.NotTraced = append(r.NotTraced, notTraced{t.direction, t.whyNot})
		} else if err := t.run(s, traffic, query); err != nil {
			return nil, fmt.Errorf("policy/%s: %w", t.policy, err)
		}
		for _, m := range t.matches {
			r.Matches = append(r.Matches, match{t.policy, t.direction, orNil(m.Decision.Rule), m.Decision.Verdict, m.Packet, m.Traffic, list(t.uses)})
		}
		r.traces = append(r.traces, t)
	}
	return r, nil
}

// traces returns those that the query asks for, yet to be run.
func (q Query) traces(s config.FWaaS) ([]trace, error) {
	keys, err := q.keys(s)
	if err != nil {
		return nil, err
	}
	if q.Group == "" {
		uses := usesOf(s)
		return each(keys, func(key string) trace { return trace{policy: key, uses: uses[key]} }), nil
	}
	directions, err := q.directions(s)
	return each(directions, func(u use) trace {
		return trace{policy: u.policy, direction: u.Direction, uses: []use{u}, whyNot: whyNoVerdicts(s, u)}
	}), err
}

func (t *trace) run(s config.FWaaS, traffic policy.Traffic, query Query) error {
	rules, err := rulesOf(s, t.policy)
	if err != nil {
		return err
	}
	matches, err := policy.TraceTraffic(rules, traffic, query.Budget)
	t.whole = len(matches) == 1
	t.matches = filter(matches, func(m policy.Match) bool {
		return len(query.Verdicts) == 0 || slices.Contains(query.Verdicts, m.Decision.Verdict)
	})
	return err
}

// Found is false because any verdict is an answer, and none is a fault.
func (r *traceReport) Found() bool { return false }

func (r *traceReport) show(p *page) {
	p.named = r.names.Formatter()
	for _, t := range r.traces {
		p.title(t.title(p))
		if t.policy != "" && r.hasGroups {
			p.inForce(t.uses)
		}
		switch {
		case t.whyNot != "":
			p.note("Not traced: " + t.whyNot + ".")
		case len(t.matches) == 0:
			p.note("No such packet.")
		case t.whole:
			p.note(p.decision(t.matches[0].Decision))
		default:
			p.matches(t.matches)
		}
	}
}

func (t trace) title(p *page) string {
	switch {
	case t.direction == "":
		return p.name("policy/" + t.policy)
	case t.policy != "":
		return t.direction + ": " + p.name("policy/"+t.policy)
	case t.whyNot != "":
		return t.direction
	}
	return t.direction + ": no policy"
}

// matches lists them by verdict, so that a long list cannot hide the one rule that disagrees with the rest.
func (p *page) matches(matches []policy.Match) {
	const limit = 10
	for _, group := range []struct {
		verdict policy.Verdict
		heading string
	}{{policy.Allow, "Allowed"}, {policy.Deny, "Denied"}, {policy.Reject, "Rejected"}} {
		picked := filter(matches, func(m policy.Match) bool { return m.Decision.Verdict == group.verdict })
		p.list(group.heading, some(p, picked, limit, func(m policy.Match) []string {
			return p.traffic(m.Traffic, p.all, p.decision(m.Decision), m.Packet)
		}))
	}
}
