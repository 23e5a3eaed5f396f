package report

import (
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
)

var (
	// A plain word has none of the characters that start markup, a link, a mention or an emoji.
	plainWord = regexp.MustCompile(`^[\pL\pN][\pL\pN'-]*$`)
	// The punctuation around a word stays outside its code span.
	word = regexp.MustCompile(`^(\(*)(.*?)([),.:;]*)$`)
	// What the reader is to type ends its line.
	typed = regexp.MustCompile(`^(.*\b(?:run|config|pass): )(.+)$`)
	// A number and a dot would start a list.
	numbered = regexp.MustCompile(`^\d+[.)]$`)
)

// inline turns a line of plain text into Markdown that shows that text. It lists what is safe,
// and sets all else as code.
func inline(line string) string {
	line = escape.Terminal(line)
	command := ""
	if match := typed.FindStringSubmatch(line); match != nil && escape.Tame(match[2]) {
		line, command = match[1], " "+escape.Code(match[2])
	}
	words := strings.Fields(line)
	for i, w := range words {
		switch parts := word.FindStringSubmatch(w); {
		case w == arrow:
			words[i] = "→"
		case parts[2] == "", i == 0 && numbered.MatchString(w):
			words[i] = escape.Code(w)
		case !plainWord.MatchString(parts[2]):
			words[i] = parts[1] + escape.Code(parts[2]) + parts[3]
		}
	}
	return strings.Join(words, " ") + command
}
