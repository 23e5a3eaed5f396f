package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
)

// ANSI styles.
const (
	bold  = "1"
	red   = "31"
	green = "32"
)

func paint(style, text string) string {
	out, err := os.Stdout.Stat()
	if err != nil || out.Mode()&os.ModeCharDevice == 0 || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func heading(title string) {
	fmt.Printf("\n%s\n%s\n", paint(bold, title), strings.Repeat("=", len(title)))
}

func prompt(command string) { fmt.Printf("\n%s\n", paint(bold, "$ "+command)) }

// block prints text indented, after an empty line.
func block(text string) {
	fmt.Println()
	indent(text)
}

func indent(text string) {
	for line := range strings.Lines(text) {
		fmt.Println(strings.TrimRight("  "+line, " \n"))
	}
}

func row(cells ...string) string { return strings.Join(cells, "\t") }

func table(rows []string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	w.Flush()
	indent(text.String())
}

func section(title string, rows []string) {
	block(paint(bold, title))
	table(rows)
}
