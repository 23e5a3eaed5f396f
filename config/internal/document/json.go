package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

func (d *Diagnostics) parseJSON(file string, text []byte) *node {
	cursor := newCursor(file, text)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		d.errorf(cursor.moveTo(int(syntax.Offset)-1), "this is not valid JSON: %v; mend it, or use YAML for comments and trailing commas", syntax)
		return nil
	}
	p := jsonParser{builder: builder{Diagnostics: d, file: file}, cursor: cursor, tokens: json.NewDecoder(bytes.NewReader(text))}
	p.tokens.UseNumber()
	if root := p.value(0); !p.failed {
		return root
	}
	return nil
}

// A jsonParser reads JSON that is known to be valid.
type jsonParser struct {
	builder
	cursor *cursor
	tokens *json.Decoder
}

func (p *jsonParser) next() (json.Token, Position) {
	text, start := p.cursor.text, int(p.tokens.InputOffset())
	for start < len(text) && strings.IndexByte(" \t\r\n,:", text[start]) >= 0 {
		start++
	}
	token, _ := p.tokens.Token()
	return token, p.cursor.moveTo(start)
}

func (p *jsonParser) value(depth int) *node {
	token, at := p.next()
	switch token := token.(type) {
	case nil:
		return &node{kind: null, at: at, text: "null", size: 1}
	case string:
		return new(p.scalar(at, token, true))
	case json.Delim:
		n := &node{kind: list, at: at, flow: true, size: 1}
		if token == '{' {
			n.kind = mapping
		}
		for p.descend(at, depth) && p.tokens.More() {
			first := p.value(depth + 1)
			if n.kind == mapping {
				p.addEntry(n, entry{key: first.text, at: first.at, value: p.value(depth + 1)})
			} else {
				n.items = append(n.items, first)
				p.grow(n, first)
			}
		}
		p.next()
		return n
	default:
		return new(p.scalar(at, fmt.Sprint(token), false))
	}
}
