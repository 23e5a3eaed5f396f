package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

const (
	// freshFor is how long a plan is applied as it is. One that has waited longer, as for another
	// stack's firewalls to boot, is made again and must do no more than the first.
	freshFor = 2 * time.Minute

	// agentPatience is how long a firewall group's agent gets to acknowledge a write.
	agentPatience = 5 * time.Minute
)

// A step is one complete, judged plan.
type step struct {
	plan   *tf.Plan
	result *guard.Result
}

func (s *stack) apply(ctx context.Context, gate *Gate) error {
	if len(s.unsettled(s.state)) > 0 { // the plan was saved by a job that writes nothing
		if err := s.settle(ctx); err != nil {
			return err
		}
		s.checked = time.Time{}
	}
	if !s.result.Changes {
		return nil
	}

	approved := changesOf(s.plan)
	var err error
	if len(s.turns())+len(s.arrivals()) > 0 {
		err = s.roll(ctx, approved, gate)
	} else {
		err = s.stage(ctx, approved, nil)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.result.Objects, func(o guard.Object) bool { return o.Imports }) {
		if err := s.settle(ctx); err != nil {
			return err
		}
	}
	s.say("applied")
	return nil
}

// stage applies everything but the held firewalls, with one write to each firewall group at a time.
func (s *stack) stage(ctx context.Context, approved changes, held []address.Object) error {
	waves := waves(s.result, s.intent)
	for i := range max(len(waves), 1) {
		later := slices.Clone(held)
		if len(waves) > 1 {
			s.say("step %d of %d: %s", i+1, len(waves), prose.And(waves[i]))
			later = append(later, slices.Concat(waves[i+1:]...)...)
		}
		next, err := s.next(ctx, approved, later)
		if err != nil {
			return err
		}
		if err := s.run(ctx, approved, next); err != nil {
			return err
		}
	}
	return nil
}

// next returns a step that leaves the held objects alone, once the groups that it writes to can take it.
func (s *stack) next(ctx context.Context, approved changes, held []address.Object) (step, error) {
	if shown := (step{s.plan, s.result}); len(held) == 0 && time.Since(s.checked) < freshFor && len(shown.busyGroups()) == 0 {
		return shown, nil
	}
	dir, inputs, err := s.holding(ctx, held)
	if err != nil {
		return step{}, err
	}
	s.variants = append(s.variants, dir)

	deadline := time.Now().Add(agentPatience)
	for pause := time.Second; ; pause = min(2*pause, 15*time.Second) {
		plan, err := s.makePlan(ctx, dir, inputs)
		if err != nil {
			return step{}, err
		}
		next, err := s.admit(approved, plan, held)
		if err != nil {
			return step{}, err
		}
		busy := next.busyGroups()
		if len(busy) == 0 {
			return next, nil
		}
		if time.Now().After(deadline) {
			return step{}, fmt.Errorf("the agent of %s has not acknowledged the last write after %s, and Neutron takes no other until it does; "+
				"check the firewall agents, then run this again", prose.And(busy), agentPatience)
		}
		s.say("waiting for %s to leave PENDING_UPDATE", prose.And(busy))
		select {
		case <-ctx.Done():
			return step{}, tf.ErrInterrupted
		case <-time.After(pause):
		}
	}
}

// admit has a new plan judged, and holds it to what the user approved.
func (s *stack) admit(approved changes, plan *tf.Plan, held []address.Object) (step, error) {
	if excess := approved.excess(plan); len(excess) > 0 {
		return step{}, stale(excess)
	}
	for _, rc := range changesOf(plan) {
		// No lifecycle setting holds back the deletion of a resource that has left the config.
		harmless := rc.Change.Actions.Create() || rc.Change.Actions.NoOp() || rc.Type == "null_resource"
		if owner, ok := ownerOf(rc); ok && slices.Contains(held, owner) && !harmless {
			return step{}, fmt.Errorf("the change to %s cannot wait for the turn of %s; apply the changes to %s on their own",
				escape.Terminal(rc.Address), owner, owner)
		}
	}
	result, err := s.judge(plan)
	if err != nil {
		return step{}, err
	}
	if result.Refused() {
		return step{}, &RefusedError{result.Blocking()}
	}
	return step{plan, result}, nil
}

func (s *stack) run(ctx context.Context, approved changes, next step) error {
	approved.spend(next.plan)
	s.checked = time.Time{}
	if !next.result.Changes {
		return nil
	}
	err := s.dir.Apply(ctx, next.plan)
	if _, failed := errors.AsType[*tf.Failure](err); failed || errors.Is(err, tf.ErrInterrupted) {
		return s.aftermath(err, next)
	}
	return err
}

// busyGroups returns the groups that the step writes to, and whose agents have yet to acknowledge an earlier write.
func (st step) busyGroups() []address.Object {
	var busy []address.Object
	for _, rc := range st.plan.ResourceChanges {
		status, _ := jsontree.At(rc.Change.Before, "status").(string)
		if group, ok := ownerOf(rc); ok && group.Kind == address.Group && strings.HasPrefix(status, "PENDING_") && len(find(st.result, group).Writers) > 0 {
			busy = append(busy, group)
		}
	}
	return busy
}
