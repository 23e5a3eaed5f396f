package rollout

import (
	"fmt"
	"reflect"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// changes is what a plan does, by resource instance.
type changes map[instance]*tfjson.ResourceChange

type instance struct{ address, deposed string }

func changesOf(plan *tf.Plan) changes {
	all := changes{}
	for _, rc := range plan.ResourceChanges {
		if rc.Mode == tfjson.ManagedResourceMode && (!rc.Change.Actions.NoOp() || rc.Change.Importing != nil) {
			all[instance{rc.Address, rc.DeposedKey}] = rc
		}
	}
	return all
}

// excess returns the addresses at which plan does something that c does not.
func (c changes) excess(plan *tf.Plan) []string {
	var addresses []string
	for key, rc := range changesOf(plan) {
		if approved := c[key]; approved == nil || !allows(approved.Change, rc.Change) {
			addresses = append(addresses, key.address)
		}
	}
	return addresses
}

// spend takes out what plan does, so that no later step can do it again.
func (c changes) spend(plan *tf.Plan) {
	for key := range changesOf(plan) {
		delete(c, key)
	}
}

// allows reports whether whoever approved one change has approved the other: it does the same to
// the same object, though it may know values that were still unknown.
func allows(approved, change *tfjson.Change) bool {
	if !slices.Equal(approved.Actions, change.Actions) || (approved.Importing == nil) != (change.Importing == nil) ||
		!reflect.DeepEqual(jsontree.At(approved.Before, "id"), jsontree.At(change.Before, "id")) {
		return false
	}
	after, _ := change.After.(map[string]any)
	unknown, _ := change.AfterUnknown.(map[string]any)
	for _, attributes := range []map[string]any{after, unknown} {
		for name := range attributes {
			before := jsontree.At(change.Before, name)
			if change.Actions.Update() || change.Actions.NoOp() {
				// What is not written may drift, as a group's status does. What is overwritten may not.
				if reflect.DeepEqual(before, after[name]) && unknown[name] != true {
					continue
				}
				if !reflect.DeepEqual(before, jsontree.At(approved.Before, name)) {
					return false
				}
			}
			if !covers(jsontree.At(approved.After, name), jsontree.At(approved.AfterUnknown, name), after[name]) {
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

func stale(addresses []string) error {
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	return fmt.Errorf("the plan is stale, because what runs has changed since it was made: a new plan differs at %s; plan again",
		escape.Terminal(prose.Some(addresses)))
}
