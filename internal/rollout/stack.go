package rollout

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

// A Stack is one stack of a run, with the plan that the user is shown.
type Stack struct {
	Name    string
	Options Options
	Dir     *tf.Dir

	State  *tf.State // as it was before the plan, or after the last refresh
	Plan   *tf.Plan
	Intent *intent.Stack
	Result *guard.Result // without the refusals that the steps answer

	Detour Detour // of the steps that are planned from now on

	checked  time.Time // when the plan was last known to fit what is running
	approved changes   // what the user agreed to, and no step has done yet
	tally    *tally    // how far the apply has got
	verified *Step     // a later plan with the same changes, which knows better what runs

	printed string // the plan as Terraform prints it, if that was asked for

	mends     []tf.Mend // what the plan takes as done, and the state still lacks
	rehearsal *tf.Dir   // it has a copy of the state with those mends
	findings  []finding // the refusals that came from asking the cloud
}

// Tell passes on news of the stack.
func (s *Stack) Tell(event Event) { s.Options.Progress(s.Name, event) }

// prepare readies the folder and reads the state.
func (s *Stack) prepare(ctx context.Context) (err error) {
	if !s.Options.Initialized {
		if err := s.Dir.Init(ctx); err != nil {
			return err
		}
	}
	s.State, err = s.Dir.State(ctx)
	return err
}

func (s *Stack) planFirst(ctx context.Context, former string) error {
	if err := s.check(ctx); err != nil {
		return err
	}
	s.Tell(Planning)
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := s.checkFormer(former); err != nil {
		return err
	}
	if s.Options.Settle && len(s.unsettled(s.State)) > 0 {
		// A refresh should drop what is gone, but some providers fail on it.
		if err := s.Dir.Mend(ctx, s.gone(ctx), s.inputs()); err != nil {
			return err
		}
		if err := s.settle(ctx); err != nil {
			return err
		}
	}
	return s.planMended(ctx)
}

// makePlan plans the stack or a variant of it.
func (s *Stack) makePlan(ctx context.Context, dir *tf.Dir, inputs tf.Inputs) (*tf.Plan, error) {
	dir, err := s.withoutChecks(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer dir.Exclusive()()
	remove, err := dir.AddBlocks(s.lookUps())
	if err != nil {
		return nil, err
	}
	defer remove() // the saved plan has its own copy
	plan, err := dir.Plan(ctx, s.Options.Mode, inputs)
	return plan, s.advise(ctx, err)
}

func (s *Stack) lookUps() []tf.Block {
	var blocks []tf.Block
	for _, steps := range s.Options.Steps {
		if steps.LookUps != nil && s.Options.Mode != tf.Destroy {
			blocks = append(blocks, steps.LookUps(s))
		}
	}
	return blocks
}

// checkFormer notices a changed backend in a fresh checkout, where Terraform cannot.
func (s *Stack) checkFormer(file string) error {
	if file == "" || !s.State.Empty() {
		return nil
	}
	former, err := tf.ReadState(file)
	if err != nil || former.Empty() {
		return err
	}
	absolute, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	return fmt.Errorf("its backend has changed: %s is empty, while %s holds resources; "+
		"restore the backend, or move the state. If a colleague has a later copy, let them move theirs; if not, run this and then remove that file: %s state push %s",
		s.Dir.Location(), file, s.Dir.Command(), escape.Shell(absolute))
}

// inputs returns those of a new plan. A plan that is made again gets the values of the first,
// so a job that only applies needs no secrets of its own.
func (s *Stack) inputs() tf.Inputs {
	inputs := s.Options.Inputs
	inputs.Values = map[string]any{}
	if s.Plan != nil {
		for name, variable := range s.Plan.Variables {
			if s.Dir.Config.Given(name) {
				inputs.Values[name] = variable.Value
			}
		}
	}
	if s.Dir.Config.At("variable", intent.GuardVariable) != nil {
		inputs.Values[intent.GuardVariable] = true
	}
	return inputs
}

func (s *Stack) judge(plan *tf.Plan) (*guard.Result, error) {
	return guard.Judge(plan.Plan, guard.Options{Rules: s.Options.Rules, Accept: s.Options.Accept, Destroy: s.Options.Mode == tf.Destroy})
}

// take makes plan the one that the user is shown.
func (s *Stack) take(ctx context.Context, plan *tf.Plan) error {
	s.Plan = plan
	notes, err := s.ask(ctx)
	if err != nil {
		return err
	}
	if s.Result, err = s.judge(plan); err != nil {
		return err
	}
	s.Result.Notes = append(s.Result.Notes, notes...)
	s.Result.Refusals = slices.DeleteFunc(s.Result.Refusals, func(r guard.Refusal) bool {
		return r.Stageable && slices.ContainsFunc(s.Options.Steps, func(steps Steps) bool { return steps.Resolves != nil && steps.Resolves(s, r) })
	})
	for _, f := range s.findings {
		s.Result.Refuse(f.Refusal, f.facts...)
	}
	s.Result.Changes = s.Result.Changes || len(s.mends) > 0
	return nil
}

// notes returns what the report says about the stack beside the guard's findings.
func (s *Stack) notes() []string {
	notes := s.mendNotes()
	switch {
	case len(s.mends) > 0:
	case s.State.Empty() && (!s.Result.Changes || s.Options.Mode == tf.Destroy):
		notes = append(notes, fmt.Sprintf("Nothing is deployed: there are no resources in %s.", s.Dir.Location()))
	case s.State.Empty():
		notes = append(notes, fmt.Sprintf("This is a first deployment: there are no resources in %s.", s.Dir.Location()))
	case s.Options.Mode == tf.Normal && len(s.unsettled(s.State)) > 0:
		notes = append(notes, "An import has not been followed by its refresh yet. Applying does that first.")
	}
	for _, steps := range s.Options.Steps {
		if steps.Notes != nil {
			notes = append(notes, steps.Notes(s)...)
		}
	}
	return notes
}

var errMoved = errors.New("the plan is stale, because the state has changed since it was made; plan again")

// checkUnmoved makes sure that the state is still the one that was planned from.
func (s *Stack) checkUnmoved(ctx context.Context) error {
	state, err := s.Dir.State(ctx)
	if err == nil && versionOf(state) != versionOf(s.State) {
		return errMoved
	}
	return err
}

// verify compares the plan with a new one.
func (s *Stack) verify(ctx context.Context) error {
	if err := s.checkUnmoved(ctx); err != nil || !s.Result.Changes {
		return err
	}
	s.Tell(Verifying)
	fresh, err := s.makePlan(ctx, s.mendedDir(), s.inputs())
	if err != nil {
		return err
	}
	if differing := slices.Concat(changesOf(s.Plan).excess(fresh), changesOf(fresh).excess(s.Plan)); len(differing) > 0 {
		return stale(differing)
	}
	// What the plan leaves alone counts too: the peer that it relies on may have stopped.
	shown, result := s.Plan, s.Result
	defer func() { s.Plan, s.Result = shown, result }()
	if err := s.take(ctx, fresh); err != nil {
		return err
	}
	if s.Result.Refused() {
		return &RefusedError{s.Result.Blocking()}
	}
	s.checked, s.verified = time.Now(), &Step{s.Plan, s.Result}
	return nil
}

// A version tells one state from every other.
type version struct {
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
}

func versionOf(state *tf.State) version { return version{state.Lineage, state.Serial} }

// A RefusedError says that the guard refused a plan that was made after the user's approval.
type RefusedError struct{ refusals []guard.Refusal }

func (e *RefusedError) Error() string {
	text := "the guard refuses to go on"
	for _, refusal := range e.refusals {
		text += "\n  " + escape.Terminal(refusal.Cause+" "+refusal.FullRemedy())
	}
	return text
}
