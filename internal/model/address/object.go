// Package address names what standpat manages: objects, such as firewall/fw-a, and the Terraform
// resources that each one is made of. These names stand in users' state, so they can never change.
package address

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// A Platform is a top-level key of the config, and the last part of a stack's name.
type Platform string

// The platforms.
const (
	VMSeries Platform = "vmseries"
	OneFlow  Platform = "oneflow"
	FWaaS    Platform = "fwaas"
)

// Platforms returns every platform, in the order in which stacks are applied and reported.
func Platforms() []Platform { return []Platform{VMSeries, OneFlow, FWaaS} }

// Stack returns the name of the platform's stack in an environment.
func (p Platform) Stack(environment string) string { return environment + "-" + string(p) }

// An Object is one thing that a user configures, retires or redeploys. It is written KIND/KEY.
type Object struct {
	Kind Kind
	Key  string
}

// Parse reads KIND/KEY.
func Parse(s string) (Object, error) {
	kind, key, ok := strings.Cut(s, "/")
	if !ok {
		return Object{}, fmt.Errorf("%q is not an address; write KIND/KEY, such as firewall/fw-a", s)
	}
	if Kind(kind).row() < 0 {
		var known []string
		for _, info := range kinds {
			known = append(known, string(info.Kind))
		}
		return Object{}, fmt.Errorf("%q is not a kind of object; %s", kind, problem.Suggest(kind, known))
	}
	object := Kind(kind).Named(key)
	if err := object.Validate(); err != nil {
		return Object{}, err
	}
	return object, nil
}

const maxKey = 63

var (
	plainKey = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	otherKey = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// Validate reports why o's key cannot be used. A key goes into Terraform addresses unchanged,
// so that two keys never share one.
func (o Object) Validate() error {
	switch {
	case len(o.Key) > maxKey:
		return fmt.Errorf("a %s's key has at most %d characters and this one has %d; shorten it", o.Kind, maxKey, len(o.Key))
	case o.Kind.Info().PlainKey && !plainKey.MatchString(o.Key):
		return fmt.Errorf("%q cannot be a %s's key; use lower-case letters, digits and -, with a letter first and no - last", o.Key, o.Kind)
	case !otherKey.MatchString(o.Key):
		return fmt.Errorf("%q cannot be a %s's key; start with a letter and use letters, digits, _ and -", o.Key, o.Kind)
	case token.Inherited(o.Key):
		return fmt.Errorf("%q cannot be a %s's key, as CDKTF fails on it; choose another", o.Key, o.Kind)
	}
	return nil
}

func (o Object) String() string { return string(o.Kind) + "/" + o.Key }

// Compare orders objects as reports list them: by kind, then by key.
func (o Object) Compare(other Object) int {
	return cmp.Or(
		cmp.Compare(o.Kind.row(), other.Kind.row()),
		cmp.Compare(o.Key, other.Key),
	)
}

// MarshalText implements [encoding.TextMarshaler].
func (o Object) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (o *Object) UnmarshalText(text []byte) (err error) {
	*o, err = Parse(string(text))
	return err
}
