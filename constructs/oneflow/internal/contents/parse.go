package contents

import (
	"fmt"
	"regexp"
	"strings"
)

const gap = `(?:\s|#.*)*`

var (
	assignment   = regexp.MustCompile(`^` + gap + `(\w+)[ \t]*=[ \t]*`)
	quotedValue  = regexp.MustCompile(`^"((?:\\"|[^"])*)"`)
	bareValue    = regexp.MustCompile(`^([^"=#\s,\[\]][^=#\s,\[\]]*)`)
	openBracket  = regexp.MustCompile(`^(\[)`)
	comma        = regexp.MustCompile(`^` + gap + `(,)`)
	closeBracket = regexp.MustCompile(`^` + gap + `(\])`)
	end          = regexp.MustCompile(`^(` + gap + `)$`)
)

// FromText reads the 6.10 form. Unlike OneFlow's own conversion, it keeps commas and quotes in values.
func FromText(text string) (Attributes, error) {
	p := parser{text: text, rest: text}
	attributes := Attributes{}
	for !p.take(end) {
		if !p.take(assignment) {
			return nil, p.expected(`NAME = "value"`)
		}
		attribute := Attribute{Name: p.taken}
		if p.take(openBracket) {
			var err error
			if attribute.Vector, err = p.vector(); err != nil {
				return nil, err
			}
		} else {
			attribute.Value = p.value()
		}
		attributes = append(attributes, attribute)
	}
	return attributes, nil
}

type parser struct {
	text, rest string
	taken      string // the group of the last token
}

func (p *parser) take(token *regexp.Regexp) bool {
	match := token.FindStringSubmatch(p.rest)
	if match != nil {
		p.rest, p.taken = p.rest[len(match[0]):], match[1]
	}
	return match != nil
}

func (p *parser) value() string {
	switch {
	case p.take(quotedValue):
		return strings.ReplaceAll(p.taken, `\"`, `"`)
	case p.take(bareValue):
		return p.taken
	default:
		return ""
	}
}

func (p *parser) vector() ([]Attribute, error) {
	var members []Attribute
	for {
		if !p.take(assignment) {
			return nil, p.expected(`NAME = "value"`)
		}
		name := p.taken
		members = append(members, Attribute{Name: name, Value: p.value()})
		if p.take(closeBracket) {
			return members, nil
		}
		if !p.take(comma) {
			return nil, p.expected("a comma or ]")
		}
	}
}

func (p *parser) expected(what string) error {
	read := p.text[:len(p.text)-len(strings.TrimLeft(p.rest, " \t\r\n"))]
	return fmt.Errorf("this is not OpenNebula's template syntax; line %d of it needs %s", strings.Count(read, "\n")+1, what)
}
