package rollout

import (
	"context"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A Detour is what a platform's steps do on their way that the approved plan does not show, such as
// taking a VM out of its group for a while. The zero value does nothing.
type Detour struct {
	// Edit changes the configuration of a step, after the held objects have been held.
	Edit func(tf.Block) tf.Block

	// Resources are the addresses of what a step may delete and create, whatever was approved.
	Resources []string

	// Check looks at the plan of a step before the guard does.
	Check func(*tfplan.Plan) error
}

func (d Detour) covers(r *tfplan.Resource) bool { return slices.Contains(d.Resources, r.Address) }

func (d Detour) check(plan *tf.Plan) error {
	if d.Check == nil {
		return nil
	}
	return d.Check(plan.Plan)
}

// NextDetour returns a step that makes the stack's detour and nothing else. It plans with -target, so
// unlike [Stack.Next] it can leave alone an object whose change cannot be held back. The guard cannot
// judge such a partial plan, so it is an error if the plan changes anything but the detour's resources.
func (s *Stack) NextDetour(ctx context.Context) (Step, error) {
	state, err := s.Dir.State(ctx)
	if err != nil {
		return Step{}, err
	}
	// Terraform refuses a partial plan that leaves out a move.
	config := state.KeepOutputs(s.Dir.Config).With(nil, "moved").With(nil, "import").With(nil, "removed")
	dir, err := s.Dir.Variant(ctx, s.Detour.Edit(config), nil)
	if err != nil {
		return Step{}, err
	}
	inputs := s.inputs()
	inputs.Targets = s.Detour.Resources
	plan, err := dir.Plan(ctx, tf.Normal, inputs)
	if err != nil {
		return Step{}, s.advise(ctx, err)
	}
	if err := s.Detour.check(plan); err != nil {
		return Step{}, err
	}
	if excess := slices.DeleteFunc(changes(nil).excess(plan), s.Detour.covers); len(excess) > 0 {
		return Step{}, stale(excess)
	}
	return Step{plan, &guard.Result{Changes: plan.ChangesRecords() || len(changesOf(plan)) > 0}}, nil
}
