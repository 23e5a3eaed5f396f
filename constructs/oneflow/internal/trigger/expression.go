// Package trigger checks what sets off a scaling policy: an expression, a cron string or a time.
//
// It accepts nothing that OneFlow refuses. It knows nothing of templates or of Terraform.
package trigger

import (
	"fmt"
	"regexp"
)

const operand = `(?:-?\d+(?:\.\d+)?|[A-Za-z]\w*|"[A-Za-z]\w*"|'[A-Za-z]\w*')`

// Only the space may stand between tokens.
var (
	opening    = regexp.MustCompile(`^ *([!(])`)
	comparison = regexp.MustCompile(`^ *` + operand + ` *(==?|!=|<>|<=?|>=?) *` + operand)
	closing    = regexp.MustCompile(`^ *(\))`)
	connective = regexp.MustCompile(`^ *(&&?|\|\|?)`)
	end        = regexp.MustCompile(`^ *($)`)
)

// CheckExpression reports why OneFlow would refuse an elasticity policy's expression.
func CheckExpression(expression string) error {
	rest, depth := expression, 0
	take := func(token *regexp.Regexp) (string, bool) {
		match := token.FindStringSubmatch(rest)
		if match == nil {
			return "", false
		}
		rest = rest[len(match[0]):]
		return match[1], true
	}
	expected := func(what string) error {
		return fmt.Errorf("%q is not an expression, as %s must stand at character %d; write one such as CPU > 80 && LOAD >= 1.5",
			expression, what, len(expression)-len(rest)+1)
	}
	for {
		for sign, ok := take(opening); ok; sign, ok = take(opening) {
			if sign == "(" {
				depth++
			}
		}
		if _, ok := take(comparison); !ok {
			return expected("a comparison of attributes or numbers")
		}
		for ; depth > 0; depth-- {
			if _, ok := take(closing); !ok {
				break
			}
		}
		if _, ok := take(connective); ok {
			continue
		}
		if depth > 0 {
			return expected("&&, || or )")
		}
		if _, ok := take(end); !ok {
			return expected("&&, || or the end")
		}
		return nil
	}
}
