// Package address names what standpat manages: objects, such as firewall/fw-a, and the Terraform
// resources that each one is made of. These names stand in users' state, so they can never change.
package address

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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

// A Kind is a kind of object.
type Kind string

// The kinds.
const (
	Firewall Kind = "firewall"
	Template Kind = "template"
	Service  Kind = "service"
	Policy   Kind = "policy"
	Group    Kind = "group"
)

var kinds = []string{string(Firewall), string(Template), string(Service), string(Policy), string(Group)}

// Platform returns the platform that has objects of this kind.
func (k Kind) Platform() Platform {
	switch k {
	case Firewall:
		return VMSeries
	case Template, Service:
		return OneFlow
	default:
		return FWaaS
	}
}

// Named returns the object of this kind with the given key.
func (k Kind) Named(key string) Object { return Object{Kind: k, Key: key} }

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
	if !slices.Contains(kinds, kind) {
		return Object{}, fmt.Errorf("%q is not a kind of object; %s", kind, problem.Suggest(kind, kinds))
	}
	object := Kind(kind).Named(key)
	if err := object.Validate(); err != nil {
		return Object{}, err
	}
	return object, nil
}

const maxKey = 63

var (
	// A firewall's key has no underscore, which leaves that free to separate the parts of a resource's name.
	firewallKey = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	otherKey    = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// Validate reports why o's key cannot be used. A key goes into Terraform addresses unchanged,
// so that two keys never share one.
func (o Object) Validate() error {
	switch {
	case len(o.Key) > maxKey:
		return fmt.Errorf("a %s's key has at most %d characters and this one has %d; shorten it", o.Kind, maxKey, len(o.Key))
	case o.Kind == Firewall && !firewallKey.MatchString(o.Key):
		return fmt.Errorf("%q cannot be a firewall's key; use lower-case letters, digits and -, with a letter first and no - last", o.Key)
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
		cmp.Compare(slices.Index(kinds, string(o.Kind)), slices.Index(kinds, string(other.Kind))),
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
