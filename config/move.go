package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/problem"
)

// A Move says that an object has a new key.
type Move struct {
	// From is the address that the object had, such as firewall/fw-a. It is required.
	From string `yaml:"from"`

	// To is the address that it has now. Unless the object has a name, it is still named after its
	// first key, for as long as this entry stands. It is required.
	To string `yaml:"to"`
}

// checkDepartures checks retire, forget and moved against each other and against the configured objects.
func (e *Environment) checkDepartures(at document.Value) {
	configured, requests := objects(at), intent.New("")
	// leaving reads the address of an object that must no longer be configured.
	leaving := func(at document.Value, fate intent.Fate) (address.Object, bool) {
		object, err := address.Parse(at.Text())
		at.Report(err)
		if path, ok := configured[object]; ok {
			at.Errorf("%s is %s, and also configured at %s; remove one or the other", object, fate, e.merged.Get(path...).Position())
			return object, false
		}
		return object, err == nil
	}
	drop := func(list document.Value, length int, fate intent.Fate) {
		for i := range length {
			if object, ok := leaving(list.Get(i), fate); ok {
				list.Get(i).Report(requests.Drop(object, fate))
			}
		}
	}
	drop(at.Get("retire"), len(e.Retire), intent.Retired)
	drop(at.Get("forget"), len(e.Forget), intent.Forgotten)

	if !readMoves(at.Get("moved"), requests, document.Value.Report) {
		return // further checks would only blame the same entries again
	}
	for i, move := range e.Moved {
		at := at.Get("moved", i)
		leaving(at.Get("from"), intent.Moved)
		to, _ := address.Parse(move.To)
		switch fate := requests.Fate(to); {
		case configured[to] != nil:
		case fate == intent.Moved: // a later entry moves it on
		case fate != "":
			at.Get("to").Errorf("%s is %s; apply the move first, and then remove this entry", to, fate)
		default:
			at.Get("to").Report(noSuchObject(to, configured))
		}
	}
}

// maxMoves bounds the work on chains of moves, in which each object follows all its former keys.
const maxMoves = 1000

// readMoves adds the entries of moved to requests, and reports whether all of them were sound.
func readMoves(list document.Value, requests *intent.Stack, report func(document.Value, error)) (sound bool) {
	if len(list.Steps()) > maxMoves {
		report(list, fmt.Errorf("there are more moves than the limit of %d; remove those that have been applied", maxMoves))
		return false
	}
	sound = true
	check := func(at document.Value, err error) bool {
		report(at, err)
		sound = sound && err == nil
		return err == nil
	}
	for _, step := range list.Steps() {
		at := list.Get(step)
		from, fromErr := address.Parse(at.Get("from").Text())
		to, toErr := address.Parse(at.Get("to").Text())
		if hasFrom, hasTo := check(at.Get("from"), fromErr), check(at.Get("to"), toErr); hasFrom && hasTo {
			check(at, requests.Move(from, to))
		}
	}
	return sound
}

// noSuchObject says that an object is not configured, and suggests one of its kind that is.
func noSuchObject(missing address.Object, configured map[address.Object][]any) error {
	var keys []string
	for object := range configured {
		if object.Kind == missing.Kind {
			keys = append(keys, object.Key)
		}
	}
	return fmt.Errorf("there is no %s %q; %s", missing.Kind, missing.Key, problem.Suggest(missing.Key, keys))
}

// withFirstNames gives each moved object that has no name its first key as one. It would otherwise
// be named after its new key, and a move must change nothing in a cloud.
func withFirstNames(at document.Value) document.Value {
	moves := intent.New("")
	readMoves(at.Get("moved"), moves, func(document.Value, error) {}) // checkDepartures reports the faults
	if len(moves.Moved) == 0 {
		return at
	}
	configured := objects(at)
	for _, object := range slices.SortedFunc(maps.Keys(moves.Moved), address.Object.Compare) {
		if path := configured[object]; path != nil && namedAfterKey(at, object, path) {
			formers := moves.Formerly(object)
			at = at.With(formers[len(formers)-1].Key, at.Get("moved").Position(), append(slices.Clip(path), "name")...)
		}
	}
	return at
}

// namedAfterKey reports whether nothing gives the object at path a name.
func namedAfterKey(root document.Value, object address.Object, path []any) bool {
	at := root.Get(path...)
	if object.Kind == address.Firewall {
		at = at.Over(root.Get(path[:len(path)-2]...)) // its fleet
	}
	if file := at.Get("body_file"); file.Exists() {
		if body, err := (&bodyFile{name: file.Resolve(file.Text())}).read(); err != nil || body.Name != "" {
			return false
		}
	}
	return !at.Get("name").Exists()
}
