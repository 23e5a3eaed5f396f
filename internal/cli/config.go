package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check an environment's config, or every environment's",
		Example: `  standpat validate
  standpat validate --env prod`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			environments, err := loadEnvironments(cmd)
			if err != nil {
				return err
			}
			for _, env := range environments {
				if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s is valid\n", env.Name); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func describeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe",
		Short: "Print an environment's config, merged with the files that it extends",
		Example: `  standpat describe --env prod
  standpat describe --env prod --origins`,
		Args: noArgs,
	}
	format := formatFlag(cmd)
	origins := cmd.Flags().Bool("origins", false, "show the file and line that each value came from")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *origins && format.value == "json" {
			return errors.New("--origins writes comments, which JSON has no place for; leave out --format json")
		}
		env, err := loadEnvironment(cmd)
		if err != nil {
			return err
		}
		text, err := env.YAML(*origins)
		switch format.value {
		case "json":
			text, err = env.JSON()
		case "markdown":
			text = codeBlock(text)
		}
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	}
	return cmd
}

// codeBlock fences YAML for Markdown, with more backticks than the text holds in a row.
func codeBlock(text []byte) []byte {
	fence := []byte("```")
	for bytes.Contains(text, fence) {
		fence = append(fence, '`')
	}
	return fmt.Appendf(nil, "%syaml\n%s%[1]s\n", fence, text)
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the config's JSON Schema",
		Example: `  standpat schema > config/schema.json`,
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(config.Schema())
			return err
		},
	}
}
