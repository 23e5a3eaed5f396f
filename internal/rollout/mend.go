package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A killed run leaves things that the state lacks, and a deletion by hand leaves entries for things
// that are gone. Planning must not write to the state, so it mends a private copy and plans from
// that. Applying mends the real state and plans again, and the new plan must match what was shown.

// Found is what a platform finds in its cloud that the state does not tell.
type Found struct {
	Mends     []tf.Mend // only for what is surely this stack's own
	Namesakes []Namesake
	Notes     []string
}

// planMended plans the stack as it will be once its state is mended, and makes that the plan that is shown.
func (s *Stack) planMended(ctx context.Context) error {
	for { // one mend can reveal another: once a VM is taken in, its place in a group is missing
		mends, err := s.planAndSearch(ctx)
		// No mend is made twice, so the loop ends.
		mends = slices.DeleteFunc(mends, func(m tf.Mend) bool {
			return slices.ContainsFunc(s.mends, func(made tf.Mend) bool { return made.Verb == m.Verb && made.Resource == m.Resource })
		})
		if len(mends) == 0 {
			return err
		}
		if err := s.rehearse(ctx, s.withDrops(mends...)); err != nil {
			return err
		}
	}
}

// planAndSearch plans once, and returns the mends that the plan calls for. If the plan fails, the
// error comes with any mends that may cure it.
func (s *Stack) planAndSearch(ctx context.Context) ([]tf.Mend, error) {
	plan, err := s.makePlan(ctx, s.mendedDir(), s.inputs())
	if _, failed := errors.AsType[*tf.Failure](err); failed && s.Options.Mode != tf.RefreshOnly {
		return s.gone(ctx), err
	}
	if err != nil {
		return nil, err
	}
	s.checked = time.Now()
	if err := s.take(ctx, plan); err != nil || s.Options.Mode == tf.RefreshOnly {
		return nil, err
	}

	found := s.search(ctx)
	if ctx.Err() != nil {
		return nil, tf.ErrInterrupted
	}
	if len(found.Mends) > 0 {
		return found.Mends, nil
	}
	s.Result.Notes = append(s.Result.Notes, found.Notes...)
	return s.judgeNamesakes(ctx, found.Namesakes), nil
}

// withDrops returns mends with a drop before each take-in whose address the state still has. The
// plan would create that resource, so its refresh has found that the recorded one is gone.
func (s *Stack) withDrops(mends ...tf.Mend) (all []tf.Mend) {
	for _, mend := range mends {
		if there := s.State.At(mend.Resource); mend.Verb == tf.TakeIn && len(there) == 1 && there[0].Deposed == "" {
			all = append(all, tf.Mend{Verb: tf.Drop, Resource: mend.Resource})
		}
		all = append(all, mend)
	}
	return all
}

func (s *Stack) gone(ctx context.Context) (mends []tf.Mend) {
	for _, steps := range s.Options.Steps {
		if steps.Gone != nil {
			mends = append(mends, steps.Gone(ctx, s)...)
		}
	}
	return mends
}

func (s *Stack) search(ctx context.Context) (all Found) {
	for _, steps := range s.Options.Steps {
		if steps.Search == nil {
			continue
		}
		found, err := steps.Search(ctx, s)
		if err != nil {
			found.Notes = append(found.Notes, "Warning: standpat cannot tell whether the cloud already has what this plan creates: "+s.Dir.Redact(oneLine(err)))
		}
		all = Found{append(all.Mends, found.Mends...), append(all.Namesakes, found.Namesakes...), append(all.Notes, found.Notes...)}
	}
	return all
}

// mendedDir returns the folder whose state has the mends.
func (s *Stack) mendedDir() *tf.Dir {
	if len(s.mends) > 0 {
		return s.rehearsal
	}
	return s.Dir
}

// rehearse makes further mends in the copy of the state.
func (s *Stack) rehearse(ctx context.Context, mends []tf.Mend) (err error) {
	if s.rehearsal == nil {
		if s.rehearsal, err = s.Dir.Rehearsal(ctx); err != nil {
			return err
		}
	}
	s.mends = append(s.mends, mends...)
	return s.rehearsal.Mend(ctx, mends, s.inputs())
}

// TryTakeIn returns the attributes that taking something in would record, and records nothing.
func (s *Stack) TryTakeIn(ctx context.Context, takeIn tf.Mend) (tfplan.Value, error) {
	trial, err := s.Dir.Rehearsal(ctx)
	if err != nil {
		return tfplan.Value{}, err
	}
	defer trial.Close()
	if err := trial.Mend(ctx, s.withDrops(takeIn), s.inputs()); err != nil {
		return tfplan.Value{}, err
	}
	state, err := trial.State(ctx)
	if err != nil {
		return tfplan.Value{}, err
	}
	if taken := state.At(takeIn.Resource); len(taken) > 0 {
		return tfplan.Value{Data: taken[0].Attributes}, nil
	}
	return tfplan.Value{}, nil
}

// mend makes the rehearsed mends in the real state.
func (s *Stack) mend(ctx context.Context) error {
	if len(s.mends) == 0 {
		return nil
	}
	// Another run may since have put something new at an address that is to be dropped.
	if err := s.checkUnmoved(ctx); err != nil {
		return err
	}
	s.Tell(Mending)
	mends := s.mends
	s.mends = nil
	s.Outdate() // the plan that was shown belongs to the copy
	err := s.Dir.Mend(ctx, mends, s.inputs())
	if err == nil {
		s.State, err = s.Dir.State(ctx)
	}
	return err
}

func (s *Stack) mendNotes() (notes []string) {
	for _, mend := range s.mends {
		if mend.Note != "" {
			notes = append(notes, mend.Note)
		}
	}
	return notes
}
