package rollout

import (
	"context"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Steps are what one platform knows about applying plans. A stack may have objects of several
// platforms, so each function is asked about every stack. Any of them may be nil.
type Steps struct {
	// While a stack is planned, in this order.

	// Check finds what is wrong with a provider's settings before Terraform runs.
	Check func(context.Context, *Stack) error
	// LookUps returns blocks that are added to the stack while it is planned, for the guard to read.
	LookUps func(*Stack) tf.Block
	// Queries returns what to ask the cloud once the stack has been planned, by the names that the
	// guard finds the answers under. A name also ends the sentence "Could not look up ...".
	Queries func(*Stack) map[string]tf.Query
	// Resolves reports whether applying in the platform's steps avoids a stageable refusal.
	Resolves func(*Stack, guard.Refusal) bool
	// Search looks in the cloud for what the stack's plan would create although it is there, and
	// for whatever else in the state needs mending. Its error is only a warning.
	Search func(context.Context, *Stack) (Found, error)

	// Before the plan is shown.

	// Vet adds to the result the refusals that no plan can show, such as those that turn on health.
	Vet func(context.Context, *Stack) error
	// Foresee takes Vet's place in a run that only plans. It adds what shows without running a check.
	Foresee func(*Stack)
	// Notes tell the reader of a plan how it will be applied.
	Notes func(*Stack) []string

	// While a stack is applied.

	// Before and After make writes of the platform's own around those of a stack that has changes.
	Before, After func(context.Context, *Stack) error
	// Lead applies the stack in steps of the platform's own, through [Stack.Stage] or [Stack.Next]
	// and [Stack.Run], and reports whether it did. If no platform does, the stack is one stage.
	Lead func(context.Context, *Stack) (led bool, err error)
	// Busy returns what keeps the cloud from taking a step just now, or nil.
	Busy func(Step) *Wait
	// Hold edits a configuration so that it leaves a held object as it is. For a kind that has no
	// entry, each of the object's resources ignores all changes.
	Hold map[address.Kind]func(h *Holding, object address.Object, resources []*tfplan.Resource)
	// Finish looks at a stack once every stack has been applied. Changed says that some plan had changes.
	Finish func(ctx context.Context, s *Stack, changed bool) error

	// For the refresh that follows an import.

	// CreatesFirst reports whether a resource of ours must have create_before_destroy in the state.
	CreatesFirst func(s *Stack, owner address.Object, r tf.Resource) bool
	// AsImported returns config with r's instances as the state has them.
	AsImported func(config tf.Block, state *tf.State, r tf.Resource) tf.Block

	// When Terraform has failed.

	// Gone returns the mends that drop from the state what has been deleted. The plan is then made again.
	Gone func(context.Context, *Stack) []tf.Mend
	// RecordsFailedWrite reports whether the provider has put into the state a write that failed
	// with this fault. The state is then refreshed.
	RecordsFailedWrite func(tf.Fault) bool
	// Explain returns advice on a provider's error that running again does not mend, or "".
	Explain func(s *Stack, command string, fault tf.Fault) string
	// Diagnose is Explain for a failure in which Terraform blames no resource. It may ask the cloud.
	Diagnose func(context.Context, *Stack, *tf.Failure) string
	// MissingImport reports whether a plan failed because nothing has the ID that an import names.
	// It is for a provider that fails by itself, so that Terraform names no resource.
	MissingImport func(failure *tf.Failure, id string) bool

	// For standpat status.

	// Examine adds to the result what only the objects themselves can tell, such as their health.
	Examine func(context.Context, *Stack) error

	// For standpat output.

	// Outputs adds to the outputs in a stack's state what only the cloud can tell.
	Outputs func(context.Context, *Stack)
}

// A Wait is something that the cloud has yet to finish.
type Wait struct {
	Waiting
	Overdue error // what to say once the limit has passed
}

// askPlatforms calls one function of each platform that has it, and stops at the first error.
func (s *Stack) askPlatforms(ctx context.Context, function func(Steps) func(context.Context, *Stack) error) error {
	for _, steps := range s.Options.Steps {
		if call := function(steps); call != nil {
			if err := call(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stack) check(ctx context.Context) error {
	return s.askPlatforms(ctx, func(steps Steps) func(context.Context, *Stack) error { return steps.Check })
}
