// Package ignore checks the paths of ignore_changes against a resource's shape.
//
// Terraform accepts a path that leads nowhere, such as boot_disk[1], and then protects nothing.
// In JSON it also refuses boot_disk.0, which is how people write it in HCL.
package ignore

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/standpat/standpat/internal/text/problem"
)

// A Schema has the attributes of a resource or block.
type Schema map[string]Attribute

// An Attribute says how a path may go on. The zero value is a plain value, where it must end.
type Attribute struct {
	Map    bool   // any key may follow
	Count  int    // a position below Count may follow
	Fields Schema // these may follow, after the position if there is one
	Refuse string // why it may not be ignored, and the remedy
}

var mapKey = regexp.MustCompile(`^[\pL\pN_./:@ -]+$`)

// Paths returns the paths as Terraform's JSON syntax needs them, without repeats. Its error has
// a problem at lifecycle.ignore_changes for each path that s lacks.
func (s Schema) Paths(paths []string) ([]string, error) {
	var (
		spelled  []string
		problems problem.List
	)
	for i, path := range paths {
		switch path, err := s.spell(path); {
		case err != nil:
			problems.Add(problem.At("lifecycle", "ignore_changes", i), "%q cannot be ignored: %v", paths[i], err)
		case !slices.Contains(spelled, path):
			spelled = append(spelled, path)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return spelled, nil
}

func (s Schema) spell(path string) (string, error) {
	steps, ok := parse(path)
	if !ok {
		return "", errors.New(`it is not a path; write one such as labels or metadata["ssh-keys"]`)
	}
	spelled, at := "", Attribute{Fields: s}
	for _, step := range steps {
		name, isName := step.(string)
		switch {
		case at.Count > 0:
			index, ok := step.(int)
			if !ok || index >= at.Count {
				return "", noPosition(spelled, at.Count)
			}
			spelled, at.Count = fmt.Sprintf("%s[%d]", spelled, index), 0
		case at.Map && isName && mapKey.MatchString(name):
			spelled, at = fmt.Sprintf("%s[%q]", spelled, name), Attribute{}
		case at.Fields != nil && isName:
			next, ok := at.Fields[name]
			if !ok {
				return "", fmt.Errorf("there is no attribute %q; %s", name, at.Fields.suggest(spelled, name))
			}
			if next.Refuse != "" {
				return "", errors.New(next.Refuse)
			}
			if spelled != "" {
				spelled += "."
			}
			spelled, at = spelled+name, next
		default:
			return "", fmt.Errorf("%s has no part %#v; end the path before it", spelled, step)
		}
	}
	return spelled, nil
}

func noPosition(list string, count int) error {
	if count == 1 {
		return fmt.Errorf("%s has 1 entry; write %s[0]", list, list)
	}
	return fmt.Errorf("%s has %d entries; continue with a position from [0] to [%d]", list, count, count-1)
}

// suggest returns the remedy for a name that s lacks, where the path so far is parent.
func (s Schema) suggest(parent, name string) string {
	if paths := s.find(name); len(paths) == 1 {
		return fmt.Sprintf("did you mean %q?", strings.TrimPrefix(parent+"."+paths[0], "."))
	}
	return problem.Suggest(name, slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(known string) bool { return s[known].Refuse != "" }))
}

// find returns the paths that end in name, through the first entry of each list.
func (s Schema) find(name string) (paths []string) {
	for field, attribute := range s {
		if field == name {
			paths = append(paths, name)
		}
		if attribute.Count > 0 {
			field += "[0]"
		}
		for _, rest := range attribute.Fields.find(name) {
			paths = append(paths, field+"."+rest)
		}
	}
	return paths
}

// parse returns the names (string) and positions (int) of a path.
func parse(path string) (steps []any, ok bool) {
	expression, diagnostics := hclsyntax.ParseExpression([]byte(path), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, false
	}
	traversal, diagnostics := hcl.AbsTraversalForExpr(expression)
	if diagnostics.HasErrors() {
		return nil, false
	}
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, step.Name)
		case hcl.TraverseAttr:
			steps = append(steps, step.Name)
		case hcl.TraverseIndex:
			switch {
			case step.Key.Type() == cty.String:
				steps = append(steps, step.Key.AsString())
			case step.Key.Type() == cty.Number && step.Key.AsBigFloat().IsInt():
				index, _ := step.Key.AsBigFloat().Int64()
				steps = append(steps, int(index))
			default:
				return nil, false
			}
		}
	}
	return steps, true
}
