package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/deploy"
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
	f := addJobFlags(cmd, tf.Normal)
	cmd.DisableFlagParsing, cmd.PreRunE = true, readVariables
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch verb := args[0]; {
		case slices.Contains(readOnly, verb):
			return f.passOn(args)
		case verb == "init", verb == "plan", verb == "apply":
			return f.standIn(verb, args[1:])
		case verb == "destroy":
			return refuseDestroy(cmd)
		default:
			return fmt.Errorf("standpat stands in for Terraform here, and does not run %q; run Terraform itself for that", verb)
		}
	}
	return cmd
}

func (f *jobFlags) passOn(args []string) error {
	tool, err := tf.Find(f.terraform, os.Environ())
	if err != nil {
		return err
	}
	passed := tool.For(".").Command(f.cmd.Context(), args...)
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
	approved, refreshOnly, destroy bool
}

func (f *jobFlags) parseTerraformFlags(verb string, args []string) (terraformFlags, error) {
	var given terraformFlags
	set := flag.NewFlagSet(verb, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	repeated := func(name string, values *[]string) {
		set.Func(name, "", func(value string) error { *values = append(*values, value); return nil })
	}
	set.Bool("input", false, "")
	set.BoolVar(&f.noColor, "no-color", false, "")
	if verb == "init" {
		set.BoolVar(&f.options.Tool.Upgrade, "upgrade", false, "")
	} else {
		set.BoolVar(&given.approved, "auto-approve", false, "")
		set.BoolVar(&given.refreshOnly, "refresh-only", false, "")
		set.BoolVar(&given.destroy, "destroy", false, "")
		set.IntVar(&f.options.Tool.Parallelism, "parallelism", 0, "")
		set.DurationVar(&f.options.Tool.LockTimeout, "lock-timeout", 0, "")
		repeated("var", &f.options.Inputs.Flags)
		repeated("var-file", &f.options.Inputs.Files)
	}
	if verb == "plan" {
		// cdktf never reads either file, and Terraform itself would apply a saved plan with no guard.
		set.String("out", "", "")
		set.String("generate-config-out", "", "")
	}

	const standsIn = "standpat stands in for Terraform here, and"
	if err := set.Parse(args); err != nil {
		if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: "); unknown {
			return given, fmt.Errorf("%s does not take %s, which the guard could not vouch for; leave it out", standsIn, name)
		}
		return given, fmt.Errorf("%s cannot read its flags: %w", standsIn, err)
	}
	if set.NArg() > 0 {
		return given, fmt.Errorf("%s applies only a plan that it has made itself; for a saved one use standpat plan --out and standpat apply", standsIn)
	}
	for _, variable := range f.options.Inputs.Flags {
		if strings.HasPrefix(variable, intent.Variable+"=") {
			return given, fmt.Errorf("%s does not let %s be set; change the config", standsIn, intent.Variable)
		}
	}
	return given, nil
}

func (f *jobFlags) standIn(verb string, args []string) error {
	given, err := f.parseTerraformFlags(verb, args)
	if err != nil {
		return err
	}
	if given.destroy {
		return refuseDestroy(f.cmd)
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	f.options.Initialized, f.options.Project = true, deploy.ProjectOf(here)
	f.progress.named = false // cdktf names the stack itself

	folder := func(context.Context) (deploy.Stacks, error) { return deploy.Folder(here), nil }
	return f.run(folder, func(ctx context.Context, job deploy.Job) (err error) {
		switch {
		case verb == "init":
			return job.Options.Tool.Init(ctx, here, func(line string) { f.cmd.PrintErrln(line) })
		case verb == "apply" && given.refreshOnly:
			return rollout.Refresh(ctx, here, job.Options)
		case verb == "apply":
			if !given.approved {
				job = userAt(f.cmd).attend(job, "Do you want to perform these actions?") // these words make cdktf show its menu
			}
			job.Options.Ask = nil // cdktf passes no other question on
			err = job.Apply(ctx)
		default:
			if given.refreshOnly {
				job.Options.Mode = tf.RefreshOnly
			}
			_, err = job.Plan(ctx, "")
		}
		if errors.Is(err, deploy.ErrRefused) {
			f.cmd.PrintErrln("cdktf passes no --accept on, so give an ID that can be accepted to the config's accept key, or to lifecycle.Accept in Go.")
		}
		return err
	})
}
