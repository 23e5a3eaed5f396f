package rollout

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
)

var undestroyable = regexp.MustCompile(`Resource (?:instance )?((?:(module\.[\w-]+)\.)?(\w+)\.([\w-]+))\S* has (?:lifecycle\.)?prevent_destroy set`)

// advise adds the remedy to those of Terraform's errors that running again does not mend.
func (s *Stack) advise(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*tf.Failure](err)
	if !ok {
		return err
	}
	for _, steps := range s.Options.Steps {
		if steps.Diagnose == nil {
			continue
		}
		if cause := steps.Diagnose(ctx, s, failure); cause != "" {
			return fmt.Errorf("%w\n%s", err, cause)
		}
	}
	if objects := s.failedImports(failure); len(objects) > 0 {
		return fmt.Errorf("%w\nThe import entry of %s names something that was not found. If it has been applied before, "+
			"remove it from the config and run this again. If not, check its IDs or names, and the credentials", err, prose.And(objects))
	}
	if failure.Command == "plan" && len(s.unsettled(s.State)) > 0 {
		return fmt.Errorf("%w\nThe cause may be an import that was never followed by its refresh. standpat apply makes that refresh before it plans", err)
	}
	if protected := prevented(failure.Error()); len(protected) > 0 {
		// Terraform's own advice is -target, which the guard refuses.
		return fmt.Errorf("lifecycle.prevent_destroy keeps %s from being destroyed or rebuilt; undo the change, or take that setting out of the config", prose.Some(protected))
	}
	for _, fault := range failure.Faults {
		for _, steps := range s.Options.Steps {
			if steps.Explain == nil {
				continue
			}
			if advice := steps.Explain(s, failure.Command, fault); advice != "" {
				err = fmt.Errorf("%w\n%s", err, advice)
			}
		}
	}
	return err
}

// prevented returns the objects that an error of Terraform's names as having prevent_destroy.
func prevented(text string) []string {
	var names []string
	for _, match := range undestroyable.FindAllStringSubmatch(text, -1) {
		name := match[1]
		if owner, ok := address.Owner(match[2], match[3], match[4]); ok {
			name = owner.String()
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// aftermath says how things stand after a step that did not finish.
func (s *Stack) aftermath(ctx context.Context, err error, failed Step) error {
	var down []address.Object
	for _, o := range failed.Result.Objects {
		if o.GoesDown && o.Stays() {
			down = append(down, o.Object)
		}
	}
	if !errors.Is(err, tf.ErrInterrupted) {
		err = fmt.Errorf("%w\nWhat was done is in the state. Mend the cause and run the command again; it carries on from there", s.advise(ctx, err))
	}
	if len(down) > 0 {
		return fmt.Errorf("%w.\nUntil then %s may be down", err, prose.And(down))
	}
	return err
}
