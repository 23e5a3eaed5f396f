// Package reference describes the config's types, as a JSON Schema and as a page of the manual.
// It reads their doc comments from the source, so it runs in a checkout and is not linked into standpat.
package reference

import (
	"encoding"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
)

const module = "github.com/standpat/standpat"

// A Reference describes one root type and all that it leads to.
type Reference struct {
	root    reflect.Type
	dir     string              // the module's
	read    map[string]bool     // by package path
	docs    map[string]string   // by PACKAGE.TYPE.FIELD
	choices map[string][]string // the string constants of PACKAGE.TYPE
	err     error
}

// New returns the reference of root, whose source is in the module at dir.
func New(root reflect.Type, dir string) *Reference {
	return &Reference{root: root, dir: dir, read: map[string]bool{}, docs: map[string]string{}, choices: map[string][]string{}}
}

// describe returns a field's doc comment, starting with its key in place of its Go name.
func (r *Reference) describe(field document.Field) string {
	r.readPackage(field.Owner.PkgPath())
	doc := strings.Join(strings.Fields(r.docs[qualified(field.Owner)+"."+field.Name]), " ")
	if doc == "" {
		r.err = fmt.Errorf("%s.%s has no doc comment", field.Owner, field.Name)
	}
	// Fields that are named alike in code, such as MinVMs, are given their keys throughout.
	words := strings.Split(doc, " ")
	for _, sibling := range document.Fields(field.Owner) {
		for i, word := range words {
			name := strings.TrimRight(word, ".,:;")
			if name == sibling.Name && (i == 0 || !strings.ContainsAny(words[i-1][len(words[i-1])-1:], ".")) && (i == 0 || name != field.Name && name != strings.ToUpper(name)) {
				words[i] = "`" + sibling.Key + "`" + word[len(name):]
			}
		}
	}
	return strings.Join(words, " ")
}

func (r *Reference) choicesOf(t reflect.Type) []string {
	r.readPackage(t.PkgPath())
	return r.choices[qualified(t)]
}

func qualified(t reflect.Type) string { return t.PkgPath() + "." + t.Name() }

func (r *Reference) readPackage(path string) {
	dir, ours := strings.CutPrefix(path, module)
	if !ours || r.read[path] {
		return
	}
	r.read[path] = true
	files, _ := filepath.Glob(filepath.Join(r.dir, dir, "*.go")) // the pattern is well formed
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			r.err = err
			continue
		}
		for node := range ast.Preorder(file) {
			switch spec := node.(type) {
			case *ast.TypeSpec:
				r.readFields(path, spec)
			case *ast.ValueSpec:
				r.readConstant(path, spec)
			}
		}
	}
}

func (r *Reference) readFields(path string, spec *ast.TypeSpec) {
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range structure.Fields.List {
		for _, name := range field.Names {
			r.docs[path+"."+spec.Name.Name+"."+name.Name] = field.Doc.Text()
		}
	}
}

func (r *Reference) readConstant(path string, spec *ast.ValueSpec) {
	named, ok := spec.Type.(*ast.Ident)
	if !ok || len(spec.Values) != 1 {
		return
	}
	if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
		value, _ := strconv.Unquote(literal.Value) // the parser has checked it
		r.choices[path+"."+named.Name] = append(r.choices[path+"."+named.Name], value)
	}
}

// shape returns the type behind any pointers, and how the decoder reads it.
func shape(t reflect.Type) (reflect.Type, reflect.Kind) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return t, reflect.String
	case reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64:
		return t, reflect.Int
	}
	return t, t.Kind()
}
