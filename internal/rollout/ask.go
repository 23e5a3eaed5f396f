package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// LookUp asks the stack's providers something.
func (s *Stack) LookUp(ctx context.Context, query tf.Query) (any, error) {
	return s.Dir.LookUp(ctx, query, s.inputs())
}

// ask adds to the stack's plan the answers to the platforms' queries. One that fails is left to the
// guard, which then cannot tell. The notes say why.
func (s *Stack) ask(ctx context.Context) (notes []string, err error) {
	s.Plan.Answers = map[string]tfplan.Answer{}
	for _, steps := range s.Options.Steps {
		if steps.Queries == nil || s.Options.Mode == tf.Destroy {
			continue
		}
		queries := steps.Queries(s)
		for _, name := range slices.Sorted(maps.Keys(queries)) {
			found, err := s.LookUp(ctx, queries[name])
			if errors.Is(err, tf.ErrInterrupted) {
				return nil, err
			}
			answer := tfplan.Answer{Data: found}
			if err != nil {
				answer.Failure = strings.Join(strings.Fields(err.Error()), " ")
				notes = append(notes, fmt.Sprintf("Could not look up %s: %s", name, answer.Failure))
			}
			s.Plan.Answers[name] = answer
		}
	}
	return notes, nil
}

// Await calls look, less and less often, until it fails or has nothing more to wait for.
func (s *Stack) Await(ctx context.Context, look func() (*Wait, error)) error {
	started := time.Now()
	for pause := time.Second; ; pause = min(2*pause, 15*time.Second) {
		wait, err := look()
		if wait == nil || err != nil {
			return err
		}
		if time.Since(started) > wait.Limit {
			return wait.Overdue
		}
		s.Tell(wait.Waiting)
		select {
		case <-ctx.Done():
			return tf.ErrInterrupted
		case <-time.After(pause):
		}
	}
}
