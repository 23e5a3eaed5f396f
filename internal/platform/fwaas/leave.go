package fwaas

import (
	"reflect"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// permitLeavingRules lets the import of a policy write its list, if all that this does is to take out the
// rules of import.leave, and each of those is disabled or has a new, equal rule in its place.
func (j *judge) permitLeavingRules(s *guard.Subject, live, wanted []rule) {
	leave := j.Intent.Policies[s.Report.Object.Key].Leave
	if !s.Report.Imports || len(leave) == 0 || !onlyListAndNewRules(s) {
		return
	}
	isLeft := func(r rule) bool { return r.resource == nil && !r.opaque && slices.Contains(leave, r.id) }
	inForce := guard.Where(live, func(r rule) bool { return !isLeft(r) || !r.disabled })
	s.KeepsEffect = slices.EqualFunc(inForce, wanted, func(was, will rule) bool {
		if !isLeft(was) {
			return was.id == will.id
		}
		return will.resource.Is(tfplan.Create) && !will.opaque && was.Verdict == will.Verdict && reflect.DeepEqual(was.Match, will.Match)
	})
	if !s.KeepsEffect {
		return
	}
	var left []string
	for _, r := range guard.Where(live, isLeft) {
		left = append(left, j.Plan.Value(r.id).String())
	}
	s.Report.Action, s.Report.Rules = guard.Update, nil
	s.Note("It is imported. These rules leave it and stay in Neutron, each disabled or replaced by a copy: %s.", prose.Some(left))
}

// onlyListAndNewRules reports whether the plan does no more to a policy than create rules and write its list.
func onlyListAndNewRules(s *guard.Subject) bool {
	return !slices.ContainsFunc(s.Resources, func(r *tfplan.Resource) bool {
		switch {
		case r.Is(tfplan.Update):
			return slices.ContainsFunc(r.Differences(), func(d tfplan.Difference) bool { return !d.Under("rules") })
		case r.Is(tfplan.Create):
			return r.Type != address.TypeRule
		}
		return guard.ActionOf(r) != guard.None && guard.ActionOf(r) != guard.Import
	})
}
