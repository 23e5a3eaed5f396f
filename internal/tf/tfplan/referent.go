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

// Referent returns the resource that r's expression at a path refers to. It is nil if there is none
// or several, and for a resource in a module or with for_each.
func (p *Plan) Referent(r *Resource, path ...any) *Resource {
	blocks := p.Configuration.Root.Blocks
	i := slices.IndexFunc(blocks, func(b block) bool { return r != nil && b.Address == r.Address })
	var expressions Value
	if i < 0 || jsontree.Decode(blocks[i].Expressions, &expressions.Data) != nil {
		return nil
	}
	references := expressions.At(path...).At("references").Texts()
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
