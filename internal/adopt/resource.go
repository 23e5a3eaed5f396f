package adopt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/standpat/standpat/internal/tf"
)

// A Resource is one instance of a managed resource of the old root.
type Resource struct {
	Module     string // the instance of its module, such as module.fw["a"], or "" in the root
	Call       string // Module without its instance keys
	Type, Name string
	tf.Instance

	Live string // what to call an object that was read from its cloud, and is in no root
}

// Resources reads a state in either of its formats, and returns its resources in the order of their addresses.
func Resources(data []byte) ([]*Resource, error) {
	state, err := tf.ParseState(data)
	if err != nil {
		return nil, err
	}
	var resources []*Resource
	for _, block := range state.Resources {
		call, ok := withoutKeys(block.Module)
		if !ok || !hclsyntax.ValidIdentifier(block.Type) || !hclsyntax.ValidIdentifier(block.Name) {
			return nil, fmt.Errorf("%q is not a resource's address, so the state is damaged; give the output of terraform state pull", join(block.Module, block.Type, block.Name))
		}
		for _, instance := range block.Instances {
			resources = append(resources, &Resource{Module: block.Module, Call: call, Type: block.Type, Name: block.Name, Instance: instance})
		}
	}
	slices.SortStableFunc(resources, func(a, b *Resource) int { return cmp.Compare(a.Address(), b.Address()) })
	return resources, nil
}

func withoutKeys(module string) (call string, ok bool) {
	if module == "" {
		return "", true
	}
	traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(module), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return "", false
	}
	call = traversal.RootName()
	for _, step := range traversal {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			call = join(call, attribute.Name)
		}
	}
	return call, true
}

// Address returns the instance's address as Terraform prints it, or else what a live object is called.
func (r *Resource) Address() string {
	if r.Live != "" {
		return r.Live
	}
	return tf.Resource{Module: r.Module, Type: r.Type, Name: r.Name}.Address(r.Instance)
}

// Block returns the address of the resource block, which has no instance keys.
func (r *Resource) Block() string { return join(r.Call, r.Type, r.Name) }

func join(steps ...string) string { return strings.TrimPrefix(strings.Join(steps, "."), ".") }

// IsSet reports whether the value at path is anything but absent, null, false, zero or empty.
// The step "*" stands for any position of a list.
func (r *Resource) IsSet(path ...string) bool { return isSet(r.Attributes, path) }

func isSet(value any, path []string) bool {
	var children []any
	switch value := value.(type) {
	case map[string]any:
		if len(path) > 0 {
			return isSet(value[path[0]], path[1:])
		}
		children = slices.Collect(maps.Values(value))
	case []any:
		children = value
		if len(path) > 0 {
			// A set is stored as a list, and a path names its element by value: take any.
			if i, err := strconv.Atoi(path[0]); err == nil {
				return i >= 0 && i < len(value) && isSet(value[i], path[1:])
			}
			path = path[1:]
		}
	default:
		return len(path) == 0 && value != nil && value != false && value != "" && value != json.Number("0")
	}
	return slices.ContainsFunc(children, func(child any) bool { return isSet(child, path) })
}

// Marks reports whether Terraform marks the value at exactly this path as sensitive.
func (r *Resource) Marks(path ...string) bool {
	return slices.ContainsFunc(r.Sensitive, func(marked tf.Path) bool { return slices.Equal(marked, path) })
}

func (r *Resource) decode(values any) error {
	text, err := json.Marshal(r.Attributes)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, values)
}

// Read decodes a resource that is fit to be taken over. Only the attributes in maySecret may be sensitive.
func Read[T any](r *Resource, maySecret ...string) (values T, err error) {
	switch {
	case r.Status == tf.Tainted:
		return values, fmt.Errorf("%s is tainted, so it may be half made; apply the old root, or untaint it", r.Address())
	case r.Deposed != "":
		return values, fmt.Errorf("%s has a deposed object that waits to be deleted; apply the old root", r.Address())
	case r.decode(&values) != nil || !r.IsSet("id"):
		return values, fmt.Errorf("%s does not have the attributes that its provider writes today; refresh the old root with a current provider", r.Address())
	}
	var exposed []string
	for _, path := range r.Sensitive {
		if len(path) > 0 && !slices.Contains(maySecret, path[0]) && r.IsSet(path...) {
			exposed = append(exposed, path[0])
		}
	}
	if len(exposed) > 0 {
		return values, fmt.Errorf("%q of %s is marked sensitive, and a config would hold it in clear; "+
			"move any secret out of it, wrap the rest in nonsensitive(), and apply the old root",
			slices.Min(exposed), r.Address())
	}
	return values, nil
}

// CheckUnset refuses settings that a config has no key for. Each is a path with dots.
func (r *Resource) CheckUnset(settings ...string) error {
	var faults []error
	for _, setting := range settings {
		if name := r.FirstSet(setting); name != "" {
			faults = append(faults, fmt.Errorf("%s has %s, which a config cannot set; remove it first, or leave this object where it is", r.Address(), name))
		}
	}
	return errors.Join(faults...)
}

// FirstSet returns the first of those settings that r has, or "".
func (r *Resource) FirstSet(settings ...string) string {
	for _, setting := range settings {
		if r.IsSet(strings.Split(setting, ".")...) {
			return strings.ReplaceAll(setting, ".*", "")
		}
	}
	return ""
}

// Peek decodes as much of a resource as it can, fit to be taken over or not.
func Peek[T any](r *Resource) (values T) {
	_ = r.decode(&values) // Read reports it
	return values
}
