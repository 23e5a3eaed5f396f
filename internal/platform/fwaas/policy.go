package fwaas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

func (j *judge) liveRules(p *tfplan.Resource) []rule {
	return j.rules.list(p.Before().At("rules"), (*tfplan.Resource).Before)
}

// wantedRules returns a policy's list once the plan is applied, if that can be known.
func (j *judge) wantedRules(s *guard.Subject) ([]rule, bool) {
	if ids := s.Main().After().At("rules"); ids.Known() {
		return j.rules.list(ids, (*tfplan.Resource).After), true
	}
	if !s.Configured {
		return nil, false
	}
	// One new rule makes the whole list unknown.
	byKey := map[string]*tfplan.Resource{}
	for _, r := range guard.Where(s.All(address.TypeRule), (*tfplan.Resource).Stays) {
		byKey[r.Key()] = r
	}
	var rules []rule
	for _, key := range j.Intent.Policies[s.Report.Object.Key].Rules {
		r := byKey[key]
		if r == nil {
			return nil, false
		}
		rules = append(rules, j.rules.read(r, r.After()))
	}
	return rules, true
}

func (j *judge) policy(s *guard.Subject) {
	j.Losses(s)
	j.undoneSettings(s)
	p := s.Main()
	if !p.Stays() || p.Is(tfplan.UnknownOp) {
		return
	}
	s.Report.Changes = slices.DeleteFunc(s.Report.Changes, func(c guard.Change) bool { return c.Attribute == "rules" })
	before := j.liveRules(p)
	after, known := j.wantedRules(s)
	setting := guard.Setting{Name: "rules", Live: order(before), Wanted: order(after), State: guard.Pending}
	switch {
	case !known:
		setting.Wanted, setting.State, setting.Why = tfplan.NotKnown, guard.CannotTell, "its new list of rules is not known until apply"
		s.Report.Traffic = []guard.Traffic{{Undecided: setting.Why}}
		if p.Exists() {
			j.Refuse(s.Refusal(guard.UnknownValue, "gets a list of rules that is not known until apply, so the guard cannot tell what is dropped or reordered",
				"Compare the new list with the live one yourself."), j.unknownListFacts(p, before)...)
		}
	case p.Is(tfplan.Create):
		names, _ := byWrittenName(after)
		s.Report.Summary = prose.Count(len(names), "rule")
		j.warnOfShadowed(s, nil, after)
	case slices.EqualFunc(before, after, func(a, b rule) bool { return a.id == b.id && a.content == b.content }):
		setting.State = guard.Current
	default:
		if s.Report.Action == guard.None { // only its rules change, and they are subjects of their own
			s.Report.Action = guard.Update
		}
		s.Report.Rules = ruleChanges(before, after)
		j.undoneRules(s, before, after)
		j.refuseLostRules(s, before, after)
		j.warnOfShadowed(s, before, after)
		j.judgeVerdicts(s, before, after)
		j.permitLeavingRules(s, before, after)
	}
	s.Report.Settings = []guard.Setting{setting}
	j.warnOfDriver(s, after)
	for _, r := range s.All(address.TypeRule) {
		if r.Is(tfplan.Replace) && !r.Tainted && !r.Imported() {
			j.RefuseReplacement(s, r, " Deleted first, "+j.rules.names[r]+" would be missing from the policy for a while.")
		}
	}
}

func order(rules []rule) string {
	names, _ := byWrittenName(rules)
	return cmp.Or(strings.Join(names, ", "), tfplan.Absent)
}

// unknownListFacts returns what a refusal's ID is made from when a policy's new list is unknown.
func (j *judge) unknownListFacts(p *tfplan.Resource, before []rule) []string {
	steps := append(listFacts(before), p.Identity())
	for _, r := range j.Plan.Resources {
		if r.Type == address.TypeRule && guard.ActionOf(r) != guard.None {
			steps = append(steps, r.String(), string(guard.ActionOf(r)), j.rules.read(r, r.After()).content)
		}
	}
	return steps
}

// listFacts returns what a list adds to a refusal's ID. It leaves out the IDs of our rules: an apply
// that stops halfway fills those in, and the refusal must keep its ID for the next one.
func listFacts(rules []rule) []string {
	facts := []string{fmt.Sprint(len(rules))}
	for _, r := range rules {
		if r.resource == nil { // whether or not it could be looked up
			r.Name, r.content = r.id, ""
		}
		facts = append(facts, r.Name, r.content)
	}
	return facts
}

// traffic compares two lists. The changes are those among the rules that can be read, even if the
// answer as a whole is undecided.
func traffic(before, after []rule) (guard.Traffic, []policy.Change, error) {
	changes, err := policy.Diff(analysable(before), analysable(after), 0)
	if err != nil {
		return guard.Traffic{Undecided: "the rules overlap in too many ways to analyse"}, nil, err
	}
	opaque, _ := byWrittenName(guard.Where(slices.Concat(before, after), func(r rule) bool { return r.opaque }))
	if len(opaque) > 0 {
		return guard.Traffic{Undecided: "the plan does not show what is matched by " + prose.Some(opaque)}, changes, nil
	}
	return guard.Traffic{Changes: changes}, changes, nil
}

func (j *judge) judgeVerdicts(s *guard.Subject, before, after []rule) {
	answer, changes, err := traffic(before, after)
	s.Report.Traffic = []guard.Traffic{answer}
	if was, will := j.enforced(before), j.enforced(after); len(was) < len(before) || len(will) < len(after) {
		s.Report.Traffic[0], _, _ = traffic(was, will)
	}
	if !anyEdited(before, after) { // or else a network that has grown would hide behind its name
		s.Report.Traffic[0].Names = j.names(s)
	}
	facts := slices.Concat([]string{s.Main().Identity()}, listFacts(before), listFacts(after))
	const remedy = "If that is not meant, write the rules in the order that they have now."

	if swaps := guard.Where(changes, func(c policy.Change) bool { return c.OrderOnly }); len(swaps) > 0 {
		c := swaps[0]
		cause := fmt.Sprintf("would change verdicts by order alone: %s comes before %s, so %s gets %s in place of %s",
			c.After.Rule, c.Before.Rule, c.Packet, c.After.Verdict, c.Before.Verdict)
		if len(swaps) > 1 {
			cause += fmt.Sprintf(", and likewise for %s of rules", prose.Count(len(swaps)-1, "more pair"))
		}
		j.Refuse(s.Refusal(reorder, cause, remedy), facts...)
		return
	}
	moved := slices.ContainsFunc(s.Report.Rules, func(c guard.RuleChange) bool { return c.Edit == guard.Moved })
	if moved && (err != nil || slices.ContainsFunc(after, func(r rule) bool { return r.opaque })) {
		j.Refuse(s.Refusal(guard.UnknownValue, "is reordered, and the guard cannot tell whether that changes verdicts, because "+answer.Undecided, remedy), facts...)
	}
}

// names returns the networks and services that a policy's config has now.
func (j *judge) names(s *guard.Subject) policy.Names {
	wanted := j.Intent.Policies[s.Report.Object.Key]
	names, _ := fwaas.PolicyProps{Networks: wanted.Networks, Services: wanted.Services}.Names() // synth has checked them
	return names
}

// warnOfQuota warns of an apply that Neutron would stop partway.
func (j *judge) warnOfQuota() {
	rules := guard.Where(j.Plan.Resources, func(r *tfplan.Resource) bool { return r.Type == address.TypeRule })
	var limits []int
	for _, p := range j.Intent.Policies {
		limits = append(limits, cmp.Or(p.Quota, quota.Default))
	}
	if len(limits) == 0 || slices.Contains(limits, quota.Unlimited) {
		return
	}
	if err := quota.CheckChange(slices.Max(limits), len(guard.Where(rules, (*tfplan.Resource).Exists)), len(guard.Where(rules, (*tfplan.Resource).Made))); err != nil {
		j.Result.Notes = append(j.Result.Notes, fmt.Sprintf("Warning: %v.", err))
	}
}
