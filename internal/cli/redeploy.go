package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/deploy"
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

func redeployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redeploy ADDRESS... | --held",
		Short: "Bump the suffix of a firewall, fleet or service in the config file",
		Long: `Bump the suffix of a firewall, fleet or service in the environment's file, keeping comments and layout.
Nothing is deployed: the next apply replaces the object, from the current config.`,
		Example: `  standpat redeploy --env prod firewall/fw-a service/shop-eu
  standpat redeploy --env prod fleet/edge
  standpat redeploy --env prod --held`,
	}
	f := addTerraformFlags(cmd, tf.Look)
	held := cmd.Flags().Bool("held", false, "plan the environment, and bump all that has a held change")
	cmd.RunE = func(cmd *cobra.Command, addresses []string) error {
		switch {
		case *held && len(addresses) > 0:
			return errors.New("redeploy takes addresses or --held, and not both; leave one out")
		case *held:
			return f.run(f.synthesize, func(ctx context.Context, job deploy.Job) error { return bumpHeld(ctx, cmd, job) })
		case len(addresses) == 0:
			return errors.New("redeploy takes what to redeploy; give an address, such as firewall/fw-a, fleet/edge or service/shop, or --held")
		case cmd.Flags().Changed("stack"):
			return errors.New("--stack goes only with --held, as an address names its own stack; leave it out")
		}
		return bump(cmd, addresses)
	}
	return cmd
}

// bumpHeld bumps each object that has a held change. If the change can be had without a redeploy, it says how and does not bump.
func bumpHeld(ctx context.Context, cmd *cobra.Command, job deploy.Job) error {
	run, err := job.Judge(ctx)
	if err != nil {
		return err
	}
	defer run.Close()
	var addresses []string
	for _, stack := range run.Report() {
		for _, o := range stack.Result.Objects {
			switch held := o.Held(); {
			case slices.ContainsFunc(held, func(s guard.Setting) bool { return s.Advice == "" }):
				addresses = append(addresses, o.Address)
			case len(held) > 0:
				cmd.PrintErrln(escape.Terminal(fmt.Sprintf("%s is not bumped. %s", o.Address, held[0].Advice)))
			case o.Action == guard.None && slices.ContainsFunc(o.Settings, func(s guard.Setting) bool { return s.State == guard.CannotTell }):
				cmd.PrintErrf("%s is not bumped, as standpat cannot tell whether it has a held change; status says why\n", o.Address)
			}
		}
	}
	if len(addresses) == 0 {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "Nothing is known to wait for a redeploy, so the file is unchanged.")
		return err
	}
	return bump(cmd, addresses)
}

func bump(cmd *cobra.Command, addresses []string) error {
	file, err := chosenFile(cmd)
	if err != nil {
		return err
	}
	suffixes, err := config.Redeploy(file, addresses...)
	if err != nil {
		return err
	}
	var b strings.Builder
	advice, next := map[string]bool{}, "standpat plan -f "+escape.Shell(file)
	for _, text := range slices.Sorted(maps.Keys(suffixes)) {
		fmt.Fprintf(&b, "%s now has redeploy: %s\n", text, suffixes[text])
		object, _ := address.Parse(text) // Redeploy has read it
		advice[object.Kind.Info().BeforeRedeploy] = true
	}
	if len(suffixes) > 1 { // they may be peers, which only a rolling run takes
		next += " --rolling"
	}
	fmt.Fprintf(&b, "Only the file has changed. See what will happen with: %s\n", next)
	delete(advice, "")
	for _, sentence := range slices.Sorted(maps.Keys(advice)) {
		fmt.Fprintln(&b, sentence)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), b.String())
	return err
}
