// Package prose puts lists and numbers as the sentences of messages and reports have them.
package prose

import (
	"fmt"
	"strings"
)

// And returns "a, b and c".
func And[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// Some is [And] for a list that may be long, which ends as in "d, e and 40 more".
func Some(words []string) string {
	const most = 6
	if len(words) > most {
		words = append(words[:most-1:most-1], fmt.Sprintf("%d more", len(words)-most+1))
	}
	return And(words)
}

// Count returns "1 rule" or "2 rules".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
