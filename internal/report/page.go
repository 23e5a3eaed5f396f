package report

import (
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
)

// A page is a report before it has a format. All its strings are plain text.
type page struct {
	sections []section
	notes    []string
	outcome  string
	tone     tone
}

// A section is one stack.
type section struct {
	title   string
	notes   []string
	entries []entry
}

// An entry is one labelled line, with further lines under it.
type entry struct {
	label   string
	tone    tone
	text    string
	details []detail
}

type detail struct {
	depth int
	text  string
}

func (e *entry) add(lines ...string) {
	for _, line := range lines {
		e.details = append(e.details, detail{text: line})
	}
}

// addSome adds the start of a long list, and says how much is left out.
func (e *entry) addSome(lines []string) {
	e.add(lines[:min(len(lines), mostChanges)]...)
	if len(lines) > mostChanges {
		e.add(andMore(len(lines) - mostChanges))
	}
}

func andMore(n int) string { return fmt.Sprintf("and %d more, which --format json lists", n) }

// A tone is an ANSI style.
type tone string

const (
	plain   tone = ""
	strong  tone = "1"
	faint   tone = "2"
	good    tone = "32"
	caution tone = "33"
	waiting tone = "36"
	bad     tone = "1;31"
)

const labelWidth = len("redeploy  ")

func (p page) text(color bool) string {
	paint := func(t tone, s string) string {
		if s = escape.Terminal(s); color && t != plain {
			return "\x1b[" + string(t) + "m" + s + "\x1b[0m"
		}
		return s
	}
	var b strings.Builder
	for _, s := range p.sections {
		if s.title != "" {
			b.WriteString(paint(strong, s.title) + "\n")
		}
		for _, note := range s.notes {
			b.WriteString("  " + escape.Terminal(note) + "\n")
		}
		for _, e := range s.entries {
			b.WriteString("  " + paint(e.tone, e.label) + strings.Repeat(" ", max(1, labelWidth-len(e.label))) + escape.Terminal(e.text) + "\n")
			for _, d := range e.details {
				b.WriteString(strings.Repeat(" ", 2+labelWidth+2*d.depth) + escape.Terminal(d.text) + "\n")
			}
		}
		b.WriteString("\n")
	}
	for _, note := range p.notes {
		b.WriteString(escape.Terminal(note) + "\n")
	}
	b.WriteString(paint(p.tone, p.outcome) + "\n")
	return b.String()
}
