package rollout

import (
	"context"
	"maps"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
)

// A protected stack checks its own plans, for runners that have no guard. Those checks know no
// acceptance and no rolling, so a plan that the guard will judge is made without them. It still
// keeps the stack's records up to date. The synthesized folder is never edited, so that a killed
// run cannot leave it unprotected.

// unchecked returns a protected stack's configuration with its records, and without its checks.
func unchecked(config tf.Block) tf.Block {
	records := maps.Clone(config.At("resource", address.TypeData))
	for name := range records {
		if address.IsRecord("", address.TypeData, name) {
			records[name] = records.At(name).With(nil, "lifecycle", "prevent_destroy").With(nil, "lifecycle", "precondition")
		}
	}
	if len(records) > 0 {
		config = config.With(records, "resource", address.TypeData)
	}
	if locals := maps.Clone(config.At("locals")); locals != nil {
		maps.DeleteFunc(locals, func(name string, _ any) bool { return strings.HasPrefix(name, address.CheckLocals) })
		config = config.With(locals, "locals")
	}
	return config
}

// withoutChecks returns dir, or if its files have the checks, a variant that lacks them.
func (s *Stack) withoutChecks(ctx context.Context, dir *tf.Dir) (*tf.Dir, error) {
	if dir != s.Dir || !s.Intent.Protect {
		return dir, nil
	}
	return dir.Variant(ctx, dir.Config, nil)
}

// HoldRecord leaves a record as it is in a step that holds its object back. If the run stops after
// that step, the stack's own checks then still see the object's change as not yet applied.
func (h *Holding) HoldRecord(name string) {
	if h.Config.At("resource", address.TypeData, name) != nil {
		h.Config = h.Config.With("all", "resource", address.TypeData, name, "lifecycle", "ignore_changes")
	}
}
