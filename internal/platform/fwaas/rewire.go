package fwaas

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/fwaas/wiring"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file puts a plan in the terms of package wiring, and what that finds in the terms of the guard.

func (j *judge) subjectsOf(resourceType string) []*guard.Subject {
	return guard.Where(j.Subjects, func(s *guard.Subject) bool { return s.Main() != nil && s.Main().Type == resourceType })
}

func (j *judge) subject(key string) *guard.Subject {
	return j.Subjects[slices.IndexFunc(j.Subjects, func(s *guard.Subject) bool { return s.String() == key })]
}

// wiring returns the plan's groups and policies under the addresses of their subjects.
func (j *judge) wiring() wiring.Change {
	change := wiring.Change{Policies: map[string]bool{}, Exact: !j.usesIPTables(), Routers: j.routers()}
	for _, s := range j.subjectsOf(address.TypePolicy) {
		if s.Configured && s.Main().Stays() {
			change.Policies[s.String()] = s.Main().Made() || j.policyWrites(s) > 0
		}
	}
	groups := j.subjectsOf(address.TypeGroup)
	for _, s := range groups {
		g := j.wiringGroup(s)
		if len(groups) > 1 {
			g.NeedsDefault = j.willNeedDefault(s)
			g.GainsCatchAll = !g.NeedsDefault && j.needsDefaultNow(s)
		}
		change.Groups = append(change.Groups, g)
	}
	return change
}

func (j *judge) wiringGroup(s *guard.Subject) wiring.Group {
	r := s.Main()
	g := wiring.Group{
		Key:     s.String(),
		Before:  j.binding(r.Before()),
		After:   wiring.Binding{Ports: portsOf(r.After())},
		Written: r.Made() || r.Destroyed() || isEdited(r),
		Deleted: r.Is(tfplan.Delete),
		Revived: r.Before().At("admin_state_up").Data == false && r.After().At("admin_state_up").Data == true,
		OtherEdits: slices.ContainsFunc(r.Differences(), func(d tfplan.Difference) bool {
			return d.Under("name", "description", "shared", "admin_state_up")
		}),
	}
	for d, direction := range directions {
		after := policyID(r.After(), direction)
		if wanted := j.wantedPolicy(s, direction); wanted != nil && (after.Known() || !wanted.Main().Replaced()) {
			g.After.Policies[d] = wanted.String()
		} else {
			g.After.Policies[d] = after.Shown()
		}
	}
	if r.Is(tfplan.Forget) {
		g.After = g.Before
	}
	return g
}

// binding returns that of a group which exists.
func (j *judge) binding(group tfplan.Value) wiring.Binding {
	b := wiring.Binding{Ports: portsOf(group)}
	for d, direction := range directions {
		id := policyID(group, direction)
		b.Policies[d] = id.Shown()
		if p := j.livePolicy(id); p != nil {
			b.Policies[d] = p.String()
		}
	}
	return b
}

func portsOf(group tfplan.Value) []string {
	ports := group.At("ports").Texts()
	if !group.At("ports").Known() {
		ports = append(ports, wiring.UnknownPort)
	}
	slices.Sort(ports)
	return ports
}

// rewire finds the steps that leave each group on its own ports, and refuses what is wrong between them.
func (j *judge) rewire(change wiring.Change) {
	j.refuseUnknownPort(change)
	inSteps := slices.ContainsFunc(j.Result.Refusals, func(r guard.Refusal) bool { return r.Kind == secondWrite })
	for _, g := range change.Groups {
		switch s := j.subject(g.Key); {
		case !change.NeedsSteps(g):
		case s.Ours():
			inSteps = true
			j.refuseOneWrite(s, g, change.Route(g))
			j.refuseWindow(s, g, change.Route(g))
		default:
			s.Note("Neutron's agent may leave this group on the wrong ports, or refuse it one. Write to one of its policies afterwards, which sends the agent its true ports.")
		}
	}
	if !inSteps {
		return
	}

	change.Groups = guard.Where(change.Groups, func(g wiring.Group) bool { return j.subject(g.Key).Configured || g.Deleted })
	schedule, err := change.Schedule()
	if errors.Is(err, wiring.ErrCircular) {
		j.Refuse(guard.Refusal{
			Kind:   secondWrite,
			Cause:  "The edits to the policies and the changes to the groups must each come first, so every order of the writes gives some port rules that are neither its old nor its new ones.",
			Remedy: "Apply the edits to the policies and the changes to the groups separately.",
		})
		return
	}
	j.Result.Stages = j.stages(change, schedule)
}

// refuseUnknownPort refuses a port that does not exist. Neutron would refuse it too, but perhaps
// only after the group had given up its other ports.
func (j *judge) refuseUnknownPort(change wiring.Change) {
	if !strings.Contains(j.Plan.Answers[foundPorts].Failure, "No "+portSource+" found") {
		return
	}
	for _, g := range change.Groups {
		added := guard.Where(g.After.Ports, func(port string) bool { return port != wiring.UnknownPort && !slices.Contains(g.Before.Ports, port) })
		if s := j.subject(g.Key); len(added) > 0 {
			j.Refuse(s.Refusal(unknownPort, "would gain "+prose.Some(j.portNames(added))+", and Neutron does not have every port that this plan adds",
				"Check the IDs with openstack port list, and correct them or undo the change."), added...)
		}
	}
}

// refuseOneWrite keeps a change that needs steps from being applied in one go.
func (j *judge) refuseOneWrite(s *guard.Subject, g wiring.Group, route wiring.Route) {
	if route.Way == wiring.Reattach && j.Intent.Groups[s.Report.Object.Key].KeepsPorts {
		j.Refuse(s.Refusal(secondWrite, "must give up its ports and take them again for this change, and nothing would say which they were if the run were cut off",
			j.Result.InWords("Add to the group: ports: ", "Set its Ports to ")+s.Main().Before().At("ports").String()), s.Main().Identity(), "ports")
		return
	}
	if slices.ContainsFunc(j.Result.Refusals, func(r guard.Refusal) bool { return r.Kind == secondWrite && slices.Contains(r.Objects, g.Key) }) {
		return
	}
	cause := "needs several writes in turn, because after just one Neutron's agent would filter the wrong ports, or not filter them fully"
	if route.Way == wiring.Direct {
		cause = "can be written only once another group has let go of its ports, or has its last deny"
	}
	refusal := s.Refusal(secondWrite, cause, "To make the writes in turn, run:").WithCommand("standpat apply")
	refusal.Stageable = true
	j.Refuse(refusal, s.Main().Identity(), "steps")
}

// refuseWindow tells of the time in which a port has neither its old rules nor its new ones.
func (j *judge) refuseWindow(s *guard.Subject, g wiring.Group, route wiring.Route) {
	if route.Harmless() {
		return
	}
	var harms []string
	if len(route.Open) > 0 {
		harms = append(harms, "leave "+prose.Some(j.portNames(route.Open))+" with no firewall")
	}
	if len(route.Spilled) > 0 {
		harms = append(harms, "put its rules on "+prose.Some(j.portNames(route.Spilled))+" as well")
	}
	if route.NoDefault {
		harms = append(harms, "let through what none of its rules matches")
	}
	cause := fmt.Sprintf("would %s, for as long as it takes to plan and apply one more step", prose.And(harms))
	if j.routers() == nil {
		cause = "may" + strings.TrimPrefix(cause, "would")
	}
	j.Refuse(s.Refusal(window, cause, "Neutron's agent gets a group's ports wrong until a second write. Accept this at a time when that can be borne, or undo the change."),
		s.Main().Identity(), fmt.Sprint(g.After, route.Open, route.Spilled, route.NoDefault))
}
