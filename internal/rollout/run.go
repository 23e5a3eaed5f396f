// Package rollout plans the stacks of an environment, has the guard judge them, and applies what
// passed: in steps, where doing it all at once would cut traffic.
//
// It keeps no record outside the state. Whatever a run leaves undone, the next one finds there.
// It reads no config file, and knows no command line. What a cloud needs is told by its [Steps].
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/tf"
)

// Options say how stacks are planned and applied.
type Options struct {
	Rules map[address.Platform]guard.Rules
	Steps []Steps

	Tool   tf.Tool
	Mode   tf.Mode
	Inputs tf.Inputs
	Accept []string // the IDs of refusals to let through

	// Rolling takes the redeploys and restarts of a fleet in turn, where they would be refused.
	Rolling bool

	// Parallel is how many fleets a rolling run takes at once, after one turn has succeeded. Without it that is one.
	Parallel int

	// Settle lets planning write to the state: it first makes the refresh that an earlier run's import still lacks.
	Settle bool

	// Initialized says that terraform init has just been run.
	Initialized bool

	// Project is the folder in which the user's own commands run. Without it that is the working directory.
	Project string

	// Ask puts a question to the user. It is nil when nobody is there.
	Ask func(ctx context.Context, question string) (yes bool, err error)

	// Progress is told the news of a stack. It may be called from several goroutines at once.
	Progress func(stack string, event Event)
}

// A Target is a stack to look at.
type Target struct {
	Dir string // its last element is the stack's name

	// Absent is the backend of a stack that was not synthesized, whose state must then be empty.
	Absent *tf.Backend

	// Former is a local state file that must be empty if the stack's own state is.
	Former string

	// FromGo says that an absent stack was a Go program's.
	FromGo bool

	// Reads has the names of the stacks whose outputs this one uses.
	Reads []string
}

// A Run is the judged plans of some stacks.
type Run struct {
	options Options
	stacks  []*Stack
	orphans []report.Stack
}

// Plan plans and judges the targets, side by side. The caller must close the run.
func Plan(ctx context.Context, targets []Target, options Options) (*Run, error) {
	run := &Run{options: options}
	if err := run.plan(ctx, targets); err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

func (r *Run) plan(ctx context.Context, targets []Target) error {
	var (
		jobs    []func() error
		orphans = make([]report.Stack, len(targets))
	)
	for i, target := range targets {
		if target.Absent != nil {
			jobs = append(jobs, func() (err error) {
				orphans[i], err = r.orphan(ctx, target)
				return inStack(filepath.Base(target.Dir), err)
			})
			continue
		}
		s, err := r.open(target.Dir)
		if err != nil {
			return err
		}
		jobs = append(jobs, func() error { return inStack(s.Name, s.planFirst(ctx, target.Former)) })
	}
	if err := r.checkVariables(); err != nil {
		return err
	}
	err := Together(jobs)
	r.orphans = slices.DeleteFunc(orphans, func(s report.Stack) bool { return s.Result == nil })
	return cmp.Or(r.checkReads(targets), err)
}

// checkReads refuses to plan a stack beside one whose outputs it reads, while those are about to
// change: its plan would be made from the old values, or from none.
func (r *Run) checkReads(targets []Target) error {
	for _, target := range targets {
		for _, s := range r.stacks {
			if r.options.Mode != tf.Destroy && slices.Contains(target.Reads, s.Name) && s.Plan != nil && s.Plan.ChangesOutputs(crossStackOutput) {
				return fmt.Errorf("%s uses values of %s that are about to change, so it cannot be planned yet; apply %[2]s first, with --stack %[2]s",
					filepath.Base(target.Dir), s.Name)
			}
		}
	}
	return nil
}

// crossStackOutput starts the name of each output by which CDKTF passes a value to another stack.
const crossStackOutput = "cross-stack-output-"

func (r *Run) open(dir string) (*Stack, error) {
	s := &Stack{Name: filepath.Base(dir), Options: r.options}
	var err error
	if s.Dir, err = r.options.Tool.Open(dir, r.terraformLines(s.Name)); err != nil {
		return nil, err
	}
	r.stacks = append(r.stacks, s)
	s.Intent = intent.New("")
	if recorded, ok := s.Dir.Config.At("variable", intent.Variable)["default"].(string); ok {
		s.Intent, err = intent.Parse(recorded)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range s.Intent.Secrets() {
		value, _ := r.options.Tool.Secret(name) // whoever needs it reports that it is missing
		s.Dir.Hide(value)
	}
	if s.Intent.Protect {
		s.Dir.Config = unchecked(s.Dir.Config) // every variant starts from it
	}
	return s, nil
}

func (r *Run) terraformLines(stack string) func(string) {
	return func(line string) { r.options.Progress(stack, Notice(line)) }
}

func (r *Run) checkVariables() error {
	if len(r.options.Inputs.Files)+len(r.options.Inputs.Flags) > 0 {
		return nil // they may be among those
	}
	var configs []tf.Block
	for _, s := range r.stacks {
		configs = append(configs, s.Dir.Config)
	}
	return r.options.Tool.CheckVariables(configs...)
}

// Together runs the jobs at once and returns all their errors.
func Together(jobs []func() error) error {
	errs := make([]error, len(jobs))
	var running sync.WaitGroup
	for i, job := range jobs {
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					errs[i] = fmt.Errorf("standpat has a bug: %v", cause)
				}
			}()
			errs[i] = job()
		})
	}
	running.Wait()
	err := errors.Join(errs...)
	if errors.Is(err, tf.ErrInterrupted) {
		return tf.ErrInterrupted
	}
	return err
}

func inStack(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Close removes the run's plans, which hold secrets.
func (r *Run) Close() {
	for _, s := range r.stacks {
		s.Dir.Close()
	}
}

// Report returns what the guard found in each stack.
func (r *Run) Report() []report.Stack {
	var stacks []report.Stack
	for _, s := range r.stacks {
		stacks = append(stacks, report.Stack{Name: s.Name, Notes: s.notes(), Result: s.Result, Terraform: s.printed})
	}
	return append(stacks, r.orphans...)
}

// AddTerraformsPlans adds to the report each plan that changes something, as Terraform itself prints it.
func (r *Run) AddTerraformsPlans(ctx context.Context) error {
	var jobs []func() error
	for _, s := range r.stacks {
		if s.Result.Changes {
			jobs = append(jobs, func() (err error) {
				s.printed, err = s.Plan.Text(ctx)
				return inStack(s.Name, err)
			})
		}
	}
	return Together(jobs)
}

// Refused reports whether the guard refuses any stack, in which case none is applied.
func (r *Run) Refused() bool {
	return len(r.orphans) > 0 || slices.ContainsFunc(r.stacks, func(s *Stack) bool { return s.Result.Refused() })
}

// Changes reports whether applying the run would alter anything.
func (r *Run) Changes() bool {
	return slices.ContainsFunc(r.stacks, func(s *Stack) bool { return s.Result.Changes })
}

// takesDown reports whether applying the run would restart, rebuild or delete something that carries traffic.
func (r *Run) takesDown() bool {
	return slices.ContainsFunc(r.stacks, func(s *Stack) bool {
		return slices.ContainsFunc(s.Result.Objects, func(o guard.Object) bool { return o.GoesDown })
	})
}

// Foresee adds to the report what an apply would stop at, as far as that shows without asking anyone.
func (r *Run) Foresee() {
	for _, s := range r.stacks {
		for _, steps := range r.options.Steps {
			if steps.Foresee != nil {
				steps.Foresee(s)
			}
		}
	}
}

// Examine adds to the report whether the objects work, which no plan shows.
func (r *Run) Examine(ctx context.Context) error {
	for _, s := range r.stacks {
		if err := s.askPlatforms(ctx, func(steps Steps) func(context.Context, *Stack) error { return steps.Examine }); err != nil {
			return inStack(s.Name, err)
		}
	}
	return nil
}

// Vet adds the refusals that no plan shows.
func (r *Run) Vet(ctx context.Context) error {
	if r.Refused() {
		return nil
	}
	for _, s := range r.stacks {
		if err := s.askPlatforms(ctx, func(steps Steps) func(context.Context, *Stack) error { return steps.Vet }); err != nil {
			return inStack(s.Name, err)
		}
	}
	return nil
}

// Verify makes sure that every plan still fits its state and what is running. Call it before
// Apply if the plans have waited for someone: Terraform would not notice a rule that was added meanwhile.
func (r *Run) Verify(ctx context.Context) error {
	var jobs []func() error
	for _, s := range r.stacks {
		jobs = append(jobs, func() error { return inStack(s.Name, s.verify(ctx)) })
	}
	return Together(jobs)
}

// Apply applies the stacks in turn, and stops at the first that fails.
func (r *Run) Apply(ctx context.Context) error {
	if r.Refused() {
		refused := new(RefusedError)
		for _, s := range r.Report() {
			refused.refusals = append(refused.refusals, s.Result.Blocking()...)
		}
		return refused
	}
	stacks := slices.Clone(r.stacks)
	if r.options.Mode == tf.Destroy {
		slices.Reverse(stacks)
	}
	for _, s := range stacks {
		if err := s.apply(ctx); err != nil {
			return inStack(s.Name, err)
		}
	}
	changed := r.Changes()
	for _, s := range stacks {
		if s.verified != nil { // what went down while the plan waited is down too
			s.Plan, s.Result = s.verified.Plan, s.verified.Result
		}
		for _, steps := range r.options.Steps {
			if steps.Finish == nil {
				continue
			}
			if err := steps.Finish(ctx, s, changed); err != nil {
				return inStack(s.Name, err)
			}
		}
	}
	return nil
}
