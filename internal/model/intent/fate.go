package intent

import (
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
)

// A Fate is what the user asked for a key that leaves the stack. It completes the words "it is".
type Fate string

// The fates. A key has one at most.
const (
	Retired   Fate = "retired"   // its object is deleted
	Forgotten Fate = "forgotten" // its object is dropped from the state, and keeps running
	Moved     Fate = "moved"     // its object has another key
)

// Retires reports whether the user asked for object to be deleted.
func (s *Stack) Retires(object address.Object) bool { return slices.Contains(s.Retire, object) }

// Forgets reports whether the user asked for object to be dropped from the state and left running.
func (s *Stack) Forgets(object address.Object) bool { return slices.Contains(s.Forget, object) }

// Fate returns "" for a key that is not meant to leave the stack.
func (s *Stack) Fate(object address.Object) Fate {
	switch {
	case s.Retires(object):
		return Retired
	case s.Forgets(object):
		return Forgotten
	case slices.Contains(slices.Collect(maps.Values(s.Moved)), object):
		return Moved
	}
	return ""
}

// Drop records that object is [Retired] or [Forgotten], unless that contradicts an earlier request.
func (s *Stack) Drop(object address.Object, fate Fate) error {
	switch earlier := s.Fate(object); {
	case earlier == fate:
	case earlier != "":
		return fmt.Errorf("%s is both %s and %s; remove one or the other", object, earlier, fate)
	case fate == Forgotten:
		s.Forget = append(s.Forget, object)
	default:
		s.Retire = append(s.Retire, object)
	}
	return nil
}

// Move records that from has the key of to from now on, unless that contradicts an earlier request.
func (s *Stack) Move(from, to address.Object) error {
	switch source, taken := s.Moved[to]; {
	case from.Kind != to.Kind:
		return fmt.Errorf("%s cannot become %s, as an object keeps its kind; move it to %s", from, to, from.Kind.Named(to.Key))
	case from.Kind.Info().KeyIsName:
		return fmt.Errorf("%s cannot be moved, as its key is its name; use the new name, and retire the old one", from)
	case from == to:
		return fmt.Errorf("%s is moved to itself; give its new key, or remove the entry", from)
	case source == from:
		return nil
	case taken:
		return fmt.Errorf("%s and %s are both moved to %s; remove one entry, or if it had both keys in turn, move the first to the second", source, from, to)
	case s.Fate(from) == Moved:
		return fmt.Errorf("%s is moved twice; remove one entry, or move it on from the key that it got first", from)
	case s.Fate(from) != "":
		return fmt.Errorf("%s is both %s and moved; remove one or the other", from, s.Fate(from))
	case slices.Contains(s.Formerly(from), to):
		return fmt.Errorf("%s is moved to %s and back, in a cycle; keep only the move that has not been applied yet", to, from)
	}
	if s.Moved == nil {
		s.Moved = map[address.Object]address.Object{}
	}
	s.Moved[to] = from
	return nil
}

// Formerly returns what object was called before its moves, the latest first.
func (s *Stack) Formerly(object address.Object) []address.Object {
	var formers []address.Object
	for former, moved := s.Moved[object]; moved && !slices.Contains(formers, former); former, moved = s.Moved[former] {
		formers = append(formers, former)
	}
	return formers
}
