package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// operational marks the flags that a STANDPAT_ variable may stand in for. A flag that approves or
// accepts something is never one: a variable outlives the run that it was meant for.
const operational = "standpat-operational"

// allowVariables gives each of the named flags a variable, such as STANDPAT_LOCK_TIMEOUT.
func allowVariables(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		flag.Usage += " (or " + variableOf(name) + ")"
		flag.Annotations = map[string][]string{operational: nil}
	}
}

func variableOf(flag string) string {
	return "STANDPAT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readVariables gives each operational flag that was not typed its variable's value. Such a flag
// still counts as not changed, so a typed flag can win over a variable for another.
func readVariables(cmd *cobra.Command, _ []string) (err error) {
	variables := viper.New()
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, allowed := flag.Annotations[operational]; !allowed || flag.Changed {
			return
		}
		variables.MustBindEnv(flag.Name, variableOf(flag.Name))
		if value := variables.GetString(flag.Name); value != "" {
			if cause := flag.Value.Set(value); cause != nil {
				err = fmt.Errorf("%s is %q, which --%s does not take (%w); correct it or unset it", variableOf(flag.Name), value, flag.Name, cause)
			}
		}
	})
	return err
}

// typed returns a flag's value if it was given on the command line, and else "".
func typed(cmd *cobra.Command, name string) string {
	if !cmd.Flags().Changed(name) {
		return ""
	}
	return cmd.Flags().Lookup(name).Value.String()
}

// notEmpty refuses a flag that is typed with an empty value, as an unset shell variable gives.
// It would otherwise widen the command to whatever is done without the flag.
func notEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) && typed(cmd, name) == "" {
			return fmt.Errorf("--%s is given an empty value; give it one, or leave it out", name)
		}
	}
	return nil
}
