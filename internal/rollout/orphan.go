package rollout

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/tf"
)

// orphan returns the refusal of a stack that has left the config while its state still holds
// resources, or nothing.
func (r *Run) orphan(ctx context.Context, target Target) (report.Stack, error) {
	name := filepath.Base(target.Dir)
	state, err := r.options.Tool.Peek(ctx, target.Dir, *target.Absent, r.terraformLines(name))
	if err != nil {
		return report.Stack{}, fmt.Errorf("cannot tell whether this stack, which is not configured, still has resources: %w", err)
	}
	location := target.Absent.Location("")
	if state.Empty() {
		location = target.Former
		if state, err = tf.ReadState(target.Former); err != nil || state.Empty() {
			return report.Stack{}, err
		}
	}

	var objects []string
	for _, resource := range state.Resources {
		if owner, ok := address.Owner(resource.Module, resource.Type, resource.Name); ok {
			objects = append(objects, owner.String())
		} else {
			objects = append(objects, resource.Type+"."+resource.Name)
		}
	}
	objects = slices.Compact(slices.Sorted(slices.Values(objects)))
	return report.Stack{Result: guard.Orphaned(name, location, objects, target.FromGo)}, nil
}
