package prose

import (
	"strings"
	"testing"
)

func TestSome(t *testing.T) {
	for words, want := range map[string]string{
		"":              "",
		"a":             "a",
		"a b":           "a and b",
		"a b c d e f":   "a, b, c, d, e and f",
		"a b c d e f g": "a, b, c, d, e and 2 more",
	} {
		given := strings.Fields(words)
		if got := Some(given); got != want || strings.Join(given, " ") != words {
			t.Errorf("Some(%s) = %q and leaves %q, want %q", words, got, given, want)
		}
	}
}
