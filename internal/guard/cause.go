package guard

import (
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
)

// changing puts differences as a clause: "its zone changes (us-east1-b to us-east1-d)".
func changing(differences []difference) string {
	var clauses []string
	for _, d := range differences {
		c := d.change()
		if before, after := len(d.before.steps()), len(d.after.steps()); d.path == "network_interface" && before != after {
			c = Change{"number of interfaces", fmt.Sprint(before), fmt.Sprint(after)}
		}
		clause := "its " + c.Attribute + " changes"
		if d.before.flat() || d.after.flat() { // a list, such as tags
			clause = "its " + c.Attribute + " change"
		}
		switch {
		case c.After == NotKnown:
			clause = "its " + c.Attribute + " cannot be known until apply"
		case c.Before != c.After:
			clause += fmt.Sprintf(" (%s to %s)", strings.Trim(c.Before, "()"), strings.Trim(c.After, "()"))
		}
		clauses = append(clauses, clause)
	}
	return prose.Some(clauses)
}

// whyReplaced gives the cause of r's replacement, and what would avoid it.
func (r *resource) whyReplaced() (cause, undo string) {
	forcing := r.forcing()
	switch {
	case len(forcing) > 0:
		var names []string
		for _, d := range forcing {
			names = append(names, d.change().Attribute)
		}
		return changing(forcing), "restore its " + prose.Some(names)
	case r.Reason == "replace_by_request":
		return "the plan was made with -replace", "plan without -replace"
	case r.Reason == "replace_by_triggers":
		return "something in its replace_triggered_by changes", "undo that change"
	case r.tainted:
		return "it is marked as tainted", "run terraform untaint on " + r.Address
	default:
		return "Terraform plans so and gives no reason", "undo the last change to it"
	}
}
