// Package tfmodule fetches a Terraform module, tells what it declares, and writes private copies of
// it. It knows nothing of firewalls or CDKTF.
package tfmodule

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A Module is a module's files, held in memory.
type Module struct {
	files map[string]file // by their paths inside the module

	// blocks is keyed by a block's type and labels, joined by dots: variable.name or resource.TYPE.NAME.
	blocks map[string]hcl.Body
}

type file struct {
	content []byte
	mode    fs.FileMode
}

var topLevel = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "locals"},
}}

// read loads the module in dir.
func read(dir string) (*Module, error) {
	m := &Module{files: map[string]file{}, blocks: map[string]hcl.Body{}}
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if entry.IsDir() {
			if unwanted(entry.Name()) {
				return fs.SkipDir
			}
			return nil
		}
		if unwanted(entry.Name()) {
			return nil
		}
		info, err := fs.Stat(folder, path) // follows a link
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		m.files[path] = file{content, info.Mode().Perm() | 0o600}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) && len(m.files) == 0 {
		return nil, fmt.Errorf("there is no folder %s; check the path", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("the module in %s cannot be read: %w", dir, err)
	}
	return m, m.parse()
}

// unwanted reports whether a file or folder stays out of copies. State and variable files may hold
// secrets, and Go files would become part of the app that the copy lies in.
func unwanted(name string) bool {
	return strings.HasPrefix(name, ".") || name == "cdktf.out" || strings.Contains(name, ".tfstate") ||
		slices.Contains([]string{".go", ".md", ".tfvars"}, filepath.Ext(name))
}

func (m *Module) parse() error {
	parser := hclparse.NewParser()
	for _, path := range slices.Sorted(maps.Keys(m.files)) {
		parse := parser.ParseHCL
		switch {
		case strings.Contains(path, "/"):
			continue
		case strings.HasSuffix(path, ".tf.json"):
			parse = parser.ParseJSON
		case !strings.HasSuffix(path, ".tf"):
			continue
		}
		parsed, diagnostics := parse(m.files[path].content, path)
		if diagnostics.HasErrors() {
			return fmt.Errorf("the module is not valid Terraform: %w", diagnostics)
		}
		content, _, diagnostics := parsed.Body.PartialContent(topLevel)
		if diagnostics.HasErrors() {
			return fmt.Errorf("the module is not valid Terraform: %w", diagnostics)
		}
		for _, block := range content.Blocks {
			name := strings.Join(append([]string{block.Type}, block.Labels...), ".")
			if block.Type == "locals" {
				name += fmt.Sprintf("(%s:%d)", path, block.DefRange.Start.Line)
			}
			if source := parentSource(block); source != "" {
				return fmt.Errorf("the module calls %s, which lies outside its folder and would be missing from the copy; move that inside it", source)
			}
			m.blocks[name] = block.Body
		}
	}
	return nil
}

// parentSource returns the source of a module call that leads out of the module's folder, or "".
func parentSource(block *hcl.Block) string {
	if block.Type != "module" {
		return ""
	}
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}}})
	if attribute := content.Attributes["source"]; attribute != nil {
		if value, _ := attribute.Expr.Value(nil); value.Type() == cty.String && value.IsKnown() && strings.HasPrefix(value.AsString(), "../") {
			return value.AsString()
		}
	}
	return ""
}

// Has reports whether the module declares a block, such as variable.name or resource.TYPE.NAME.
func (m *Module) Has(block string) bool { return m.blocks[block] != nil }

// Uses returns the attributes that refer to a data source, each as BLOCK.ATTRIBUTE, in order.
// It does not see into JSON files.
func (m *Module) Uses(dataType, name string) []string {
	var uses []string
	for block, body := range m.blocks {
		native, ok := body.(*hclsyntax.Body)
		if !ok {
			continue
		}
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics { // it returns what this function does
			attribute, ok := node.(*hclsyntax.Attribute)
			if ok && slices.ContainsFunc(attribute.Expr.Variables(), func(t hcl.Traversal) bool { return startsWith(t, "data", dataType, name) }) {
				uses = append(uses, block+"."+attribute.Name)
			}
			return nil
		})
	}
	slices.Sort(uses)
	return uses
}

func startsWith(traversal hcl.Traversal, root string, attributes ...string) bool {
	if len(traversal) <= len(attributes) || traversal.RootName() != root {
		return false
	}
	for i, name := range attributes {
		if step, ok := traversal[i+1].(hcl.TraverseAttr); !ok || step.Name != name {
			return false
		}
	}
	return true
}

// Write makes dir hold the module's files and the extra ones, and nothing else. It leaves a file
// that is already right alone, so a Terraform that is reading dir never finds one missing.
func (m *Module) Write(dir string, extra map[string][]byte) error {
	files := maps.Clone(m.files)
	for path, content := range extra {
		files[path] = file{content, 0o644}
	}
	for path, f := range files {
		if err := f.write(filepath.Join(dir, path)); err != nil {
			return err
		}
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if _, wanted := files[path]; err != nil || wanted || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		return os.Remove(filepath.Join(dir, path))
	})
}

func (f file) write(path string) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, f.content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Terraform skips a name that starts with a dot.
	draft := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid()))
	defer os.Remove(draft)
	if err := os.WriteFile(draft, f.content, f.mode); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
