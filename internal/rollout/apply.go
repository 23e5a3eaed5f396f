package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// freshFor is how long a plan is applied as it is. One that has waited longer, as for another
// stack's firewalls to boot, is made again and must do no more than the first.
const freshFor = 2 * time.Minute

// A Step is one complete, judged plan.
type Step struct {
	Plan   *tf.Plan
	Result *guard.Result
}

func (s *Stack) apply(ctx context.Context) error {
	if err := s.mend(ctx); err != nil {
		return err
	}
	if len(s.unsettled(s.State)) > 0 { // the plan was saved by a job that writes nothing
		if err := s.settle(ctx); err != nil {
			return err
		}
		s.Outdate()
	}
	if !s.Result.Changes {
		return nil
	}

	s.approved = changesOf(s.Plan)
	s.tally = newTally(s)
	if err := s.askPlatforms(ctx, func(steps Steps) func(context.Context, *Stack) error { return steps.Before }); err != nil {
		return err
	}
	if err := s.applyInSteps(ctx); err != nil {
		return err
	}
	s.tally.finishAll()
	if slices.ContainsFunc(s.Result.Objects, func(o guard.Object) bool { return o.Imports }) {
		if err := s.settle(ctx); err != nil {
			return err
		}
	}
	if err := s.askPlatforms(ctx, func(steps Steps) func(context.Context, *Stack) error { return steps.After }); err != nil {
		return err
	}
	s.Tell(Applied{Took: time.Since(s.tally.started)})
	return nil
}

func (s *Stack) applyInSteps(ctx context.Context) error {
	for _, steps := range s.Options.Steps {
		if steps.Lead == nil {
			continue
		}
		if led, err := steps.Lead(ctx, s); led || err != nil {
			return err
		}
	}
	return s.Stage(ctx, nil)
}

// Next returns a step that leaves the held objects alone, once the cloud can take it. The guard
// has passed the step, and it does nothing that the user did not approve.
func (s *Stack) Next(ctx context.Context, held []address.Object) (Step, error) {
	return s.next(ctx, held, nil)
}

func (s *Stack) next(ctx context.Context, held []address.Object, interims []guard.Interim) (next Step, err error) {
	asShown := len(held)+len(interims) == 0 && s.Detour.Edit == nil
	if shown := (Step{s.Plan, s.Result}); asShown && time.Since(s.checked) < freshFor && s.busy(shown) == nil {
		return shown, nil
	}
	dir, inputs, err := s.holding(ctx, held, interims)
	if err != nil {
		return Step{}, err
	}

	err = s.Await(ctx, func() (*Wait, error) {
		plan, err := s.makePlan(ctx, dir, inputs)
		if err != nil {
			return nil, err
		}
		if next, err = s.admit(plan, held); err != nil {
			return nil, err
		}
		return s.busy(next), nil
	})
	return next, err
}

// Outdate says that what runs may have changed since the shown plan, so that [Stack.Next] makes a new one.
func (s *Stack) Outdate() { s.checked = time.Time{} }

func (s *Stack) busy(step Step) *Wait {
	for _, steps := range s.Options.Steps {
		if steps.Busy == nil {
			continue
		}
		if wait := steps.Busy(step); wait != nil {
			return wait
		}
	}
	return nil
}

// admit has a new plan judged, and holds it to what the user approved.
func (s *Stack) admit(plan *tf.Plan, held []address.Object) (Step, error) {
	if err := s.Detour.check(plan); err != nil {
		return Step{}, err
	}
	onTheWay := func(r *tfplan.Resource) bool { return s.followsStages(r) || s.Detour.covers(r) }
	if excess := slices.DeleteFunc(s.approved.excess(plan), onTheWay); len(excess) > 0 {
		return Step{}, stale(excess)
	}
	for _, r := range changesOf(plan) {
		// No lifecycle setting holds back the deletion of a resource that has left the config.
		if owner, ok := r.Owner(); ok && slices.Contains(held, owner) && disturbs(r) && !s.Detour.covers(r) {
			return Step{}, fmt.Errorf("the change to %s cannot wait for the turn of %s; apply the changes to %s on their own",
				escape.Terminal(r.Address), owner, owner)
		}
	}
	plan.Answers = s.Plan.Answers
	result, err := s.judge(plan)
	if err != nil {
		return Step{}, err
	}
	result.Refusals = slices.DeleteFunc(result.Refusals, func(r guard.Refusal) bool { return r.Kind.OfWhole })
	if result.Refused() {
		return Step{}, &RefusedError{result.Blocking()}
	}
	return Step{plan, result}, nil
}

// disturbs reports whether a change touches something that runs in a cloud.
func disturbs(r *tfplan.Resource) bool {
	return !r.Is(tfplan.Create) && !r.Is(tfplan.NoOp) && !address.Inert(r.Type)
}

// Run applies a step that [Stack.Next] returned.
func (s *Stack) Run(ctx context.Context, next Step) error {
	s.approved.spend(next.Plan)
	s.Outdate()
	if !next.Result.Changes {
		return nil
	}
	err := s.Dir.Apply(ctx, next.Plan, s.tally.follow(next.Plan))
	failure, failed := errors.AsType[*tf.Failure](err)
	if failed && slices.ContainsFunc(failure.Faults, s.recordsFailedWrite) {
		_ = s.refresh(ctx) // if this fails too, the next plan takes the failed write for a change by hand
	}
	if failed || errors.Is(err, tf.ErrInterrupted) {
		return s.aftermath(ctx, err, next)
	}
	return err
}

func (s *Stack) recordsFailedWrite(fault tf.Fault) bool {
	return slices.ContainsFunc(s.Options.Steps, func(steps Steps) bool { return steps.RecordsFailedWrite != nil && steps.RecordsFailedWrite(fault) })
}
