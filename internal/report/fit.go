package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
)

// mostBytes keeps a plan in Markdown within GitHub's 65,536 characters for a comment, with room for
// what a pipeline puts around it.
const mostBytes = 64_000

// A weight says how much a reviewer needs a line. The lightest are left out first.
type weight int

const (
	terraformsOwn weight = iota - 2 // a line of Terraform's own plan
	listed                          // a line of what will exist or is lost
	ordinary                        // any other line; this is the zero value
	headline                        // the first line about an object
	opening                         // a line about traffic that is newly allowed, or about what faces the internet
	refusing                        // a line of a refusal
)

// A line is one that may be left out of a page.
type line struct {
	at     any // a pointer to what the page writes it from
	weight weight
	place  int // in its list, so that the longest lists are cut first
}

func weigh(texts []string, w weight) []line {
	lines := make([]line, len(texts))
	for i := range texts {
		lines[i] = line{&texts[i], w, i}
	}
	return lines
}

func linesOf(sections []section) []line {
	var lines []line
	for _, s := range sections {
		lines = slices.Concat(lines, weigh(s.notes, headline), weigh(s.terraform, terraformsOwn))
		for i := range s.entries {
			e := &s.entries[i]
			// An entry's first line weighs as much as the heaviest under it, so it is cut last.
			head := line{e, max(headline, e.weight), -1}
			for _, details := range [][]detail{e.details, e.listing} {
				for i := range details {
					lines = append(lines, line{&details[i], details[i].weight, i})
					head.weight = max(head.weight, details[i].weight)
				}
			}
			lines = append(lines, head)
		}
	}
	return lines
}

// fit writes the page, and leaves out as few lines as it must to stay within mostBytes. The page says
// so at each cut, and at its top.
func (p *page) fit(lines []line, write func(*page)) {
	slices.Reverse(lines) // of two that are alike, the later goes first
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Or(cmp.Compare(a.weight, b.weight), cmp.Compare(b.place, a.place)) })

	blank := *p
	fitsWithout := func(n int) bool {
		*p = blank
		p.leftOut = map[any]bool{}
		for _, l := range lines[:n] {
			p.leftOut[l.at] = true
		}
		if n > 0 {
			p.paragraph("", cutNotice(lines[:n]))
		}
		write(p)
		return len(strings.Join(p.lines, "\n")) < mostBytes
	}
	if !fitsWithout(0) {
		fitsWithout(sort.Search(len(lines), fitsWithout))
	}
}

func cutNotice(leftOut []line) string {
	counts := map[weight]int{}
	for _, l := range leftOut {
		counts[l.weight]++
	}
	var parts []string
	for _, kind := range []struct {
		weight weight
		what   string
	}{
		{refusing, "of refusals"}, {opening, "of what is newly allowed or public"}, {headline, "of objects and notes"},
		{ordinary, "of changes"}, {listed, "of what will exist or is lost"}, {terraformsOwn, "of Terraform's plan"},
	} {
		if n := counts[kind.weight]; n > 0 {
			parts = append(parts, prose.Count(n, "line")+" "+kind.what)
		}
	}
	notice := fmt.Sprintf("> **This report is cut short to fit in a comment.** It leaves out %s. `--format text` and `--format json` have them.", prose.And(parts))
	if counts[refusing]+counts[opening]+counts[headline] > 0 {
		notice += " **Do not approve the plan from this report alone.**"
	}
	return notice
}
