package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/platform"
	"github.com/standpat/standpat/internal/report"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func guardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard PLAN.json",
		Short: "Judge a Terraform plan, and refuse what was not asked for",
		Long: `guard reads the output of terraform show -json for a saved plan, from a file or, given -, from
standard input. It says what the plan does to each firewall, service and policy, and exits with 3
if the plan would do something that was not asked for. It needs no config, Node or Terraform.

In a plan that standpat did not synthesize, every delete or replacement of these resource types
is refused unless it is accepted.`,
		Example: `  terraform plan -out tfplan && terraform show -json tfplan | standpat guard -
  standpat guard plan.json --format markdown
  standpat guard plan.json --accept 3f9a1c20b7de`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("guard takes one plan: a file with the output of terraform show -json, or - for standard input")
			}
			return nil
		},
	}
	format := formatFlag(cmd)
	accept := cmd.Flags().StringSlice("accept", nil, "let the refusal with this `ID` through; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, read := args[0], func() ([]byte, error) { return os.ReadFile(args[0]) }
		if name == "-" {
			name, read = "standard input", func() ([]byte, error) { return io.ReadAll(cmd.InOrStdin()) }
		}
		data, err := read()
		if err != nil {
			return err
		}
		result, err := judge(data, *accept)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		out := cmd.OutOrStdout()
		if err := report.Plan(out, []report.Stack{{Result: result}}, report.Options{Format: report.Format(format.value), Color: report.Color(out)}); err != nil {
			return err
		}
		if result.Refused() {
			return exitRefused
		}
		return nil
	}
	return cmd
}

func judge(planJSON []byte, accept []string) (*guard.Result, error) {
	plan, err := tfplan.Read(planJSON)
	if err != nil {
		return nil, err
	}
	return guard.Judge(plan, guard.Options{Rules: platform.Rules(), Accept: accept})
}
