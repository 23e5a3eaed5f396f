package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Stage applies everything but the changes of the held objects, in the stages that the guard found.
func (s *Stack) Stage(ctx context.Context, held []address.Object) error {
	stages := s.Result.Stages
	if len(stages) < 2 {
		stages = make([]guard.Stage, 1)
	}
	for i, stage := range stages {
		if len(stages) > 1 {
			s.Tell(StepBegun{Number: i + 1, Of: len(stages), Writes: stage.Writes})
		}
		next, err := s.next(ctx, slices.Concat(held, stage.Held), stage.Meanwhile)
		if err == nil {
			err = s.Run(ctx, next)
		}
		if err != nil && stage.IfStopped != "" {
			return fmt.Errorf("%w.\nUntil an apply has finished, %s", err, stage.IfStopped)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withInterims returns config with the attributes that objects have for the meantime.
func withInterims(config tf.Block, interims []guard.Interim) tf.Block {
	for _, interim := range interims {
		for name, value := range interim.Attributes {
			config = config.With(tf.Literal(value), "resource", interim.Object.Kind.Info().Main, interim.Object.Key, name)
		}
	}
	return config
}

// followsStages reports whether r is one of several writes by which an object gets to what the user
// was shown. Each attribute that it writes must go between the values of the plan and of its stages.
func (s *Stack) followsStages(r *tfplan.Resource) bool {
	owner, _ := r.Owner()
	var interims []map[string]any
	for _, stage := range s.Result.Stages {
		for _, interim := range stage.Meanwhile {
			if interim.Object == owner && r.Type == owner.Kind.Info().Main {
				interims = append(interims, interim.Attributes)
			}
		}
	}
	at := slices.IndexFunc(s.Plan.Resources, func(shown *tfplan.Resource) bool { return shown.String() == r.String() })
	if len(interims) == 0 || at < 0 {
		return false
	}
	shown := s.Plan.Resources[at]
	isNew := shown.Is(tfplan.Create)
	if r.Destroyed() || r.Dropped() || !isNew && (r.Made() || !same(r.Change.Before["id"], shown.Change.Before["id"])) {
		return false
	}

	for _, step := range r.After().Steps() {
		name, _ := step.(string)
		before, after := r.Change.Before[name], r.Change.After[name]
		isInterim := func(value any) bool {
			return slices.ContainsFunc(interims, func(attributes map[string]any) bool {
				interim, set := attributes[name]
				return set && same(interim, value)
			})
		}
		written := !same(before, after) || !r.After().At(name).Known()
		fromKnown := isNew || same(before, shown.Change.Before[name]) || isInterim(before)
		toShown := same(after, shown.Change.After[name]) || covers(shown.Change.After[name], jsontree.At(shown.Change.AfterUnknown, name), after)
		expected := fromKnown && (toShown || isInterim(after))
		if written && !expected {
			return false
		}
	}
	return true
}

// same takes all the spellings of an unset value for one.
func same(a, b any) bool {
	return len(tfplan.Differences("", tfplan.Value{Data: a}, tfplan.Value{Data: b})) == 0
}
