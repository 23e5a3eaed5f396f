package guard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Wording says how a platform's attributes are put to a reader. Each entry is an attribute's path.
type Wording struct {
	Names  map[string]string // the config's names, where they differ
	Counts map[string]string // for a list of blocks, the words for its length

	Derived     []string // they only repeat other attributes
	Clearable   []string // empty in a replacement means unset, and not left to the cloud
	Bookkeeping []string // an import leaves them for the next apply to fill in, which changes nothing that runs; a last * matches any end
}

func (j *Review) wording(d tfplan.Difference, names func(Wording) map[string]string) string {
	for _, rules := range j.options.Rules {
		if name, ok := names(rules.Wording)[d.Path]; ok {
			return name
		}
	}
	return ""
}

func (j *Review) listed(d tfplan.Difference, paths func(Wording) []string) bool {
	for _, rules := range j.options.Rules {
		if d.Under(paths(rules.Wording)...) {
			return true
		}
	}
	return false
}

func (j *Review) isBookkeeping(d tfplan.Difference) bool {
	return d.Under("timeouts") || j.listed(d, func(w Wording) []string { return w.Bookkeeping })
}

// Change puts a difference as a report shows it.
func (j *Review) Change(d tfplan.Difference) Change {
	name := j.wording(d, func(w Wording) map[string]string { return w.Names })
	c := Change{Attribute: cmp.Or(name, d.Path), Before: d.Before.Short(), After: d.After.Short()}
	if c.Before == c.After {
		c.Before, c.After = tfplan.Relative(d.Before.String()), tfplan.Relative(d.After.String())
	}
	return c
}

// Changes returns what a reader wants to know of how r changes. A replacement leaves all that the
// API computes unknown or unset, which says nothing.
func (j *Review) Changes(r *tfplan.Resource) []Change {
	if !r.Is(tfplan.Update) && !r.Replaced() {
		return nil
	}
	var changes []Change
	for _, d := range r.Differences() {
		computed := !d.After.Known() || d.After.Empty() && !j.listed(d, func(w Wording) []string { return w.Clearable })
		derived := j.listed(d, func(w Wording) []string { return w.Derived })
		if !derived && (!r.Replaced() || !computed) {
			changes = append(changes, j.Change(d))
		}
	}
	return changes
}

// Changing puts differences as a clause: "its zone changes (us-east1-b to us-east1-d)".
func (j *Review) Changing(differences []tfplan.Difference) string {
	var clauses []string
	for _, d := range differences {
		c := j.Change(d)
		count := j.wording(d, func(w Wording) map[string]string { return w.Counts })
		if before, after := len(d.Before.Steps()), len(d.After.Steps()); count != "" && before != after {
			c = Change{count, fmt.Sprint(before), fmt.Sprint(after)}
		}
		clause := "its " + c.Attribute + " changes"
		if d.Before.Flat() || d.After.Flat() { // a list, such as tags
			clause = "its " + c.Attribute + " change"
		}
		switch {
		case c.After == tfplan.NotKnown:
			clause = "its " + c.Attribute + " cannot be known until apply"
		case c.Before != c.After:
			clause += fmt.Sprintf(" (%s to %s)", strings.Trim(c.Before, "()"), strings.Trim(c.After, "()"))
		}
		clauses = append(clauses, clause)
	}
	return prose.Some(clauses)
}

// WhyReplaced gives the cause of r's replacement, and what would avoid it.
func (j *Review) WhyReplaced(r *tfplan.Resource) (cause, undo string) {
	forcing := r.Forcing()
	switch {
	case len(forcing) > 0:
		var names []string
		for _, d := range forcing {
			names = append(names, j.Change(d).Attribute)
		}
		return j.Changing(forcing), "restore its " + prose.Some(names)
	case r.Reason == "replace_by_request":
		return "the plan was made with -replace", "plan without -replace"
	case r.Reason == "replace_by_triggers":
		return "something in its replace_triggered_by changes", "undo that change"
	case r.Tainted:
		return "it is marked as tainted", "run terraform untaint on " + r.Address
	default:
		return "Terraform plans so and gives no reason", "undo the last change to it"
	}
}
