package report

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/model/driver"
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

	// Of an expired rule.
	Expires string `json:"expires,omitempty"`
	Owner   string `json:"owner,omitempty"`
	Ticket  string `json:"ticket,omitempty"`

	Group string `json:"group,omitempty"` // whose other direction blocks a reply
}

const expired policy.Kind = "expired"

// Lint finds the rules of an environment that do not do what they seem to, or have expired.
func Lint(env *config.Environment, query Query) (Answer, error) {
	s := fwaasOf(env)
	keys, err := query.keys(s)
	if err != nil {
		return nil, err
	}
	r := &lintReport{Findings: []lintFinding{}, policies: keys}
	uses := usesOf(s)
	for _, key := range keys {
		if err := r.addPolicy(s, key, uses[key], query); err != nil {
			return nil, fmt.Errorf("policy/%s: %w", key, err)
		}
	}
	return r, nil
}

func (r *lintReport) addPolicy(s config.FWaaS, key string, uses []use, query Query) error {
	props := s.Policies[key]
	written, rules, findings, err := lint(props, query.Budget)
	if err != nil {
		return err
	}
	if s.Driver == fwaas.OVS || s.Driver == fwaas.OVN {
		keys, err := props.RuleKeys()
		if err != nil {
			return err
		}
		findings = append(findings, driver.Lint(string(s.Driver), rules, keys)...)
	}
	for _, f := range findings {
		r.Findings = append(r.Findings, lintFinding{Policy: key, Finding: f})
	}
	for _, rule := range filter(written, query.expired) {
		f := policy.Finding{Rule: rule.Name, Kind: expired, By: []string{}}
		r.Findings = append(r.Findings, lintFinding{Policy: key, Finding: f, Expires: rule.Expires, Owner: rule.Owner, Ticket: rule.Ticket})
	}
	for _, u := range uses {
		blocked, err := blockedReplies(s, u, rules, query.Budget)
		if err != nil {
			return err
		}
		for _, f := range blocked {
			r.Findings = append(r.Findings, lintFinding{Policy: key, Finding: f, Group: u.Group})
		}
	}
	return nil
}

// lint returns a policy's rules as written and as analysed, and what package policy finds in them.
func lint(props fwaas.PolicyProps, budget int64) (written []fwaas.Rule, rules []policy.Rule, findings []policy.Finding, err error) {
	if props.Rules, err = props.FlatRules(); err != nil {
		return nil, nil, nil, err
	}
	if rules, err = props.PolicyRules(); err != nil {
		return nil, nil, nil, err
	}
	findings, err = policy.Lint(rules, budget)
	isCatchAll := catchAlls(rules)
	return props.Rules, rules, slices.DeleteFunc(findings, func(f policy.Finding) bool {
		restatesDefault := f.Kind == policy.Redundant && len(f.By) == 0
		return restatesDefault && isCatchAll[f.Rule]
	}), err
}

// blockedReplies returns the rules whose replies OVN would block in the other direction of a group.
func blockedReplies(s config.FWaaS, u use, rules []policy.Rule, budget int64) ([]policy.Finding, error) {
	if s.Driver != fwaas.OVN {
		return nil, nil
	}
	both := directionsOf(u.Group, s.Groups[u.Group])
	other := both[0]
	if other.Direction == u.Direction {
		other = both[1]
	}
	if other.elsewhere {
		return nil, nil
	}
	opposite, err := rulesOf(s, other.policy)
	if err != nil {
		return nil, err
	}
	return driver.BlockedReplies(rules, opposite, budget)
}

// catchAlls returns the names of the rules that match every packet of their IP families. Many teams
// require one that spells out the default deny, so lint does not report it as redundant.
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
	{driver.AddressIgnored, "Its addresses are ignored by the driver"},
	{driver.PastLimit, "Past the driver's limit"},
	{driver.ReplyBlocked, "Its replies are blocked by the driver"},
	{driver.RejectDrops, "Denies where it should reject"},
	{expired, "Expired, and still in force: remove it, or give it a later date"},
	{policy.IPv4Only, "Covers only IPv4, and IPv6 gets past it"},
	{policy.Shadowed, "Shadowed: no packet reaches it, so move it up or remove it"},
	{policy.Redundant, "Redundant: removing it alone changes no verdict"},
}

func (r *lintReport) show(p *page) {
	const limit = 50
	for key, findings := range runs(r.Findings, func(f lintFinding) string { return f.Policy }) {
		p.title(p.name("policy/" + key))
		for _, h := range lintHeadings {
			picked := filter(findings, func(f lintFinding) bool { return f.Kind == h.kind })
			p.list(h.heading, some(p, picked, limit, p.finding))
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
			"such as " + p.packets(f.Packet.String()),
			fmt.Sprintf("set %s, or %s if only IPv4 is meant", p.name("ip_version: both"), p.name("source: 0.0.0.0/0")),
		}
	case f.Kind == policy.Shadowed:
		return []string{fmt.Sprintf("%s is shadowed by %s", rule, by)}
	case f.Kind == expired:
		line := rule + " was wanted until " + f.Expires
		if f.Owner != "" {
			line += ", owner " + p.name(f.Owner)
		}
		if f.Ticket != "" {
			line += ", ticket " + p.name(f.Ticket)
		}
		return []string{line}
	case f.Group != "":
		return []string{p.sentence("on group/" + f.Group + ", " + driver.Explain(f.Finding))}
	case f.Kind != policy.Redundant:
		return []string{p.sentence(driver.Explain(f.Finding))}
	case len(f.By) == 0:
		return []string{rule + " denies only what is denied anyway, by default or by a later rule"}
	}
	return []string{fmt.Sprintf("%s is covered further down by %s", rule, by)}
}
