package fwaas

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// agentPatience is how long a firewall group's agent gets to answer a write.
const agentPatience = 5 * time.Minute

func waitForAgents(groups []address.Object) *rollout.Wait {
	if len(groups) == 0 {
		return nil
	}
	return &rollout.Wait{
		Waiting: rollout.Waiting{Objects: groups, Until: "leave PENDING_UPDATE", Limit: agentPatience},
		Overdue: fmt.Errorf("the agent of %s has not answered the last write after %s, so that may not be in force, and Neutron takes no other; "+
			"check the firewall agents, then run the command again", prose.And(groups), agentPatience),
	}
}

// busyGroups waits for the groups that a step writes to, and whose agents have yet to answer an earlier write.
func busyGroups(step rollout.Step) *rollout.Wait {
	var busy []address.Object
	for _, r := range step.Plan.Resources {
		group, _ := r.Owner()
		if group.Kind == address.Group && strings.HasPrefix(r.Before().At("status").Text(), "PENDING_") && len(step.Result.Find(group).Writers) > 0 {
			busy = append(busy, group)
		}
	}
	return waitForAgents(busy)
}

// confirmInForce waits until the agents have answered the last write, which the provider does not do for a
// policy. It fails for a group that is then not in force, even if this run did not write to it.
func confirmInForce(ctx context.Context, s *rollout.Stack, _ bool) error {
	if s.Options.Mode != tf.Normal || !anyGroupInDoubt(s.Result) {
		return nil
	}
	state, err := s.Dir.State(ctx)
	if err != nil {
		return err
	}
	var (
		groups   []address.Object
		ids      []string
		provider any
	)
	for _, r := range state.Resources {
		if _, ours := s.Intent.Groups[r.Name]; ours && r.Module == "" && r.Type == address.TypeGroup && len(r.Instances) > 0 {
			groups, ids = append(groups, address.Group.Named(r.Name)), append(ids, fmt.Sprint(r.Instances[0].Attributes["id"]))
			provider = s.Dir.Config.At("resource", r.Type, r.Name)["provider"]
		}
	}
	if len(groups) == 0 {
		return nil
	}
	return s.Await(ctx, func() (*rollout.Wait, error) {
		found, err := s.LookUp(ctx, eachByID(address.TypeGroup, "group_id", ids, provider))
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether the firewall agents have taken the last write; run the command again: %w", err)
		}
		return answersOf(groups, ids, tfplan.Value{Data: found})
	})
}

// anyGroupInDoubt reports whether a plan writes to some group or its policies, or found one down.
func anyGroupInDoubt(result *guard.Result) bool {
	return len(result.Stages) > 0 || slices.ContainsFunc(result.Objects, func(o guard.Object) bool {
		return o.Object.Kind == address.Group && (o.Down || o.Action != guard.None || len(o.Writers) > 0)
	})
}

// answersOf returns what to wait for, or else an error for each group that is not in force.
func answersOf(groups []address.Object, ids []string, found tfplan.Value) (*rollout.Wait, error) {
	var (
		silent []address.Object
		failed []error
	)
	for i, group := range groups {
		switch live := found.At(ids[i]); {
		case outageOf(live) == "":
		case awaitsAgent(live):
			silent = append(silent, group)
		default:
			failed = append(failed, fmt.Errorf("%s %s", group, escape.Terminal(outageOf(live))))
		}
	}
	return waitForAgents(silent), errors.Join(failed...)
}
