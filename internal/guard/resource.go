package guard

import (
	"cmp"
	"strings"
)

// A resource is the planned change of one resource instance.
type resource struct {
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

	op      op
	tainted bool     // its create failed, or someone ran terraform taint
	secrets *secrets // those of the whole plan
}

// An op is one of the lists of actions that the guard knows.
type op int

const (
	opUnknown op = iota
	opNone
	opCreate
	opUpdate
	opDelete
	opForget
	opReplace     // the old one goes first
	opCreateFirst // a replacement under create_before_destroy
)

func parseOp(actions []string) op {
	return map[string]op{
		"no-op":         opNone,
		"create":        opCreate,
		"update":        opUpdate,
		"delete":        opDelete,
		"forget":        opForget,
		"delete,create": opReplace,
		"create,delete": opCreateFirst,
	}[strings.Join(actions, ",")]
}

func (r *resource) String() string {
	if r.Deposed != "" {
		return r.Address + " (deposed " + r.Deposed + ")"
	}
	return r.Address
}

// The questions below may be asked of a resource that the plan does not have.

func (r *resource) is(op op) bool   { return r != nil && r.op == op }
func (r *resource) replaced() bool  { return r.is(opReplace) || r.is(opCreateFirst) }
func (r *resource) destroyed() bool { return r.is(opDelete) || r.replaced() }
func (r *resource) dropped() bool   { return r.is(opDelete) || r.is(opForget) }
func (r *resource) made() bool      { return r.is(opCreate) || r.replaced() }
func (r *resource) imported() bool  { return r != nil && r.Change.Importing != nil }
func (r *resource) moved() bool     { return r != nil && r.Previous != "" && r.Previous != r.Address }

// exists reports whether the real thing is there before the plan is applied.
func (r *resource) exists() bool { return r != nil && r.op != opCreate }

// stays reports whether the address has a real thing once the plan is applied.
func (r *resource) stays() bool { return r != nil && !r.dropped() }

func (r *resource) before() value {
	if r == nil || r.Change.Before == nil {
		return value{}
	}
	return value{data: r.Change.Before, sensitive: r.Change.BeforeSensitive, other: r.Change.AfterSensitive, secrets: r.secrets}
}

func (r *resource) after() value {
	if r == nil || r.Change.After == nil {
		return value{}
	}
	return value{data: r.Change.After, unknown: r.Change.AfterUnknown, sensitive: r.Change.AfterSensitive, other: r.Change.BeforeSensitive, secrets: r.secrets}
}

// key returns the for_each key.
func (r *resource) key() string {
	key, _ := r.Index.(string)
	return key
}

// identity tells the live thing from any that had or will have its name, as far as its API allows.
func (r *resource) identity() string {
	before := r.before()
	return strings.Join([]string{
		before.at("id").String(),
		cmp.Or(before.at("instance_id").shown(), before.at("creation_timestamp").shown()),
	}, " ")
}

// action says what happens to the resource, with no thought of whether it was asked for.
func (r *resource) action() Action {
	switch {
	case r.is(opUnknown):
		return Unknown
	case r.replaced():
		return Replace
	case r.is(opDelete):
		return Delete
	case r.is(opForget):
		return Forget
	case r.is(opCreate):
		return Create
	case r.imported():
		return Import
	case r.is(opUpdate):
		return Update
	case r.moved():
		return Move
	default:
		return None
	}
}
