package tfplan

import (
	"regexp"
	"strconv"
	"strings"
)

const quotedText = `"(?:[^"\\]|\\.)*"`

var (
	quotedTexts = regexp.MustCompile(quotedText)
	// As in `  + name = value` and `  + block {`, or with no name for an item of a list.
	printedLine = regexp.MustCompile(`^( *(?:[-+~] +)?)(?:(` + quotedText + `|[\w-]+)( += | ))?(.*)$`)
	// A value that goes on in the following lines ends its first with one of these.
	opensValue = regexp.MustCompile(`(?:[\[{(]|<<-EOT)(?: # [a-z ]+)?$`)
)

// Censor takes Terraform's own text of the plan, and hides in it all that a [Value] hides. Terraform
// hides only what is marked as sensitive. A value of several lines is always hidden, since a secret in it
// cannot be recognised from one line at a time.
func (p *Plan) Censor(printed string) string {
	var shown []string
	lines := strings.Split(printed, "\n")
	for i := 0; i < len(lines); i++ {
		parts := printedLine.FindStringSubmatch(lines[i])
		margin, key, equals, value := parts[1], parts[2], parts[3], parts[4]
		opens := opensValue.MatchString(value)
		if !p.hidesWhole(unquote(key), value, opens) {
			shown = append(shown, p.hideQuoted(margin+key+equals, "")+p.hideQuoted(value, unquote(key)))
			continue
		}
		line := p.hideQuoted(margin+key+equals, "") + Hidden
		if strings.HasSuffix(value, forcesReplacement) {
			line += forcesReplacement
		}
		shown = append(shown, line)
		if opens {
			i = endOfValue(lines, i, len(margin))
		}
	}
	return strings.Join(shown, "\n")
}

const forcesReplacement = " # forces replacement"

// hidesWhole reports whether a value is hidden whatever is in it, or is a secret that stands without quotes.
func (p *Plan) hidesWhole(key, value string, opens bool) bool {
	switch {
	case opens:
		return strings.Contains(value, "<<-EOT") || p.hides(key, "")
	case key == "", strings.HasPrefix(value, "("), strings.HasPrefix(value, `"`):
		return false
	}
	for word := range strings.FieldsSeq(strings.TrimSuffix(value, forcesReplacement)) {
		if word != "->" && word != "null" && p.hides(key, word) {
			return true
		}
	}
	return false
}

func (p *Plan) hideQuoted(text, key string) string {
	return quotedTexts.ReplaceAllStringFunc(text, func(quoted string) string {
		if p.hides(key, unquote(quoted)) {
			return Hidden
		}
		return quoted
	})
}

func (p *Plan) hides(key, text string) bool {
	return p.Value(map[string]any{key: text}).At(key).Hidden()
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

// endOfValue returns the line that closes the value which opens in line i. It is the first that is
// indented no further than the value's name, which stands at column.
func endOfValue(lines []string, i, column int) int {
	for i++; i < len(lines); i++ {
		if rest := strings.TrimLeft(lines[i], " "); rest != "" && len(lines[i])-len(rest) <= column {
			break
		}
	}
	return i
}
