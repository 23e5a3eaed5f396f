// Package adopt turns the state of another Terraform root into a config that takes its objects over
// as they are. It reads nothing but that state, and calls no API.
//
// What a config cannot reproduce exactly is refused with the cause, since the first apply must
// change nothing.
package adopt

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/adopt/state"
	"github.com/standpat/standpat/internal/model/address"
)

// An Adoption is what can be taken over from one state.
type Adoption struct {
	Adopted []Adopted
	Refused []Refusal

	resources []*state.Resource
	settled   map[*state.Resource]outcome // the others are left alone
	modules   []string                    // calls of the vendor's module
	sections  mapping
	secrets   []secret
	known     []secret // all of the state's, once they have been found
	notes     []string // what to know before the first apply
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

// New finds what can be taken over among the resources of a state.
func New(resources []*state.Resource) *Adoption {
	a := survey(resources, nil)
	if len(a.secrets) > 0 {
		// A secret may stand again in a script or a URL that was read before it.
		return survey(resources, a.secrets)
	}
	return a
}

func survey(resources []*state.Resource, known []secret) *Adoption {
	a := &Adoption{resources: resources, settled: map[*state.Resource]outcome{}, known: known}
	a.sections.set("version", 1)
	a.sections.set(string(address.VMSeries), a.adoptFirewalls())
	a.sections.set(string(address.OneFlow), a.adoptServices())
	a.sections.set(string(address.FWaaS), a.adoptPolicies())
	slices.SortFunc(a.Adopted, func(x, y Adopted) int { return x.Object.Compare(y.Object) })
	return a
}

// adopt records that object is made of parts.
func (a *Adoption) adopt(object address.Object, from string, parts ...*state.Resource) {
	a.Adopted = append(a.Adopted, Adopted{Object: object, From: from})
	for _, part := range parts {
		a.settled[part] = adopted
	}
}

func (a *Adoption) refuse(from string, cause error, parts ...*state.Resource) {
	a.Refused = append(a.Refused, Refusal{From: from, Cause: cause})
	for _, part := range parts {
		a.settled[part] = refused
	}
}

func (a *Adoption) ofType(resourceType string) []*state.Resource {
	return slices.DeleteFunc(slices.Clone(a.resources), func(r *state.Resource) bool { return r.Type != resourceType })
}

// read decodes a resource that is fit to be taken over. Only the attributes in maySecret may be sensitive.
func read[T any](r *state.Resource, maySecret ...string) (values T, err error) {
	switch {
	case r.Tainted:
		return values, fmt.Errorf("%s is tainted, so it may be half made; apply the old root, or untaint it", r.Address())
	case r.Deposed:
		return values, fmt.Errorf("%s has a deposed object that waits to be deleted; apply the old root", r.Address())
	case json.Unmarshal(r.Values, &values) != nil || !r.IsSet("id"):
		return values, fmt.Errorf("%s does not have the attributes that its provider writes today; refresh the old root with a current provider", r.Address())
	}
	var exposed []string
	for _, path := range r.Sensitive {
		if len(path) > 0 && !slices.Contains(maySecret, path[0]) && r.IsSet(path...) {
			exposed = append(exposed, path[0])
		}
	}
	if len(exposed) > 0 {
		return values, fmt.Errorf("%q of %s is marked sensitive, and a config would hold it in clear; "+
			"move any secret out of it, wrap the rest in nonsensitive(), and apply the old root",
			slices.Min(exposed), r.Address())
	}
	return values, nil
}

// checkUnset refuses settings that a config has no key for. Each is a path with dots.
func checkUnset(r *state.Resource, settings ...string) error {
	var faults []error
	for _, setting := range settings {
		if r.IsSet(strings.Split(setting, ".")...) {
			faults = append(faults, fmt.Errorf("%s has %s, which a config cannot set; remove it first, or leave this object where it is",
				r.Address(), strings.ReplaceAll(setting, ".*", "")))
		}
	}
	return errors.Join(faults...)
}

// peek decodes as much of a resource as it can, fit to be taken over or not.
func peek[T any](r *state.Resource) (values T) {
	_ = json.Unmarshal(r.Values, &values) // read reports it
	return values
}
