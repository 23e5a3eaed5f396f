package problem

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	maxListed  = 12  // a longer list of choices is noise
	maxCompare = 256 // comparing costs the product of both lengths
)

// Suggest returns the remedy for an unknown word: the nearest known one, or else the choices.
// It is never empty, and is meant to follow a semicolon.
func Suggest(word string, known []string) string {
	if len(known) == 0 {
		return "none is defined"
	}
	known = slices.Sorted(slices.Values(known))
	nearest, best := "", 0.55
	for _, candidate := range known {
		if len(word) > maxCompare || len(candidate) > maxCompare {
			continue
		}
		if score := levenshtein.Match(strings.ToLower(word), strings.ToLower(candidate), nil); score > best {
			nearest, best = candidate, score
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) > maxListed:
		return fmt.Sprintf("choose from %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	default:
		return "choose from " + strings.Join(known, ", ")
	}
}
