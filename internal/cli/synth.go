package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/aws/jsii-runtime-go"
	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/node/prepare"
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
		Args: noArgs,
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
	// Dying at the first signal would leave jsii's temporary files behind. The second ends the program.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	defer stop()

	environments, err := loadEnvironments(cmd)
	if err != nil {
		return nil, err
	}
	return runCDKTF(ctx, outdir, environments...)
}

// runCDKTF writes the stacks and ends Node, as a rollout that follows can take hours.
func runCDKTF(ctx context.Context, outdir string, environments ...*config.Environment) (written []stacks.Stack, err error) {
	if err := prepare.TempErr(); err != nil {
		return nil, fmt.Errorf("synthesizing needs a temporary folder: %w; set TMPDIR to one that can be written", err)
	}
	if ctx.Err() == nil {
		written, err = stacks.Synth(outdir, environments...)
		closeNode()
	}
	if ctx.Err() != nil {
		return nil, errors.New("interrupted while synthesizing; run the command again")
	}
	return written, err
}

func closeNode() {
	jsii.Close()
	prepare.RemoveTempDir()
}
