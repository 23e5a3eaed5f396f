package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
)

// An import does not record create_before_destroy, and without that Terraform deletes a rule or a
// service before its successor is there. A refresh records it.

// unsettled returns the resources of state that were imported and not refreshed since.
func (s *stack) unsettled(state *tf.State) []tf.Resource {
	return slices.DeleteFunc(slices.Clone(state.Resources), func(r tf.Resource) bool {
		return !s.createsFirst(r) || !slices.ContainsFunc(r.Instances, func(i tf.Instance) bool { return !i.CreateBeforeDestroy })
	})
}

// createsFirst reports whether r is a rule, policy or service of ours, or an instance group.
func (s *stack) createsFirst(r tf.Resource) bool {
	owner, ok := address.Owner(r.Module, r.Type, r.Name)
	if !ok || r.Module != "" {
		return false
	}
	if r.Type == address.TypeInstanceGroup {
		return s.dir.Config.At("resource", r.Type, r.Name, "lifecycle")["create_before_destroy"] == true
	}
	_, isPolicy := s.intent.Policies[r.Name]
	_, isService := s.intent.Services[r.Name]
	switch r.Type {
	case address.TypeRule, address.TypePolicy:
		return isPolicy || s.intent.Retires(owner)
	case address.TypeService:
		return isService
	}
	return false
}

// Refresh makes a refresh-only apply of the stack in dir, which changes its state and nothing else.
func Refresh(ctx context.Context, dir string, options Options) error {
	run := &Run{options: options}
	defer run.Close()
	s, err := run.open(dir)
	if err == nil {
		err = run.checkSecrets()
	}
	if err != nil {
		return err
	}
	return s.settle(ctx)
}

// settle makes a refresh-only apply.
func (s *stack) settle(ctx context.Context) error {
	s.say("refreshing the state, to record how imported resources are replaced")
	state, err := s.dir.State(ctx)
	if err != nil {
		return err
	}
	config := s.asImported(state)
	plan, err := s.planRefresh(ctx, config)
	if _, failed := errors.AsType[*tf.Failure](err); failed {
		// An output may name an instance that is not there yet.
		plan, err = s.planRefresh(ctx, withOutputsOf(state, config))
	}
	if err == nil {
		err = s.dir.Apply(ctx, plan)
	}
	if err == nil {
		s.state, err = s.dir.State(ctx)
	}
	if err != nil {
		return fmt.Errorf("the refresh that follows an import did not finish, and nothing else is applied until it has: %w", err)
	}
	if left := s.unsettled(s.state); len(left) > 0 {
		return fmt.Errorf("a refresh did not record create_before_destroy for %s.%s, so it could be deleted before its successor is there; "+
			"apply the config that it was imported with, and then the change", left[0].Type, left[0].Name)
	}
	return nil
}

func (s *stack) planRefresh(ctx context.Context, config tf.Block) (*tf.Plan, error) {
	dir, err := s.dir.Variant(ctx, config, nil)
	if err != nil {
		return nil, err
	}
	s.variants = append(s.variants, dir)
	return dir.Plan(ctx, tf.RefreshOnly, s.inputs())
}

// asImported returns the configuration for a refresh. That records nothing for an instance which
// the config has since dropped, so after a cut-off run the instances are those of the state.
func (s *stack) asImported(state *tf.State) tf.Block {
	// A refresh would carry out imports that no guard has seen.
	config := s.dir.Config.With(nil, "import")

	for _, r := range s.unsettled(state) {
		switch r.Type {
		case address.TypeService:
			config = pinned(config, r.Type, r.Name, keysOf(state, r.Type, r.Name))
		case address.TypeRule, address.TypePolicy:
			config = pinned(config, address.TypeRule, r.Name, keysOf(state, address.TypeRule, r.Name))
			config = pinned(config, address.TypePolicy, r.Name, nil)
		}
	}
	return config
}

// withOutputsOf returns config with outputs that keep the values that they have in state.
func withOutputsOf(state *tf.State, config tf.Block) tf.Block {
	config = config.With(nil, "output")
	for name, output := range state.Outputs {
		config = config.With(tf.Block{"value": tf.Literal(output.Value), "sensitive": output.Sensitive}, "output", name)
	}
	return config
}

func keysOf(state *tf.State, resourceType, name string) []string {
	var keys []string
	for _, r := range state.Resources {
		if r.Module != "" || r.Type != resourceType || r.Name != name {
			continue
		}
		for _, instance := range r.Instances {
			if key, ok := instance.Key.(string); ok {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
