package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/text"
	"github.com/standpat/standpat/internal/text/problem"
)

// A bodyFile holds the JSON of an existing service template.
type bodyFile struct {
	name string
	text []byte
}

func (f *bodyFile) read() (oneflow.Body, error) {
	data, err := document.ReadFile(f.name)
	if err != nil {
		return oneflow.Body{}, fmt.Errorf("it cannot be read (%w); give a path relative to this config file", cmp.Or(errors.Unwrap(err), err))
	}
	if len(data) > document.MaxBytes {
		return oneflow.Body{}, fmt.Errorf("it is larger than the limit of %d MiB; name the JSON of one service template", document.MaxBytes>>20)
	}
	f.text = text.Decode(data)
	body, _, err := oneflow.ParseBody(data)
	return body, err
}

// locateProblems moves the problems that lie in the file to the key that names it, and adds their place in the file.
func (f *bodyFile) locateProblems(inFile func(problem.Problem) bool, errs ...error) error {
	var problems problem.List
	for _, err := range errs {
		problems.Nest(nil, err)
	}
	if problems == nil {
		return nil
	}
	root, err := hujson.Parse(slices.Concat(f.text, []byte("\n")))
	for i, p := range problems {
		if !inFile(p) {
			continue
		}
		place := f.name
		if err == nil && len(p.Path) > 0 {
			var offset int
			offset, p.Path = locate(root, p.Path)
			place = f.position(offset).String()
		}
		problems[i] = problem.Problem{Path: problem.At("body_file"), Message: place + ": " + p.Error()}
	}
	return problems
}

func (f *bodyFile) position(offset int) document.Position {
	before := f.text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return document.Position{File: f.name, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1}
}

// The 6.10 names under which a file may have a key of the model.
var keysInDialect6 = map[any]string{
	"template_id": "vm_template", "template_contents": "vm_template_contents",
	"user_inputs": "custom_attrs", "user_inputs_values": "custom_attrs_values",
}

// locate follows a path in the model as far as the file has it. It returns where that is, and the
// path as the file spells it.
func locate(value hujson.Value, path problem.Path) (offset int, spelled problem.Path) {
	for _, wrapper := range []string{"DOCUMENT", "TEMPLATE", "BODY"} {
		if inner, ok := child(value, wrapper); ok {
			value = inner
		}
	}
	for i, step := range path {
		next, ok := child(value, step)
		if key6 := keysInDialect6[step]; !ok && key6 != "" {
			if next, ok = child(value, key6); ok {
				step = key6
			}
		}
		switch {
		case ok:
			value, spelled = next, spelled.At(step)
		case step != "extra": // in the file, unknown keys stand beside the known ones
			return value.StartOffset, spelled.At(path[i:]...)
		}
	}
	return value.StartOffset, spelled
}

func child(value hujson.Value, step any) (hujson.Value, bool) {
	switch v := value.Value.(type) {
	case *hujson.Array:
		if i, ok := step.(int); ok && i < len(v.Elements) {
			return v.Elements[i], true
		}
	case *hujson.Object:
		for _, member := range slices.Backward(v.Members) { // the last of a repeated key counts
			if name, ok := member.Name.Value.(hujson.Literal); ok && name.String() == step {
				return member.Value, true
			}
		}
	}
	return hujson.Value{}, false
}
