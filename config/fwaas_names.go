package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/text/problem"
)

// maxCompared bounds the search for misspelt names, which compares them in pairs.
const maxCompared = 1000

// checkOverrides warns of a network or a service that nothing uses, if another file has one of
// nearly that name. A slip in an override would otherwise leave the inherited one in force, unseen.
func (f *FWaaS) checkOverrides(at document.Value) {
	used := f.usedNames()
	for _, section := range []document.Value{at.Get("networks"), at.Get("services")} {
		names := section.Keys()
		if len(names) > maxCompared {
			continue
		}
		for _, name := range names {
			if used[name] {
				continue
			}
			file := section.Get(name).Position().File
			others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !used[other] || section.Get(other).Position().File == file })
			if meant := problem.Misspelt(name, others); meant != "" {
				section.Get(name).Warn(fmt.Errorf("nothing uses %q, and it does not replace %q; correct the name if it is meant to", name, meant))
			}
		}
	}
}

// usedNames returns the words in networks, rules and expectations that may name a network or a service.
func (f *FWaaS) usedNames() map[string]bool {
	used := map[string]bool{}
	add := func(lists ...[]string) {
		for _, list := range lists {
			for _, word := range list {
				used[word] = true
			}
		}
	}
	for _, members := range f.Networks {
		add(members)
	}
	for _, policy := range f.Policies {
		for _, rule := range policy.Rules {
			add(rule.Source, rule.Destination, rule.Service)
		}
		for _, expected := range policy.Expect {
			add(strings.FieldsFunc(expected.Flow, func(r rune) bool { return strings.ContainsRune(" ,:[]", r) }))
		}
	}
	return used
}
