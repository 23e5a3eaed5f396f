package fwaas

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/standpat/standpat/internal/guard"
)

func TestUnmovedIsALargestCommonOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfDistinct(rapid.SampledFrom(strings.Split("abcdefgh", "")), rapid.ID)
		before, after := list.Draw(t, "before"), list.Draw(t, "after")
		stay := unmoved(before, after)
		kept := func(names []string) []string { return guard.Where(names, func(name string) bool { return stay[name] }) }
		if !slices.Equal(kept(before), kept(after)) || len(stay) != longestCommon(before, after) {
			t.Fatalf("%v stay", stay)
		}
	})
}

func longestCommon(a, b []string) int {
	switch {
	case len(a) == 0 || len(b) == 0:
		return 0
	case a[0] == b[0]:
		return 1 + longestCommon(a[1:], b[1:])
	default:
		return max(longestCommon(a[1:], b), longestCommon(a, b[1:]))
	}
}
