package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/cli/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write cdktf.json and a starter environment here",
		Example: `  mkdir network && cd network && standpat init`,
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			written, err := starter.Write()
			if err != nil {
				return err
			}
			if !slices.Contains(written, ".gitignore") {
				cmd.PrintErrln("warning: .gitignore was already here; see that it has /state/ and /cdktf.out/, as state holds secrets")
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\nEdit the environment, then run: standpat plan\n", strings.Join(written, ", "))
			return err
		},
	}
}
