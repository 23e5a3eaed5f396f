package fwaas

import (
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

// This file warns of the rules that OVS or OVN would not enforce as written.

// usesIPTables reports whether the cloud has the default driver, as far as the stack says.
func (j *judge) usesIPTables() bool {
	for _, g := range j.Intent.Groups {
		if g.Driver != "" && g.Driver != driver.IPTables {
			return false
		}
	}
	return true
}

func (j *judge) driverOf(group *guard.Subject) string {
	return j.Intent.Groups[group.Report.Object.Key].Driver
}

// warnOfDriver warns of the rules that a policy is to have, and that its driver does not enforce as written.
func (j *judge) warnOfDriver(s *guard.Subject, rules []rule) {
	if wanted := j.Intent.Policies[s.Report.Object.Key]; wanted.Driver != "" {
		warnOf(s, driver.Lint(wanted.Driver, analysable(rules), wanted.Rules))
	}
}

// warnOfBlockedReplies warns of what a group allows in one direction, and whose replies OVN would block.
func (j *judge) warnOfBlockedReplies(s *guard.Subject) {
	if j.driverOf(s) != driver.OVN {
		return
	}
	var lists [2][]policy.Rule
	for d, direction := range directions {
		if j.usesUnseenPolicy(s, direction) {
			s.Note("Cannot tell whether OVN lets replies through, because its %s policy is managed elsewhere.", direction)
			return
		}
		if p := j.wantedPolicy(s, direction); p != nil {
			rules, _ := j.wantedRules(p)
			lists[d] = analysable(rules)
		}
	}
	for d, direction := range directions {
		findings, err := driver.BlockedReplies(lists[d], lists[1-d], 0)
		if err != nil {
			s.Note("Cannot tell whether OVN lets the replies to its %s through, because the rules overlap in too many ways to analyse.", direction)
		}
		warnOf(s, findings)
	}
}

// warnOf explains the first finding of each kind, and names the other rules that have it.
func warnOf(s *guard.Subject, findings []policy.Finding) {
	for len(findings) > 0 {
		first := findings[0]
		var others []string
		for _, f := range guard.Where(findings[1:], func(f policy.Finding) bool { return f.Kind == first.Kind }) {
			others = append(others, f.Rule)
		}
		text := driver.Explain(first)
		if len(others) > 0 {
			text += ". The same goes for " + prose.Some(others)
		}
		s.Note("Warning: %s.", text)
		findings = guard.Where(findings, func(f policy.Finding) bool { return f.Kind != first.Kind })
	}
}
