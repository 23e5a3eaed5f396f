package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

func policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Ask what firewall policies do to traffic",
		Long: `Ask what firewall policies do to traffic. The answers are exact over every IPv4 and IPv6
packet, describe new connections, and need only the config.`,
		Example: `  standpat policy lint --env prod
  standpat policy diff old.yaml new.yaml
  standpat policy trace --env prod 'tcp 203.0.113.9 -> 10.0.1.5:443'`,
		// Cobra would answer a misspelt subcommand with help and exit 0, which a pipeline reads as a pass.
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var known []string
			for _, sub := range cmd.Commands() {
				known = append(known, sub.Name())
			}
			return fmt.Errorf("unknown command %q for %q; %s", args[0], cmd.CommandPath(), problem.Suggest(args[0], known))
		},
	}
	cmd.AddCommand(policyLintCommand(), policyDiffCommand(), policyTraceCommand())
	return cmd
}

func policyLintCommand() *cobra.Command {
	return analysisCommand(&cobra.Command{
		Use:   "lint",
		Short: "Find rules that are shadowed, redundant or bypassed over IPv6",
		Long: `Find rules that no packet reaches, rules whose removal changes nothing, and denies without
an address that IPv6 gets past. Exits with 2 if there is any.`,
		Example: `  standpat policy lint --env prod
  standpat policy lint -f prod.yaml --policy ingress --format json`,
		Args: noArgs,
	}, func(cmd *cobra.Command, _ []string, query report.Query) (report.Answer, error) {
		env, err := loadPolicies(cmd)
		if err != nil {
			return nil, err
		}
		return report.Lint(env, query)
	})
}

func policyDiffCommand() *cobra.Command {
	return analysisCommand(&cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show which packets change verdict between two environment files",
		Long:  "Show which packets change verdict between two environment files. Exits with 2 if any does, or may.",
		Example: `  standpat policy diff old.yaml new.yaml
  standpat policy diff ../main/config/environments/prod.yaml config/environments/prod.yaml --format markdown`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || cmd.Flags().Changed("file") || cmd.Flags().Changed("env") {
				return errors.New("policy diff takes two environment files, and neither -f nor --env; run: standpat policy diff OLD NEW")
			}
			return nil
		},
	}, func(_ *cobra.Command, args []string, query report.Query) (report.Answer, error) {
		before, beforeErr := config.Inspect(args[0])
		after, afterErr := config.Inspect(args[1])
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, err
		}
		return report.Diff(before, after, query)
	})
}

func policyTraceCommand() *cobra.Command {
	return analysisCommand(&cobra.Command{
		Use:   "trace FLOW",
		Short: "Show which rules decide a flow",
		Long: `Show which rules decide a flow, written as PROTOCOL SOURCE[:PORTS] -> DESTINATION[:PORTS].
Each end is a list of addresses, CIDRs and named networks, or any. An IPv6 address with a
port goes in brackets. An end without ports means every port.`,
		Example: `  standpat policy trace --env prod 'tcp 203.0.113.9 -> 10.0.1.5:443'
  standpat policy trace --env prod --policy ingress 'tcp office -> 10.0.1.0/24:8000-8100'
  standpat policy trace --env prod 'udp any -> [2001:db8::53]:53'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("policy trace takes one flow, in quotes so that the shell leaves its arrow alone; run: standpat policy trace 'tcp 203.0.113.9 -> 10.0.1.5:443'")
			}
			return nil
		},
	}, func(cmd *cobra.Command, args []string, query report.Query) (report.Answer, error) {
		env, err := loadPolicies(cmd)
		if err != nil {
			return nil, err
		}
		return report.Trace(env, args[0], query)
	})
}

// analysisCommand gives cmd the flags, output and exit codes that the policy commands share.
func analysisCommand(cmd *cobra.Command, analyse func(*cobra.Command, []string, report.Query) (report.Answer, error)) *cobra.Command {
	var query report.Query
	format := formatFlag(cmd)
	cmd.Flags().StringVar(&query.Policy, "policy", "", "only the policy with this `KEY`, and not all")
	cmd.Flags().Int64Var(&query.Budget, "budget", policy.DefaultBudget, "the most `STEPS` to spend on a policy before the answer is \"undecided\"")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if query.Budget < 1 {
			return fmt.Errorf("--budget is %d; give a positive number of steps", query.Budget)
		}
		query.Policy = strings.TrimPrefix(query.Policy, "policy/")
		answer, err := analyse(cmd, args, query)
		if errors.Is(err, policy.ErrUndecided) {
			return fmt.Errorf("%w; raise it with --budget", err)
		} else if err != nil {
			return err
		}
		if err := report.Analysis(cmd.OutOrStdout(), answer, report.Options{Format: report.Format(format.value)}); err != nil {
			return err
		}
		if answer.Found() {
			return exitFindings
		}
		return nil
	}
	return cmd
}

// loadPolicies loads the environment that the user picked, even if it fails an expectation,
// as that is when its policies most need looking into.
func loadPolicies(cmd *cobra.Command) (*config.Environment, error) {
	file, err := chosenFile(cmd)
	if err != nil {
		return nil, err
	}
	return config.Inspect(file)
}
