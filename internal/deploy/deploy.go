// Package deploy is the one sequence by which anything is applied: plan, vet, show, approve, verify
// and apply. The commands differ only in where the stacks come from, and in who is asked.
//
// It knows no flag and no cloud, and it changes nothing about the process: every program that it
// starts is given its environment and its folder.
package deploy

import (
	"context"
	"errors"
	"fmt"

	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/rollout"
)

// A Job is some stacks, and how they are to be planned and applied.
type Job struct {
	Stacks  Stacks
	Options rollout.Options

	// Show puts the judged plans before the user.
	Show func([]report.Stack) error

	// ShowTerraform has Terraform's own plans shown too.
	ShowTerraform bool

	// Approve returns nil once the user has agreed to what was shown. If it is nil, they agreed beforehand.
	Approve func(context.Context) error
}

// ErrRefused says that the guard refuses the plans, and that the report has said why.
var ErrRefused = errors.New("refused by the guard")

// Judge plans and judges the stacks, and shows nothing. The caller must close the run.
func (j Job) Judge(ctx context.Context) (*rollout.Run, error) {
	if saved := j.Stacks.saved; saved != nil {
		return saved.Open(ctx, stacksDir(DefaultOutdir), j.Options)
	}
	return rollout.Plan(ctx, j.Stacks.targets, j.Options)
}

// Plan shows what Apply would do, and saves the plans in the folder out unless that is empty.
func (j Job) Plan(ctx context.Context, out string) (changes bool, err error) {
	run, err := j.Judge(ctx)
	if err != nil {
		return false, err
	}
	defer run.Close()
	run.Foresee()
	if err := j.show(ctx, run); err != nil {
		return false, err
	}
	if out != "" {
		err = run.Save(out, j.Stacks.Name)
	}
	return run.Changes(), err
}

// Apply applies the very plans that the guard has passed and the user has approved.
func (j Job) Apply(ctx context.Context) error {
	j.Options.Settle = true
	run, err := j.Judge(ctx)
	if err != nil {
		return err
	}
	defer run.Close()
	if err := run.Vet(ctx); err != nil {
		return err
	}
	if err := j.show(ctx, run); err != nil {
		return err
	}

	asks, saved := run.Changes() && j.Approve != nil, j.Stacks.saved != nil
	if asks {
		if err := j.Approve(ctx); err != nil {
			return err
		}
	}
	// A plan that has waited for a person, or on a disk, may no longer fit what runs.
	if asks || saved {
		if err := run.Verify(ctx); err != nil {
			return err
		}
		if err := run.Vet(ctx); err != nil {
			return err
		}
	}

	if err = run.Apply(ctx); err != nil && saved {
		return fmt.Errorf("%w.\nA saved plan is spent once any of it is applied, so plan again first", err)
	}
	return err
}

func (j Job) show(ctx context.Context, run *rollout.Run) error {
	if j.ShowTerraform {
		if err := run.AddTerraformsPlans(ctx); err != nil {
			return err
		}
	}
	if err := j.Show(run.Report()); err != nil {
		return err
	}
	if run.Refused() {
		return ErrRefused
	}
	return nil
}

// Outputs returns what the last apply of each stack left in its outputs.
func (j Job) Outputs(ctx context.Context) ([]report.StackOutputs, error) {
	return rollout.Outputs(ctx, j.Stacks.targets, j.Options)
}
