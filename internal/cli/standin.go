package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
)

// cdktfTerraform names the program that cdktf runs as Terraform.
const cdktfTerraform = "TERRAFORM_BINARY_NAME"

// standsIn reports whether cdktf is running standpat as Terraform. The variable alone cannot tell:
// the app inherits it, and a user may have exported it. But cdktf runs Terraform in a folder that
// it has written, for everything but the version.
func standsIn(args []string) bool {
	if os.Getenv(cdktfTerraform) == "" || len(args) == 0 || args[0] == "guard" {
		return false
	}
	_, noStack := os.Stat(tf.ConfigFile)
	_, noSchema := os.Stat("main.tf.json") // of cdktf get
	return args[0] == "version" || noStack == nil || noSchema == nil
}

// readOnly has the commands that go to Terraform as they are. None can apply anything or save a plan.
var readOnly = []string{"version", "-v", "-version", "--version", "providers", "get", "validate", "output", "show", "graph"}

// standInCommand takes Terraform's command line, and lets nothing be applied that the guard has not judged.
func standInCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "standpat", SilenceErrors: true, SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}}
	p := newPlanner(cmd, tf.Normal)
	cmd.DisableFlagParsing = true
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch verb := args[0]; {
		case slices.Contains(readOnly, verb):
			return passOn(cmd, args)
		case verb == "init", verb == "plan", verb == "apply":
			return p.standIn(verb, args[1:])
		case verb == "destroy":
			return refuseDestroy(cmd)
		default:
			return fmt.Errorf("standpat stands in for Terraform here, and does not run %q; run Terraform itself for that", verb)
		}
	}
	return cmd
}

func passOn(cmd *cobra.Command, args []string) error {
	binary, err := tf.Find(settings(cmd).GetString("terraform"))
	if err != nil {
		return err
	}
	passed := tf.Command(binary, args...)
	passed.Stdin, passed.Stdout, passed.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err = passed.Run(); errors.As(err, new(*exec.ExitError)) {
		return exitError
	}
	return err
}

func refuseDestroy(cmd *cobra.Command) error {
	cmd.PrintErrln("The guard refuses to destroy a stack, since a pattern or a menu is too easy a way to lose one. " +
		"To destroy an environment, run standpat destroy. To delete some objects, retire them.")
	return exitRefused
}

// terraformFlags are the flags of init, plan and apply that the stand-in takes.
type terraformFlags struct {
	upgrade, approved, refreshOnly, destroy, noColor bool
}

func (p *planner) parseTerraformFlags(verb string, args []string) (terraformFlags, error) {
	var f terraformFlags
	set := flag.NewFlagSet(verb, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	repeated := func(name string, values *[]string) {
		set.Func(name, "", func(value string) error { *values = append(*values, value); return nil })
	}
	set.Bool("input", false, "")
	set.BoolVar(&f.noColor, "no-color", false, "")
	if verb == "init" {
		set.BoolVar(&f.upgrade, "upgrade", false, "")
	} else {
		set.BoolVar(&f.approved, "auto-approve", false, "")
		set.BoolVar(&f.refreshOnly, "refresh-only", false, "")
		set.BoolVar(&f.destroy, "destroy", false, "")
		set.IntVar(&p.options.Tool.Parallelism, "parallelism", 0, "")
		set.DurationVar(&p.options.Tool.LockTimeout, "lock-timeout", 0, "")
		repeated("var", &p.options.Inputs.Flags)
		repeated("var-file", &p.options.Inputs.Files)
	}
	if verb == "plan" {
		// cdktf never reads either file, and Terraform itself would apply a saved plan with no guard.
		set.String("out", "", "")
		set.String("generate-config-out", "", "")
	}

	const standsIn = "standpat stands in for Terraform here, and"
	if err := set.Parse(args); err != nil {
		if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: "); unknown {
			return f, fmt.Errorf("%s does not take %s, which the guard could not vouch for; leave it out", standsIn, name)
		}
		return f, fmt.Errorf("%s cannot read its flags: %w", standsIn, err)
	}
	if set.NArg() > 0 {
		return f, fmt.Errorf("%s applies only a plan that it has made itself; for a saved one use standpat plan --out and standpat apply", standsIn)
	}
	for _, variable := range p.options.Inputs.Flags {
		if strings.HasPrefix(variable, intent.Variable+"=") {
			return f, fmt.Errorf("%s does not let %s be set; change the config", standsIn, intent.Variable)
		}
	}
	return f, nil
}

func (p *planner) standIn(verb string, args []string) error {
	f, err := p.parseTerraformFlags(verb, args)
	if err != nil {
		return err
	}
	if f.destroy {
		return refuseDestroy(p.cmd)
	}
	if f.noColor {
		_ = os.Setenv("NO_COLOR", "1") // the name and the value are valid
	}
	ctx, stop, err := p.start()
	if err != nil {
		return err
	}
	defer stop()
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	// cdktf names the stack itself.
	p.options.Progress = func(_, line string) { p.cmd.PrintErrln(line) }
	p.options.Initialized, p.options.Settle = true, verb == "apply"
	switch {
	case verb == "init":
		return p.options.Tool.Init(ctx, here, f.upgrade, func(line string) { p.cmd.PrintErrln(line) })
	case f.refreshOnly && verb == "apply":
		return rollout.Refresh(ctx, here, p.options)
	case f.refreshOnly:
		p.options.Mode = tf.RefreshOnly
	}

	run, err := rollout.Plan(ctx, []rollout.Target{{Dir: here}}, p.options)
	if err != nil {
		return err
	}
	defer run.Close()
	gate := new(rollout.Gate)
	if verb == "apply" && run.TakesDown() {
		if gate.Checks, err = p.checksOf(here); err != nil {
			return err
		}
		if err := gate.Vet(ctx, run); err != nil {
			return err
		}
	}
	if err := p.show(run); err != nil || verb == "plan" {
		if run.Refused() {
			p.cmd.PrintErrln("cdktf passes no --accept on, so give an ID that can be accepted to the config's accept key, or to lifecycle.Accept in Go.")
		}
		return err
	}
	if run.Changes() && !f.approved {
		// These words make cdktf show its menu.
		err = userAt(p.cmd).approve(ctx, "Do you want to perform these actions?", run, gate)
	}
	if err == nil {
		err = run.Apply(ctx, gate)
	}
	return withRefusal(p.cmd.ErrOrStderr(), err)
}

// checksOf returns the health checks of the stack in dir, if it came from a config file and not from
// a Go program. It moves to the folder that cdktf ran the app in, where the config's paths start.
func (p *planner) checksOf(dir string) (map[string]*config.Health, error) {
	if err := os.Chdir(projectOf(dir)); err != nil {
		return nil, err
	}
	files, _ := chosenFiles(p.cmd) // a Go program has none
	for _, file := range files {
		if name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)); address.VMSeries.Stack(name) == filepath.Base(dir) {
			env, err := config.Load(file)
			return healthChecks(env), err
		}
	}
	return nil, nil
}

// projectOf returns the nearest folder at or above dir that has a cdktf.json, or else the topmost.
func projectOf(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, "cdktf.json")); err == nil || dir == filepath.Dir(dir) {
		return dir
	}
	return projectOf(filepath.Dir(dir))
}
