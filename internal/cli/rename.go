package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/escape"
)

func renameCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rename OLD NEW",
		Short: "Give an object a new key in the config file, with nothing rebuilt",
		Long: `Give an object a new key in the environment's file, keeping comments and layout. It keeps its
name in the cloud, and gets an entry under moved. The next apply changes only the state.`,
		Example: `  standpat rename --env prod firewall/fw-a firewall/edge-1`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("rename takes the old address and the new one; give both, as in: standpat rename firewall/fw-a firewall/edge-1")
			}
			file, err := chosenFile(cmd)
			if err != nil {
				return err
			}
			move, err := config.Rename(file, args[0], args[1])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is now %s, and keeps its name in the cloud.\n"+
				"Only the file has changed. See what will happen with: standpat plan -f %s\n", move.From, move.To, escape.Shell(file))
			return err
		},
	}
}
