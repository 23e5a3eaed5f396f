package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/cli/starter"
)

const afterInit = `In the environment, delete the platforms that you do not use. For firewalls, set your project and
the addresses that you log in from, and give your SSH key:
  export TF_VAR_ssh_keys="admin:$(cat ~/.ssh/id_rsa.pub)"
Then run: standpat plan
`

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
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n%s", strings.Join(written, ", "), afterInit)
			return err
		},
	}
}
