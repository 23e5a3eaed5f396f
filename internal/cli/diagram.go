package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/platform"
)

func diagramCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "diagram",
		Short:   "Print an environment's config as a Mermaid graph",
		Example: `  standpat diagram --env prod > prod.mmd`,
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := loadEnvironment(cmd)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), platform.Diagram(env))
			}
			return err
		},
	}
}
