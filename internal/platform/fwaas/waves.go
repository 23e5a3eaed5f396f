package fwaas

import (
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

// waves splits the objects whose change is a write to a live firewall group, so that no group is
// written to twice in one wave. It orders them so that a group only ever has the rules that it
// had or the rules that it is to get.
func waves(result *guard.Result, wanted *intent.Stack) [][]address.Object {
	writesTo := map[address.Object][]address.Object{}
	for _, group := range result.Objects {
		for _, writer := range group.Writers {
			writesTo[writer] = append(writesTo[writer], group.Object)
		}
	}
	// follows reports whether a's change should come after b's.
	follows := func(a, b address.Object) bool {
		group, policy := a, b
		if a.Kind == address.Policy {
			group, policy = b, a
		}
		if group.Kind != address.Group || policy.Kind != address.Policy {
			return false
		}
		has := slices.Contains(writesTo[policy], group)
		gets := wanted.Groups[group.Key].Ingress == policy.Key || wanted.Groups[group.Key].Egress == policy.Key
		return a == group && gets && !has || a == policy && has && !gets
	}

	var all [][]address.Object
	for left := slices.SortedFunc(maps.Keys(writesTo), address.Object.Compare); len(left) > 0; {
		var wave, written []address.Object
		for _, writer := range left {
			waits := slices.ContainsFunc(left, func(other address.Object) bool { return follows(writer, other) })
			clashes := slices.ContainsFunc(writesTo[writer], func(group address.Object) bool { return slices.Contains(written, group) })
			if !waits && !clashes {
				wave, written = append(wave, writer), append(written, writesTo[writer]...)
			}
		}
		if wave == nil {
			return append(all, left) // groups swap policies that are being edited, which the guard refuses
		}
		all = append(all, wave)
		left = slices.DeleteFunc(left, func(writer address.Object) bool { return slices.Contains(wave, writer) })
	}
	return all
}
