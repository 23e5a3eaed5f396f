package platform

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// These tests build small plans by hand, to reach what is slow or hard to get from Terraform. The
// scenarios in test/e2e hold the guard to real ones.

type object = map[string]any

// unknown stands for a value that is not known until apply, and sensitive for one that is marked.
type (
	unknown   struct{}
	sensitive struct{ value any }
)

// A draft is a plan being built.
type draft struct {
	intent  *intent.Stack // nil for plain HCL
	changes []*change
	top     object
	options guard.Options
}

type change struct {
	resourceType, name, key, module string
	actions                         string
	before, after                   object
	more, inChange                  object
	tainted                         bool
}

func newDraft() *draft { return &draft{intent: intent.New("dev"), top: object{}} }

// add adds a resource that does not change.
func (d *draft) add(resourceType, name, key string, attributes object) *change {
	c := &change{
		resourceType: resourceType, name: name, key: key, actions: "no-op",
		before: attributes, after: maps.Clone(attributes), more: object{}, inChange: object{},
	}
	d.changes = append(d.changes, c)
	return c
}

// find returns the resource of a type whose name, or whose for_each key, is name.
func (d *draft) find(resourceType, name string) *change {
	return d.changes[slices.IndexFunc(d.changes, func(c *change) bool { return c.resourceType == resourceType && (c.name == name || c.key == name) })]
}

func (c *change) address() string {
	text := strings.TrimPrefix(c.module+"."+c.resourceType+"."+c.name, ".")
	if c.key != "" {
		text += fmt.Sprintf("[%q]", c.key)
	}
	return text
}

func (c *change) update(attributes object) *change {
	c.actions = "update"
	maps.Copy(c.after, attributes)
	return c
}

// replace changes the attributes, and names them as the cause.
func (c *change) replace(attributes object) *change {
	var paths [][]any
	for name := range attributes {
		if name == "boot_disk" {
			paths = append(paths, []any{name, 0, "initialize_params", 0, "image"})
		} else {
			paths = append(paths, []any{name})
		}
	}
	c.update(attributes).update(object{"id": unknown{}})
	c.actions, c.inChange["replace_paths"] = "delete,create", paths
	return c
}

func (c *change) create() *change {
	c.actions, c.before, c.after["id"] = "create", nil, unknown{}
	return c
}

func (c *change) drop(action string) *change {
	c.actions, c.after, c.more["action_reason"] = action, nil, "delete_because_no_resource_config"
	return c
}

func (c *change) taint() *change {
	c.tainted = true
	return c
}

func (c *change) importing() *change {
	c.inChange["importing"] = object{"id": c.before["id"]}
	return c
}

// split takes the marks out of a value, as Terraform does.
func split(v any) (data, unknowns, sensitives any) {
	switch v := v.(type) {
	case unknown:
		return nil, true, false
	case sensitive:
		return v.value, false, true
	case []any:
		d, u, s := make([]any, len(v)), make([]any, len(v)), make([]any, len(v))
		for i, item := range v {
			d[i], u[i], s[i] = split(item)
		}
		return d, u, s
	case object:
		if v == nil {
			return nil, false, false
		}
		d, u, s := object{}, object{}, object{}
		for key, item := range v {
			d[key], u[key], s[key] = split(item)
		}
		return d, u, s
	}
	return v, false, false
}

func (d *draft) json() []byte {
	changes, state := []any{}, []any{}
	for _, c := range d.changes {
		inner := object{"actions": strings.Split(c.actions, ",")}
		inner["before"], _, inner["before_sensitive"] = split(c.before)
		inner["after"], inner["after_unknown"], inner["after_sensitive"] = split(c.after)
		maps.Copy(inner, c.inChange)
		entry := object{"address": c.address(), "module_address": c.module, "mode": "managed", "type": c.resourceType, "name": c.name, "change": inner}
		if c.key != "" {
			entry["index"] = c.key
		}
		maps.Copy(entry, c.more)
		changes = append(changes, entry)
		if c.before != nil {
			state = append(state, object{"address": c.address(), "mode": "managed", "tainted": c.tainted, "deposed_key": c.more["deposed"]})
		}
	}
	plan := object{
		"format_version": "1.2", "planned_values": object{}, "resource_changes": changes,
		"prior_state": object{"values": object{"root_module": object{"resources": state}}},
	}
	if d.intent != nil {
		recorded, _ := json.Marshal(d.intent)
		plan["variables"] = object{intent.Variable: object{"value": string(recorded)}}
	}
	maps.Copy(plan, d.top)
	text, _ := json.Marshal(plan)
	return text
}

func judge(planJSON []byte, options guard.Options) (*guard.Result, error) {
	plan, err := tfplan.Read(planJSON)
	if err != nil {
		return nil, err
	}
	options.Rules = Rules()
	return guard.Judge(plan, options)
}

func (d *draft) judge(t testing.TB) *guard.Result {
	t.Helper()
	result, err := judge(d.json(), d.options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (d *draft) retire(kind address.Kind, key string) {
	d.intent.Retire = append(d.intent.Retire, kind.Named(key))
}

// A story is an edit to a deployment, and what the guard makes of its plan.
type story struct {
	name    string
	edit    func(*draft)
	refused []string // each as its kind and its objects
	does    []string // each as its action and its object; not checked if nil
	says    string   // somewhere in the result
}

func runStories(t *testing.T, deployed func() *draft, stories []story) {
	t.Helper()
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			d := deployed()
			story.edit(d)
			result := d.judge(t)

			var refused, never, does []string
			for _, refusal := range result.Blocking() {
				refused = append(refused, strings.Join(append([]string{refusal.Kind.Name}, refusal.Objects...), " "))
				d.options.Accept = append(d.options.Accept, refusal.ID)
				if !refusal.Kind.Acceptable {
					never = append(never, refusal.ID)
				}
				if refusal.Cause == "" || refusal.Remedy == "" {
					t.Errorf("%+v lacks a cause or a remedy", refusal)
				}
			}
			same(t, "refusals", refused, story.refused)
			for _, o := range result.Objects {
				if o.Action != guard.None {
					does = append(does, string(o.Action)+" "+o.Address)
				}
			}
			if story.does != nil {
				same(t, "actions", does, story.does)
			}
			if all := fmt.Sprintf("%+v", *result) + remedies(result); !strings.Contains(all, story.says) {
				t.Errorf("the result does not say %q:\n%s", story.says, all)
			}

			slices.Reverse(d.changes) // their order must not matter to an ID
			var standing []string
			for _, refusal := range d.judge(t).Blocking() {
				standing = append(standing, refusal.ID)
			}
			same(t, "refusals once all are accepted", standing, never)
		})
	}
}

func remedies(result *guard.Result) (all string) {
	for _, refusal := range result.Refusals {
		all += "\n" + refusal.FullRemedy()
	}
	return all
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func these(items ...string) []string { return append([]string{}, items...) }
