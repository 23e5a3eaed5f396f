// Package state reads the managed resources of a Terraform or OpenTofu state, from the state file
// itself or from the output of `terraform show -json`. It knows no provider.
package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/standpat/standpat/internal/text"
)

// A Resource is one instance of a managed resource.
type Resource struct {
	Module     string // the instance of its module, such as module.fw["a"], or "" in the root
	Type, Name string
	Key        any // nil, a string from for_each or a float64 from count

	Values    json.RawMessage
	Sensitive [][]string // paths into Values, with list positions in decimal
	DependsOn []string   // addresses without instance keys
	Tainted   bool
	Deposed   bool

	// Call is Module without its instance keys.
	Call string
}

// Address returns the instance's address as Terraform prints it.
func (r *Resource) Address() string {
	address := join(r.Module, r.Type, r.Name)
	switch key := r.Key.(type) {
	case string:
		return address + "[" + strconv.Quote(key) + "]"
	case float64:
		return fmt.Sprintf("%s[%.0f]", address, key)
	}
	return address
}

// Block returns the address of the resource block, which has no instance keys.
func (r *Resource) Block() string { return join(r.Call, r.Type, r.Name) }

func join(steps ...string) string { return strings.TrimPrefix(strings.Join(steps, "."), ".") }

const remedy = "give the output of terraform state pull, or of terraform show -json"

// Parse returns the resources of a state, in the order of their addresses.
// Its errors quote nothing from the state, which holds secrets.
func Parse(data []byte) ([]*Resource, error) {
	data = text.Decode(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty; " + remedy)
	}
	var top struct {
		stateFile
		shownState
		Encrypted     json.RawMessage `json:"encrypted_data"`
		PlannedValues json.RawMessage `json:"planned_values"`
		Backend       json.RawMessage `json:"backend"`
	}
	err := json.Unmarshal(data, &top)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return nil, fmt.Errorf("it is not JSON, or is cut short, at line %d; %s", line, remedy)
	}

	var resources []*Resource
	switch {
	case err != nil, top.Version == 0 && top.FormatVersion == "" && top.Encrypted == nil:
		return nil, errors.New("it is not a Terraform state; " + remedy)
	case top.Encrypted != nil:
		return nil, errors.New("it is encrypted; give the output of tofu show -json")
	case top.PlannedValues != nil:
		return nil, errors.New("it is a plan and not a state; run terraform show -json without a plan file")
	case top.Backend != nil:
		return nil, errors.New("it only says where the state is kept; " + remedy)
	case top.Version == fileVersion:
		resources = top.instances()
	case top.Version != 0:
		return nil, fmt.Errorf("it has state version %d and standpat reads version %d; give the output of terraform show -json", top.Version, fileVersion)
	case strings.HasPrefix(top.FormatVersion, "0."), strings.HasPrefix(top.FormatVersion, "1."):
		resources = top.Values.Root.instances()
	default:
		return nil, fmt.Errorf("it has the format version %q, which is newer than this standpat; upgrade standpat", top.FormatVersion)
	}

	for _, r := range resources {
		var ok bool
		if r.Call, ok = withoutKeys(r.Module); !ok || !hclsyntax.ValidIdentifier(r.Type) || !hclsyntax.ValidIdentifier(r.Name) {
			return nil, fmt.Errorf("%q is not a resource's address, so the state is damaged; %s", r.Address(), remedy)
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
