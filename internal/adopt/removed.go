package adopt

import (
	"fmt"
	"slices"
	"strings"
)

// ForgetModule has the old root forget a call of a module as a whole, since nobody can delete one
// block from a vendor's module. A changed copy that holds more than the usual parts is left in place.
func (a *Adoption) ForgetModule(call string, usual func(*Resource) bool) { a.modules[call] = usual }

// removedFrom returns the addresses that the old root must forget. A removed block takes no instance
// keys, so each stands for all instances of a resource, or of a call of a module.
func (a *Adoption) removedFrom() []string {
	var wholeModules []string
	for call, usual := range a.modules {
		foreign := func(r *Resource) bool { return covers(call, r.Block()) && a.outcomes[r] == leftAlone && !usual(r) }
		if call != "" && !slices.ContainsFunc(a.Resources, foreign) {
			wholeModules = append(wholeModules, call)
		}
	}
	from := slices.Clone(wholeModules)
	for _, r := range a.Resources {
		if a.outcomes[r] == adopted && !coveredBy(wholeModules, r.Block()) {
			from = append(from, r.Block())
		}
	}
	slices.Sort(from)
	return slices.Compact(from)
}

func (a *Adoption) notAdopted() []*Resource {
	return slices.DeleteFunc(slices.Clone(a.Resources), func(r *Resource) bool { return a.outcomes[r] == adopted })
}

func covers(from, block string) bool { return block == from || strings.HasPrefix(block, from+".") }

func coveredBy(removed []string, block string) bool {
	return slices.ContainsFunc(removed, func(from string) bool { return covers(from, block) })
}

func (a *Adoption) removedBlocks() []byte {
	text := []byte(`# These blocks make the old root forget what standpat has taken over, and destroy nothing.
# Add them to that root in the same change that deletes the blocks which they name.
`)
	left := a.notAdopted()
	for _, from := range a.removedFrom() {
		text = append(text, '\n')
		for _, r := range left {
			if covers(from, r.Block()) {
				text = fmt.Appendf(text, "# This also forgets %s, which standpat does not take over.\n", r.Address())
			}
		}
		text = fmt.Appendf(text, "removed {\n  from = %s\n\n  lifecycle {\n    destroy = false\n  }\n}\n", from)
	}
	return text
}
