package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/deploy"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform"
	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

// jobFlags are the flags of a command that runs Terraform, from which it makes a [deploy.Job].
type jobFlags struct {
	cmd                    *cobra.Command
	options                rollout.Options
	terraform, app, stack  string
	savedPlan              string // the folder that apply was given
	format                 *choice
	noColor, showTerraform bool
	progress               progress
}

// addTerraformFlags is enough for a command that plans a config file and prints no report.
func addTerraformFlags(cmd *cobra.Command, mode tf.Mode) *jobFlags {
	f := &jobFlags{cmd: cmd, options: rollout.Options{Mode: mode, Rules: platform.Rules(), Steps: platform.Steps()}}
	f.progress.named = true
	flags := cmd.Flags()
	flags.StringVar(&f.terraform, "terraform", "", "the `PATH` of Terraform or OpenTofu; without it the first on PATH")
	flags.StringVar(&f.stack, "stack", "", "work on one `STACK` only, given by its name or its platform")
	allowVariables(flags, "terraform", "stack")
	var platforms []string
	for _, name := range address.Platforms() {
		platforms = append(platforms, string(name))
	}
	_ = cmd.RegisterFlagCompletionFunc("stack", cobra.FixedCompletions(platforms, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func addJobFlags(cmd *cobra.Command, mode tf.Mode) *jobFlags {
	f, flags := addTerraformFlags(cmd, mode), cmd.Flags()
	f.format = formatFlag(cmd)
	flags.StringVar(&f.app, "app", "", "work on the stacks of the CDKTF app that `COMMAND` runs, in place of a config")
	allowVariables(flags, "app")
	if mode != tf.Look {
		flags.DurationVar(&f.options.Tool.LockTimeout, "lock-timeout", 0, "wait this long for a state's lock, such as 5m")
		flags.StringSliceVar(&f.options.Accept, "accept", nil, "let the refusal with this `ID` through")
		flags.BoolVarP(&f.progress.verbose, "verbose", "v", false, "print Terraform's own line for each write")
		flags.BoolVar(&f.showTerraform, "show-terraform", false, "add Terraform's own plan to the report, without its secrets")
		allowVariables(flags, "lock-timeout", "verbose", "show-terraform")
	}
	if mode == tf.Normal {
		flags.BoolVar(&f.options.Rolling, "rolling", false, "redeploy or restart firewalls one at a time, each once its peers are healthy")
		flags.BoolVar(&f.options.Tool.Upgrade, "upgrade", false, "move the lock files in "+deploy.LocksDir+"/ to the newest providers that are allowed")
		flags.IntVar(&f.options.Parallel, "parallel", 1, "with --rolling, take up to `N` fleets at once after one firewall has succeeded")
		allowVariables(flags, "rolling", "parallel")
	}
	return f
}

// run finds Terraform and the stacks, and calls work with a context that Ctrl-C ends.
func (f *jobFlags) run(stacks func(context.Context) (deploy.Stacks, error), work func(context.Context, deploy.Job) error) error {
	if err := f.checkParallel(); err != nil {
		return err
	}
	found, err := tf.Find(f.terraform, os.Environ())
	if err != nil {
		return err
	}
	f.options.Tool.Binary, f.options.Tool.Env = found.Binary, found.Env
	f.options.Tool.Locks = deploy.LocksOf(f.options.Project)
	if found.LogWithheld {
		f.cmd.PrintErrln("warning: Terraform's debug log holds secrets, so it is not printed; to get it, set TF_LOG_PATH to a file")
	}
	f.progress.w, f.options.Progress = f.cmd.ErrOrStderr(), f.progress.tell
	ctx, stop := interruptible(f.cmd.ErrOrStderr())
	defer stop()

	job := deploy.Job{Options: f.options, ShowTerraform: f.showTerraform, Show: func(stacks []report.Stack) error {
		return report.Plan(f.cmd.OutOrStdout(), stacks, f.reportOptions())
	}}
	if job.Stacks, err = stacks(ctx); err != nil {
		return err
	}
	err = work(ctx, job)
	if _, late := errors.AsType[*rollout.RefusedError](err); late { // it came after the report
		f.cmd.PrintErrln(err)
		return exitRefused
	}
	if errors.Is(err, deploy.ErrRefused) {
		return exitRefused
	}
	if err != nil {
		f.progress.showKept()
	}
	return err
}

func (f *jobFlags) checkParallel() error {
	switch {
	case f.cmd.Flags().Lookup("parallel") != nil && f.options.Parallel < 1:
		return fmt.Errorf("--parallel is %d; give the number of fleets to take at once, from 1", f.options.Parallel)
	case f.cmd.Flags().Changed("parallel") && !f.options.Rolling:
		return errors.New("--parallel says how many fleets a rolling run takes at once; add --rolling")
	}
	return nil
}

// synthesize returns the stacks of the app or of the environment that the user picked.
func (f *jobFlags) synthesize(ctx context.Context) (stacks deploy.Stacks, err error) {
	if err := f.pickAppOrEnvironment(); err != nil {
		return stacks, err
	}
	if f.stack != "" && !f.cmd.Flags().Changed("stack") {
		f.cmd.PrintErrf("warning: %s is set, so every stack but %s is left out\n", variableOf("stack"), escape.Terminal(f.stack))
	}
	if f.app != "" {
		return deploy.RunApp(ctx, f.app, f.stack, f.options.Tool, f.cmd.ErrOrStderr())
	}
	env, err := loadEnvironment(f.cmd)
	if err != nil {
		return stacks, err
	}
	return withNode(ctx, func() (deploy.Stacks, error) { return deploy.Synthesize(env, f.stack, f.options.Tool) })
}

// pickAppOrEnvironment lets a typed flag win over a variable, and refuses any other mix of the two.
func (f *jobFlags) pickAppOrEnvironment() error {
	if err := notEmpty(f.cmd, "app", "stack"); err != nil {
		return err
	}
	flags := f.cmd.Flags()
	typedApp, typedEnvironment := flags.Changed("app"), flags.Changed("file") || flags.Changed("env")
	switch {
	case typedEnvironment && !typedApp:
		f.app = ""
	case typedApp && !typedEnvironment:
	case f.app != "" && picksEnvironment(f.cmd):
		return fmt.Errorf("both the app %q and an environment are picked; give only one of --app, -f and --env, or of their variables", f.app)
	}
	return nil
}

func (f *jobFlags) reportOptions() report.Options {
	options := report.Options{Format: report.Format(f.format.value), Color: !f.noColor && report.Color(f.cmd.OutOrStdout()), SavedPlan: f.savedPlan}
	// What a variable picks now, it picks for the next command too.
	if options.App = typed(f.cmd, "app"); typed(f.cmd, "env") != "" {
		options.Flags = "--env " + escape.Shell(typed(f.cmd, "env"))
	} else if file := typed(f.cmd, "file"); file != "" {
		options.Flags = "-f " + escape.Shell(file)
	}
	return options
}
