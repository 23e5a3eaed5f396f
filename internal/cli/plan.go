package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/deploy"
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
  standpat plan --env prod --format markdown --out plan
  standpat plan --app 'go run .'`,
		Args: noArgs,
	}
	f := addJobFlags(cmd, tf.Normal)
	out := cmd.Flags().StringP("out", "o", "", "save the plan in `DIR`, for standpat apply DIR; it holds secrets")
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if the plan changes anything")
	lock := cmd.Flags().Bool("lock", true, "lock the state while planning; read-only credentials need --lock=false")
	allowVariables(cmd.Flags(), "out", "detailed-exitcode", "lock")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		f.options.Tool.PlanUnlocked = !*lock
		if err := notEmpty(cmd, "out"); err != nil {
			return err
		}
		if *out != "" {
			if err := rollout.Discard(*out); err != nil {
				return err
			}
		}
		return f.run(f.synthesize, func(ctx context.Context, job deploy.Job) error {
			changes, err := job.Plan(ctx, *out)
			if err != nil {
				return err
			}
			if *out != "" {
				cmd.PrintErrf("The plan is saved in %s, which holds secrets. To apply it, run: %s\n", *out, commandToApply(*out, job.Options))
			}
			if *detailed && changes {
				return exitFindings
			}
			return nil
		})
	}
	return cmd
}

func commandToApply(dir string, options rollout.Options) string {
	switch {
	case options.Rolling && options.Parallel > 1:
		return fmt.Sprintf("standpat apply --rolling --parallel %d %s", options.Parallel, escape.Shell(dir))
	case options.Rolling:
		return "standpat apply --rolling " + escape.Shell(dir)
	default:
		return "standpat apply " + escape.Shell(dir)
	}
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what runs against what is wanted",
		Long: `Status compares each firewall's boot image, each service's template and each policy's rule order
with the config, and names the command that applies what is held back. It tries each health
check once, and takes no lock.`,
		Example: `  standpat status --env prod
  standpat status --env prod --format json --detailed-exitcode`,
		Args: noArgs,
	}
	f := addJobFlags(cmd, tf.Look)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if anything is down or known to differ, be it held back or not")
	allowVariables(cmd.Flags(), "detailed-exitcode")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return f.run(f.synthesize, func(ctx context.Context, job deploy.Job) error {
			run, err := job.Judge(ctx)
			if err != nil {
				return err
			}
			defer run.Close()
			if err := run.Examine(ctx); err != nil {
				return err
			}
			if err := report.Status(cmd.OutOrStdout(), run.Report(), f.reportOptions()); err != nil {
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

func outputCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "output",
		Short: "Print the stacks' outputs, as the last apply left them",
		Long:  "Output reads the state, and asks a cloud only for the addresses of a service's VMs. It never prints the value of a sensitive output.",
		Example: `  standpat output --env prod
  standpat output --app 'go run .' --format json`,
		Args: noArgs,
	}
	f := addJobFlags(cmd, tf.Look)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return f.run(f.synthesize, func(ctx context.Context, job deploy.Job) error {
			outputs, err := job.Outputs(ctx)
			if err != nil {
				return err
			}
			return report.Outputs(cmd.OutOrStdout(), outputs, f.reportOptions())
		})
	}
	return cmd
}
