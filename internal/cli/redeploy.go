package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
)

func redeployCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "redeploy ADDRESS...",
		Short: "Bump the suffix of a firewall or service in the config file",
		Long: `Bump the suffix of a firewall or service in the environment's file, keeping comments and layout.
Nothing is deployed: the next apply replaces the object, from the current config.`,
		Example: `  standpat redeploy --env prod firewall/fw-a service/shop-eu`,
		RunE: func(cmd *cobra.Command, addresses []string) error {
			if len(addresses) == 0 {
				return errors.New("redeploy takes what to redeploy; give an address, such as firewall/fw-a or service/shop")
			}
			file, err := chosenFile(cmd)
			if err != nil {
				return err
			}
			suffixes, err := config.Redeploy(file, addresses...)
			if err != nil {
				return err
			}
			var b strings.Builder
			advice := map[string]bool{}
			for _, text := range slices.Sorted(maps.Keys(suffixes)) {
				fmt.Fprintf(&b, "%s now has redeploy: %s\n", text, suffixes[text])
				object, _ := address.Parse(text) // Redeploy has read it
				advice[object.Kind.Info().BeforeRedeploy] = true
			}
			fmt.Fprintf(&b, "Only the file has changed. See what will happen with: standpat plan -f %s\n", escape.Shell(file))
			delete(advice, "")
			for _, sentence := range slices.Sorted(maps.Keys(advice)) {
				fmt.Fprintln(&b, sentence)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), b.String())
			return err
		},
	}
}
