package guard

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A Listing collects the details of an object that is created, as it will be, or of one that is
// deleted, as it is. A platform fills it in with one function for each kind, which serves both cases.
type Listing struct {
	*Subject
	Lost bool // the object is deleted
}

// list has an object's details filled in, if the plan creates or deletes it.
func list(s *Subject, describe func(Listing)) {
	if action := s.Report.Action; describe != nil && (action == Create || action == Delete) {
		describe(Listing{Subject: s, Lost: action == Delete})
	}
}

// Parts yields the object's resources of a type with their attributes, in the order of their addresses.
func (l Listing) Parts(resourceType string) iter.Seq2[*tfplan.Resource, tfplan.Value] {
	resources := l.All(resourceType)
	slices.SortFunc(resources, func(a, b *tfplan.Resource) int { return cmp.Compare(a.Address, b.Address) })
	return func(yield func(*tfplan.Resource, tfplan.Value) bool) {
		for _, r := range resources {
			attributes, listed := r.After(), r.Stays()
			if l.Lost {
				attributes, listed = r.Before(), r.Destroyed()
			}
			if listed && !yield(r, attributes) {
				return
			}
		}
	}
}

// Part returns the attributes of the object's one resource of a type, which are null if it has none.
func (l Listing) Part(resourceType string) tfplan.Value {
	for _, attributes := range l.Parts(resourceType) {
		return attributes
	}
	return tfplan.Value{}
}

// Add adds a detail whose value is the clauses, joined by commas. It skips empty clauses, and adds nothing if all are empty.
func (l Listing) Add(name string, clauses ...string) { l.AddPublicIf(false, name, clauses...) }

// AddPublicIf is Add for something that may face the internet.
func (l Listing) AddPublicIf(public bool, name string, clauses ...string) {
	if clauses = Where(clauses, func(clause string) bool { return clause != "" }); len(clauses) > 0 {
		l.Report.Details = append(l.Report.Details, Detail{Name: name, Value: strings.Join(clauses, ", "), Public: public})
	}
}

// AddAttributes adds a detail for each of the attributes that is set.
func (l Listing) AddAttributes(part tfplan.Value, names ...string) {
	for _, name := range names {
		l.Add(name, Clause("", part.At(name)))
	}
}

// Clause returns some words and then a value as it may be shown, or "" if the value is unset or false.
func Clause(words string, v tfplan.Value) string {
	if v.Empty() || v.Data == false {
		return ""
	}
	return strings.TrimSpace(words + " " + v.Short())
}
