package tfplan

import (
	"cmp"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
)

// A Resource is the planned change of one resource instance.
type Resource struct {
	Address  string `json:"address"`
	Previous string `json:"previous_address"`
	Module   string `json:"module_address"`
	Mode     string `json:"mode"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	Index    any    `json:"index"`
	Deposed  string `json:"deposed"`
	Reason   string `json:"action_reason"`
	Change   struct {
		Actions         []string       `json:"actions"`
		Before          map[string]any `json:"before"`
		After           map[string]any `json:"after"`
		AfterUnknown    any            `json:"after_unknown"`
		BeforeSensitive any            `json:"before_sensitive"`
		AfterSensitive  any            `json:"after_sensitive"`
		ReplacePaths    [][]any        `json:"replace_paths"`
		Importing       *struct {
			ID string `json:"id"`
		} `json:"importing"`
	} `json:"change"`

	op      Op
	Tainted bool     `json:"-"` // its create failed, or someone ran terraform taint
	secrets *secrets // those of the whole plan
}

// An Op is one of the lists of actions that standpat knows.
type Op int

// The ops.
const (
	UnknownOp Op = iota
	NoOp
	Create
	Update
	Delete
	Forget
	Replace     // the old one goes first
	CreateFirst // a replacement under create_before_destroy
)

func parseOp(actions []string) Op {
	return map[string]Op{
		"no-op":         NoOp,
		"create":        Create,
		"update":        Update,
		"delete":        Delete,
		"forget":        Forget,
		"delete,create": Replace,
		"create,delete": CreateFirst,
	}[strings.Join(actions, ",")]
}

func (r *Resource) String() string {
	if r.Deposed != "" {
		return r.Address + " (deposed " + r.Deposed + ")"
	}
	return r.Address
}

// The questions below may be asked of a resource that the plan does not have.

func (r *Resource) Is(op Op) bool   { return r != nil && r.op == op }
func (r *Resource) Replaced() bool  { return r.Is(Replace) || r.Is(CreateFirst) }
func (r *Resource) Destroyed() bool { return r.Is(Delete) || r.Replaced() }
func (r *Resource) Dropped() bool   { return r.Is(Delete) || r.Is(Forget) }
func (r *Resource) Made() bool      { return r.Is(Create) || r.Replaced() }
func (r *Resource) Imported() bool  { return r != nil && r.Change.Importing != nil }
func (r *Resource) Moved() bool     { return r != nil && r.Previous != "" && r.Previous != r.Address }

// Exists reports whether the real thing is there before the plan is applied.
func (r *Resource) Exists() bool { return r != nil && r.op != Create }

// Stays reports whether the address has a real thing once the plan is applied.
func (r *Resource) Stays() bool { return r != nil && !r.Dropped() }

// Before returns the attributes as the refresh found them.
func (r *Resource) Before() Value {
	if r == nil || r.Change.Before == nil {
		return Value{}
	}
	return Value{Data: r.Change.Before, sensitive: r.Change.BeforeSensitive, other: r.Change.AfterSensitive, secrets: r.secrets}
}

// After returns the attributes as they are planned.
func (r *Resource) After() Value {
	if r == nil || r.Change.After == nil {
		return Value{}
	}
	return Value{Data: r.Change.After, unknown: r.Change.AfterUnknown, sensitive: r.Change.AfterSensitive, other: r.Change.BeforeSensitive, secrets: r.secrets}
}

// Key returns the for_each key.
func (r *Resource) Key() string {
	key, _ := r.Index.(string)
	return key
}

// Identity tells the live thing from any that had or will have its name, as far as its API allows.
func (r *Resource) Identity() string {
	before := r.Before()
	return strings.Join([]string{
		before.At("id").String(),
		cmp.Or(before.At("instance_id").Shown(), before.At("creation_timestamp").Shown()),
	}, " ")
}

// Owner returns the object that r belongs to, if standpat could have given it its address.
func (r *Resource) Owner() (address.Object, bool) {
	return address.InstanceOwner(r.Module, r.Type, r.Name, r.Index != nil)
}

// IsPart reports whether r is something in a cloud that belongs to an object.
func (r *Resource) IsPart() bool {
	_, owned := r.Owner()
	return owned && r.Type != address.TypeData && r.Type != address.TypeNull
}

func (r *Resource) record() bool { return address.IsRecord(r.Module, r.Type, r.Name) }

// FormerOwner returns the object that r belonged to before the plan moved it, if it did.
func (r *Resource) FormerOwner() (address.Object, bool) {
	if !r.Moved() {
		return address.Object{}, false
	}
	block, _, _ := strings.Cut(r.Previous, "[")
	switch steps := strings.Split(block, "."); len(steps) {
	case 2:
		return address.Owner("", steps[0], steps[1])
	case 4:
		return address.Owner(steps[0]+"."+steps[1], steps[2], steps[3])
	}
	return address.Object{}, false
}
