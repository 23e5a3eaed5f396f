package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
)

// An import does not record create_before_destroy, and without that Terraform deletes a resource
// before its successor is there. A refresh records it.

// unsettled returns the resources of state that were imported and not refreshed since.
func (s *Stack) unsettled(state *tf.State) []tf.Resource {
	return slices.DeleteFunc(slices.Clone(state.Resources), func(r tf.Resource) bool {
		return !s.createsFirst(r) || !slices.ContainsFunc(r.Instances, func(i tf.Instance) bool { return !i.CreateBeforeDestroy })
	})
}

func (s *Stack) createsFirst(r tf.Resource) bool {
	owner, ok := address.Owner(r.Module, r.Type, r.Name)
	return ok && r.Module == "" && slices.ContainsFunc(s.Options.Steps, func(steps Steps) bool {
		return steps.CreatesFirst != nil && steps.CreatesFirst(s, owner, r)
	})
}

// Refresh makes a refresh-only apply of the stack in dir, which changes its state and nothing else.
func Refresh(ctx context.Context, dir string, options Options) error {
	run := &Run{options: options}
	defer run.Close()
	s, err := run.open(dir)
	if err == nil {
		err = run.checkVariables()
	}
	if err != nil {
		return err
	}
	return s.settle(ctx)
}

// settle refreshes the state after an import.
func (s *Stack) settle(ctx context.Context) error {
	s.Tell(Refreshing)
	if err := s.refresh(ctx); err != nil {
		return fmt.Errorf("the refresh that follows an import did not finish, and nothing else is applied until it has: %w", err)
	}
	if left := s.unsettled(s.State); len(left) > 0 {
		return fmt.Errorf("a refresh did not record create_before_destroy for %s.%s, so it could be deleted before its successor is there; "+
			"apply the config that it was imported with, and then the change", left[0].Type, left[0].Name)
	}
	return nil
}

// refresh makes a refresh-only apply.
func (s *Stack) refresh(ctx context.Context) error {
	state, err := s.Dir.State(ctx)
	if err != nil {
		return err
	}
	config := s.asImported(state)
	plan, err := s.planRefresh(ctx, config)
	if _, failed := errors.AsType[*tf.Failure](err); failed {
		// An output may name an instance that is not there yet.
		plan, err = s.planRefresh(ctx, state.KeepOutputs(config))
	}
	if err == nil {
		err = s.Dir.Apply(ctx, plan, func(tf.Write) {}) // a refresh has none
	}
	if err == nil {
		s.State, err = s.Dir.State(ctx)
	}
	return err
}

func (s *Stack) planRefresh(ctx context.Context, config tf.Block) (*tf.Plan, error) {
	dir, err := s.Dir.Variant(ctx, config, nil)
	if err != nil {
		return nil, err
	}
	return dir.Plan(ctx, tf.RefreshOnly, s.inputs())
}

// asImported returns the configuration for a refresh, with the instances that the state has. A refresh
// records nothing for an instance that the config has dropped since the import.
func (s *Stack) asImported(state *tf.State) tf.Block {
	// A refresh would carry out imports that no guard has seen.
	config := s.Dir.Config.With(nil, "import")

	for _, r := range s.unsettled(state) {
		for _, steps := range s.Options.Steps {
			if steps.AsImported != nil {
				config = steps.AsImported(config, state, r)
			}
		}
	}
	return config
}
