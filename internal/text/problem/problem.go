// Package problem gathers what is wrong with a value, and where in the value it is.
//
// It reads no files. A path is spelled in config keys, so that package config can
// turn it into a line and a column, and a Go user can still read it.
package problem

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Path leads into a value. Its steps are keys (string) and list positions (int).
type Path []any

// At returns the path with the given steps.
func At(steps ...any) Path { return steps }

// At returns a new path that continues p.
func (p Path) At(steps ...any) Path { return slices.Concat(p, Path(steps)) }

func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&b, "[%d]", index)
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		fmt.Fprint(&b, step)
	}
	return b.String()
}

// A Problem is one fault. Its message gives the cause and the remedy, and not the path.
type Problem struct {
	Path    Path
	Message string
	Place   Place // only for a fault in a file that the value names, where no path leads
}

// A Place is a line and a column of a file, both counted from 1.
type Place struct {
	File         string
	Line, Column int
}

func (p Problem) Error() string {
	if at := p.Place; at.File != "" {
		return fmt.Sprintf("%s:%d:%d: %s", at.File, at.Line, at.Column, p.Message)
	}
	if len(p.Path) == 0 {
		return p.Message
	}
	return p.Path.String() + ": " + p.Message
}

// Enough is how many problems are shown in one run. A check that has found more may stop, as each
// one can cost a search for the nearest name.
const Enough = 200

// A List gathers problems, so that one run can report them all. The zero value is empty.
type List []Problem

// Add records a problem at path.
func (l *List) Add(path Path, format string, args ...any) {
	*l = append(*l, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Nest records err, which may be nil or hold problems of its own, as lying under path.
func (l *List) Nest(path Path, err error) {
	if list, ok := errors.AsType[List](err); ok {
		for _, p := range list {
			l.Nest(path, p)
		}
	} else if err != nil {
		p, ok := errors.AsType[Problem](err)
		if !ok {
			p.Message = err.Error()
		}
		// As path is copied and not kept, a check that passes allocates nothing.
		*l = append(*l, Problem{Path: path.At(p.Path...), Message: p.Message, Place: p.Place})
	}
}

// Err returns l, or nil if l is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}
