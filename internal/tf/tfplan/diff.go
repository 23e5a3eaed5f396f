package tfplan

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A Difference is one attribute that a plan changes.
type Difference struct {
	Path          string
	Before, After Value
}

// Differences returns the attributes of r that change, as deep down as the plan tells.
func (r *Resource) Differences() []Difference { return Differences("", r.Before(), r.After()) }

// Differences compares two values that stand at path.
func Differences(path string, before, after Value) []Difference {
	here := []Difference{{path, before, after}}
	if after.unknown == true {
		return here
	}
	if after.Known() && reflect.DeepEqual(before.Data, after.Data) {
		return nil
	}
	steps := stepsOf(before.Data, after.Data, after.unknown)
	if len(steps) == 0 {
		if before.Text() == after.Text() || before.Empty() && after.Data == false || before.Data == false && after.Empty() {
			return nil
		}
		return here
	}

	var found []Difference
	for _, step := range steps {
		found = append(found, Differences(pathTo(path, step), before.At(step), after.At(step))...)
	}
	// The keys of a secret map may be secrets too.
	whole := before.Hidden() || after.Hidden() || (before.Flat() || before.Empty()) && (after.Flat() || after.Empty())
	if whole && len(found) > 0 {
		return here
	}
	return found
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func pathTo(path string, steps ...any) string {
	for _, step := range steps {
		key, isKey := step.(string)
		switch {
		case !isKey:
			path += fmt.Sprintf("[%v]", step)
		case !plainKey.MatchString(key):
			path += fmt.Sprintf("[%q]", key)
		case path == "":
			path = key
		default:
			path += "." + key
		}
	}
	return path
}

// Under reports whether d is one of the attributes or lies within one. A last * matches any end.
func (d Difference) Under(attributes ...string) bool {
	return slices.ContainsFunc(attributes, func(attribute string) bool {
		start, open := strings.CutSuffix(attribute, "*")
		rest, ok := strings.CutPrefix(d.Path, start)
		return ok && (open || rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// String returns the difference as a fact for an ID.
func (d Difference) String() string {
	return fmt.Sprintf("%s %q %q", d.Path, Relative(d.Before.String()), Relative(d.After.String()))
}

// Facts returns the differences as facts for an ID.
func Facts(differences []Difference) []string {
	var facts []string
	for _, d := range differences {
		facts = append(facts, d.String())
	}
	return facts
}

// Forcing returns the changes that cannot be made in place.
func (r *Resource) Forcing() []Difference {
	var forcing []Difference
	for _, steps := range r.Change.ReplacePaths {
		forcing = append(forcing, Difference{pathTo("", steps...), r.Before().At(steps...), r.After().At(steps...)})
	}
	slices.SortFunc(forcing, func(a, b Difference) int { return strings.Compare(a.Path, b.Path) })
	return forcing
}
