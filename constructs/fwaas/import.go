package fwaas

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// A PolicyImport names a live policy and its rules. It can be removed once it has been applied.
type PolicyImport struct {
	// ID is the policy's ID in Neutron. It is required.
	ID string `yaml:"id"`

	// Rules has the ID of each live rule, under the key NAME@HASH of the rule that it was written for.
	// An entry counts only until that rule is edited. A rule without one is created.
	Rules map[string]string `yaml:"rules"`

	// Leave has the IDs of live rules that the import takes out of the policy and leaves in Neutron. Each
	// must be disabled, or have an equal rule created in its place. Without it the import writes nothing.
	Leave []string `yaml:"leave"`
}

// A GroupImport names a live firewall group. It can be removed once it has been applied.
type GroupImport struct {
	// ID is the group's ID in Neutron. It is required.
	ID string `yaml:"id"`
}

func (i *PolicyImport) validate() error {
	if i == nil {
		return nil
	}
	var problems problem.List
	problems.Nest(problem.At("id"), checkImportID(i.ID))
	keyOf := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(i.Rules)) {
		at, id := problem.At("rules", key), i.Rules[key]
		if _, hash := address.CutDigest(key); hash == "" {
			problems.Add(at, "%q does not say which content the rule had; write NAME@HASH, as standpat adopt does", key)
		}
		if other, taken := keyOf[id]; taken {
			problems.Add(at, "%q has this ID too, and editing either would delete both; remove one entry", other)
		}
		keyOf[id] = key
		problems.Nest(at, checkImportID(id))
	}
	for n, id := range i.Leave {
		if key, taken := keyOf[id]; taken {
			problems.Add(problem.At("leave", n), "%q has this ID too, and a rule cannot be both taken over and left; remove one entry", key)
		}
		problems.Nest(problem.At("leave", n), checkImportID(id))
	}
	return problems.Err()
}

// stale warns of the entries whose key is not among the current ones.
func (i *PolicyImport) stale(current []string) []error {
	left := maps.Clone(i.Rules)
	for _, key := range current {
		delete(left, key)
	}
	var warnings []error
	for _, key := range slices.Sorted(maps.Keys(left)) {
		name, _ := address.CutDigest(key)
		warnings = append(warnings, problem.Problem{
			Path:    problem.At("import", "rules", key),
			Message: fmt.Sprintf("the rule %q has changed or gone since this entry was written, so it is not used; remove the entry", name),
		})
	}
	return warnings
}

func checkImportID(id string) error {
	if !token.Known(id) {
		return errors.New("the ID to import cannot be a secret or a reference; write the ID itself")
	}
	return checkID(id)
}

// checkID checks the ID of something in Neutron, which may be a reference.
func checkID(id string) error {
	switch {
	case token.HasSecret(id):
		return errors.New("an ID cannot be a secret; write the ID itself")
	case id == "":
		return errors.New("the ID is missing; give the one that Neutron shows")
	case strings.ContainsFunc(id, func(r rune) bool { return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) }):
		return fmt.Errorf("%q is not an ID; give the one that Neutron shows", id)
	}
	return nil
}
