package report

import (
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/policy"
)

// sharedNames returns the networks and services of both sections, except those whose meaning differs between them.
func sharedNames(before, after config.FWaaS) (policy.Names, error) {
	was, beforeErr := namesOf(before)
	is, afterErr := namesOf(after)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return policy.Names{}, err
	}
	return policy.Names{Networks: unionUnlessChanged(was.Networks, is.Networks), Services: unionUnlessChanged(was.Services, is.Services)}, nil
}

// unionUnlessChanged adds the entries of was to is, and drops each key that has different values in the two.
func unionUnlessChanged[T any](was, is map[string]T) map[string]T {
	for name, old := range was {
		if now, stays := is[name]; stays && !reflect.DeepEqual(old, now) {
			delete(is, name)
		} else {
			is[name] = old
		}
	}
	return is
}

// A rename is a rule that has a new name, and the same verdict for the same packets.
type rename struct {
	Policy string `json:"policy"`
	From   string `json:"from"`
	To     string `json:"to"`
}

func renames(key string, before, after []policy.Rule) []rename {
	gone := map[string][]string{} // the names that only the old list has, by content
	for name, content := range onlyIn(before, after) {
		gone[content] = append(gone[content], name)
	}
	var found []rename
	for name, content := range onlyIn(after, before) {
		if old := gone[content]; len(old) > 0 {
			found, gone[content] = append(found, rename{key, old[0], name}), old[1:]
		}
	}
	return found
}

// onlyIn yields the name and content of each rule whose name the others lack.
func onlyIn(rules, others []policy.Rule) iter.Seq2[string, string] {
	taken := make(map[string]bool, len(others))
	for _, rule := range others {
		taken[rule.Name] = true
	}
	return func(yield func(string, string) bool) {
		for name, parts := range runs(rules, func(r policy.Rule) string { return r.Name }) {
			if !taken[name] && !yield(name, fmt.Sprint(parts[0].Verdict, each(parts, func(r policy.Rule) policy.Flow { return r.Match }))) {
				return
			}
		}
	}
}
