package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/stacks"
)

const (
	defaultOutdir = "cdktf.out"
	cdktfOutdir   = "CDKTF_OUTDIR" // set by the cdktf CLI for its app
)

func synthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "synth",
		Short: "Write the Terraform stacks of an environment, or of every environment",
		Example: `  standpat synth --env dev
  standpat synth -f prod.yaml -o build`,
		Args: cobra.NoArgs,
	}
	outdir := cmd.Flags().StringP("out", "o", cmp.Or(os.Getenv(cdktfOutdir), defaultOutdir), "write the stacks under `DIR`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		written, err := synthesize(cmd, *outdir)
		if err != nil {
			return err
		}
		if len(written) == 0 {
			cmd.PrintErrln("No platform is configured, so there is no stack.")
		}
		for _, stack := range written {
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(stack.Dir, "cdk.tf.json")); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func synthesize(cmd *cobra.Command, outdir string) ([]stacks.Stack, error) {
	environments, err := loadEnvironments(cmd)
	if err != nil {
		return nil, err
	}
	return stacks.Synth(outdir, environments...)
}
