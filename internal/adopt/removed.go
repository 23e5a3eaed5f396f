package adopt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/adopt/state"
)

// removedFrom returns the addresses that the old root must forget. A removed block takes no instance
// keys, so each stands for all instances of a resource, or of a call of the vendor's module.
func (a *Adoption) removedFrom() []string {
	// Nobody can delete one block from the vendor's module, but a changed copy may hold more than a firewall.
	wholeModules := slices.DeleteFunc(slices.Clone(a.modules), func(call string) bool {
		return call == "" || slices.ContainsFunc(a.resources, func(r *state.Resource) bool {
			return covers(call, r.Block()) && a.settled[r] == leftAlone && !isVendorPart(r)
		})
	})
	from := slices.Clone(wholeModules)
	for _, r := range a.resources {
		if a.settled[r] == adopted && !coveredBy(wholeModules, r.Block()) {
			from = append(from, r.Block())
		}
	}
	slices.Sort(from)
	return slices.Compact(from)
}

func (a *Adoption) notAdopted() []*state.Resource {
	return slices.DeleteFunc(slices.Clone(a.resources), func(r *state.Resource) bool { return a.settled[r] == adopted })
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
