package emit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

// Retire records that object is meant to be deleted.
func (s *Stack) Retire(object address.Object) error { return s.drop(object, intent.Retired) }

// Forget drops object from the state and leaves it running. Each block that the object may have
// gets a removed block, since Terraform ignores one that finds nothing.
func (s *Stack) Forget(object address.Object) error {
	if s.Intent.Forgets(object) {
		return nil
	}
	if err := s.drop(object, intent.Forgotten); err != nil {
		return err
	}
	for _, block := range blocksOf(object) {
		s.LetGo(Expr(block.String()))
	}
	return nil
}

// LetGo drops whatever the state has of some blocks, and leaves it running.
func (s *Stack) LetGo(blocks ...Expr) {
	for _, block := range blocks {
		s.list("removed", map[string]any{"from": string(block), "lifecycle": map[string]any{"destroy": false}})
	}
}

func (s *Stack) drop(object address.Object, fate intent.Fate) error {
	if s.objects[object] {
		return fmt.Errorf("%s is both configured and %s; remove one or the other", object, fate)
	}
	s.platforms[object.Kind.Platform()] = true
	return s.Intent.Drop(object, fate)
}

// Move records that the object from has the key of to from now on.
func (s *Stack) Move(from, to address.Object) error {
	if s.objects[from] {
		return fmt.Errorf("%s is both configured and moved; remove one or the other", from)
	}
	return s.Intent.Move(from, to)
}

// Moved adds a moved block. Terraform allows only one move to an address, so a second goes to the
// start of the chain: after a to c, a move from b to c is written as b to a.
func (s *Stack) Moved(from, to Expr) {
	for s.sources[to] != "" {
		to = s.sources[to]
	}
	s.sources[to] = from
	s.list("moved", map[string]any{"from": string(from), "to": string(to)})
}

// blocksOf returns the blocks through which an object may have something in a cloud.
func blocksOf(object address.Object) []address.Block {
	blocks := object.Blocks()
	if object.Kind.Info().InModule {
		blocks = append(blocks, address.Block{Part: address.Part{Type: "module"}, Name: object.Key})
	}
	return blocks
}

// movableBlocks is [blocksOf] and the object's terraform_data. Those must move with the object, but
// need no forgetting, as deleting them touches no cloud.
func movableBlocks(object address.Object) []address.Block {
	blocks := blocksOf(object)
	for _, name := range []string{object.Name(), object.TurnName(), object.AppliedRecord(), object.PartsRecord()} {
		blocks = append(blocks, address.Block{Part: address.Part{Type: address.TypeData}, Name: name})
	}
	return blocks
}

// emitMoves adds the moved blocks that lead from each object's former keys to its present one.
func (s *Stack) emitMoves() {
	for _, object := range slices.SortedFunc(maps.Keys(s.Intent.Moved), address.Object.Compare) {
		current := movableBlocks(object)
		for _, former := range s.Intent.Formerly(object) {
			for i, old := range movableBlocks(former) {
				at := Expr(current[i].String())
				indexes, made := s.blocks[at]
				if !made {
					continue
				}
				s.Moved(Expr(old.String()), at)
				if !old.KeyInIndex {
					continue
				}
				for _, index := range indexes {
					s.Moved(at.Key(former.Key+strings.TrimPrefix(index, object.Key)), at.Key(index))
				}
			}
		}
	}
}
