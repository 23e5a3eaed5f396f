package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		checkCommands(t, cmd.CommandPath()+" --help", cmd.Example)
		for _, sub := range cmd.Commands() {
			if cmd.Name() != "completion" { // the help of each shell is all examples
				visit(sub)
			}
		}
	}
	visit(rootCommand())
}
