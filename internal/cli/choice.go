package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value   string
	choices []string
}

// formatFlag adds --format to a command that prints a report.
func formatFlag(cmd *cobra.Command, more ...string) *choice {
	c := choiceFlag(cmd, "format", "how to print the result", append([]string{"text", "json", "markdown"}, more...))
	allowVariables(cmd.Flags(), "format")
	return c
}

// choiceFlag adds a flag whose default is its first choice.
func choiceFlag(cmd *cobra.Command, name, usage string, choices []string) *choice {
	c := &choice{value: choices[0], choices: choices}
	cmd.Flags().Var(c, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.choices, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return fmt.Errorf("choose from %s", strings.Join(c.choices, ", "))
	}
	c.value = value
	return nil
}
