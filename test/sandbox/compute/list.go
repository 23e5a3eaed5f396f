package compute

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// list answers a call for a whole collection, in one page.
func list(all []document, filter string) (any, error) {
	selects, err := parseFilter(filter)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(d document) bool { return !selects(d) })
	if len(all) == 0 {
		return document{}, nil
	}
	slices.SortFunc(all, func(a, b document) int { return cmp.Compare(a.text("name"), b.text("name")) })
	return document{"items": all}, nil
}

type selector func(document) bool

var (
	filterToken = regexp.MustCompile(`"[^"]*"|'[^']*'|!=|[()=:]|[^\s()=:!"']+|\S`)
	// Google takes regular expressions, with eq and ne, only in a filter that has no other operator.
	regexpOperator = regexp.MustCompile(`\s(eq|ne)\s`)
	otherOperator  = regexp.MustCompile(`=|\s(AND|OR)\s`)
)

// A filterParser holds the tokens that are still to be read.
type filterParser struct {
	tokens []string
	broken bool
}

func parseFilter(filter string) (selector, error) {
	p := &filterParser{tokens: filterToken.FindAllString(filter, -1)}
	selects := p.all()
	if p.broken || len(p.tokens) > 0 || regexpOperator.MatchString(filter) && otherOperator.MatchString(filter) {
		return nil, invalid("Invalid value for field 'filter': '%s'. Invalid list filter expression.", filter)
	}
	return selects, nil
}

func (p *filterParser) take(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

// all reads terms that must all hold. As at Google, OR binds tighter than AND, which may be left out.
func (p *filterParser) all() selector {
	var terms []selector
	for len(p.tokens) > 0 && p.tokens[0] != ")" && !p.broken {
		choices := []selector{p.comparison()}
		for p.take("OR") {
			choices = append(choices, p.comparison())
		}
		terms = append(terms, func(d document) bool { return slices.ContainsFunc(choices, func(s selector) bool { return s(d) }) })
		p.take("AND")
	}
	return func(d document) bool { return !slices.ContainsFunc(terms, func(s selector) bool { return !s(d) }) }
}

func (p *filterParser) comparison() selector {
	if p.take("(") {
		inner := p.all()
		p.broken = !p.take(")") || p.broken
		return inner
	}
	if len(p.tokens) < 3 {
		p.broken = true
		return nil
	}
	field, operator, literal := p.tokens[0], p.tokens[1], strings.Trim(p.tokens[2], `"'`)
	p.tokens = p.tokens[3:]
	switch operator {
	case "=", "!=":
		return func(d document) bool { return (d.at(field) == literal) == (operator == "=") }
	case ":":
		return func(d document) bool { return d.at(field) == literal || literal == "*" && d.at(field) != "" }
	case "eq", "ne":
		if pattern, err := regexp.Compile("^(?:" + literal + ")$"); err == nil {
			return func(d document) bool { return pattern.MatchString(d.at(field)) == (operator == "eq") }
		}
	}
	p.broken = true
	return nil
}

// at returns a field such as deprecated.state as text, or "" if there is none.
func (d document) at(field string) string {
	first, rest, nested := strings.Cut(field, ".")
	if inner, ok := d[first].(map[string]any); nested && ok {
		return document(inner).at(rest)
	}
	if nested || d[first] == nil {
		return ""
	}
	return fmt.Sprint(d[first])
}
