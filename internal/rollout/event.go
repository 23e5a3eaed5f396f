package rollout

import (
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
)

// An Event is news of a stack, for a view to put into words. Its text holds no secret.
type Event interface{ event() }

// A Phase is a part of the work on a stack that has just begun.
type Phase int

// The phases.
const (
	Planning Phase = iota
	ReadingSavedPlan
	Verifying
	Mending
	Refreshing
)

type (
	// StepBegun is the start of one of several applies.
	StepBegun struct {
		Number, Of int
		Writes     []string
	}

	// BringingUp is the start of the apply that makes what a rollout relies on.
	BringingUp struct{ Objects []address.Object }

	// Waiting says that the run cannot go on yet.
	Waiting struct {
		Objects []address.Object
		Until   string // what they have yet to do, as in "be healthy"
		Limit   time.Duration
		Why     string // what was last seen; may be empty
	}

	// Reached ends a wait.
	Reached struct {
		Object address.Object
		State  string // as in "healthy"
	}

	// A Turn says how far an object has come that goes through several phases. It is told again
	// whenever there is news, with the same phase or the next.
	Turn struct {
		Object address.Object
		Phase  string // as in "draining"
		Detail string // may be empty
		Over   bool   // this is the last news of it
	}

	// A Warning is something wrong that does not stop the run.
	Warning string

	// ChangeBegun is the first write to an object, or to a resource that belongs to none.
	ChangeBegun struct {
		Address string
		Action  guard.Action
	}

	// ChangeDone follows the last of those writes.
	ChangeDone struct {
		ChangeBegun
		Took       time.Duration
		Number, Of int // among the changes of the stack
	}

	// StillWriting breaks a long silence.
	StillWriting struct {
		Addresses       []string
		Written, Writes int           // to those
		Elapsed         time.Duration // since the stack's apply began
	}

	// Applied ends the apply of a stack.
	Applied struct{ Took time.Duration }

	// A Notice is news from running Terraform that everyone should see, such as a provider's warning.
	Notice string

	// A TerraformLine is what Terraform itself says of a write.
	TerraformLine string
)

func (Phase) event()         {}
func (StepBegun) event()     {}
func (BringingUp) event()    {}
func (Waiting) event()       {}
func (Reached) event()       {}
func (Turn) event()          {}
func (Warning) event()       {}
func (ChangeBegun) event()   {}
func (StillWriting) event()  {}
func (Applied) event()       {}
func (Notice) event()        {}
func (TerraformLine) event() {}
