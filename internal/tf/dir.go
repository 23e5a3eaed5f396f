package tf

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A Dir is the folder of one stack. It is not safe for concurrent use.
type Dir struct {
	Path   string
	Config Block // what its variants start from; at first that is opened

	opened   Block // the folder's configuration, as it was when the folder was opened
	tool     Tool
	stack    string // the path of the synthesized folder, which differs from Path in a variant
	progress func(line string)
	writes   func(Write) // set while a plan is applied
	secrets  *redactor
	scratch  *scratch
	variants []*Dir
}

// Open returns the synthesized stack in path. Progress gets a line whenever there is news.
// The caller must close it.
func (t Tool) Open(path string, progress func(line string)) (*Dir, error) {
	config, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	d := t.withDeclaredVariables(path, config).open(path, config, progress)
	for name := range config.At("variable") {
		value, _ := t.Getenv("TF_VAR_" + name)
		d.hide(name, value)
	}
	return d, nil
}

func (t Tool) open(path string, config Block, progress func(string)) *Dir {
	return &Dir{Path: path, Config: config, opened: config, tool: t, stack: path, progress: progress, secrets: new(redactor)}
}

// Close removes the plans that were made in d, and its variants with theirs. It may be called twice.
func (d *Dir) Close() {
	for _, variant := range d.variants {
		variant.Close()
	}
	d.scratch.remove()
	d.scratch, d.variants = nil, nil
}

// Location describes where d's state is.
func (d *Dir) Location() string { return d.Config.Backend().Location(d.stack) }

// hide keeps a variable's value out of all output, if the variable is sensitive.
func (d *Dir) hide(variable string, value any) {
	if text, ok := value.(string); ok && d.Config.At("variable", variable)["sensitive"] == true {
		d.secrets.add(text)
	}
}

// Redact returns text without the stack's secrets and without control characters.
func (d *Dir) Redact(text string) string { return d.secrets.redact(text) }

// A Mode is a kind of plan.
type Mode int

// The modes.
const (
	Normal      Mode = iota
	Destroy          // of everything in the state
	RefreshOnly      // it changes the state alone
	Look             // like Normal, but it takes no lock and so works during an apply
)

// Inputs are what a plan takes besides the configuration and TF_VAR_*.
type Inputs struct {
	Files  []string       // of variables
	Flags  []string       // NAME=VALUE, as for -var
	Values map[string]any // these never show in a list of processes

	Targets []string // addresses; with any, the plan leaves out all that they do not depend on
}

// A Plan is a saved plan.
type Plan struct {
	*tfplan.Plan
	File string

	dir *Dir // where it was made or read
}

// Text returns the plan as Terraform itself prints it, without secrets.
func (p *Plan) Text(ctx context.Context) (string, error) {
	var printed strings.Builder
	if err := p.dir.run(ctx, p.dir.tool, &printed, "show", p.File); err != nil {
		return "", err
	}
	return strings.Trim(p.dir.Redact(p.Censor(printed.String())), "\n"), nil
}

// Plan makes a plan. Its file lasts until d is closed.
func (d *Dir) Plan(ctx context.Context, mode Mode, inputs Inputs) (*Plan, error) {
	file, err := d.private("*.tfplan", nil)
	if err != nil {
		return nil, err
	}
	flags := append(d.tool.stateFlags(mode != Look && !d.tool.PlanUnlocked), "-out="+file)
	switch mode {
	case Destroy:
		flags = append(flags, "-destroy")
	case RefreshOnly:
		flags = append(flags, "-refresh-only")
	default: // from TF_CLI_ARGS it would pass for a plan with no changes
		flags = append(flags, "-refresh-only=false")
	}
	variables, err := d.variableFlags(inputs)
	if err != nil {
		return nil, err
	}
	if err := d.run(ctx, d.planningTool(), nil, "plan", append(flags, variables...)...); err != nil {
		return nil, err
	}
	return d.show(ctx, file)
}

func (d *Dir) variableFlags(inputs Inputs) ([]string, error) {
	var flags []string
	for _, target := range inputs.Targets {
		flags = append(flags, "-target="+target)
	}
	for _, file := range inputs.Files {
		flags = append(flags, "-var-file="+file)
	}
	if len(inputs.Values) > 0 {
		values, err := json.Marshal(inputs.Values)
		if err != nil {
			return nil, err
		}
		file, err := d.private("*.tfvars.json", values)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-var-file="+file)
	}
	for _, flag := range inputs.Flags {
		name, value, _ := strings.Cut(flag, "=")
		d.hide(name, value)
		flags = append(flags, "-var", flag)
	}
	return flags, nil
}

// ReadPlan returns the plan whose file has the given content. It works on a copy of its own, so
// that the plan cannot change between being judged and being applied.
func (d *Dir) ReadPlan(ctx context.Context, content []byte) (*Plan, error) {
	file, err := d.private("*.tfplan", content)
	if err != nil {
		return nil, err
	}
	return d.show(ctx, file)
}

func (d *Dir) show(ctx context.Context, file string) (*Plan, error) {
	var printed bytes.Buffer
	if err := d.run(ctx, d.planningTool(), &printed, "show", "-json", file); err != nil {
		return nil, err
	}
	plan, err := tfplan.Read(printed.Bytes())
	if err != nil {
		return nil, fmt.Errorf("reading what Terraform shows of its plan: %w", err)
	}
	for name, variable := range plan.Variables {
		d.hide(name, variable.Value)
	}
	return &Plan{Plan: plan, File: file, dir: d}, nil
}

// Apply applies a plan that was made in d or in a variant of it. Call it on the synthesized folder:
// if Terraform cannot save the state, it leaves the only copy in its working directory.
// Follow is told of each write.
func (d *Dir) Apply(ctx context.Context, plan *Plan, follow func(Write)) error {
	d.writes = func(w Write) {
		w.Line = d.Redact(w.Line)
		follow(w)
	}
	defer func() { d.writes = nil }()
	done, err := d.keepStatePrivate()
	if err != nil {
		return err
	}
	defer done()
	// The plan has the variables' values. OpenTofu would refuse it if the environment had others,
	// as in a job that is given an empty variable in place of a secret.
	var planned []string
	for name, variable := range plan.Variables {
		if variable.Value != nil {
			planned = append(planned, "TF_VAR_"+name)
		}
	}
	return d.run(ctx, d.tool.without(planned...), nil, "apply", append(d.tool.stateFlags(true), "-auto-approve", plan.File)...)
}

// private writes a file that only its owner can read, and that lasts until d is closed.
func (d *Dir) private(pattern string, content []byte) (path string, err error) {
	if d.scratch == nil {
		if d.scratch, err = newScratch(filepath.Dir(d.Path)); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(d.scratch.path, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("writing %s: %w", file.Name(), err)
	}
	return filepath.Abs(file.Name())
}
