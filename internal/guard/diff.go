package guard

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A difference is one attribute that a plan changes.
type difference struct {
	path          string
	before, after value
}

// differences returns the attributes of r that change, as deep down as the plan tells.
func (r *resource) differences() []difference { return differences("", r.before(), r.after()) }

func differences(path string, before, after value) []difference {
	here := []difference{{path, before, after}}
	if after.unknown == true {
		return here
	}
	if after.known() && reflect.DeepEqual(before.data, after.data) {
		return nil
	}
	steps := stepsOf(before.data, after.data, after.unknown)
	if len(steps) == 0 {
		if before.text() == after.text() || before.empty() && after.data == false || before.data == false && after.empty() {
			return nil
		}
		return here
	}

	var found []difference
	for _, step := range steps {
		found = append(found, differences(pathTo(path, step), before.at(step), after.at(step))...)
	}
	// The keys of a secret map may be secrets too.
	whole := before.hidden() || after.hidden() || (before.flat() || before.empty()) && (after.flat() || after.empty())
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

// under reports whether d is one of the attributes or lies within one.
func (d difference) under(attributes ...string) bool {
	return slices.ContainsFunc(attributes, func(attribute string) bool {
		rest, ok := strings.CutPrefix(d.path, attribute)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// The attributes that the config has other names for.
const (
	imagePath    = "boot_disk[0].initialize_params[0].image"
	diskTypePath = "boot_disk[0].initialize_params[0].type"
	scriptPath   = "metadata_startup_script"
)

var configNames = map[string]string{
	imagePath:                   "image",
	diskTypePath:                "disk_type",
	"allow_stopping_for_update": "allow_restart",
	"service_account[0].email":  "service_account",
	"service_account[0].scopes": "scopes",
}

func (d difference) change() Change {
	c := Change{Attribute: d.path, Before: d.before.short(), After: d.after.short()}
	if name, ok := configNames[d.path]; ok {
		c.Attribute = name
	}
	if c.Before == c.After {
		c.Before, c.After = relative(d.before.String()), relative(d.after.String())
	}
	return c
}

// String returns the difference as a fact for an ID.
func (d difference) String() string {
	return fmt.Sprintf("%s %q %q", d.path, relative(d.before.String()), relative(d.after.String()))
}

func facts(differences []difference) []string {
	var facts []string
	for _, d := range differences {
		facts = append(facts, d.String())
	}
	return facts
}

// providerLabels are the attributes in which the Google provider merges its own labels with the user's.
var providerLabels = []string{"effective_labels", "terraform_labels", "label_fingerprint"}

// changes returns what a reader wants to know of how r changes. A replacement leaves all that the
// API computes unknown or unset, which says nothing.
func (r *resource) changes() []Change {
	if !r.is(opUpdate) && !r.replaced() {
		return nil
	}
	var changes []Change
	for _, d := range r.differences() {
		computed := !d.after.known() || d.after.empty() && !d.under("metadata", "labels", "tags", scriptPath)
		if !d.under(providerLabels...) && (!r.replaced() || !computed) {
			changes = append(changes, d.change())
		}
	}
	return changes
}

// forcing returns the changes that cannot be made in place.
func (r *resource) forcing() []difference {
	var forcing []difference
	for _, steps := range r.Change.ReplacePaths {
		forcing = append(forcing, difference{pathTo("", steps...), r.before().at(steps...), r.after().at(steps...)})
	}
	slices.SortFunc(forcing, func(a, b difference) int { return strings.Compare(a.path, b.path) })
	return forcing
}
