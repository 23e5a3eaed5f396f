package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/policy"
)

// A page is a report being written as text or as Markdown.
//
// Plans and statuses come as whole sentences that may hold users' text anywhere, so section, remark
// and conclude escape what they are given. The other methods do not: each name in their lines must
// have come through [page.name].
type page struct {
	lines           []string
	markdown, color bool
	all             bool                        // an analysis lists everything
	named           func(policy.Traffic) string // writes traffic with the names of networks and services
	leftOut         map[any]bool                // see [page.fit]
}

const asJSON = "--format json"

// shorten returns the first limit items, each as a line with further lines under it, and then says
// that flag lists the rest.
func shorten[T any](items []T, limit int, flag string, lines func(T) []string) (details []detail) {
	for _, item := range items[:min(len(items), limit)] {
		for i, line := range lines(item) {
			details = append(details, detail{depth: min(i, 1), text: line})
		}
	}
	if len(items) > limit {
		details = append(details, detail{text: fmt.Sprintf("and %d more, which %s lists", len(items)-limit, flag)})
	}
	return details
}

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

func (p *page) paint(t tone, s string) string {
	if p.color && !p.markdown && t != plain {
		return "\x1b[" + string(t) + "m" + s + "\x1b[0m"
	}
	return s
}

// add adds a line in the form for the page's format.
func (p *page) add(text, markdown string) {
	if p.markdown {
		text = markdown
	}
	p.lines = append(p.lines, text)
}

// gap leaves one empty line, except at the top.
func (p *page) gap() {
	if len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
		p.add("", "")
	}
}

// paragraph adds a line that Markdown must not join to those around it.
func (p *page) paragraph(text, markdown string) {
	p.endBlock()
	p.add(text, markdown)
	p.endBlock()
}

func (p *page) endBlock() {
	if p.markdown {
		p.gap()
	}
}

func (p *page) title(line string)   { p.gap(); p.paragraph(p.paint(strong, line), "### "+line) }
func (p *page) note(line string)    { p.paragraph("  "+line, line) }
func (p *page) outcome(line string) { p.gap(); p.add(line, "**"+line+"**") }

// list adds details under a heading, unless there are none.
func (p *page) list(heading string, details []detail) {
	if len(details) == 0 {
		return
	}
	p.paragraph("  "+heading, "**"+heading+"**")
	for _, d := range details {
		indent := strings.Repeat("  ", d.depth)
		p.add("    "+indent+d.text, indent+"- "+d.text)
	}
	p.endBlock()
}

// remark adds a sentence that is about no one section.
func (p *page) remark(line string) { p.paragraph(p.sentence(line), p.sentence(line)) }

// conclude puts the outcome where it is seen first: last on a terminal, and first in a pull request.
func (p *page) conclude(line string, t tone) {
	if line = p.sentence(line); !p.markdown {
		p.lines = append(p.lines, p.paint(t, line))
		return
	}
	p.lines = slices.Insert(p.lines, 0, "**"+line+"**", "")
	p.lines = p.lines[:len(p.lines)-1] // the gap after the last block
}

// sentence escapes a line of plain text.
func (p *page) sentence(line string) string {
	if p.markdown {
		return inline(line)
	}
	return escape.Terminal(line)
}

// name escapes a name, which Markdown sets as code.
func (p *page) name(s string) string {
	if s = escape.Terminal(s); p.markdown {
		return escape.Code(s)
	}
	return s
}
