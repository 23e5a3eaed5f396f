package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what applying an environment would do, hold back and be refused for",
		Example: `  standpat plan --env dev
  standpat plan --env prod --format markdown --out plan`,
		Args: noArgs,
	}
	p := newPlanner(cmd, tf.Normal)
	out := cmd.Flags().StringP("out", "o", "", "save the plan in `DIR`, for standpat apply DIR; it holds secrets")
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if the plan changes anything")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("out") && *out == "" {
			return errors.New("--out is given an empty value; name a folder")
		}
		if *out != "" {
			if err := rollout.Discard(*out); err != nil {
				return err
			}
		}
		file, err := chosenFile(cmd)
		if err != nil {
			return err
		}
		env, err := loadFile(cmd, file)
		if err != nil {
			return err
		}
		return p.withPlan(env, func(_ context.Context, run *rollout.Run) error {
			(&rollout.Gate{Checks: healthChecks(env)}).Foresee(run)
			if err := p.show(run); err != nil {
				return err
			}
			if *out != "" {
				if err := run.Save(*out, env.Name, portable(file)); err != nil {
					return err
				}
				cmd.PrintErrf("The plan is saved in %s, which holds secrets. To apply it, run: %s\n", *out, p.applyCommand(*out))
			}
			if *detailed && run.Changes() {
				return exitFindings
			}
			return nil
		})
	}
	return cmd
}

func (p *planner) applyCommand(dir string) string {
	if p.options.Rolling {
		return "standpat apply --rolling " + escape.Shell(dir)
	}
	return "standpat apply " + escape.Shell(dir)
}

// portable returns the path by which another checkout finds a file of this one.
func portable(file string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what runs against what is wanted",
		Long: `Status compares each firewall's boot image, each service's template and each policy's rule order
with the config, and names the command that applies what is held back. It takes no lock.`,
		Example: `  standpat status --env prod
  standpat status --env prod --format json --detailed-exitcode`,
		Args: noArgs,
	}
	p := newPlanner(cmd, tf.Look)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if anything is down or known to differ, be it held back or not")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		env, err := loadEnvironment(cmd)
		if err != nil {
			return err
		}
		return p.withPlan(env, func(_ context.Context, run *rollout.Run) error {
			if err := report.Status(cmd.OutOrStdout(), run.Report(), p.reportOptions()); err != nil {
				return err
			}
			if *detailed && (run.Refused() || report.Differs(run.Report())) {
				return exitFindings
			}
			return nil
		})
	}
	return cmd
}
