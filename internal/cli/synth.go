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

	"github.com/standpat/standpat/internal/deploy"
	"github.com/standpat/standpat/internal/node/prepare"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/stacks"
)

func synthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "synth",
		Short: "Write the Terraform stacks of an environment, or of every environment",
		Example: `  standpat synth --env dev
  standpat synth -f prod.yaml -o build`,
		Args: noArgs,
	}
	outdir := cmd.Flags().StringP("out", "o", cmp.Or(os.Getenv(deploy.OutdirVariable), deploy.DefaultOutdir), "write the stacks under `DIR`")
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
	written, err := withNode(ctx, func() ([]stacks.Stack, error) { return stacks.Synth(outdir, environments...) })
	for _, stack := range written {
		err = errors.Join(err, tf.RestoreLock(deploy.LocksDir, stack.Dir)) // for whatever runs Terraform next
	}
	return written, err
}

// withNode synthesizes and then ends Node, as a rollout that follows can take hours.
func withNode[T any](ctx context.Context, synthesize func() (T, error)) (written T, err error) {
	if err := prepare.TempErr(); err != nil {
		return written, fmt.Errorf("synthesizing needs a temporary folder: %w; set TMPDIR to one that can be written", err)
	}
	if ctx.Err() == nil {
		written, err = synthesize()
		closeNode()
	}
	if ctx.Err() != nil {
		return written, deploy.ErrSynthInterrupted
	}
	return written, err
}

func closeNode() {
	jsii.Close()
	prepare.RemoveTempDir()
}
