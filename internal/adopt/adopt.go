// Package adopt turns the state of another Terraform root, or what a cloud holds, into a config that
// takes its objects over as they are. It knows no cloud: each [Platform] reads its own resources.
//
// What a config cannot reproduce exactly is refused with the cause, since the first apply must
// change nothing that they do.
package adopt

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
)

// A Platform finds its own objects in a state.
type Platform struct {
	Name address.Platform
	// Section takes or refuses each object, and returns the platform's part of the config.
	Section func(*Adoption) Mapping
	// Live reads the objects from the cloud, with the attributes that a state would have. It may be nil.
	Live func(context.Context) ([]*Resource, error)
}

// An Adoption is what can be taken over from one state.
type Adoption struct {
	Adopted   []Adopted
	Refused   []Refusal
	Resources []*Resource // all of the state's

	outcomes map[*Resource]outcome           // the others are left alone
	reasons  map[string]string               // by resource type
	leftFor  map[*Resource]string            // reasons that override those
	spare    map[*Resource]bool              // see ExplainUnneeded
	modules  map[string]func(*Resource) bool // see ForgetModule
	sections Mapping
	secrets  []secret
	known    []secret // all of the state's, once they have been found
	notes    []string
}

// An Adopted is an object of the new config.
type Adopted struct {
	Object address.Object
	From   string // its address in the old root
}

// A Refusal is something that standpat could manage, but cannot take over as it is.
type Refusal struct {
	From  string
	Cause error // with its remedy
}

type outcome int

const (
	leftAlone outcome = iota
	adopted
	refused
)

// New finds what the platforms can take over among the resources of a state.
func New(resources []*Resource, platforms []Platform) *Adoption {
	a := readPlatforms(resources, platforms, nil)
	if len(a.secrets) > 0 {
		// A secret may stand again in a script or a URL that was read before it.
		return readPlatforms(resources, platforms, a.secrets)
	}
	return a
}

func readPlatforms(resources []*Resource, platforms []Platform, known []secret) *Adoption {
	a := &Adoption{
		Resources: resources, known: known,
		outcomes: map[*Resource]outcome{}, reasons: map[string]string{}, leftFor: map[*Resource]string{},
		spare: map[*Resource]bool{}, modules: map[string]func(*Resource) bool{},
	}
	a.sections.Set("version", 1)
	a.sections.Set("protect", true)
	for _, platform := range platforms {
		a.sections.Set(string(platform.Name), platform.Section(a))
	}
	slices.SortFunc(a.Adopted, func(x, y Adopted) int { return x.Object.Compare(y.Object) })
	return a
}

// OfType returns the state's resources of one type.
func (a *Adoption) OfType(resourceType string) []*Resource {
	return slices.DeleteFunc(slices.Clone(a.Resources), func(r *Resource) bool { return r.Type != resourceType })
}

// Take records that object is taken over, and is made of parts.
func (a *Adoption) Take(object address.Object, from string, parts ...*Resource) {
	a.Adopted = append(a.Adopted, Adopted{Object: object, From: from})
	for _, part := range parts {
		a.outcomes[part] = adopted
	}
}

// Refuse records why something that is made of parts cannot be taken over.
func (a *Adoption) Refuse(from string, cause error, parts ...*Resource) {
	a.Refused = append(a.Refused, Refusal{From: from, Cause: cause})
	for _, part := range parts {
		a.outcomes[part] = refused
	}
}

// Try calls read. If that fails, it refuses r, and drops the secrets and notes that read has added.
func (a *Adoption) Try(r *Resource, read func() error) (ok bool) {
	secrets, notes := len(a.secrets), len(a.notes)
	err := read()
	if err != nil {
		a.secrets, a.notes = a.secrets[:secrets], a.notes[:notes]
		a.Refuse(r.Address(), err, r)
	}
	return err == nil
}

// ExplainLeft gives the reason to report for the resources of a type that are neither taken nor refused.
func (a *Adoption) ExplainLeft(resourceType, reason string) { a.reasons[resourceType] = reason }

// ExplainOneLeft gives the reason to report for one resource that is neither taken nor refused.
func (a *Adoption) ExplainOneLeft(r *Resource, reason string) { a.leftFor[r] = reason }

// ExplainUnneeded is ExplainOneLeft for a resource that the adopted objects will no longer need, so the report does not say to keep it.
func (a *Adoption) ExplainUnneeded(r *Resource, reason string) {
	a.leftFor[r], a.spare[r] = reason, true
}

// Note adds a step to take before the first apply.
func (a *Adoption) Note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}
