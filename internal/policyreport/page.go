package policyreport

import (
	"fmt"
	"iter"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

// A page is a report being written as text or as Markdown. Its lines are not escaped, so every
// name in one must have come through the method name.
type page struct {
	strings.Builder
	markdown bool
}

// write adds a line in the form for the page's format.
func (p *page) write(text, markdown, line string) {
	if p.markdown {
		text = markdown
	}
	fmt.Fprintf(p, text, line)
}

// gap leaves one empty line, except at the top.
func (p *page) gap() {
	if p.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.WriteString("\n")
	}
}

func (p *page) title(line string)   { p.gap(); p.write("%s\n", "### %s\n\n", line) }
func (p *page) outcome(line string) { p.gap(); p.write("%s\n", "**%s**\n", line) }
func (p *page) note(line string)    { p.write("  %s\n", "%s\n\n", line) }

// list adds a heading and the first limit of n items, each of which is a line and its details.
func (p *page) list(heading string, n, limit int, item func(i int) []string) {
	if n == 0 {
		return
	}
	p.write("  %s\n", "**%s**\n\n", heading)
	for i := range min(n, limit) {
		lines := item(i)
		p.write("    %s\n", "- %s\n", lines[0])
		for _, detail := range lines[1:] {
			p.write("      %s\n", "  - %s\n", detail)
		}
	}
	if n > limit {
		p.write("    %s\n", "- %s\n", fmt.Sprintf("and %d more, which %s lists", n-limit, p.name("--format json")))
	}
	if p.markdown {
		p.gap()
	}
}

func (p *page) name(s string) string {
	if s = escape.Terminal(s); p.markdown {
		return escape.Code(s)
	}
	return s
}

// names returns text such as "a, b and c".
func (p *page) names(names []string) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = p.name(name)
	}
	return prose.Some(words)
}

func (p *page) decision(d policy.Decision) string {
	if d.Rule != "" {
		d.Rule = p.name(d.Rule)
	}
	return d.String()
}

// traffic returns the lines of an item about some traffic, with an example unless it is one packet.
func (p *page) traffic(t policy.Traffic, verdicts string, example policy.Packet) []string {
	lines := []string{p.packets(t), verdicts}
	if packet := p.packets(example); packet != lines[0] {
		lines = append(lines, "such as "+packet)
	}
	return lines
}

// packets shows a packet or some traffic, whose text is only ever protocols, addresses and ports.
func (p *page) packets(v fmt.Stringer) string {
	const limit = 240
	text, suffix := v.String(), ""
	if len(text) > limit {
		// The cut falls between values, so that none reads as another.
		text, suffix = text[:strings.LastIndexAny(text[:limit], ", ")+1]+"...", " (cut short)"
	}
	if p.markdown {
		text = "`" + text + "`"
	}
	return text + suffix
}

// runs yields each run of consecutive items that share a key, with that key.
func runs[T any](items []T, key func(T) string) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) {
		for len(items) > 0 {
			n := 1
			for n < len(items) && key(items[n]) == key(items[0]) {
				n++
			}
			if !yield(key(items[0]), items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
