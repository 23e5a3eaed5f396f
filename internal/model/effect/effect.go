// Package effect says what changing an attribute does to what runs. Each entry was read from the
// update code of its provider, as a plan shows a harmless update and a harmful one alike.
//
// It lists what is known. Any other attribute counts as disruptive.
package effect

import (
	"regexp"
	"strings"
)

// A Class is what a change does to the thing that runs.
type Class int

// The classes.
const (
	Disruptive Class = iota // it is made in place, and traffic may stop meanwhile
	Live                    // it is made in place, and traffic goes on
	Held                    // it has no effect until the thing is made again
	Rebuilding              // it takes a new thing in place of the old
)

// A table has the classes of one resource type. A key is a path without indexes, and stands for
// all that lies within it.
type table map[string]Class

// classes has each name in a list, separated by spaces, under its class.
func classes(lists map[Class]string) table {
	t := table{"timeouts": Live} // only Terraform reads them
	for class, names := range lists {
		for name := range strings.FieldsSeq(names) {
			t[name] = class
		}
	}
	return t
}

var subscript = regexp.MustCompile(`\[(\d+|".*")\]`)

// Of returns the class of the attribute at a path such as network_interface[0].stack_type, and
// whether it is listed.
func Of(resourceType, path string) (class Class, listed bool) {
	path = subscript.ReplaceAllString(path, "")
	for {
		if class, listed := tables[resourceType][path]; listed {
			return class, true
		}
		dot := strings.LastIndexByte(path, '.')
		if dot < 0 {
			return Disruptive, false
		}
		path = path[:dot]
	}
}
