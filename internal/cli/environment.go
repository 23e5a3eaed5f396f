package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/problem"
)

var environmentsDir = filepath.Join("config", "environments")

func addEnvironmentFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringP("file", "f", "", "the environment's config `FILE`")
	flags.String("env", "", "the environment `NAME`, meaning config/environments/NAME.yaml")
	allowVariables(flags, "file", "env")
	_ = root.MarkPersistentFlagFilename("file", "yaml", "yml", "json")
	_ = root.RegisterFlagCompletionFunc("env", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		files, _ := environmentFiles()
		return slices.Sorted(maps.Keys(files)), cobra.ShellCompDirectiveNoFileComp
	})
}

// picksEnvironment reports whether a flag or a variable names an environment.
func picksEnvironment(cmd *cobra.Command) bool {
	file, _ := cmd.Flags().GetString("file")
	name, _ := cmd.Flags().GetString("env")
	return file != "" || name != ""
}

// chosenFiles returns the file that the user picked, or else those of all environments.
func chosenFiles(cmd *cobra.Command) ([]string, error) {
	file, _ := cmd.Flags().GetString("file")
	name, _ := cmd.Flags().GetString("env")
	switch byFile, byName := cmd.Flags().Changed("file"), cmd.Flags().Changed("env"); {
	case byFile && file == "", byName && name == "":
		// An unset shell variable must not widen a command to another environment.
		return nil, errors.New("-f or --env is given an empty value; name the environment")
	case byFile && !byName:
		name = ""
	case byName && !byFile:
		file = ""
	}
	if file != "" && name != "" {
		return nil, fmt.Errorf("both the file %s and the environment %s are picked; give only one of -f and --env, or of STANDPAT_FILE and STANDPAT_ENV", file, name)
	}
	if file != "" {
		return []string{file}, nil
	}

	files, err := environmentFiles()
	switch {
	case err != nil:
		return nil, err
	case name == "":
		return slices.Sorted(maps.Values(files)), nil
	case files[name] != "":
		return []string{files[name]}, nil
	}
	named := slices.DeleteFunc(slices.Sorted(maps.Values(files)), func(file string) bool {
		env, err := config.Inspect(file)
		return err != nil || env.Name != name
	})
	if len(named) == 0 {
		return nil, fmt.Errorf("%s has no environment %q; %s", environmentsDir, name, problem.Suggest(name, slices.Collect(maps.Keys(files))))
	}
	return named, nil
}

// environmentFiles returns the file of each environment, by its name.
func environmentFiles() (map[string]string, error) {
	entries, err := os.ReadDir(environmentsDir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		name, file := strings.TrimSuffix(entry.Name(), extension), filepath.Join(environmentsDir, entry.Name())
		if entry.IsDir() || name == "" || name[0] == '_' || name[0] == '.' || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) {
			continue
		}
		if other, ok := files[name]; ok {
			return nil, fmt.Errorf("%s and %s are both the environment %s; rename or remove one", other, file, name)
		}
		files[name] = file
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no environment in %s; name a file with -f, or start one with: standpat init", environmentsDir)
	}
	return files, nil
}

// chosenFile is chosenFiles for a command that works on one environment.
func chosenFile(cmd *cobra.Command) (string, error) {
	files, err := chosenFiles(cmd)
	if err != nil {
		return "", err
	}
	if len(files) > 1 {
		return "", fmt.Errorf("there are several environments (%s); pick one with --env NAME or -f FILE", strings.Join(files, ", "))
	}
	return files[0], nil
}

// loadEnvironment loads the one environment that the user picked.
func loadEnvironment(cmd *cobra.Command) (*config.Environment, error) {
	file, err := chosenFile(cmd)
	if err != nil {
		return nil, err
	}
	return loadFile(cmd, file)
}

// loadEnvironments loads the environment that the user picked, or else all of them.
func loadEnvironments(cmd *cobra.Command) ([]*config.Environment, error) {
	files, err := chosenFiles(cmd)
	if err != nil {
		return nil, err
	}
	var (
		environments []*config.Environment
		faults       []string
	)
	for _, file := range files {
		env, err := loadFile(cmd, file)
		if err == nil {
			environments = append(environments, env)
			continue
		}
		for fault := range strings.SplitSeq(err.Error(), "\n") {
			if !slices.Contains(faults, fault) { // environments share their base's faults
				faults = append(faults, fault)
			}
		}
	}
	if faults != nil {
		return nil, errors.New(strings.Join(faults, "\n"))
	}
	return environments, nil
}

// loadFile loads an environment and shows its warnings.
func loadFile(cmd *cobra.Command, file string) (*config.Environment, error) {
	env, err := config.Load(file)
	if err == nil {
		err = checkOnlyOfItsName(file, env.Name)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range env.Warnings {
		cmd.PrintErrln(warning)
	}
	return env, nil
}

// checkOnlyOfItsName refuses a file of environmentsDir whose environment key gives it the name of
// another one there. A copy of a file keeps that key, and would be deployed over the original.
func checkOnlyOfItsName(file, name string) error {
	files, _ := environmentFiles() // a file elsewhere needs no such folder
	isIt := func(other string) bool {
		absolute, _ := filepath.Abs(file)
		otherAbsolute, _ := filepath.Abs(other)
		return absolute == otherAbsolute
	}
	if isIt(files[name]) || !slices.ContainsFunc(slices.Collect(maps.Values(files)), isIt) {
		return nil
	}
	for _, otherName := range slices.Sorted(maps.Keys(files)) {
		other := files[otherName]
		if isIt(other) {
			continue
		}
		if env, err := config.Inspect(other); err == nil {
			otherName = env.Name
		}
		if otherName == name {
			return fmt.Errorf("%s and %s are both the environment %s, and would share its state; take the key environment out of the copy, or remove one",
				min(file, other), max(file, other), name)
		}
	}
	return nil
}
