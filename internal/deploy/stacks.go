package deploy

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/node"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/stacks"
)

// DefaultOutdir is where stacks are written.
const DefaultOutdir = "cdktf.out"

// LocksDir is the project's folder for the providers' lock files, which are committed.
const LocksDir = "locks"

// LocksOf returns the LocksDir of what [ProjectOf] found, or of the working directory for "". A
// stack that lies in no project has none.
func LocksOf(project string) string {
	if _, err := os.Stat(filepath.Join(project, projectFile)); err != nil && project != "" {
		return ""
	}
	return filepath.Join(project, LocksDir)
}

func stacksDir(outdir string) string { return filepath.Join(outdir, "stacks") }

// Stacks are what a job works on: those of a config, of an app, of a folder or of a saved plan.
type Stacks struct {
	// Name is the environment's. An app has the names of its stacks, with commas between them.
	Name string

	targets []rollout.Target
	saved   *rollout.Saved
}

// Synthesize writes an environment's stacks. Unless only is empty, it returns just the stack of
// that name or platform.
func Synthesize(env *config.Environment, only string, tool tf.Tool) (Stacks, error) {
	platforms, err := pickPlatforms(env.Name, only)
	if err != nil {
		return Stacks{}, err
	}
	written := map[string]bool{}
	err = node.Synth(DefaultOutdir, tool.Binary, func(app cdktf.App) error {
		_, err := stacks.Add(app, env)
		for _, stack := range *app.Node().Children() {
			written[*stack.Node().Id()] = true
		}
		return err
	})
	if err != nil {
		return Stacks{}, err
	}

	found := Stacks{Name: env.Name}
	for _, platform := range platforms {
		name := platform.Stack(env.Name)
		target := rollout.Target{Dir: filepath.Join(stacksDir(DefaultOutdir), name), Former: backendOf(config.Backend{}, name).Location("")}
		if !written[name] {
			target.Absent = backendOf(env.Backend, name)
		}
		found.targets = append(found.targets, target)
	}
	return found, nil
}

func backendOf(configured config.Backend, stack string) *tf.Backend {
	kind, arguments := configured.Block(stack)
	return &tf.Backend{Type: kind, Settings: arguments}
}

func pickPlatforms(environment, only string) ([]address.Platform, error) {
	if only == "" {
		return address.Platforms(), nil
	}
	var names []string
	for _, platform := range address.Platforms() {
		if only == string(platform) || only == platform.Stack(environment) {
			return []address.Platform{platform}, nil
		}
		names = append(names, platform.Stack(environment))
	}
	return nil, fmt.Errorf("the environment %s has no stack %q; %s", environment, only, problem.Suggest(only, names))
}

// Folder returns the stack that has been synthesized in dir.
func Folder(dir string) Stacks {
	return Stacks{Name: filepath.Base(dir), targets: []rollout.Target{{Dir: dir}}}
}

// ProjectOf returns the nearest folder at or above dir that has a cdktf.json, or else the topmost.
// That is where cdktf ran the app.
func ProjectOf(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, projectFile)); err == nil || dir == filepath.Dir(dir) {
		return dir
	}
	return ProjectOf(filepath.Dir(dir))
}

// Saved returns the stacks whose plans were saved in dir.
func Saved(dir string) (Stacks, error) {
	saved, err := rollout.ReadSaved(dir)
	if err != nil {
		return Stacks{}, err
	}
	return Stacks{Name: saved.Environment, saved: saved}, nil
}

// SavedJust reports whether a saved plan has no stack but the one of that name or platform.
func (s Stacks) SavedJust(only string) bool {
	for _, stack := range s.saved.Stacks {
		if stack.Name != only && stack.Name != address.Platform(only).Stack(s.Name) {
			return false
		}
	}
	return true
}
