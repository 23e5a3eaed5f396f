package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/problem"
)

// Diagnostics gathers the errors and warnings of the files that make one config.
// The zero value is ready to use.
type Diagnostics struct {
	Files []string // each that was parsed, or that a value [Value.Reads]

	errors, warnings []finding
	seen             map[finding]bool
	unread           map[*node]bool      // values that did not decode, about which nothing more is worth saying
	meant            map[Position]string // for each unknown key, the one that it is read as, or ""
	variables        map[string]*node    // the first use of each Terraform variable
	shared           int                 // see [Value.Share]
}

type finding struct {
	at      Position
	path    string
	message string
}

const maxLine = 600

func (d *Diagnostics) add(to *[]finding, at Position, path problem.Path, message string) {
	// A value that several objects inherit is reported once, under the first of them.
	same := finding{at: at, message: message}
	if len(path) > 0 {
		same.path = fmt.Sprint(path[len(path)-1])
	}
	if d.seen[same] || len(*to) > problem.Enough {
		return
	}
	if d.seen == nil {
		d.seen = map[finding]bool{}
	}
	d.seen[same] = true
	*to = append(*to, finding{at: at, path: path.String(), message: message})
}

func (d *Diagnostics) errorf(at Position, format string, args ...any) {
	d.add(&d.errors, at, nil, fmt.Sprintf(format, args...))
}

func (d *Diagnostics) full() bool { return len(d.errors) > problem.Enough }

func (d *Diagnostics) markUnread(n *node) {
	if d.unread == nil {
		d.unread = map[*node]bool{}
	}
	d.unread[n] = true
}

// Err returns all errors, one to a line as FILE:LINE:COLUMN: what is wrong, or nil.
func (d *Diagnostics) Err() error {
	if len(d.errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines(d.errors, ""), "\n"))
}

// Warnings returns the warnings, each as FILE:LINE:COLUMN: warning: what is doubtful.
func (d *Diagnostics) Warnings() []string { return lines(d.warnings, "warning: ") }

func lines(findings []finding, label string) []string {
	sorted := slices.SortedStableFunc(slices.Values(findings[:min(len(findings), problem.Enough)]), func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.at.File, b.at.File), cmp.Compare(a.at.Line, b.at.Line), cmp.Compare(a.at.Column, b.at.Column))
	})
	var lines []string
	for _, f := range sorted {
		if f.path != "" {
			f.message = f.path + ": " + f.message
		}
		lines = append(lines, fmt.Sprintf("%s: %s%s", f.at, label, printable(f.message)))
	}
	if len(findings) > problem.Enough {
		lines = append(lines, fmt.Sprintf("and more: only the first %d are listed", problem.Enough))
	}
	return lines
}

// printable keeps a message that quotes the user's text on one line of bounded length. It cuts
// the middle, since the remedy comes last.
func printable(message string) string {
	runes := []rune(message)
	if len(runes) > maxLine {
		runes = slices.Concat(runes[:maxLine/2], []rune(" ... "), runes[len(runes)-maxLine/2:])
	}
	return escape.Terminal(string(runes))
}
