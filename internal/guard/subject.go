package guard

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A Subject is an object with its resources. A resource of a judged type that standpat did not
// make is a subject of its own.
type Subject struct {
	Report    Object
	Resources []*tfplan.Resource

	Configured bool // the intent has it
	Retired    bool

	// KeepsEffect is set by a platform's judge that has found all writes of an import to be asked for, and to change nothing that the object does.
	KeepsEffect bool

	// MayCreate has the resources that an import may create, as a platform's judge has found that they change nothing that the object does.
	MayCreate []*tfplan.Resource
}

func (s *Subject) String() string { return s.Report.Address }

// Ours reports whether standpat made the subject.
func (s *Subject) Ours() bool { return s.Report.Object != address.Object{} }

// All returns the resources of a type.
func (s *Subject) All(resourceType string) []*tfplan.Resource {
	return Where(s.Resources, func(r *tfplan.Resource) bool { return r.Type == resourceType })
}

// One returns the current resource of a type, or nil.
func (s *Subject) One(resourceType string) *tfplan.Resource {
	var found *tfplan.Resource
	for _, r := range s.All(resourceType) {
		if r.Deposed == "" && (found == nil || r.Stays()) {
			found = r
		}
	}
	return found
}

// Main returns the resource that the object stands or falls with, or nil. For an object whose main
// resource is kept elsewhere, that is the terraform_data which stands in for it.
func (s *Subject) Main() *tfplan.Resource {
	if !s.Ours() {
		return s.Resources[0]
	}
	info := s.Report.Object.Kind.Info()
	if standIn := s.One(address.TypeData); info.MayBeElsewhere && standIn.Stays() {
		return standIn
	}
	return s.One(info.Main)
}

// Alias returns "as NAME" if r is to have a name that is not the object's key.
func (s *Subject) Alias(r *tfplan.Resource) string {
	if name := r.After().At("name"); name.Text() != s.Report.Object.Key {
		return "as " + name.String()
	}
	return ""
}

// Note adds a sentence to the subject's report.
func (s *Subject) Note(format string, args ...any) {
	s.Report.Notes = append(s.Report.Notes, fmt.Sprintf(format, args...))
}

// Refusal returns a refusal whose cause is said of the subject, as in "would be deleted".
func (s *Subject) Refusal(kind Kind, cause, remedy string) Refusal {
	return Refusal{Kind: kind, Objects: []string{s.String()}, Cause: s.String() + " " + cause + ".", Remedy: remedy}
}

// Names returns the addresses under which reports show the subjects.
func Names(subjects []*Subject) []string {
	var names []string
	for _, s := range subjects {
		names = append(names, s.String())
	}
	return names
}

// action says what happens to the subject as a whole, with no thought of whether it was asked for.
func (s *Subject) action() Action {
	main := s.Main()
	switch {
	case len(s.Resources) == 0, slices.ContainsFunc(s.Resources, func(r *tfplan.Resource) bool { return r.Is(tfplan.UnknownOp) }):
		return Unknown
	case main == nil && !s.Configured:
		return ActionOf(s.Resources[0])
	case ActionOf(main) != None && ActionOf(main) != Move && judged(main):
		return ActionOf(main)
	}
	action := None
	for _, r := range s.Resources {
		switch {
		case ActionOf(r) == Move:
			action = Move
		case ActionOf(r) != None && judged(r):
			return Update
		}
	}
	return action
}

// ActionOf says what happens to a resource, with no thought of whether it was asked for.
func ActionOf(r *tfplan.Resource) Action {
	switch {
	case r.Is(tfplan.UnknownOp):
		return Unknown
	case r.Replaced():
		return Replace
	case r.Is(tfplan.Delete):
		return Delete
	case r.Is(tfplan.Forget):
		return Forget
	case r.Is(tfplan.Create):
		return Create
	case r.Imported():
		return Import
	case r.Is(tfplan.Update):
		return Update
	case r.Moved():
		return Move
	default:
		return None
	}
}
