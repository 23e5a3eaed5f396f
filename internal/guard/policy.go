package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

func (j *judge) liveRules(p *resource) []rule {
	return j.rules.list(p.before().at("rules"), (*resource).before)
}

// wantedRules returns a policy's list once the plan is applied, if that can be known.
func (j *judge) wantedRules(s *subject) ([]rule, bool) {
	if ids := s.main().after().at("rules"); ids.known() {
		return j.rules.list(ids, (*resource).after), true
	}
	if !s.configured {
		return nil, false
	}
	// One new rule makes the whole list unknown.
	byKey := map[string]*resource{}
	for _, r := range where(s.all(address.TypeRule), (*resource).stays) {
		byKey[r.key()] = r
	}
	var rules []rule
	for _, key := range j.intent.Policies[s.report.Object.Key].Rules {
		r := byKey[key]
		if r == nil {
			return nil, false
		}
		rules = append(rules, j.rules.read(r, r.after()))
	}
	return rules, true
}

func (j *judge) policy(s *subject) {
	j.losses(s)
	p := s.main()
	if !p.stays() || p.is(opUnknown) {
		return
	}
	s.report.Changes = slices.DeleteFunc(s.report.Changes, func(c Change) bool { return c.Attribute == "rules" })
	before := j.liveRules(p)
	after, known := j.wantedRules(s)
	setting := Setting{Name: "rules", Live: order(before), Wanted: order(after), State: Pending}
	switch {
	case !known:
		setting.Wanted, setting.State, setting.Why = NotKnown, CannotTell, "its new list of rules is not known until apply"
		s.report.Traffic = []Traffic{{Undecided: setting.Why}}
		if p.exists() {
			j.refuse(s.refusal(UnknownValue, "gets a list of rules that is not known until apply, so the guard cannot tell what is dropped or reordered",
				"Compare the new list with the live one yourself."), j.ruleSteps(p, before)...)
		}
	case p.is(opCreate):
		names, _ := written(after)
		s.report.Summary = prose.Count(len(names), "rule")
	case slices.EqualFunc(before, after, func(a, b rule) bool { return a.id == b.id && a.content == b.content }):
		setting.State = Current
	default:
		if s.report.Action == None { // only its rules change, and they are subjects of their own
			s.report.Action = Update
		}
		s.report.Rules = ruleChanges(before, after)
		if drift := j.plan.drift(p); drift.is(opUpdate) && !slices.Equal(drift.before().at("rules").texts(), drift.after().at("rules").texts()) {
			s.note("Its list of rules was changed outside Terraform, and this plan undoes that.")
		}
		j.outsideRules(s, before, after)
		j.verdicts(s, before, after)
	}
	s.report.Settings = []Setting{setting}
	for _, r := range s.all(address.TypeRule) {
		if r.is(opReplace) && !r.tainted && !r.imported() {
			j.refuseReplacement(s, r, " Deleted first, "+j.rules.names[r]+" would be missing from the policy for a while.")
		}
	}
}

func order(rules []rule) string {
	names, _ := written(rules)
	return cmp.Or(strings.Join(names, ", "), Absent)
}

// ruleSteps returns the facts of a change to a policy whose new list is unknown.
func (j *judge) ruleSteps(p *resource, before []rule) []string {
	steps := append(listFacts(before), p.identity())
	for _, r := range j.plan.Resources {
		if r.Type == address.TypeRule && r.action() != None {
			steps = append(steps, r.String(), string(r.action()), j.rules.read(r, r.after()).content)
		}
	}
	return steps
}

// listFacts leaves out the IDs of rules, which an apply that stops halfway would fill in.
func listFacts(rules []rule) []string {
	facts := []string{fmt.Sprint(len(rules))}
	for _, r := range rules {
		facts = append(facts, r.Name, r.content)
	}
	return facts
}

func (j *judge) outsideRules(s *subject, before, after []rule) {
	for i, r := range before {
		if r.resource != nil || slices.ContainsFunc(after, func(other rule) bool { return other.id == r.id }) {
			continue
		}
		j.refuse(s.refusal(OutsideRule, fmt.Sprintf("would drop the rule %s, which was added outside Terraform at position %d", r.Name, i+1),
			"To keep what it does, write it into the config, and then accept this. To see it, run: openstack firewall group rule show "+r.Name),
			s.main().identity(), r.Name)
	}
}

// traffic compares two lists. The changes are those among the rules that can be read, even if the
// answer as a whole is undecided.
func traffic(before, after []rule) (Traffic, []policy.Change, error) {
	changes, err := policy.Diff(analysable(before), analysable(after), 0)
	if err != nil {
		return Traffic{Undecided: "the rules overlap in too many ways to analyse"}, nil, err
	}
	opaque, _ := written(where(slices.Concat(before, after), func(r rule) bool { return r.opaque }))
	if len(opaque) > 0 {
		return Traffic{Undecided: "the plan does not show what is matched by " + prose.Some(opaque)}, changes, nil
	}
	return Traffic{Changes: changes}, changes, nil
}

func (j *judge) verdicts(s *subject, before, after []rule) {
	answer, changes, err := traffic(before, after)
	s.report.Traffic = []Traffic{answer}
	facts := slices.Concat([]string{s.main().identity()}, listFacts(before), listFacts(after))
	const remedy = "If that is not meant, write the rules in the order that they have now."

	if swaps := where(changes, func(c policy.Change) bool { return c.OrderOnly }); len(swaps) > 0 {
		c := swaps[0]
		cause := fmt.Sprintf("would change verdicts by order alone: %s comes before %s, so %s gets %s in place of %s",
			c.After.Rule, c.Before.Rule, c.Packet, c.After.Verdict, c.Before.Verdict)
		if len(swaps) > 1 {
			cause += fmt.Sprintf(", and likewise for %s of rules", prose.Count(len(swaps)-1, "more pair"))
		}
		j.refuse(s.refusal(Reorder, cause, remedy), facts...)
		return
	}
	moved := slices.ContainsFunc(s.report.Rules, func(c RuleChange) bool { return c.Edit == Moved })
	if moved && (err != nil || slices.ContainsFunc(after, func(r rule) bool { return r.opaque })) {
		j.refuse(s.refusal(UnknownValue, "is reordered, and the guard cannot tell whether that changes verdicts, because "+answer.Undecided, remedy), facts...)
	}
}

// quota warns of an apply that Neutron would stop partway.
func (j *judge) quota() {
	rules := where(j.plan.Resources, func(r *resource) bool { return r.Type == address.TypeRule })
	var limits []int
	for _, p := range j.intent.Policies {
		limits = append(limits, cmp.Or(p.Quota, quota.Default))
	}
	if len(limits) == 0 || slices.Contains(limits, quota.Unlimited) {
		return
	}
	if err := quota.CheckChange(slices.Max(limits), len(where(rules, (*resource).exists)), len(where(rules, (*resource).made))); err != nil {
		j.result.Notes = append(j.result.Notes, fmt.Sprintf("Warning: %v.", err))
	}
}
