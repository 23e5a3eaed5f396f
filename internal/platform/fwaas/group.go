package fwaas

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

var directions = []string{"ingress", "egress"}

func policyID(group tfplan.Value, direction string) tfplan.Value {
	return group.At(direction + "_firewall_policy_id")
}

// group judges a firewall group.
func (j *judge) group(s *guard.Subject) {
	g := s.Main()
	if g.Replaced() && g.Tainted && filtersPorts(g.Before()) { // so it is no failed create
		j.RefuseReplacement(s, g, " Its ports would have no firewall meanwhile.")
	} else {
		j.Losses(s)
	}
	j.undoneSettings(s)
	if !g.Exists() {
		return
	}
	j.reportState(s)
	j.refuseSecondWrite(s)
	if !g.Is(tfplan.Update) {
		return
	}
	s.Report.Changes = slices.DeleteFunc(s.Report.Changes, func(c guard.Change) bool { return strings.HasSuffix(c.Attribute, "_firewall_policy_id") })
	for _, direction := range directions {
		j.judgeSwitch(s, direction)
	}
	j.noteDroppedOnNewPorts(s)

	after := g.After().At("ports")
	var lost []string
	for _, port := range g.Before().At("ports").List() {
		if !slices.Contains(after.Texts(), port.Text()) {
			lost = append(lost, port.String())
		}
	}
	slices.Sort(lost)
	facts := append([]string{g.Identity(), "ports", after.String()}, lost...)
	switch {
	case len(lost) == 0:
	case after.Known():
		j.Refuse(s.Refusal(detach, fmt.Sprintf("would no longer protect %s: %s", prose.Count(len(lost), "port"), prose.Some(lost)), "To keep that protection, restore its ports."), facts...)
	default:
		j.Refuse(s.Refusal(guard.UnknownValue, fmt.Sprintf("may no longer protect %s, because its ports are not known until apply", prose.Some(lost)),
			"Apply what makes the new ports first, or check the list yourself."), facts...)
	}
}

// noteDroppedOnNewPorts warns that a port which joins a group loses each direction that has no policy.
func (j *judge) noteDroppedOnNewPorts(s *guard.Subject) {
	had, g := s.Main().Before().At("ports").Texts(), s.Main().After()
	gains := !g.At("ports").Known() || slices.ContainsFunc(g.At("ports").List(), func(port tfplan.Value) bool { return !slices.Contains(had, port.Text()) })
	drops := hasPolicy(g) || j.dropsWithoutPolicy(s)
	for _, direction := range directions {
		if gains && drops && policyID(g, direction).Empty() {
			s.Note("It has no %s policy, so all %[1]s traffic is dropped on the ports that it gains.", direction)
		}
	}
}

func filtersPorts(group tfplan.Value) bool {
	return !group.At("ports").Empty() && hasPolicy(group) && outageOf(group) == ""
}

// livePolicy returns the subject that is the policy with an ID now, or nil.
func (j *judge) livePolicy(id tfplan.Value) *guard.Subject {
	for _, s := range j.Subjects {
		if p := s.One(address.TypePolicy); !id.Empty() && p.Exists() && p.Before().At("id").Text() == id.Text() {
			return s
		}
	}
	return nil
}

// wantedPolicy returns the subject that a group will use in a direction, or nil.
func (j *judge) wantedPolicy(group *guard.Subject, direction string) *guard.Subject {
	if id := policyID(group.Main().After(), direction); id.Known() {
		return j.livePolicy(id)
	}
	wanted := j.Intent.Groups[group.Report.Object.Key]
	key := map[string]string{"ingress": wanted.Ingress, "egress": wanted.Egress}[direction]
	for _, s := range j.Subjects {
		if group.Configured && s.Report.Object == address.Policy.Named(key) && s.Main().Stays() {
			return s
		}
	}
	return nil
}

func (j *judge) judgeSwitch(s *guard.Subject, direction string) {
	g := s.Main()
	oldID, newID := policyID(g.Before(), direction), policyID(g.After(), direction)
	old, wanted := j.livePolicy(oldID), j.wantedPolicy(s, direction)
	if newID.Known() && oldID.Text() == newID.Text() || old != nil && old == wanted {
		return // a policy that is replaced is judged as that
	}

	var before, after []rule
	from, to := oldID.String(), newID.String()
	known := (old != nil || oldID.Empty()) && newID.Empty()
	if old != nil {
		from, before = old.String(), j.liveRules(old.Main())
	}
	if wanted != nil {
		to = wanted.String()
		after, known = j.wantedRules(wanted)
		known = known && (old != nil || oldID.Empty())
	}
	answer := guard.Traffic{Undecided: "the plan does not show the rules of both policies"}
	if known {
		answer, _, _ = traffic(j.enforced(before), j.enforced(after))
	}
	if !hasPolicy(g.Before()) || !hasPolicy(g.After()) {
		answer = guard.Traffic{Undecided: "a group with no policy at all filters nothing"}
	}
	answer.Direction = direction
	if wanted != nil && !anyEdited(before, after) {
		answer.Names = j.names(wanted)
	}
	s.Report.Traffic = append(s.Report.Traffic, answer)
	s.Report.Changes = append(s.Report.Changes, guard.Change{Attribute: direction, Before: from, After: to})

	cause := fmt.Sprintf("would switch its %s policy from %s to %s", direction, from, to)
	switch {
	case !hasPolicy(g.After()):
		cause = fmt.Sprintf("would lose its %s policy %s", direction, from)
	case newID.Empty():
		cause = fmt.Sprintf("would lose its %s policy %s, and then drop all %[1]s traffic", direction, from)
	}
	if !oldID.Empty() {
		j.Refuse(s.Refusal(detach, cause, fmt.Sprintf("To keep the policy, restore its %s.", direction)),
			append([]string{g.Identity(), direction, oldID.String(), to}, listFacts(after)...)...)
	}
}

// refuseSecondWrite refuses a second write to a group with ports. Until the agent has answered
// the first, Neutron answers 409, and the provider does not try again.
func (j *judge) refuseSecondWrite(s *guard.Subject) {
	g := s.Main()
	if g.Before().At("ports").Empty() {
		return
	}
	var writers []*guard.Subject
	writes := 0
	for _, direction := range directions {
		if p := j.livePolicy(policyID(g.Before(), direction)); p != nil && !slices.Contains(writers, p) && j.policyWrites(p) > 0 {
			writers, writes = append(writers, p), writes+j.policyWrites(p)
		}
	}
	if isEdited(g) || g.Destroyed() {
		writers, writes = append(writers, s), writes+1
	}
	for _, writer := range guard.Where(writers, (*guard.Subject).Ours) {
		s.Report.Writers = append(s.Report.Writers, writer.Report.Object)
	}
	if writes < 2 {
		return
	}

	const fails = "it takes one and refuses the next until its agent has answered"
	if !s.Ours() {
		s.Note("The apply may fail halfway: this group gets %d writes, and %s.", writes, fails)
		return
	}
	refusal := s.Refusal(secondWrite, fmt.Sprintf("would get %d writes in one apply, from the changes to %s, but %s", writes, prose.Some(guard.Names(writers)), fails),
		"To make them in turn, run:").WithCommand("standpat apply")
	refusal.Stageable = writes == len(s.Report.Writers)
	if !refusal.Stageable {
		refusal.Command = ""
		refusal.Remedy = "Rules were edited outside Terraform. Undo those edits in Neutron, or edit those rules in the config so that they are replaced."
	}
	j.Refuse(refusal, append(guard.Names(writers), g.Identity())...)
}

// isEdited reports whether an update of r changes some attribute, and so is a write to Neutron.
func isEdited(r *tfplan.Resource) bool { return r.Is(tfplan.Update) && len(r.Differences()) > 0 }

// policyWrites counts the writes to a live policy, each of which Neutron passes on to its groups.
func (j *judge) policyWrites(s *guard.Subject) int {
	writes := 0
	if isEdited(s.Main()) {
		writes++
	}
	for _, r := range j.liveRules(s.Main()) {
		// Our rules are deleted only once the policy has let go of them, so that is no write to it.
		deletedWhileListed := r.resource.Is(tfplan.Delete) && !s.Ours()
		if isEdited(r.resource) || r.resource.Is(tfplan.Replace) || deletedWhileListed {
			writes++
		}
	}
	return writes
}

// refuseDeletingItsPolicies refuses to delete a policy of a group that is forgotten, and so goes on
// using it. Neutron refuses that too, but the provider then keeps trying for minutes.
func (j *judge) refuseDeletingItsPolicies(group *guard.Subject) {
	if !group.Main().Is(tfplan.Forget) {
		return
	}
	var used []*guard.Subject
	for _, direction := range directions {
		used = append(used, j.livePolicy(policyID(group.Main().Before(), direction)))
	}
	for _, p := range slices.Compact(used) {
		if p != nil && p.Main().Is(tfplan.Delete) {
			j.Refuse(p.Refusal(policyInUse, fmt.Sprintf("would be deleted, but %s is forgotten and goes on using it", group),
				"Forget the policy too, or keep it."), p.Main().Identity())
		}
	}
}
