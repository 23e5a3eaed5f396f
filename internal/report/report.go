// Package report shows what the guard found, and what the analyses of package policy say of an
// environment: as text for a terminal, as Markdown for a pull request, and as JSON for programs.
//
// It judges no plan, and trusts no string that it is given to be free of markup or control characters.
package report

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/standpat/standpat/internal/guard"
)

// A Format is a value of --format.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	JSON     Format = "json"
	CSV      Format = "csv" // only for [Show]
)

// Options say how a report is written.
type Options struct {
	Format Format // Text if empty
	Color  bool   // see [Color]
	All    bool   // an analysis shortens nothing

	// Flags pick the environment in the commands that a report suggests, as in "--env prod".
	Flags string

	// App is the command of the CDKTF app that made the stacks, which takes the place of Flags.
	App string

	// SavedPlan is the folder of the plan that is being applied. A suggested apply names it too.
	SavedPlan string
}

// Color reports whether text written to w should have colour.
func Color(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}

// A Stack is one judged plan.
type Stack struct {
	Name   string   // without it, the name in the result
	Notes  []string // sentences about the stack, such as where its state is
	Result *guard.Result

	Terraform string // Terraform's own text of the plan, without secrets; empty unless it was asked for
}

// Plan writes what the plans would do, hold back and be refused for.
func Plan(w io.Writer, stacks []Stack, options Options) error {
	if options.Format == JSON {
		return writeJSON(w, planJSON(stacks, options))
	}
	return write(w, options, func(p *page) { showPlan(p, stacks, options) })
}

// Status writes what runs against what is wanted.
func Status(w io.Writer, stacks []Stack, options Options) error {
	if options.Format == JSON {
		return writeJSON(w, statusJSON(stacks, options))
	}
	return write(w, options, func(p *page) { showStatus(p, stacks, options) })
}

// Differs reports whether anything is down, or is known to differ from what is wanted, be it held or not.
func Differs(stacks []Stack) bool {
	return slices.ContainsFunc(stacks, func(s Stack) bool {
		return s.Result.Changes || s.Result.Holds() || slices.ContainsFunc(s.Result.Objects, func(o guard.Object) bool { return o.Down })
	})
}

func write(w io.Writer, options Options, show func(*page)) error {
	if !slices.Contains([]Format{"", Text, Markdown}, options.Format) {
		return fmt.Errorf("%q is not a format; use text, json or markdown", options.Format)
	}
	p := page{markdown: options.Format == Markdown, color: options.Color, all: options.All}
	show(&p)
	_, err := io.WriteString(w, strings.Join(p.lines, "\n")+"\n")
	return err
}
