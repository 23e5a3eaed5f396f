package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
)

func (p page) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n", inline(p.outcome))
	for _, s := range p.sections {
		if s.title != "" {
			fmt.Fprintf(&b, "\n### %s\n", inline(s.title))
		}
		for _, note := range s.notes {
			fmt.Fprintf(&b, "\n%s\n", inline(note))
		}
		if len(s.entries) > 0 {
			b.WriteString("\n")
		}
		for _, e := range s.entries {
			fmt.Fprintf(&b, "- **%s** %s\n", e.label, inline(e.text))
			for _, d := range e.details {
				fmt.Fprintf(&b, "%s  - %s\n", strings.Repeat("  ", d.depth), inline(d.text))
			}
		}
	}
	for _, note := range p.notes {
		fmt.Fprintf(&b, "\n%s\n", inline(note))
	}
	return b.String()
}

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
