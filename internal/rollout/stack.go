package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/imagecheck"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
)

// A stack is one stack of a run, with the plan that the user is shown.
type stack struct {
	name    string
	options Options
	dir     *tf.Dir

	state   *tf.State // as it was before the plan, or after the last refresh
	plan    *tf.Plan
	intent  *intent.Stack
	result  *guard.Result // without the refusals that the steps answer
	checked time.Time     // when the plan was last known to fit what is running

	variants []*tf.Dir        // they hold the plans of steps
	awaited  []address.Object // the firewalls that a step brought up
}

func (s *stack) say(format string, args ...any) {
	s.options.Progress(s.name, fmt.Sprintf(format, args...))
}

// prepare readies the folder and reads the state.
func (s *stack) prepare(ctx context.Context) (err error) {
	if !s.options.Initialized {
		if err := s.dir.Init(ctx); err != nil {
			return err
		}
	}
	s.state, err = s.dir.State(ctx)
	return err
}

func (s *stack) planFirst(ctx context.Context, former string) error {
	s.say("planning")
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := s.checkFormer(former); err != nil {
		return err
	}
	if s.options.Settle && len(s.unsettled(s.state)) > 0 {
		if err := s.settle(ctx); err != nil {
			return err
		}
	}
	plan, err := s.makePlan(ctx, s.dir, s.inputs())
	if err != nil {
		return err
	}
	s.checked = time.Now()
	return s.take(plan)
}

// makePlan plans the stack or a variant of it.
func (s *stack) makePlan(ctx context.Context, dir *tf.Dir, inputs tf.Inputs) (*tf.Plan, error) {
	defer dir.Exclusive()()
	if s.options.Mode != tf.Destroy {
		remove, err := imagecheck.Add(dir.Path)
		if err != nil {
			return nil, err
		}
		defer remove()
	}
	plan, err := dir.Plan(ctx, s.options.Mode, inputs)
	return plan, s.advise(err)
}

// checkFormer notices a changed backend in a fresh checkout, where Terraform cannot.
func (s *stack) checkFormer(file string) error {
	if file == "" || !s.state.Empty() {
		return nil
	}
	former, err := tf.ReadState(file)
	if err != nil || former.Empty() {
		return err
	}
	return fmt.Errorf("its backend has changed: %s is empty, while %s holds resources; restore the backend, or run this and then remove that file: %s state push %s",
		s.dir.Location(), file, s.dir.Command(), escape.Shell(absolute(file)))
}

// inputs returns those of a new plan. A plan that is made again gets the values of the first,
// so a job that only applies needs no secrets of its own.
func (s *stack) inputs() tf.Inputs {
	inputs := s.options.Inputs
	inputs.Values = map[string]any{}
	if s.plan != nil {
		for name, variable := range s.plan.Variables {
			if s.dir.Config.At("variable", name)["sensitive"] == true {
				inputs.Values[name] = variable.Value
			}
		}
	}
	if s.dir.Config.At("variable", intent.GuardVariable) != nil {
		inputs.Values[intent.GuardVariable] = true
	}
	return inputs
}

func (s *stack) judge(plan *tf.Plan) (*guard.Result, error) {
	return guard.Judge(plan.JSON, guard.Options{Accept: s.options.Accept, Destroy: s.options.Mode == tf.Destroy})
}

// take makes plan the one that the user is shown.
func (s *stack) take(plan *tf.Plan) (err error) {
	s.plan = plan
	if s.result, err = s.judge(plan); err != nil {
		return err
	}
	s.result.Refusals = slices.DeleteFunc(s.result.Refusals, func(r guard.Refusal) bool {
		return r.Stageable && (r.Kind == guard.SecondWrite || r.Kind == guard.FleetOutage && s.options.Rolling)
	})
	return nil
}

// notes returns what the report says about the stack beside the guard's findings.
func (s *stack) notes() []string {
	var notes []string
	switch {
	case s.state.Empty() && !s.result.Changes:
		notes = append(notes, fmt.Sprintf("Nothing is deployed: there are no resources in %s.", s.dir.Location()))
	case s.state.Empty():
		notes = append(notes, fmt.Sprintf("This is a first deployment: there are no resources in %s.", s.dir.Location()))
	case s.options.Mode == tf.Normal && len(s.unsettled(s.state)) > 0:
		notes = append(notes, "An import has not been followed by its refresh yet. Applying does that first.")
	}
	if waves := waves(s.result, s.intent); len(waves) > 1 {
		steps := make([]string, len(waves))
		for i, wave := range waves {
			steps[i] = prose.And(wave)
		}
		notes = append(notes, "A firewall group takes one write at a time, so this is applied in steps: "+strings.Join(steps, ", then ")+".")
	}
	turns := s.turns()
	if len(turns) > 1 {
		notes = append(notes, "These go down one at a time, each once its peers are healthy: "+prose.And(turns)+".")
	}
	for _, firewall := range turns {
		if len(s.peers(firewall)) == 0 {
			notes = append(notes, fmt.Sprintf("%s has no peer in its fleet, so nothing carries its traffic while it is down.", firewall))
		}
	}
	return notes
}

var errMoved = errors.New("the plan is stale, because the state has changed since it was made; plan again")

// verify compares the plan with a new one.
func (s *stack) verify(ctx context.Context) error {
	state, err := s.dir.State(ctx)
	if err != nil {
		return err
	}
	if versionOf(state) != versionOf(s.state) {
		return errMoved
	}
	if !s.result.Changes {
		return nil
	}
	s.say("checking that the plan still holds")
	fresh, err := s.makePlan(ctx, s.dir, s.inputs())
	if err != nil {
		return err
	}
	if differing := slices.Concat(changesOf(s.plan).excess(fresh), changesOf(fresh).excess(s.plan)); len(differing) > 0 {
		return stale(differing)
	}
	// What the plan leaves alone counts too: the peer that it relies on may have stopped.
	shown, result := s.plan, s.result
	defer func() { s.plan, s.result = shown, result }()
	if err := s.take(fresh); err != nil {
		return err
	}
	if s.result.Refused() {
		return &RefusedError{s.result.Blocking()}
	}
	s.checked = time.Now()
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
		text += "\n  " + escape.Terminal(refusal.Cause+" "+refusal.Remedy)
	}
	return text
}
