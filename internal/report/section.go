package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
)

// A section is one stack.
type section struct {
	title     string
	terraform []string // the lines of Terraform's own plan, if that was asked for
	notes     []string
	entries   []entry
}

// An entry is one labelled line, with further lines under it.
type entry struct {
	label   string
	tone    tone
	weight  weight
	text    string
	details []detail

	// Markdown folds the listing away under its heading.
	heading string
	listing []detail
}

type detail struct {
	depth  int
	text   string
	tone   tone
	weight weight
}

func (e *entry) add(lines ...string) {
	for _, line := range lines {
		e.details = append(e.details, detail{text: line, weight: e.weight})
	}
}

// addSome adds the start of a long list, and says how much is left out.
func (e *entry) addSome(lines []string) {
	e.details = append(e.details, shorten(lines, mostChanges, asJSON, func(line string) []string { return []string{line} })...)
}

const labelWidth = len("redeploy  ")

func (p *page) section(s section) {
	if s.title != "" {
		p.title(p.sentence(s.title))
	}
	p.terraformsPlan(s.terraform)
	notes, cutNotes := kept(p, s.notes)
	for _, note := range append(notes, cutShort(cutNotes, "note")...) {
		p.note(p.sentence(note))
	}
	entries, cutEntries := kept(p, s.entries)
	for _, e := range entries {
		p.entry(e)
	}
	for _, line := range cutShort(cutEntries, "item") {
		p.add("", "- "+line)
	}
	p.gap()
}

func (p *page) entry(e entry) {
	text, padding := p.sentence(e.text), strings.Repeat(" ", max(1, labelWidth-len(e.label)))
	p.add("  "+p.paint(e.tone, e.label)+padding+text, "- **"+e.label+"** "+text)
	switch {
	case len(e.listing) == 0:
		p.details(e.details, 0)
	case p.markdown:
		p.details(e.details, 0)
		p.lines = append(p.lines, "", "  <details><summary>"+e.heading+"</summary>", "")
		p.details(e.listing, 0)
		p.lines = append(p.lines, "", "  </details>")
	default: // a warning comes last, where a terminal leaves it in sight
		p.details([]detail{{text: e.heading + ":"}}, 0)
		p.details(e.listing, 1)
		p.details(e.details, 0)
	}
}

func (p *page) details(details []detail, depth int) {
	details, cut := kept(p, details)
	for _, line := range cutShort(cut, "line") {
		details = append(details, detail{text: line})
	}
	for _, d := range details {
		text, indent := p.sentence(d.text), strings.Repeat("  ", 1+depth+d.depth)
		p.add(strings.Repeat(" ", labelWidth)+indent+p.paint(d.tone, text), indent+"- "+text)
	}
}

func (p *page) terraformsPlan(lines []string) {
	if len(lines) == 0 {
		return
	}
	lines, cut := kept(p, lines)
	p.paragraph("  Terraform's plan:", "<details><summary>Terraform's plan</summary>")
	for _, line := range append(lines, cutShort(cut, "line")...) {
		// In Markdown the indent makes it code. Unlike a fence, that cannot be ended from within.
		line = strings.TrimRight("    "+escape.Terminal(line), " ")
		p.add(line, line)
	}
	p.gap()
	if p.markdown {
		p.paragraph("", "</details>")
	}
}

// kept returns the items that the page has room for, and the number of the others.
func kept[T any](p *page, items []T) (some []T, cut int) {
	for i := range items {
		if !p.leftOut[&items[i]] {
			some = append(some, items[i])
		}
	}
	return slices.Clip(some), len(items) - len(some)
}

// cutShort returns the line that stands for what is left out, if anything is.
func cutShort(cut int, noun string) []string {
	if cut == 0 {
		return nil
	}
	return []string{fmt.Sprintf("(%s left out)", prose.Count(cut, noun))}
}
