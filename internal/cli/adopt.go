package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/platform"
)

func adoptCommand() *cobra.Command {
	var (
		stateFile, removedFile, live string
		skipRefused                  bool
	)
	cmd := &cobra.Command{
		Use:   "adopt (--state FILE | --live PLATFORM) -f NEW.yaml",
		Short: "Write a config that takes over existing resources",
		Long: `Adopt reads the state of another Terraform root, and writes a config that takes over its
VM-Series firewalls with their networks, load balancers and accounts, its OneFlow templates and
services, and its FWaaS policies and groups, as they are.
It also writes the removed blocks with which that root forgets them, and prints the next steps.

With --live fwaas it needs no state, and reads the policies and groups of the project that the
OS_* variables name from Neutron.

It writes to no API and to no state, and never overwrites a file.`,
		Example: `  standpat adopt --state ../old/terraform.tfstate -f config/environments/prod.yaml
  terraform -chdir=../old show -json | standpat adopt --state - --env prod
  standpat adopt --live fwaas --env prod`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := newFile(cmd)
			if err != nil {
				return err
			}
			var resources []*adopt.Resource
			files := adopt.Files{Config: file}
			switch {
			case live == "":
				files.Removed = cmp.Or(removedFile, strings.TrimSuffix(file, filepath.Ext(file))+".removed.tf")
				resources, err = readState(cmd, stateFile)
			case stateFile != "" || removedFile != "":
				err = errors.New("--live is for objects that no Terraform root holds, so it takes neither --state nor --removed; leave out one or the other")
			default:
				resources, err = readLive(cmd.Context(), live)
			}
			if err != nil {
				return err
			}
			adoption := adopt.New(resources, platform.Adopters())
			cmd.PrintErr(adoption.Refusals())
			switch {
			case len(adoption.Adopted) == 0 && len(adoption.Refused) == 0:
				return errors.New("the state has no firewall from the vendor's module, OneFlow template or service, or FWaaS policy or group, so nothing was written; " +
					"check that it is the right one")
			case len(adoption.Adopted) == 0:
				return errors.New("nothing was written; mend what is refused, and run adopt again")
			case len(adoption.Refused) > 0 && !skipRefused:
				return errors.New("nothing was written; mend what is refused, or leave it behind with --skip-refused")
			}

			env, err := adoption.Write(files)
			if err != nil {
				return err
			}
			for _, warning := range env.Warnings {
				cmd.PrintErrln(warning)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), adoption.Report(env.Name, files))
			return err
		},
	}
	cmd.Flags().StringVar(&stateFile, "state", "", "the old state `FILE`, or the output of terraform show -json; - is standard input")
	cmd.Flags().StringVar(&live, "live", "", "read the cloud of this `PLATFORM` in place of a state: fwaas")
	cmd.Flags().StringVar(&removedFile, "removed", "", "the `FILE` for the removed blocks (default NEW.removed.tf)")
	cmd.Flags().BoolVar(&skipRefused, "skip-refused", false, "take over the rest when something is refused")
	return cmd
}

// newFile returns the file of an environment that is yet to be written.
func newFile(cmd *cobra.Command) (string, error) {
	file, name := typed(cmd, "file"), typed(cmd, "env")
	switch {
	case (file == "") == (name == ""):
		return "", errors.New("adopt writes one new environment; name it with either -f NEW.yaml or --env NAME")
	case name != "":
		return filepath.Join(environmentsDir, name+".yaml"), nil
	}
	return file, nil
}

func readLive(ctx context.Context, name string) ([]*adopt.Resource, error) {
	var able []string
	for _, p := range platform.Adopters() {
		if p.Live == nil {
			continue
		}
		if string(p.Name) == name {
			return p.Live(ctx)
		}
		able = append(able, string(p.Name))
	}
	return nil, fmt.Errorf("--live cannot read %q; choose %s, or give --state FILE", name, strings.Join(able, " or "))
}

func readState(cmd *cobra.Command, file string) ([]*adopt.Resource, error) {
	var (
		data []byte
		err  error
	)
	switch file {
	case "":
		return nil, errors.New("adopt needs the old root's state; give --state FILE, or --live fwaas if there is none")
	case "-":
		file = "standard input"
		data, err = io.ReadAll(cmd.InOrStdin())
	default:
		data, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w", err)
	}
	resources, err := adopt.Resources(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return resources, nil
}
