package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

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
  standpat policy diff --env prod --base main
  standpat policy show --env prod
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
	cmd.AddCommand(policyLintCommand(), policyDiffCommand(), policyTraceCommand(), policyShowCommand())
	return cmd
}

func policyLintCommand() *cobra.Command {
	return analysisCommand(&cobra.Command{
		Use:   "lint",
		Short: "Find rules that are shadowed, redundant, expired or bypassed over IPv6",
		Long: `Find rules that no packet reaches, rules whose removal changes nothing, rules that have
expired, denies without an address that IPv6 gets past, and rules that the cloud's driver
does not enforce as written. Exits with 2 if there is any.`,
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
	var base string
	cmd := analysisCommand(&cobra.Command{
		Use:   "diff {OLD NEW | --base GIT_REF}",
		Short: "Show which packets change verdict between two files, or since a commit",
		Long: `Show which packets change verdict between two environment files, or between an environment at
a commit and as it is now. Exits with 2 if any does, or may.`,
		Example: `  standpat policy diff old.yaml new.yaml
  standpat policy diff --env prod --base origin/main --format markdown`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch flags := cmd.Flags(); {
			case flags.Changed("base") && (base == "" || len(args) > 0):
				return errors.New("--base takes a commit, and compares one environment with itself; run: standpat policy diff -f FILE --base GIT_REF")
			case base == "" && (len(args) != 2 || flags.Changed("file") || flags.Changed("env")):
				return errors.New("policy diff takes two environment files, and neither -f nor --env, unless it has --base; run: standpat policy diff OLD NEW")
			}
			return nil
		},
	}, func(cmd *cobra.Command, args []string, query report.Query) (report.Answer, error) {
		var (
			before, after       *config.Environment
			beforeErr, afterErr error
		)
		if base == "" {
			before, beforeErr = config.Inspect(args[0])
			after, afterErr = config.Inspect(args[1])
		} else if after, afterErr = loadPolicies(cmd); afterErr == nil {
			before, beforeErr = inspectAt(cmd, base, after.Files[0])
		}
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, err
		}
		return report.Diff(before, after, query)
	})
	cmd.Flags().StringVar(&base, "base", "", "compare the environment with itself at this `GIT_REF`")
	return cmd
}

var verdictsCalled = map[string][]policy.Verdict{
	"allow": {policy.Allow}, "deny": {policy.Deny}, "reject": {policy.Reject}, "blocked": {policy.Deny, policy.Reject},
}

func policyTraceCommand() *cobra.Command {
	var verdict *choice
	cmd := analysisCommand(&cobra.Command{
		Use:   "trace FLOW",
		Short: "Show which rules decide a flow",
		Long: `Show which rules decide a flow, written as PROTOCOL SOURCE[:PORTS] -> DESTINATION[:PORTS].
Each end is a list of addresses, CIDRs and named networks, or any. An IPv6 address with a
port goes in brackets. An end without ports means every port, and a named service can stand
for the destination's. After an end or after the flow, except takes packets away.`,
		Example: `  standpat policy trace --env prod 'tcp 203.0.113.9 -> 10.0.1.5:443'
  standpat policy trace --env prod --policy ingress 'tcp any except office -> 10.0.1.0/24:22'
  standpat policy trace --env prod --group perimeter --verdict allow --all 'any any -> any'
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
		query.Verdicts = verdictsCalled[verdict.value]
		return report.Trace(env, args[0], query)
	})
	cmd.Flags().String("group", "", "only the policies of the group with this `KEY`, by direction")
	verdict = choiceFlag(cmd, "verdict", "only the traffic that gets this verdict", []string{"any", "allow", "deny", "reject", "blocked"})
	return cmd
}

func policyShowCommand() *cobra.Command {
	cmd := analysisCommand(&cobra.Command{
		Use:   "show",
		Short: "List every rule in order, with its owner and where it is in force",
		Long: `List every rule in order, with those of rule sets and files in their places: what it matches,
who owns it, the groups and ports on which it is in force, and whether it is dead.`,
		Example: `  standpat policy show --env prod
  standpat policy show --env prod --group perimeter --format csv`,
		Args: noArgs,
	}, func(cmd *cobra.Command, _ []string, query report.Query) (report.Answer, error) {
		env, err := loadPolicies(cmd)
		if err != nil {
			return nil, err
		}
		return report.Show(env, query)
	}, string(report.CSV))
	cmd.Flags().String("group", "", "only the policies of the group with this `KEY`")
	return cmd
}

// analysisCommand gives cmd the flags, output and exit codes that the policy commands share.
func analysisCommand(cmd *cobra.Command, analyse func(*cobra.Command, []string, report.Query) (report.Answer, error), moreFormats ...string) *cobra.Command {
	var query report.Query
	format := formatFlag(cmd, moreFormats...)
	all := cmd.Flags().Bool("all", false, "shorten no list")
	cmd.Flags().StringVar(&query.Policy, "policy", "", "only the policy with this `KEY`, and not all")
	cmd.Flags().Int64Var(&query.Budget, "budget", policy.DefaultBudget, "the most `STEPS` to spend on a policy before the answer is \"undecided\"")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if query.Budget < 1 {
			return fmt.Errorf("--budget is %d; give a positive number of steps", query.Budget)
		}
		group, _ := cmd.Flags().GetString("group") // not every command has it
		query.Policy, query.Group, query.Now = strings.TrimPrefix(query.Policy, "policy/"), strings.TrimPrefix(group, "group/"), time.Now()
		answer, err := analyse(cmd, args, query)
		if errors.Is(err, policy.ErrUndecided) {
			return fmt.Errorf("%w; raise it with --budget", err)
		} else if err != nil {
			return err
		}
		if err := report.Analysis(cmd.OutOrStdout(), answer, report.Options{Format: report.Format(format.value), All: *all}); err != nil {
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
