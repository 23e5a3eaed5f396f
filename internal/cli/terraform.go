package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/stacks"
)

var stacksDir = filepath.Join(defaultOutdir, "stacks")

// A planner is the flags of a command that runs Terraform on an environment.
type planner struct {
	cmd     *cobra.Command
	options rollout.Options
	stack   string
	format  *choice
}

func newPlanner(cmd *cobra.Command, mode tf.Mode) *planner {
	p := &planner{cmd: cmd, format: formatFlag(cmd), options: rollout.Options{Mode: mode}}
	flags := cmd.Flags()
	flags.String("terraform", "", "the `PATH` of Terraform or OpenTofu (or STANDPAT_TERRAFORM); without it the first on PATH")
	flags.StringVar(&p.stack, "stack", "", "work on one `STACK` only, given by its name or its platform")
	if mode != tf.Look {
		flags.DurationVar(&p.options.Tool.LockTimeout, "lock-timeout", 0, "wait this long for a state's lock, such as 5m")
		flags.StringSliceVar(&p.options.Accept, "accept", nil, "let the refusal with this `ID` through")
	}
	if mode == tf.Normal {
		flags.BoolVar(&p.options.Rolling, "rolling", false, "redeploy or restart firewalls one at a time, each once its peers are healthy")
	}
	_ = cmd.RegisterFlagCompletionFunc("stack", cobra.FixedCompletions(platformNames(), cobra.ShellCompDirectiveNoFileComp))
	return p
}

func platformNames() []string {
	var names []string
	for _, platform := range address.Platforms() {
		names = append(names, string(platform))
	}
	return names
}

// start finds Terraform, and returns a context that Ctrl-C ends.
func (p *planner) start() (ctx context.Context, stop func(), err error) {
	if p.options.Tool.Binary, err = tf.Find(settings(p.cmd).GetString("terraform")); err != nil {
		return nil, nil, err
	}
	p.options.Progress = progressTo(p.cmd.ErrOrStderr())
	ctx, stop = interruptible(p.cmd.ErrOrStderr())
	return ctx, stop, nil
}

func progressTo(w io.Writer) func(stack, line string) {
	var mu sync.Mutex
	return func(stack, line string) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(w, "%s: %s\n", stack, line)
	}
}

// interruptible returns a context that ends at the first signal. The second ends the program.
func interruptible(w io.Writer) (context.Context, func()) {
	// A reader that goes away must not kill an apply.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-signals:
			signal.Reset(os.Interrupt)
			cancel()
			fmt.Fprintln(w, "Stopping, once Terraform has saved what it did. Another Ctrl-C quits at once, and can leave a resource out of the state.")
		case <-ctx.Done():
			signal.Stop(signals)
		}
	}()
	return ctx, cancel
}

// withPlan plans the environment, calls use, and then removes the plans.
func (p *planner) withPlan(env *config.Environment, use func(context.Context, *rollout.Run) error) error {
	ctx, stop, err := p.start()
	if err != nil {
		return err
	}
	defer stop()
	run, err := p.plan(ctx, env)
	if err != nil {
		return err
	}
	defer run.Close()
	return use(ctx, run)
}

// plan synthesizes, plans and judges the environment's stacks. The caller must close the run.
func (p *planner) plan(ctx context.Context, env *config.Environment) (*rollout.Run, error) {
	platforms, err := p.platforms(env.Name)
	if err != nil {
		return nil, err
	}
	// A module that is not a folder is fetched while synthesizing, by the same Terraform.
	if err := os.Setenv("STANDPAT_TERRAFORM", p.options.Tool.Binary); err != nil {
		return nil, err
	}
	synthesized, err := runCDKTF(ctx, defaultOutdir, env)
	if err != nil {
		return nil, err
	}

	var targets []rollout.Target
	for _, platform := range platforms {
		name := platform.Stack(env.Name)
		target := rollout.Target{Dir: filepath.Join(stacksDir, name), Former: backendOf(config.Backend{}, name).Location("")}
		if !slices.ContainsFunc(synthesized, func(s stacks.Stack) bool { return s.Name == name }) {
			target.Absent = backendOf(env.Backend, name)
		}
		targets = append(targets, target)
	}
	return rollout.Plan(ctx, targets, p.options)
}

func backendOf(configured config.Backend, stack string) *tf.Backend {
	kind, arguments := configured.Block(stack)
	return &tf.Backend{Type: kind, Settings: arguments}
}

// platforms returns those that --stack leaves.
func (p *planner) platforms(environment string) ([]address.Platform, error) {
	if !p.cmd.Flags().Changed("stack") {
		return address.Platforms(), nil
	}
	var names []string
	for _, platform := range address.Platforms() {
		if p.stack == string(platform) || p.stack == platform.Stack(environment) {
			return []address.Platform{platform}, nil
		}
		names = append(names, platform.Stack(environment))
	}
	return nil, fmt.Errorf("the environment %s has no stack %q; %s", environment, p.stack, problem.Suggest(p.stack, names))
}

func (p *planner) reportOptions() report.Options {
	options := report.Options{Format: report.Format(p.format.value), Color: report.Color(p.cmd.OutOrStdout())}
	if name, _ := p.cmd.Flags().GetString("env"); name != "" {
		options.Flags = "--env " + escape.Shell(name)
	} else if file, _ := p.cmd.Flags().GetString("file"); file != "" {
		options.Flags = "-f " + escape.Shell(file)
	}
	return options
}

// show prints the run's report, and returns exitRefused if the guard refuses it.
func (p *planner) show(run *rollout.Run) error {
	if err := report.Plan(p.cmd.OutOrStdout(), run.Report(), p.reportOptions()); err != nil {
		return err
	}
	if run.Refused() {
		return exitRefused
	}
	return nil
}

// withRefusal gives a refusal that came after the report the guard's exit code.
func withRefusal(w io.Writer, err error) error {
	if _, refused := errors.AsType[*rollout.RefusedError](err); refused {
		fmt.Fprintln(w, err)
		return exitRefused
	}
	return err
}
