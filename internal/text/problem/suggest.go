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
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	known = slices.Sorted(slices.Values(known))
	if len(known) > maxListed {
		return fmt.Sprintf("choose from %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	}
	return "choose from " + strings.Join(known, ", ")
}

// Nearest returns the known word that an unknown one is probably meant to be, or "".
func Nearest(word string, known []string) string { return nearestAbove(0.55, word, known) }

// Misspelt is Nearest for a word that may well be right as it is. It returns only one that is a slip away.
func Misspelt(word string, known []string) string {
	if slices.Contains(known, word) {
		return ""
	}
	return nearestAbove(0.75, word, known)
}

func nearestAbove(best float64, word string, known []string) (nearest string) {
	for _, candidate := range known {
		score := likeness(strings.ToLower(word), strings.ToLower(candidate))
		if score > best || score == best && candidate < nearest {
			nearest, best = candidate, score
		}
	}
	return nearest
}

// likeness runs from 0 to 1.
func likeness(a, b string) float64 {
	switch {
	case len(a) > maxCompare || len(b) > maxCompare:
		return 0
	case swapped(a, b): // one slip of the fingers, but two edits, which is half of a short word
		return 0.99
	}
	return levenshtein.Match(a, b, nil)
}

// swapped reports whether a is b with two neighbouring letters exchanged.
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
