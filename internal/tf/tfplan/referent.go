package tfplan

import (
	"encoding/json"
	"slices"

	"github.com/standpat/standpat/internal/tf/jsontree"
)

// A block is a resource as the configuration has it.
type block struct {
	Address     string          `json:"address"`
	Expressions json.RawMessage `json:"expressions"`
}

// expression returns what r's block has at a path. A resource in a module or with for_each is not found.
func (p *Plan) expression(r *Resource, path ...any) (expression Value, found bool) {
	blocks := p.Configuration.Root.Blocks
	i := slices.IndexFunc(blocks, func(b block) bool { return r != nil && b.Address == r.Address })
	if i < 0 || jsontree.Decode(blocks[i].Expressions, &expression.Data) != nil {
		return Value{}, false
	}
	return expression.At(path...), true
}

// LeavesUnset reports whether the configuration is known not to set r's attribute at a path.
func (p *Plan) LeavesUnset(r *Resource, path ...any) bool {
	expression, found := p.expression(r, path...)
	return found && expression.Data == nil
}

// Referent returns the resource that r's expression at a path refers to. It is nil if there is none or several.
func (p *Plan) Referent(r *Resource, path ...any) *Resource {
	expression, _ := p.expression(r, path...)
	references := expression.At("references").Texts()
	var referent *Resource
	for _, other := range p.Resources {
		if other.Deposed == "" && slices.Contains(references, other.Address) {
			if referent != nil {
				return nil
			}
			referent = other
		}
	}
	return referent
}
