package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// heldModules is the folder, in a step's own, for the modules of held firewalls.
const heldModules = "standpat-held"

// holding returns a variant of the stack whose complete plan leaves the held objects as they are.
// Unlike -target, that lets the guard see everything else.
func (s *stack) holding(ctx context.Context, held []address.Object) (*tf.Dir, tf.Inputs, error) {
	if slices.ContainsFunc(held, func(o address.Object) bool { return o.Kind == address.Group }) {
		// A held group may be about to leave a retired policy, and still needs it.
		for _, o := range s.result.Objects {
			if o.Object.Kind == address.Policy && o.Action == guard.Delete {
				held = append(slices.Clip(held), o.Object)
			}
		}
	}

	h := holder{config: s.dir.Config, modules: map[string]tf.Block{}, intent: *s.intent}
	h.intent.Policies = maps.Clone(s.intent.Policies)
	resources := map[address.Object][]*tfjson.ResourceChange{}
	for _, rc := range s.plan.ResourceChanges {
		if owner, ok := ownerOf(rc); ok {
			resources[owner] = append(resources[owner], rc)
		}
	}
	for _, object := range held {
		if object.Kind == address.Policy {
			h.policy(object.Key, resources[object])
			continue
		}
		for _, rc := range resources[object] {
			h.resource(rc)
		}
	}

	inputs := s.inputs()
	if len(held) > 0 {
		recorded, _ := json.Marshal(h.intent) // it is strings and booleans
		inputs.Values[intent.Variable] = string(recorded)
	}
	dir, err := s.dir.Variant(ctx, h.config, func(path string) error { return h.copyModules(s.dir, path) })
	return dir, inputs, err
}

// A holder edits a stack's configuration.
type holder struct {
	config  tf.Block
	intent  intent.Stack
	modules map[string]tf.Block // the override for each held module
}

func ignoreAll(config tf.Block, resourceType, name string) tf.Block {
	return config.With("all", "resource", resourceType, name, "lifecycle", "ignore_changes")
}

func (h *holder) resource(rc *tfjson.ResourceChange) {
	switch owner, _ := ownerOf(rc); {
	case rc.Change.Actions.Delete():
	case rc.ModuleAddress != "":
		h.modules[owner.Key] = ignoreAll(h.modules[owner.Key], rc.Type, rc.Name)
		h.config = h.config.With("./"+heldModules+"/"+owner.Key, "module", owner.Key, "source")
	case rc.Type == address.TypeMembership && rc.Change.Actions.Create():
		// It is the new VM that joins the group.
		h.config = h.config.With(nil, "resource", rc.Type, rc.Name)
	default:
		h.config = ignoreAll(h.config, rc.Type, rc.Name)
	}
}

// policy keeps a policy on the rules that it has, which also keeps those from being deleted.
func (h *holder) policy(key string, resources []*tfjson.ResourceChange) {
	var (
		keys  []string
		byID  = map[any]string{}
		order []any
	)
	for _, rc := range resources {
		switch ruleKey, _ := rc.Index.(string); {
		case rc.Change.Before == nil:
		case rc.Type == address.TypeRule:
			keys, byID[jsontree.At(rc.Change.Before, "id")] = append(keys, ruleKey), ruleKey
		case rc.Type == address.TypePolicy:
			order, _ = jsontree.At(rc.Change.Before, "rules").([]any)
		}
	}
	h.config = pinned(h.config, address.TypeRule, key, keys)
	h.config = pinned(h.config, address.TypePolicy, key, nil)

	if wanted, ok := h.intent.Policies[key]; ok {
		wanted.Rules = []string{}
		for _, id := range order {
			if ruleKey, ours := byID[id]; ours {
				wanted.Rules = append(wanted.Rules, ruleKey)
			}
		}
		h.intent.Policies[key] = wanted
	}
}

// pinned returns config with a rule, policy or service that has just the given instances and
// changes none of them. The block need not have been there.
func pinned(config tf.Block, resourceType, name string, keys []string) tf.Block {
	was := config.At("resource", resourceType, name)
	block := tf.Block{"lifecycle": tf.Block{"create_before_destroy": true, "ignore_changes": "all"}}.
		With(was["provider"], "provider").With(was["depends_on"], "depends_on")
	instances := map[string]any{}
	for _, key := range keys {
		instances[key] = ""
	}
	switch resourceType {
	case address.TypePolicy:
		block["rules"] = fmt.Sprintf("${[for rule in %s.%s : rule.id]}", address.TypeRule, name)
	case address.TypeService:
		block["for_each"], block["template_id"] = tf.Literal(instances), 0
	default:
		block["for_each"] = tf.Literal(instances)
	}
	return config.With(block, "resource", resourceType, name)
}

// copyModules gives each held firewall a module of its own, since a module call takes no lifecycle.
func (h *holder) copyModules(stack *tf.Dir, path string) error {
	for name, override := range h.modules {
		source, _ := stack.Config.At("module", name)["source"].(string) // a folder in the stack's
		dir := filepath.Join(path, heldModules, name)
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(stack.Path, source))); err != nil {
			return err
		}
		text, _ := json.Marshal(override) // it is strings
		// Overrides apply in the order of their names.
		if err := os.WriteFile(filepath.Join(dir, "zz_held_override.tf.json"), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
