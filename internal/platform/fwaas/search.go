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
		inState = map[string]bool{} // by ID
	)
	for _, r := range s.Plan.Resources {
		if _, ours := r.Owner(); r.Exists() {
			inState[r.Before().At("id").Text()] = true
		} else if ours && (r.Type == address.TypePolicy || r.Type == address.TypeGroup) {
			planned = append(planned, r)
		}
	}
	if len(planned) == 0 {
		return found, nil
	}
	delete(inState, "")
	answers, err := s.LookUpPlanned(ctx, planned, ownProject(ctx, s, planned[0]), identity)
	for i, r := range planned {
		live, failure := s.Plan.Value(answers[i].Data), answers[i].Failure
		owner, _ := r.Owner()
		namesake := rollout.Namesake{Planned: r, What: string(owner.Kind), Name: r.After().At("name").Text(), ID: live.At("id").Text()}
		switch {
		case strings.Contains(failure, "more than one result"):
			found.Namesakes = append(found.Namesakes, namesake)
		case failure != "" && !strings.Contains(failure, "no results"):
			err = errors.New(failure)
		case namesake.ID == "": // nothing has that name
		case inState[namesake.ID]:
		case isOwn(r, live, inState):
			found.Mends = append(found.Mends, tf.Mend{
				Verb: tf.TakeIn, Resource: r.Address, ID: namesake.ID,
				Note: fmt.Sprintf("An earlier run made %s (%s) and did not record it in the state. Applying takes it in first.", owner, namesake.ID),
			})
		default:
			// A first deployment is not offered the group to take in. It lacks the group's policies
			// too, so the remedy is to find the state.
			namesake.InTheWay = !s.State.Empty() && holdsPlannedPort(live, r)
			found.Namesakes = append(found.Namesakes, namesake)
		}
	}
	return found, err
}

// ownProject returns the argument that keeps a look-up to the project that a resource is created in.
// Without it Neutron also finds what other projects share, and for an administrator all that they have.
// If Keystone does not name the project, the look-up stays that wide, which can only refuse more.
func ownProject(ctx context.Context, s *rollout.Stack, r *tfplan.Resource) tf.Block {
	const source = "openstack_identity_auth_scope_v3"
	scope := tf.Block{"name": "own"}.With(providerOf(s.Dir.Config, r), "provider")
	project, err := s.LookUp(ctx, tf.Query{Data: tf.Block{}.With(scope, source, "own"), Result: "${data." + source + ".own.project_id}"})
	if err != nil {
		return nil
	}
	return tf.Block{"project_id": tf.Literal(project)}
}

// holdsPlannedPort reports whether a live group would make the create fail, as a port is in one group at most.
func holdsPlannedPort(live tfplan.Value, planned *tfplan.Resource) bool {
	wanted := planned.After().At("ports").Texts()
	return slices.ContainsFunc(live.At("ports").Texts(), func(port string) bool { return slices.Contains(wanted, port) })
}

// identity returns the attributes that find a planned policy or group. A group's policies, once
// they are known, tell it from another environment's group of that name.
func identity(r *tfplan.Resource) []string {
	known := slices.DeleteFunc(slices.Clone(policyAttributes), func(policy string) bool { return r.After().At(policy).Text() == "" })
	return append(known, "name")
}

// isOwn reports whether a live policy has only rules of this state, or a live group has a policy of
// this state and just the ports that are planned.
func isOwn(planned *tfplan.Resource, live tfplan.Value, inState map[string]bool) bool {
	if planned.Type == address.TypePolicy {
		rules := live.At("rules").Texts()
		return len(rules) > 0 && !slices.ContainsFunc(rules, func(id string) bool { return !inState[id] })
	}
	ports := func(group tfplan.Value) []string { return slices.Sorted(slices.Values(group.At("ports").Texts())) }
	return slices.Equal(ports(live), ports(planned.After())) &&
		slices.ContainsFunc(policyAttributes, func(policy string) bool { return inState[live.At(policy).Text()] })
}
