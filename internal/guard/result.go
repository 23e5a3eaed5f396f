package guard

import (
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/policy"
)

// A Result is what one plan would do, and what of that is refused. It holds no secret, but its
// strings are users' text: whoever prints them must escape them.
type Result struct {
	Stack    string     // its name; empty if standpat did not synthesize the plan
	Objects  []Object   // those that do not change too, by kind and then by key
	Others   []Resource // the changes that were not judged
	Refusals []Refusal  // accepted ones too
	Accepts  []string   // every ID that the caller or the stack accepts, whether or not it was needed
	Notes    []string   // about the plan as a whole

	// Changes is whether applying the plan would alter anything, if only an output.
	Changes bool

	// Stages has the applies that the plan must be split into, if one would not do.
	Stages []Stage

	// FromGo says that a Go program made the stack, so that advice must not speak of a config file.
	FromGo bool

	reasons   map[string]string // why the stack accepts an ID
	protected bool              // the stack asks for protection
}

// A Stage is one of several applies of a plan. It makes every change that is not held or put off.
type Stage struct {
	Writes    []string // what it is for, in a few words each
	Held      []address.Object
	Meanwhile []Interim
	IfStopped string // what is wrong if the run fails here, as in "group/a may be off its ports"; may be empty
}

// An Interim gives some attributes of an object's main resource other values than it is to end with.
type Interim struct {
	Object     address.Object
	Attributes map[string]any
}

// Find returns what the result says of an object, or nothing.
func (r *Result) Find(object address.Object) Object {
	for _, o := range r.Objects {
		if o.Object == object {
			return o
		}
	}
	return Object{}
}

// Blocking returns the refusals that stand. The plan may be applied only if there are none.
func (r *Result) Blocking() []Refusal {
	return Where(r.Refusals, func(refusal Refusal) bool { return !refusal.Accepted })
}

// Refused reports whether the plan must not be applied.
func (r *Result) Refused() bool { return len(r.Blocking()) > 0 }

// Holds reports whether some change waits for a redeploy.
func (r *Result) Holds() bool {
	return slices.ContainsFunc(r.Objects, func(o Object) bool { return len(o.Held()) > 0 })
}

// An Action is what a plan does to an object. The values stand in JSON reports.
type Action string

// The actions.
const (
	None     Action = "none"
	Create   Action = "create"
	Import   Action = "import"
	Move     Action = "move" // only its Terraform addresses change, or its fleet
	Update   Action = "update"
	Restart  Action = "restart"
	Redeploy Action = "redeploy" // replaced, as was asked
	Replace  Action = "replace"  // replaced, though nobody asked
	Delete   Action = "delete"
	Forget   Action = "forget"  // left running, and dropped from state
	Unknown  Action = "unknown" // the plan leaves it out, or has an action that the guard does not know
)

// An Object is one of the kinds that standpat makes, or a resource of one of their types that
// standpat did not make.
type Object struct {
	Address string         // KIND/KEY, or else the resource's Terraform address
	Object  address.Object // zero if standpat did not make it
	Action  Action
	Imports bool // some resource of it is imported, whatever the action

	Summary  string    // what happens, in a few words; may be empty
	Details  []Detail  // what will exist after a create, what a delete loses, or what a change makes public
	Changes  []Change  // the attributes that change
	Settings []Setting // what runs against what is wanted
	Rules    []RuleChange
	Traffic  []Traffic // for a policy that changes, and for each direction in which a group switches
	Notes    []string

	Condition string // what runs, in the cloud's own words; may be empty

	// Of a firewall.
	Fleet    string           // empty once it is retired
	Peers    []address.Object // the others that stay, of its fleet and of one that it is leaving
	Stopped  bool             // it has a VM that is not running, which only a rebuild would change
	Down     bool             // it carries no traffic now: it is missing (or new), stopped, or out of its group
	Outage   string           // why it is down, as in "is missing"
	GoesDown bool             // the plan restarts, replaces or deletes its VM, or makes a disruptive update

	// Of a group that has ports: the objects whose change is a write to it. These are its live
	// policies, and the group itself. It takes one write per apply.
	Writers []address.Object
}

// Stays reports whether the object is known to be managed once the plan is applied.
func (o Object) Stays() bool { return o.Action != Delete && o.Action != Forget && o.Action != Unknown }

// Held returns the settings that wait for a redeploy.
func (o Object) Held() []Setting {
	return Where(o.Settings, func(s Setting) bool { return s.State == Held })
}

// A Detail is one fact about an object, as text to show.
type Detail struct {
	Name, Value string
	Public      bool // it is a public address, or lets in traffic from public ones
}

// A Change is one attribute's old and new value, as text to show.
type Change struct {
	Attribute     string
	Before, After string
}

// A Setting compares what runs with what is wanted.
type Setting struct {
	Name         string // image, disk_type, startup_script, a bootstrap key, template or rules
	Live, Wanted string
	State        State
	Why          string // why the guard cannot tell, why it is held, or what Current does not cover

	Changes []Change // how Live and Wanted differ, if they only stand for something larger
	Advice  string   // a better way than a redeploy to get what is held; may be empty
}

// A State says how a setting stands. The values stand in JSON reports.
type State string

// The states.
const (
	Current    State = "current"
	Held       State = "held"    // it differs, and waits for a redeploy
	Pending    State = "pending" // it differs, and the plan changes it
	CannotTell State = "unknown"
)

// A RuleChange is what happens to one rule of a policy, under its written name.
type RuleChange struct {
	Rule   string
	Edit   Edit
	Detail string // its new place, or what it now matches; may be empty
}

// An Edit is a kind of [RuleChange]. The values stand in JSON reports.
type Edit string

// The edits.
const (
	Inserted Edit = "inserted"
	Moved    Edit = "moved"
	Edited   Edit = "edited"
	Renamed  Edit = "renamed"
	Removed  Edit = "removed"
)

// Traffic says which packets change verdict.
type Traffic struct {
	Direction string // ingress or egress for a group; empty for a policy
	Undecided string // why the guard cannot tell; empty if Changes is the whole answer
	Changes   []policy.Change
	Names     policy.Names // those that may stand for the addresses and ports of Changes
}

// A Resource is a change to a resource that the guard does not judge.
type Resource struct {
	Address string
	Action  Action
}
