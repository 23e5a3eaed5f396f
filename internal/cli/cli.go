// Package cli is the command line: flags, exit codes, and what goes to which stream. The work is
// done by the packages that it calls.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/deploy"
	"github.com/standpat/standpat/internal/node/prepare"
)

// version is set by the linker in a release.
var version string

// An exitCode is the error of a command that has said all there is to say.
type exitCode int

const (
	exitError    exitCode = 1 // bad config or usage, a tool failed, or an analysis could not decide
	exitFindings exitCode = 2 // differences or findings
	exitRefused  exitCode = 3 // refused by the guard
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main runs the program and returns its exit code.
func Main() (code int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "standpat has a bug: %v\nPlease report it, with the command that you ran.\n", cause)
			code = int(exitError)
		}
	}()
	prepare.Restore()
	defer closeNode()

	command := rootCommand
	if standsIn(os.Args[1:]) {
		closeNode() // its plan and apply get stacks that are already written
		command = standInCommand
	}
	err := command().Execute()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, err)
	return int(exitError)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "standpat",
		Short: "Deploy firewalls and services so that an edit never destroys them",
		Long: `standpat deploys VM-Series firewalls, OneFlow services and OpenStack firewall policies
from config files, so that an edit never destroys what is running.

Exit codes: 0 fine, 1 error, 2 differences or findings, 3 refused by the guard.`,
		Example: `  standpat init
  standpat plan --env dev`,
		Version:       cmp.Or(version, moduleVersion()),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: readVariables,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if outdir := os.Getenv(deploy.OutdirVariable); outdir != "" {
				_, err := synthesize(cmd, outdir)
				return err
			}
			return cmd.Help()
		},
	}
	addEnvironmentFlags(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		initCommand(),
		validateCommand(),
		schemaCommand(),
		redeployCommand(),
		renameCommand(),
		adoptCommand(),
		describeCommand(),
		diagramCommand(),
		policyCommand(),
		synthCommand(),
		guardCommand(),
		planCommand(),
		applyCommand(),
		statusCommand(),
		outputCommand(),
		destroyCommand(),
	)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = `  standpat completion bash > /etc/bash_completion.d/standpat`
	return root
}

// noArgs stands in for cobra.NoArgs, which would call a file's name an unknown command.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes only flags, and %q is none; see %[1]s --help", cmd.CommandPath(), args[0])
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
