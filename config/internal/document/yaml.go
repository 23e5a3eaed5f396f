package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

func (d *Diagnostics) parseYAML(file string, text []byte) *node {
	p := yamlParser{builder: builder{Diagnostics: d, file: file}, anchors: map[*yaml.Node]*node{}}
	root := &node{kind: null}
	for documents := yaml.NewDecoder(bytes.NewReader(text)); !p.failed; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			p.syntaxError(err, text)
			break
		}
		for _, content := range document.Content {
			switch n := p.value(content, 0); {
			case n.kind == null: // as after a closing ---
			case root.kind == null:
				root = n
			default:
				p.fail(n.at, "a second YAML document starts here, and a file is one environment; remove the --- or move the rest to its own file")
			}
		}
	}
	return nil
}

type yamlParser struct {
	builder
	anchors map[*yaml.Node]*node // nil while the anchor is being read
}

func (p *yamlParser) syntaxError(err error, text []byte) {
	at, message := Position{p.file, 1, 1}, err.Error()
	if cause, ok := errors.AsType[*yaml.LoadError](err); ok {
		mark := cause.Mark
		at.Line, at.Column, message = max(mark.Line, 1), max(mark.Column, 1), cause.Message
		if cause.Stage == yaml.ReaderStage {
			at = newCursor(p.file, text).moveTo(mark.Index)
		}
		if cause.ContextMsg != "" && cause.ContextMark.Line > 0 && cause.ContextMark.Line != mark.Line {
			message += " " + cause.ContextMsg + " that starts at " + cause.ContextMark.String()
		}
	}
	if strings.Contains(message, "exceeded max depth") {
		p.descend(at, maxDepth+1)
	}
	remedy := syntaxRemedy(string(text), at.Line)
	if strings.HasPrefix(message, "unknown anchor") {
		remedy = "an alias needs its &anchor earlier in the same file, and text that starts with * needs quotes"
	}
	p.fail(at, "this is not valid YAML: %s; %s", message, remedy)
}

// syntaxRemedy looks for the causes that an editor does not show. The parser may notice one some lines late.
func syntaxRemedy(text string, line int) string {
	lines := strings.SplitN(text, "\n", line+1)
	for i := min(line, len(lines)) - 1; i >= max(line-3, 0); i-- {
		switch {
		case strings.HasPrefix(lines[i], "%"):
			return fmt.Sprintf("line %d starts with %%, as the directive %%YAML does, and a config needs none, so remove that line", i+1)
		case strings.HasPrefix(strings.TrimLeft(lines[i], " "), "\t"):
			return "indent with spaces, not tabs"
		case strings.ContainsRune(lines[i], '\u00a0'):
			return fmt.Sprintf("line %d has a no-break space, as text pasted from a web page does, so type a plain one", i+1)
		}
	}
	return "check the indentation, quotes and brackets, and quote text that holds any of : # [ ] { } , * &"
}

func (p *yamlParser) value(y *yaml.Node, depth int) *node {
	at := Position{p.file, y.Line, y.Column}
	n := &node{kind: null, at: at, flow: y.Style&yaml.FlowStyle != 0, size: 1}
	if !p.descend(at, depth) {
		return n
	}
	if y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str" && y.Tag != "!!merge" {
		p.fail(at, "the tag %s means nothing here; remove it, or quote the text. A secret is written {secret: NAME}", y.Tag)
	}
	switch y.Kind {
	case yaml.AliasNode:
		if anchored := p.anchors[y.Alias]; anchored != nil {
			return anchored
		}
		p.fail(at, "the alias *%s is used inside its own anchor; move it out", y.Value)
	case yaml.ScalarNode:
		if quoted := y.Style != 0; quoted || y.Value != "" && y.Value != "~" && y.Value != "null" && y.Value != "Null" && y.Value != "NULL" {
			*n = p.scalar(at, y.Value, quoted)
		}
		n.text = y.Value
	case yaml.SequenceNode:
		n.kind = list
		for _, item := range y.Content {
			value := p.value(item, depth+1)
			n.items = append(n.items, value)
			p.grow(n, value)
		}
	case yaml.MappingNode:
		n.kind, n.entries = mapping, make([]entry, 0, len(y.Content)/2)
		p.entries(n, y, depth)
	}
	if y.Anchor != "" {
		p.anchors[y] = n
	}
	return n
}

func (p *yamlParser) entries(n *node, y *yaml.Node, depth int) {
	var merged []*node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, value := p.value(y.Content[i], depth+1), p.value(y.Content[i+1], depth+1)
		switch {
		case key.kind == list || key.kind == mapping:
			p.fail(key.at, "a key must be text and this is %s; quote it if it is meant as text", key.kind)
		case key.text != "<<" || key.quoted:
			p.addEntry(n, entry{key: key.text, at: key.at, value: value, borrowed: y.Content[i+1].Kind == yaml.AliasNode})
		case value.kind == list:
			merged = append(merged, value.items...)
		default:
			merged = append(merged, value)
		}
	}
	// As YAML has it: the map's own keys win, then those of the earlier source.
	for _, source := range merged {
		if source.kind != mapping {
			p.fail(source.at, "<< merges maps and this is %s; give it the alias of a map", source.kind)
		}
		p.grow(n, source)
		for _, e := range source.entries {
			if p.failed {
				return
			}
			if n.find(e.key) < 0 {
				e.borrowed = true
				n.add(e)
			}
		}
	}
}
