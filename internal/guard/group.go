package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

var directions = []string{"ingress", "egress"}

func policyID(group value, direction string) value {
	return group.at(direction + "_firewall_policy_id")
}

// group judges a firewall group. It needs all subjects, to find its policies.
func (j *judge) group(s *subject, subjects []*subject) {
	j.losses(s)
	g := s.main()
	if !g.exists() {
		return
	}
	j.writes(s, subjects)
	if !g.is(opUpdate) {
		return
	}
	s.report.Changes = slices.DeleteFunc(s.report.Changes, func(c Change) bool { return strings.HasSuffix(c.Attribute, "_firewall_policy_id") })
	for _, direction := range directions {
		j.switchPolicy(s, direction, subjects)
	}

	after := g.after().at("ports")
	var lost []string
	for _, port := range g.before().at("ports").list() {
		if !slices.Contains(after.texts(), port.text()) {
			lost = append(lost, port.String())
		}
	}
	slices.Sort(lost)
	facts := append([]string{g.identity(), "ports", after.String()}, lost...)
	switch {
	case len(lost) == 0:
	case after.known():
		j.refuse(s.refusal(Detach, fmt.Sprintf("would no longer protect %s: %s", prose.Count(len(lost), "port"), prose.Some(lost)), "To keep that protection, restore its ports."), facts...)
	default:
		j.refuse(s.refusal(UnknownValue, fmt.Sprintf("may no longer protect %s, because its ports are not known until apply", prose.Some(lost)),
			"Apply what makes the new ports first, or check the list yourself."), facts...)
	}
}

// livePolicy returns the subject that is the policy with an ID now, or nil.
func livePolicy(subjects []*subject, id value) *subject {
	for _, s := range subjects {
		if p := s.one(address.TypePolicy); !id.empty() && p.exists() && p.before().at("id").text() == id.text() {
			return s
		}
	}
	return nil
}

// wantedPolicy returns the subject that a group will use in a direction, or nil.
func (j *judge) wantedPolicy(group *subject, direction string, subjects []*subject) *subject {
	if id := policyID(group.main().after(), direction); id.known() {
		return livePolicy(subjects, id)
	}
	wanted := j.intent.Groups[group.report.Object.Key]
	key := map[string]string{"ingress": wanted.Ingress, "egress": wanted.Egress}[direction]
	for _, s := range subjects {
		if group.configured && s.report.Object == address.Policy.Named(key) && s.main().stays() {
			return s
		}
	}
	return nil
}

func (j *judge) switchPolicy(s *subject, direction string, subjects []*subject) {
	g := s.main()
	oldID, newID := policyID(g.before(), direction), policyID(g.after(), direction)
	old, wanted := livePolicy(subjects, oldID), j.wantedPolicy(s, direction, subjects)
	if newID.known() && oldID.text() == newID.text() || old != nil && old == wanted {
		return // a policy that is replaced is judged as that
	}

	var before, after []rule
	from, to := oldID.String(), newID.String()
	known := (old != nil || oldID.empty()) && newID.empty()
	if old != nil {
		from, before = old.String(), j.liveRules(old.main())
	}
	if wanted != nil {
		to = wanted.String()
		after, known = j.wantedRules(wanted)
		known = known && (old != nil || oldID.empty())
	}
	answer := Traffic{Undecided: "the plan does not show the rules of both policies"}
	if known {
		answer, _, _ = traffic(before, after)
	}
	answer.Direction = direction
	s.report.Traffic = append(s.report.Traffic, answer)
	s.report.Changes = append(s.report.Changes, Change{direction, from, to})

	cause := fmt.Sprintf("would switch its %s policy from %s to %s", direction, from, to)
	if newID.empty() {
		cause = fmt.Sprintf("would lose its %s policy %s, and then drop all %[1]s traffic", direction, from)
	}
	if !oldID.empty() {
		j.refuse(s.refusal(Detach, cause, fmt.Sprintf("To keep the policy, restore its %s.", direction)),
			append([]string{g.identity(), direction, oldID.String(), to}, listFacts(after)...)...)
	}
}

// writes refuses a second write to a group with ports. After the first it waits for its agent, and
// the provider does not try again when Neutron answers 409.
func (j *judge) writes(s *subject, subjects []*subject) {
	g := s.main()
	if g.before().at("ports").empty() {
		return
	}
	var writers []*subject
	writes := 0
	for _, direction := range directions {
		if p := livePolicy(subjects, policyID(g.before(), direction)); p != nil && !slices.Contains(writers, p) && j.policyWrites(p) > 0 {
			writers, writes = append(writers, p), writes+j.policyWrites(p)
		}
	}
	if g.is(opUpdate) && len(g.differences()) > 0 || g.destroyed() {
		writers, writes = append(writers, s), writes+1
	}
	for _, writer := range where(writers, (*subject).ours) {
		s.report.Writers = append(s.report.Writers, writer.report.Object)
	}
	if writes < 2 {
		return
	}

	const fails = "it takes one and refuses the next until its agent has answered"
	if !s.ours() {
		s.note("The apply may fail halfway: this group gets %d writes, and %s.", writes, fails)
		return
	}
	refusal := s.refusal(SecondWrite, fmt.Sprintf("would get %d writes in one apply, from the changes to %s, but %s", writes, prose.Some(names(writers)), fails),
		"To make them in turn, run: standpat apply")
	refusal.Stageable = writes == len(s.report.Writers)
	if !refusal.Stageable {
		refusal.Remedy = "Rules were edited outside Terraform. Undo those edits in Neutron, or edit those rules in the config so that they are replaced."
	}
	j.refuse(refusal, append(names(writers), g.identity())...)
}

// policyWrites counts the writes to a live policy, each of which Neutron passes on to its groups.
func (j *judge) policyWrites(s *subject) int {
	writes := 0
	if p := s.main(); p.is(opUpdate) && len(p.differences()) > 0 {
		writes++
	}
	for _, r := range j.liveRules(s.main()) {
		// Ours are deleted only once the policy has let go of them.
		if r.resource.is(opUpdate) && len(r.resource.differences()) > 0 || r.resource.is(opReplace) || r.resource.is(opDelete) && !s.ours() {
			writes++
		}
	}
	return writes
}
