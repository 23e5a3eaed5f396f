package fwaas

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

var policyAttributes = []string{"ingress_firewall_policy_id", "egress_firewall_policy_id"}

// search asks Neutron for the policies and groups that the plan would create. One is left outside
// the state by a killed run, and also when a new group reports CREATED, which the provider takes for a failure.
func search(ctx context.Context, s *rollout.Stack) (found rollout.Found, err error) {
	var (
		planned []*tfplan.Resource
		known   = map[string]bool{} // the IDs in the state
	)
	for _, r := range s.Plan.Resources {
		if _, ours := r.Owner(); r.Exists() {
			known[r.Before().At("id").Text()] = true
		} else if ours && (r.Type == address.TypePolicy || r.Type == address.TypeGroup) {
			planned = append(planned, r)
		}
	}
	delete(known, "")
	answers, err := s.LookUpPlanned(ctx, planned, identity)
	for i, r := range planned {
		live, failure := s.Plan.Value(answers[i].Data), answers[i].Failure
		owner, _ := r.Owner()
		namesake := rollout.Namesake{Planned: r, What: string(owner.Kind), Name: r.After().At("name").Text(), ID: live.At("id").Text()}
		switch {
		case strings.Contains(failure, "more than one result"):
			found.Namesakes = append(found.Namesakes, namesake)
		case failure != "" && !strings.Contains(failure, "no results"):
			err = errors.New(failure)
		case namesake.ID == "" || known[namesake.ID]:
		case isOwn(r, live, known):
			found.Mends = append(found.Mends, tf.Mend{
				Verb: tf.TakeIn, Resource: r.Address, ID: namesake.ID,
				Note: fmt.Sprintf("An earlier run made %s (%s) and did not record it in the state. Applying takes it in first.", owner, namesake.ID),
			})
		default:
			// A port is in one group at most. In a first deployment the policies are missing too, and the state is what to look for.
			wanted := r.After().At("ports").Texts()
			namesake.InTheWay = !s.State.Empty() && slices.ContainsFunc(live.At("ports").Texts(), func(port string) bool { return slices.Contains(wanted, port) })
			found.Namesakes = append(found.Namesakes, namesake)
		}
	}
	return found, err
}

// identity returns the attributes that find a planned policy or group. A group's policies, once
// they are known, tell it from another environment's group of that name.
func identity(r *tfplan.Resource) []string {
	known := slices.DeleteFunc(slices.Clone(policyAttributes), func(policy string) bool { return r.After().At(policy).Text() == "" })
	return append(known, "name")
}

// isOwn reports whether a live policy has only rules of this state, or a live group has a policy of
// this state and just the ports that are planned.
func isOwn(planned *tfplan.Resource, live tfplan.Value, known map[string]bool) bool {
	if planned.Type == address.TypePolicy {
		rules := live.At("rules").Texts()
		return len(rules) > 0 && !slices.ContainsFunc(rules, func(id string) bool { return !known[id] })
	}
	ports := func(group tfplan.Value) []string { return slices.Sorted(slices.Values(group.At("ports").Texts())) }
	return slices.Equal(ports(live), ports(planned.After())) &&
		slices.ContainsFunc(policyAttributes, func(policy string) bool { return known[live.At(policy).Text()] })
}
