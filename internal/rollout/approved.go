package rollout

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// changes is what a plan does, by resource instance.
type changes map[instance]*tfplan.Resource

type instance struct{ address, deposed string }

func changesOf(plan *tf.Plan) changes {
	all := changes{}
	for _, r := range plan.Resources {
		if !r.Is(tfplan.NoOp) || r.Imported() {
			all[instance{r.Address, r.Deposed}] = r
		}
	}
	return all
}

// excess returns what plan does that c does not.
func (c changes) excess(plan *tf.Plan) []*tfplan.Resource {
	var excess []*tfplan.Resource
	for key, r := range changesOf(plan) {
		if approved := c[key]; approved == nil || !allows(approved, r) && !onlyImports(approved, r) {
			excess = append(excess, r)
		}
	}
	return excess
}

// spend takes out what plan does, so that no later step can do it again.
func (c changes) spend(plan *tf.Plan) {
	for key, r := range changesOf(plan) {
		if approved := c[key]; onlyImports(approved, r) {
			update := *approved
			update.Change.Importing = nil
			c[key] = &update
		} else {
			delete(c, key)
		}
	}
}

// onlyImports reports whether r imports what was approved to be imported and updated, and leaves the update for a later step.
func onlyImports(approved, r *tfplan.Resource) bool {
	return approved.Is(tfplan.Update) && approved.Imported() && r.Is(tfplan.NoOp) && r.Imported() &&
		reflect.DeepEqual(approved.Change.Before["id"], r.Change.Before["id"])
}

// allows reports whether whoever approved one change has approved the other: it does the same to
// the same object, though it may know values that were still unknown.
func allows(first, second *tfplan.Resource) bool {
	approved, change := first.Change, second.Change
	if !slices.Equal(approved.Actions, change.Actions) || first.Imported() != second.Imported() ||
		!reflect.DeepEqual(approved.Before["id"], change.Before["id"]) {
		return false
	}
	after := change.After
	unknown, _ := change.AfterUnknown.(map[string]any)
	for _, attributes := range []map[string]any{after, unknown} {
		for name := range attributes {
			before := change.Before[name]
			if second.Is(tfplan.Update) || second.Is(tfplan.NoOp) {
				// What is not written may drift, as a group's status does. What is overwritten may not.
				if reflect.DeepEqual(before, after[name]) && unknown[name] != true {
					continue
				}
				if !reflect.DeepEqual(before, approved.Before[name]) {
					return false
				}
			}
			if !covers(approved.After[name], jsontree.At(approved.AfterUnknown, name), after[name]) {
				return false
			}
		}
	}
	return true
}

// covers reports whether value is the approved one, wherever that was known.
func covers(approved, unknown, value any) bool {
	if unknown == true {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		known, _ := approved.(map[string]any)
		for _, keys := range []map[string]any{known, value} {
			for key := range keys {
				if !covers(known[key], jsontree.At(unknown, key), value[key]) {
					return false
				}
			}
		}
		return true
	case []any:
		if known, _ := approved.([]any); len(known) != len(value) {
			return false
		}
		for i, item := range value {
			if !covers(jsontree.At(approved, i), jsontree.At(unknown, i), item) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(approved, value)
}

func stale(differing []*tfplan.Resource) error {
	var addresses []string
	for _, r := range differing {
		addresses = append(addresses, r.Address)
	}
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	return fmt.Errorf("the plan is stale, because what runs has changed since it was made: a new plan differs at %s; plan again",
		escape.Terminal(prose.Some(addresses)))
}
