// Package config reads, merges and checks environment files. It never starts Node or Terraform.
package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/model/address"
)

// formatVersion is the only value of the key version so far.
const formatVersion = 1

// An Environment is one config file, merged with the files that it extends, and checked.
type Environment struct {
	// Name is the environment's name, which starts the names of its stacks and so finds their state.
	// It is not inherited. Without it that is the file's name, less its extension.
	Name string `yaml:"environment"`

	// Warnings has what is allowed but doubtful, each as FILE:LINE:COLUMN: warning: TEXT.
	Warnings []string

	// Files has the environment's file, those that it extends, and its rule files.
	Files []string

	// Version is the version of the config format, which is 1. It is required.
	Version int `yaml:"version"`

	// Extends names a file, relative to this one, that this one is laid over: maps merge, lists
	// replace, and null removes a key. Without it the file stands alone.
	Extends string `yaml:"extends"`

	// Backend says where Terraform keeps state. Without it, state is state/STACK.tfstate under the
	// working directory.
	Backend Backend `yaml:"backend"`

	// Providers pins the versions of Terraform's providers. Without it each may be any later release of the same major version.
	Providers Providers `yaml:"providers"`

	// Protect makes each stack refuse the commonest harm by itself, under any runner, and makes the
	// guard refuse what it would otherwise only warn of. Without it plain cdktf deploy checks nothing.
	Protect bool `yaml:"protect"`

	// RequireGuard makes each stack refuse to plan unless the guard will judge the plan.
	// Without it, plain cdktf deploy works too.
	RequireGuard bool `yaml:"require_guard"`

	// Retire lists objects that are no longer configured and are meant to be deleted, such as
	// firewall/fw-old. Without it the guard refuses every deletion.
	Retire []string `yaml:"retire"`

	// Forget lists objects that are no longer configured and are meant to keep running: they are
	// dropped from the state. Without it the guard refuses to lose track of anything.
	Forget []string `yaml:"forget"`

	// Moved lists objects that have a new key. Without it a new key is a new object.
	Moved []Move `yaml:"moved"`

	// Accept lists refusals of the guard that are let through. Without it none is.
	Accept []Acceptance `yaml:"accept"`

	// VMSeries has the VM-Series firewalls on Google Cloud. Without it there are none.
	VMSeries *VMSeries `yaml:"vmseries"`

	// OneFlow has the service templates and services on OpenNebula. Without it there are none.
	OneFlow *OneFlow `yaml:"oneflow"`

	// FWaaS has the firewall policies and groups on OpenStack. Without it there are none.
	FWaaS *FWaaS `yaml:"fwaas"`

	merged     document.Value
	inspecting bool
}

// An Acceptance lets one refusal of the guard through, and no later one.
type Acceptance struct {
	// ID is the one that the guard printed with the refusal. It is required.
	ID string `yaml:"id"`

	// Reason says why the change is safe, for whoever reviews it. It is required.
	Reason string `yaml:"reason"`
}

// Load reads an environment's file. Its error lists every fault, one to a line, as
// FILE:LINE:COLUMN: what is wrong.
func Load(file string) (*Environment, error) { return load(file, &Environment{}) }

// Inspect is [Load] for a file that is only looked into, and not deployed. It may have any name,
// and its policies may fail their expectations.
func Inspect(file string) (*Environment, error) {
	return load(file, &Environment{inspecting: true})
}

func load(file string, env *Environment) (*Environment, error) {
	data, err := document.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parse(file, data, env)
}

// parse fills env from the content of its file.
func parse(file string, data []byte, env *Environment) (*Environment, error) {
	env.Name = stem(file)
	diagnostics := new(document.Diagnostics)
	top := diagnostics.Parse(file, data)
	if err := checkName(file, top.Get("environment")); err != nil && !env.inspecting {
		return nil, err
	}
	merged, whole := extend(top, diagnostics, nil)
	if whole && !tooNew(merged.Get("version")) {
		merged = withFirstNames(merged)
		env.merged = merged
		merged.Decode(env)
		if !merged.Get("extends").Exists() { // one that is left is misspelt, so its base is missing
			env.check(merged)
		}
		top.Get("extends").Decode(&env.Extends)
	}
	if err := diagnostics.Err(); err != nil {
		return nil, err
	}
	env.Warnings, env.Files = diagnostics.Warnings(), diagnostics.Files
	return env, nil
}

var environmentName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// checkName checks the name that is written in the file, or else the file's own.
func checkName(file string, written document.Value) error {
	const rule = "%s: %q cannot name an environment and its stacks; %s, with letters, digits, _, . and -"
	switch name := stem(file); {
	case strings.HasPrefix(name, "_"):
		return fmt.Errorf("%s:1:1: a file whose name starts with _ is no environment; name it in another file's extends, and use that one", file)
	case written.Exists() && !environmentName.MatchString(written.Text()):
		return fmt.Errorf(rule, written.Position(), written.Text(), "write one word")
	case !written.Exists() && !environmentName.MatchString(name):
		return fmt.Errorf(rule, file+":1:1", name, "rename the file")
	}
	return nil
}

// tooNew refuses a later format, whose other keys are not worth reading.
func tooNew(at document.Value) bool {
	var version int
	if at.Decode(&version); version > formatVersion {
		at.Errorf("this standpat reads version %d and not %d; upgrade standpat", formatVersion, version)
	}
	return version > formatVersion
}

func (e *Environment) check(at document.Value) {
	if e.Version != formatVersion {
		at.Get("version").Errorf("the file must name its format; write version: %d", formatVersion)
	}
	e.Backend.check(at.Get("backend"), e.Name)
	checkProviders(at.Get("providers"))
	if e.VMSeries != nil {
		e.VMSeries.check(at.Get("vmseries"))
	}
	if e.OneFlow != nil {
		e.OneFlow.check(at.Get("oneflow"))
	}
	if e.FWaaS != nil {
		e.FWaaS.check(at.Get("fwaas"), !e.inspecting)
	}

	e.checkDepartures(at)
	for i, accepted := range e.Accept {
		if accepted.ID == "" {
			at.Get("accept", i, "id").Errorf("an acceptance needs an ID; give the one that the guard printed")
		}
		if strings.TrimSpace(accepted.Reason) == "" {
			at.Get("accept", i, "reason").Errorf("an acceptance needs a reason; say why the change is safe")
		}
	}
}

// objects returns the path of every configured object.
func objects(at document.Value) map[address.Object][]any {
	paths := map[address.Object][]any{}
	for _, info := range address.Kinds() {
		for _, path := range expand(at, info.ConfigPath) {
			if key := at.Get(path...).Text(); key != "" {
				paths[info.Kind.Named(key)] = path
			}
		}
		for _, path := range expand(at, append(slices.Clip(info.ConfigPath), "*")) {
			if key, isKey := path[len(path)-1].(string); isKey {
				paths[info.Kind.Named(key)] = path
			}
		}
	}
	return paths
}

// expand returns the paths that fit a pattern, in which * stands for each key or list item that is there.
func expand(at document.Value, pattern []string) [][]any {
	paths := [][]any{nil}
	for _, step := range pattern {
		var longer [][]any
		for _, path := range paths {
			keys := []any{step}
			if step == "*" {
				keys = at.Get(path...).Steps()
			}
			for _, key := range keys {
				longer = append(longer, append(slices.Clip(path), key))
			}
		}
		paths = longer
	}
	return paths
}

// YAML returns the merged config. With origins, a comment gives each value's file and line.
// A licence or auth key that is written in clear is hidden.
func (e *Environment) YAML(origins bool) ([]byte, error) { return e.merged.YAML(origins) }

// JSON is [Environment.YAML] in JSON, which has no comments.
func (e *Environment) JSON() ([]byte, error) { return e.merged.JSON() }
