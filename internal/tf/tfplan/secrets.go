package tfplan

import (
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// secrets are the secret strings of a plan. Terraform's marks are not enough: a provider copies
// labels into effective_labels and a name into a link, and the copy is not marked.
type secrets struct{ texts []string }

// A shorter secret is only recognised whole, or it would hide every name that has its letters.
const minEmbeddedSecret = 6

func secretsOf(p *Plan) *secrets {
	s := &secrets{}
	for name, variable := range p.Configuration.Root.Variables {
		if variable.Sensitive {
			s.addAll(Value{Data: p.Variables[name].Value})
		}
	}
	for _, r := range p.Resources {
		s.addMarked(r.Change.Before, r.Change.BeforeSensitive)
		s.addMarked(r.Change.After, r.Change.AfterSensitive)
	}
	return s
}

func (s *secrets) add(data any) {
	if text, ok := data.(string); ok && text != "" && !slices.Contains(s.texts, text) {
		s.texts = append(s.texts, text)
	}
}

func (s *secrets) addAll(v Value) {
	s.add(v.Data)
	for _, item := range v.List() {
		s.addAll(item)
	}
}

// addMarked passes over a map that is marked as a whole, since most of what is in it is no secret.
func (s *secrets) addMarked(data, marks any) {
	switch data := data.(type) {
	case map[string]any:
		for key, item := range data {
			if sensitive.BootstrapKey(key) {
				s.add(item)
			}
			s.addMarked(item, jsontree.At(marks, key))
		}
	case []any:
		for i, item := range data {
			s.addMarked(item, jsontree.At(marks, i))
		}
	default:
		if marks == true {
			s.add(data)
		}
	}
}

func (s *secrets) foundIn(text string) bool {
	return s != nil && slices.ContainsFunc(s.texts, func(secret string) bool {
		return text == secret || len(secret) >= minEmbeddedSecret && strings.Contains(text, secret)
	})
}
