package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// ApplyOnly applies the approved changes of some resources ahead of the rest, for an order that
// Terraform cannot be told. The guard cannot judge such a partial plan. So it must be a part of the
// plan that was judged, and touch no object on another platform, which may have an order of its own.
func (s *Stack) ApplyOnly(ctx context.Context, platform address.Platform, resources ...*tfplan.Resource) error {
	if len(resources) == 0 {
		return nil
	}
	inputs := s.inputs()
	for _, r := range resources {
		inputs.Targets = append(inputs.Targets, r.Address)
	}
	// An output may name an instance that is not there yet.
	dir, err := s.Dir.Variant(ctx, s.State.KeepOutputs(s.Dir.Config), nil)
	if err != nil {
		return err
	}
	plan, err := dir.Plan(ctx, tf.Normal, inputs)
	if err != nil {
		return s.advise(ctx, err)
	}
	if excess := s.approved.excess(plan); len(excess) > 0 {
		return stale(excess)
	}
	if i := slices.IndexFunc(plan.Resources, func(r *tfplan.Resource) bool {
		owner, ok := r.Owner()
		return ok && owner.Kind.Platform() != platform && !r.Is(tfplan.NoOp)
	}); i >= 0 {
		return fmt.Errorf("%s depends on the change to %s, which cannot be made out of turn; apply that change on its own first",
			escape.Terminal(resources[0].Address), escape.Terminal(plan.Resources[i].Address))
	}
	return s.Run(ctx, Step{Plan: plan, Result: s.Result})
}

// RefreshOutputs brings the state up to date after a write that Terraform did not make.
func (s *Stack) RefreshOutputs(ctx context.Context) error {
	if err := s.refresh(ctx); err != nil {
		return fmt.Errorf("all was applied, but the outputs are out of date; run the command again: %w", s.advise(ctx, err))
	}
	return nil
}
