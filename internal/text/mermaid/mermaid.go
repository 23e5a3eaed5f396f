// Package mermaid writes flowcharts in Mermaid's syntax, in which whatever a label holds stays text.
// It knows nothing of what is drawn.
package mermaid

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/standpat/standpat/internal/text/escape"
)

// A Shape is the outline of a node, as the format of its label.
type Shape string

// The shapes.
const (
	Rectangle Shape = `["%s"]`
	Rounded   Shape = `(["%s"])`
	Hexagon   Shape = `{{"%s"}}`
	Cylinder  Shape = `[("%s")]`
)

// A Line is the way in which two nodes are joined.
type Line string

// The lines.
const (
	Arrow  Line = "-->"
	Plain  Line = "---"
	Dotted Line = "-.->"
)

// A Node is a shape with a label, or a box around other nodes. The chart itself is the outermost box.
type Node struct {
	id, label string
	shape     Shape // empty for a box
	inside    []*Node
	chart     *chart
}

type chart struct {
	nodes int
	links []string
}

// NewChart returns an empty chart, which runs from left to right.
func NewChart() *Node { return &Node{chart: &chart{}} }

// Add puts a node into the box n. Its label has the lines that are not empty.
func (n *Node) Add(shape Shape, lines ...string) *Node {
	n.chart.nodes++
	added := &Node{id: fmt.Sprint("n", n.chart.nodes), label: label(lines...), shape: shape, chart: n.chart}
	n.inside = append(n.inside, added)
	return added
}

// Box puts a box into the box n. One that stays empty is not drawn, so nothing may link to it.
func (n *Node) Box(title string) *Node { return n.Add("", title) }

// Link draws a line from n to another node. Its text may be empty.
func (n *Node) Link(line Line, text string, to *Node) {
	if text != "" {
		text = `|"` + label(text) + `"|`
	}
	n.chart.links = append(n.chart.links, fmt.Sprintf("  %s %s%s %s\n", n.id, line, text, to.id))
}

// String returns the chart that n is.
func (n *Node) String() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	n.writeInside(&b, "  ")
	// Links come last, since one inside a box would pull both of its ends into that box.
	return b.String() + strings.Join(n.chart.links, "")
}

func (n *Node) writeInside(b *strings.Builder, indent string) {
	for _, node := range n.inside {
		switch {
		case node.shape != "":
			fmt.Fprintf(b, "%s%s"+string(node.shape)+"\n", indent, node.id, node.label)
		case len(node.inside) > 0:
			fmt.Fprintf(b, "%ssubgraph %s[\"%s\"]\n", indent, node.id, node.label)
			node.writeInside(b, indent+"  ")
			fmt.Fprintf(b, "%send\n", indent)
		}
	}
}

// Between quotes too, Mermaid takes "direction TB" for a statement, and Markdown takes www. for a link.
var keywords = strings.NewReplacer("direction ", "direction#32;", "www.", "www#46;")

// label writes as a character code whatever could mean something to Mermaid, Markdown or HTML.
func label(lines ...string) string {
	var written []string
	for _, line := range lines {
		var b strings.Builder
		for _, r := range escape.Terminal(line) {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,./-", r) {
				b.WriteRune(r)
			} else {
				fmt.Fprintf(&b, "#%d;", r)
			}
		}
		if line != "" {
			written = append(written, keywords.Replace(b.String()))
		}
	}
	return strings.Join(written, "<br>")
}
