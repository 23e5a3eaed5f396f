package fwaas

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/platform/fwaas/wiring"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

// This file tells what an edit does besides changing verdicts.

// warnOfShadowed warns of the rules that no packet will reach, except those that were shadowed already.
func (j *judge) warnOfShadowed(s *guard.Subject, before, after []rule) {
	now, err := shadowedIn(after)
	if len(now) == 0 && err == nil {
		return
	}
	was, errBefore := shadowedIn(before)
	if err != nil || errBefore != nil {
		s.Note("Cannot tell whether this leaves a rule shadowed, because the rules overlap in too many ways to analyse.")
		return
	}
	old := map[string]bool{}
	for _, f := range was {
		old[f.Rule] = true
	}
	var lines []string
	for _, f := range guard.Where(now, func(f policy.Finding) bool { return !old[f.Rule] && f.Rule != explicitDenyRule }) {
		lines = append(lines, fmt.Sprintf("%s (by %s)", f.Rule, prose.Some(f.By)))
	}
	if len(lines) > 0 {
		s.Note("Warning: this leaves %s shadowed, which no packet will reach: %s.", prose.Count(len(lines), "rule"), prose.Some(lines))
	}
}

func shadowedIn(rules []rule) ([]policy.Finding, error) {
	findings, err := policy.Lint(analysable(rules), 0)
	return guard.Where(findings, func(f policy.Finding) bool { return f.Kind == policy.Shadowed }), err
}

// refuseLostRules refuses to drop many of a protected policy's rules, as happens when a list replaces
// an inherited one. Without protect it warns.
func (j *judge) refuseLostRules(s *guard.Subject, before, after []rule) {
	counts := func(r rule) bool { return r.resource != nil && r.Name != explicitDenyRule }
	before, after = guard.Where(before, counts), guard.Where(after, counts)
	names, _ := byWrittenName(before)
	_, staying := byWrittenName(after)
	renamed := renames(before, after)
	lost := guard.Where(names, func(name string) bool { return staying[name] == nil && renamed[name] == "" })
	if !s.Ours() || !losesMany(len(lost), len(names), len(after)) {
		return
	}
	remedy := "To keep them, restore its rules."
	if !j.Result.FromGo {
		remedy += " A list of rules replaces the one that a file inherits, and is not added to it."
	}
	j.RefuseIfProtected(s, s.Refusal(rulesLost, fmt.Sprintf("would lose %d of its %s: %s", len(lost), prose.Count(len(names), "rule"), prose.Some(lost)), remedy),
		append([]string{s.Main().Identity()}, lost...)...)
}

// losesMany reports whether a policy loses at least half of the rules that it had. Losing just one
// counts only if that leaves the policy empty.
func losesMany(lost, had, willHave int) bool {
	if lost == 1 && willHave > 0 {
		return false
	}
	return lost > 0 && 2*lost >= had
}

// explicitDenyRule is the name of the rule that explicit_deny adds to every policy.
const explicitDenyRule = "standpat-deny"

// noteCutConnections notes what becomes of open connections as the agent installs a group's new rules.
// The iptables driver forgets those that have the family, protocol and ports of an added or removed rule.
func (j *judge) noteCutConnections(change wiring.Change, s *guard.Subject, g wiring.Group) {
	if !g.After.Filters() {
		return
	}
	var (
		touched []rule
		pushed  bool
	)
	for _, direction := range directions {
		if p := j.wantedPolicy(s, direction); p != nil && j.policyWrites(p) > 0 {
			before := j.liveRules(p.Main())
			after, _ := j.wantedRules(p)
			touched, pushed = slices.Concat(touched, absentFrom(after, before), absentFrom(before, after)), true
		}
	}
	switch {
	case !pushed && !g.Rewired():
	case j.driverOf(s) == driver.OVS:
		s.Note("OVS takes the old rules off each port before it adds the new ones, and then judges open connections by those.")
	case j.driverOf(s) == driver.OVN:
		s.Note("OVN tracks no connections, so the new rules apply to open ones at once.")
	case g.Rewired():
		s.Note("Any open connection through its routers may be cut.")
	case slices.ContainsFunc(change.Groups, func(other wiring.Group) bool { return other.Key != g.Key && other.After.Filters() }):
		s.Note("Any open connection through its routers may be cut, as the agent compares the new rules with those of the group that it wrote last.")
	case len(touched) > 0:
		s.Note("Open connections through its routers that may be cut, whatever their addresses: %s.", prose.Some(connections(touched)))
	}
}

// absentFrom returns those of rules that list does not have, with the same ID and content.
func absentFrom(list, rules []rule) []rule {
	has := map[[2]string]bool{}
	for _, r := range list {
		has[[2]string{r.id, r.content}] = true
	}
	return guard.Where(rules, func(r rule) bool { return !has[[2]string{r.id, r.content}] })
}

// connections describes what the rules match if their addresses are left out, the widest first.
func connections(rules []rule) []string {
	var whole, parts []string
	for _, r := range rules {
		if r.opaque {
			return []string{"any"}
		}
		if r.Match.Protocol == policy.Any {
			whole = append(whole, "all "+familyName(r))
		}
	}
	for _, r := range rules {
		text := familyName(r) + " " + r.Match.Protocol.String()
		for _, ports := range r.Match.SourcePorts {
			text += " from port " + ports.String()
		}
		for _, ports := range r.Match.DestinationPorts {
			text += " to port " + ports.String()
		}
		if !slices.Contains(whole, "all "+familyName(r)) {
			parts = append(parts, text)
		}
	}
	slices.Sort(whole)
	slices.Sort(parts)
	return slices.Compact(append(whole, parts...))
}

func familyName(r rule) string {
	if r.Match.Family == policy.IPv6 {
		return "IPv6"
	}
	return "IPv4"
}
