package emit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/escape"
)

// An Expr is a Terraform expression. It must hold no text of a user's: see [Stack.Local] and [Expr.Key].
type Expr string

// Dot returns the expression for an attribute of e.
func (e Expr) Dot(attribute string) Expr { return e + "." + Expr(attribute) }

// Key returns the expression for one instance or entry of e.
func (e Expr) Key(key string) Expr { return e + "[" + Expr(escape.HCL(key)) + "]" }

// Text is a string that stays text even where it looks like a reference or a secret.
type Text string

// A Block is the body of a resource or of a nested block. An attribute that is nil, "" or an empty
// list or map is left unset; to send one, use an Expr such as `[]`.
type Block map[string]any

// Encode returns a value in Terraform's JSON syntax.
//
// A string is a user's: it reaches the API as typed, apart from the secrets and references in it.
// So do the keys of a map, and in a map or list nothing is left out. The other types are [Expr],
// [Text], [Block], bool, int, [json.Number] and nil.
func (s *Stack) Encode(value any) any {
	switch v := value.(type) {
	case nil:
		return "${null}" // jsii drops a nil
	case bool:
		return v
	case int:
		if v < math.MinInt32 || v > math.MaxInt32 {
			return fmt.Sprintf("${%d}", v) // JavaScript would round it
		}
		return v
	case json.Number:
		return "${" + strings.ToUpper(v.String()) + "}" // with a lower-case e it could pass for a token
	case Expr:
		return "${" + string(v) + "}"
	case Text:
		return escape.Terraform(string(v))
	case string:
		return s.template(v)
	case Block:
		return s.block(v)
	case []Block:
		return encodeList(s, v)
	case []Expr:
		return encodeList(s, v)
	case []Text:
		return encodeList(s, v)
	case []string:
		return encodeList(s, v)
	case []any:
		return encodeList(s, v)
	case map[string]string:
		return encodeMap(s, v)
	case map[string]any:
		return encodeMap(s, v)
	case map[Text]Text:
		return encodeMap(s, v)
	default:
		s.err = cmp.Or(s.err, fmt.Errorf("a value of type %T cannot be written to Terraform", value))
		return nil
	}
}

func (s *Stack) block(b Block) map[string]any {
	encoded := make(map[string]any, len(b))
	for name, value := range b {
		if value == nil {
			continue
		}
		switch value := s.Encode(value).(type) {
		case string:
			if value != "" {
				encoded[name] = value
			}
		case []any:
			if len(value) > 0 {
				encoded[name] = value
			}
		case map[string]any:
			if _, isBlock := b[name].(Block); isBlock || len(value) > 0 {
				encoded[name] = value
			}
		default:
			encoded[name] = value
		}
	}
	return encoded
}

func encodeList[V any](s *Stack, list []V) []any {
	encoded := make([]any, len(list))
	for i, item := range list {
		encoded[i] = s.Encode(item)
	}
	return encoded
}

func encodeMap[K ~string, V any](s *Stack, m map[K]V) map[string]any {
	encoded := make(map[string]any, len(m))
	for key, value := range m {
		name, _ := s.Encode(key).(string)
		if trapKey(name) {
			name = escape.Opaque(string(key))
		}
		encoded[name] = s.Encode(value)
	}
	return encoded
}

// template returns the Terraform template that gives text, with its secrets and references filled in.
func (s *Stack) template(text string) string {
	if !token.HasSecret(text) && !token.HasExpression(text) && (s.fromFiles || !token.HasReference(text)) {
		return escape.Terraform(text)
	}
	var b strings.Builder
	for _, part := range token.Split(text, !s.fromFiles) {
		switch {
		case part.Reference != "":
			b.WriteString(part.Reference)
		case part.Expression != "":
			b.WriteString("${" + part.Expression + "}")
		case part.Text == "":
			s.err = cmp.Or(s.err, token.CheckSecretName(part.Secret))
			s.declareVariable(part)
			b.WriteString("${var." + part.Secret + "}")
		case strings.ContainsAny(part.Text, "$%{}\r") || escape.LooksLikeToken(part.Text):
			b.WriteString(escape.Opaque(part.Text)) // CDKTF counts the braces around a token, escaped or not
		default:
			b.WriteString(part.Text)
		}
	}
	return b.String()
}

// declareVariable keeps a variable sensitive once any part of the stack has used it as a secret.
func (s *Stack) declareVariable(part token.Part) {
	declared, _ := s.fragment["variable"].(map[string]any)
	if !part.Shown || declared[part.Secret] == nil {
		s.Declare("variable", part.Secret, map[string]any{"type": "string", "sensitive": !part.Shown, "nullable": false})
	}
}

// trapKey reports whether a map key means something to JavaScript, jsii or CDKTF.
func trapKey(key string) bool {
	return token.Inherited(key) || strings.HasPrefix(key, "$jsii") || key == "_children" || key == "toJSON" || key == "//"
}
