package rollout

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// heldModules is the folder, in a step's own, for the modules of held objects.
const heldModules = "standpat-held"

// A Holding is a stack's configuration while it is being edited to leave some objects as they are.
type Holding struct {
	Stack  *Stack
	Config tf.Block
	Intent intent.Stack // its maps are the stack's own, so clone one before changing it

	held      map[address.Object]bool
	resources map[address.Object][]*tfplan.Resource
	modules   map[string]tf.Block // the override for each held module
}

// holding returns a variant of the stack whose complete plan leaves the held objects as they are.
// Unlike -target, that lets the guard see everything else.
func (s *Stack) holding(ctx context.Context, held []address.Object, interims []guard.Interim) (*tf.Dir, tf.Inputs, error) {
	h := &Holding{
		Stack: s, Config: withInterims(s.Dir.Config, interims), Intent: *s.Intent,
		held: map[address.Object]bool{}, resources: map[address.Object][]*tfplan.Resource{}, modules: map[string]tf.Block{},
	}
	for _, r := range s.Plan.Resources {
		if owner, ok := r.Owner(); ok {
			h.resources[owner] = append(h.resources[owner], r)
		}
	}
	for _, object := range held {
		h.Hold(object)
	}
	if s.Detour.Edit != nil {
		h.Config = s.Detour.Edit(h.Config)
	}

	inputs := s.inputs()
	if len(held) > 0 {
		recorded, _ := json.Marshal(h.Intent) // it is strings, numbers and booleans
		inputs.Values[intent.Variable] = string(recorded)
	}
	dir, err := s.Dir.Variant(ctx, h.Config, func(path string) error { return h.copyModules(s.Dir, path) })
	return dir, inputs, err
}

// Hold leaves an object as it is, in the way of its platform.
func (h *Holding) Hold(object address.Object) {
	if h.held[object] {
		return
	}
	h.held[object] = true
	h.HoldRecord(object.AppliedRecord())
	for _, steps := range h.Stack.Options.Steps {
		if hold := steps.Hold[object.Kind]; hold != nil {
			hold(h, object, h.resources[object])
			return
		}
	}
	h.IgnoreChanges(h.resources[object]...)
}

// IgnoreChanges has resources ignore every change to their arguments.
func (h *Holding) IgnoreChanges(resources ...*tfplan.Resource) {
	ignoreAll := func(config tf.Block, r *tfplan.Resource) tf.Block {
		return config.With("all", "resource", r.Type, r.Name, "lifecycle", "ignore_changes")
	}
	for _, r := range resources {
		switch owner, _ := r.Owner(); {
		case r.Is(tfplan.Delete):
		case r.Module != "":
			h.modules[owner.Key] = ignoreAll(h.modules[owner.Key], r)
			h.Config = h.Config.With("./"+heldModules+"/"+owner.Key, "module", owner.Key, "source")
		default:
			h.Config = ignoreAll(h.Config, r)
		}
	}
}

// Pinned returns config with a resource that has the given arguments, is replaced by creating
// first, and changes no instance. The block need not have been there.
func Pinned(config tf.Block, resourceType, name string, arguments tf.Block) tf.Block {
	was := config.At("resource", resourceType, name)
	block := arguments.With(tf.Block{"create_before_destroy": true, "ignore_changes": "all"}, "lifecycle").
		With(was["provider"], "provider").With(was["depends_on"], "depends_on")
	return config.With(block, "resource", resourceType, name)
}

// Instances returns the arguments of a resource that has just the given for_each keys.
func Instances(keys []string) tf.Block {
	instances := map[string]any{}
	for _, key := range keys {
		instances[key] = ""
	}
	return tf.Block{"for_each": tf.Literal(instances)}
}

// copyModules gives each held object a module of its own, since a module call takes no lifecycle.
func (h *Holding) copyModules(stack *tf.Dir, path string) error {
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
