package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/model/address"
)

// Rename gives the object at the address from a new key, so that the next apply changes nothing in
// a cloud. To is its new address, or only the key. Rename changes the key wherever the file uses it,
// writes the name that the object had, and adds the entry of moved, which it returns. Like
// [Redeploy] it keeps comments and layout, and makes all of the changes or none.
func Rename(file, from, to string) (Move, error) {
	data, err := document.ReadFile(file)
	if err != nil {
		return Move{}, err
	}
	env, err := parse(file, data, &Environment{})
	if err != nil {
		return Move{}, err
	}
	old, renamed, err := env.parseRename(from, to)
	if err != nil {
		return Move{}, fmt.Errorf("%s: %w", file, err)
	}
	move := Move{From: old.String(), To: renamed.String()}
	if data, err = env.withNewKey(file, data, old, renamed); err != nil {
		return Move{}, fmt.Errorf("%s is unchanged: %w; change the key by hand, and add this to moved: {from: %s, to: %s}", file, err, old, renamed)
	}
	if _, err := parse(file, data, &Environment{}); err != nil {
		return Move{}, fmt.Errorf("%s is unchanged, because with the new key it would have these faults:\n%w", file, err)
	}
	return move, rewrite(file, data)
}

// parseRename reads the two addresses, and checks that the first can become the second.
func (e *Environment) parseRename(from, to string) (old, renamed address.Object, err error) {
	if old, err = address.Parse(from); err != nil {
		return old, renamed, err
	}
	if !strings.Contains(to, "/") {
		to = old.Kind.Named(to).String()
	}
	if renamed, err = address.Parse(to); err != nil {
		return old, renamed, err
	}
	switch configured := objects(e.merged); {
	case configured[old] == nil:
		err = noSuchObject(old, configured)
	case renamed.Kind != old.Kind:
		err = fmt.Errorf("%s cannot become %s, as an object keeps its kind; rename it to %s", old, renamed, old.Kind.Named(renamed.Key))
	case old.Kind.Info().KeyIsName:
		err = fmt.Errorf("%s cannot be renamed, as its key is its name; use the new name, and retire the old one", old)
	case configured[renamed] != nil:
		err = fmt.Errorf("there is a %s already; choose another key", renamed)
	case slices.ContainsFunc(e.Moved, func(move Move) bool { return move.From == to }):
		err = fmt.Errorf("moved still has an entry from %s; apply that move and remove its entry, or choose another key", renamed)
	}
	return old, renamed, err
}

// withNewKey returns the file's content with the object under its new key.
func (e *Environment) withNewKey(file string, data []byte, old, renamed address.Object) ([]byte, error) {
	var diagnostics document.Diagnostics // the files have been checked
	own, path := diagnostics.Parse(file, data), objects(e.merged)[old]
	allButExtends := slices.DeleteFunc(own.Keys(), func(key string) bool { return key == "extends" })
	inherited, _ := extend(own.Without(allButExtends...), &diagnostics, nil)
	if at := inherited.Get(path...); at.Exists() {
		return nil, fmt.Errorf("%s comes from %s, which other environments may extend too", old, at.Position())
	}

	parent := path[:len(path)-1]
	places := []document.Position{own.Get(parent...).KeyPosition(old.Key)}
	patterns := old.Kind.Info().ReferredAt
	if old.Kind == address.Network && e.merged.Get(path...).Get("cidr").Exists() { // that subnetwork has the same key
		patterns = slices.Concat(patterns, address.SubnetworkReferredAt())
	}
	for _, pattern := range patterns {
		for _, path := range expand(e.merged, pattern) {
			if at := e.merged.Get(path...); at.Text() == old.Key {
				places = append(places, at.Position())
			}
		}
	}
	if i := slices.IndexFunc(places, func(at document.Position) bool { return at.File != file }); i >= 0 {
		return nil, fmt.Errorf("%s is used at %s, which other environments may extend too", old, places[i])
	}
	data, err := document.Replace(data, old.Key, renamed.Key, places)
	if err != nil {
		return nil, err
	}

	// With the name written out, the entry of moved can go once it is applied. If the file's layout
	// has no place for the name, that is no fault: the object keeps it through the entry.
	if namedAfterKey(e.merged, old, path) {
		if named, err := document.Set(file, data, append(keysIn(parent), renamed.Key, "name"), old.Key); err == nil {
			data = named
		}
	}

	moves := []Move{{From: old.String(), To: renamed.String()}}
	if !own.Get("moved").Exists() {
		moves = append(slices.Clone(e.Moved), moves...) // the file's own list replaces one that it inherits
	}
	for _, move := range moves {
		if data, err = document.Prepend(file, data, "moved", "from", move.From, "to", move.To); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func keysIn(path []any) []string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = fmt.Sprint(key)
	}
	return keys
}
