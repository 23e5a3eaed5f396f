package tf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/term"
)

// A Tool is a Terraform or OpenTofu binary, and how it is run.
type Tool struct {
	Binary      string        // from [Find]
	LockTimeout time.Duration // how long to wait for a state's lock
	Parallelism int           // without it, Terraform's default
}

// A Dir is the folder of one stack. It is not safe for concurrent use.
type Dir struct {
	Path   string
	Config Block // as it was when the folder was opened

	tool     Tool
	stack    string // the path of the synthesized folder, which differs from Path in a variant
	tf       *tfexec.Terraform
	progress func(line string)
	secrets  *redactor
	scratch  *scratch
}

// Open returns the synthesized stack in path. Progress gets a line whenever there is news.
// The caller must close it.
func (t Tool) Open(path string, progress func(line string)) (*Dir, error) {
	config, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	d, err := t.open(path, config, progress)
	if err != nil {
		return nil, err
	}
	for name := range config.At("variable") {
		d.hide(name, os.Getenv("TF_VAR_"+name))
	}
	return d, nil
}

func (t Tool) open(path string, config Block, progress func(string)) (*Dir, error) {
	// terraform-exec refuses TF_VAR_* in an environment that it is given, and passes them on only
	// as part of this process's own. So that is where the mark has to go.
	if err := os.Setenv(calledVariable, "1"); err != nil {
		return nil, err
	}
	tf, err := tfexec.NewTerraform(path, t.Binary)
	if err != nil {
		return nil, err
	}
	// By default an interrupted Terraform is killed after a minute, and forgets the VM that it was creating.
	if err := tf.SetWaitDelay(0); err != nil {
		return nil, err
	}
	return &Dir{Path: path, Config: config, tool: t, stack: path, tf: tf, progress: progress, secrets: new(redactor)}, nil
}

// Close removes the plans that were made in d.
func (d *Dir) Close() { d.scratch.remove() }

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

// Init installs the providers and modules of the configuration in path. It refuses a changed backend.
func (t Tool) Init(ctx context.Context, path string, upgrade bool, progress func(line string)) error {
	config, _ := readConfig(path) // it only improves a message, and cdktf get has none
	d, err := t.open(path, config, progress)
	if err != nil {
		return err
	}
	return d.init(ctx, upgrade)
}

// Init is [Tool.Init] for an open stack.
func (d *Dir) Init(ctx context.Context) error { return d.init(ctx, false) }

func (d *Dir) init(ctx context.Context, upgrade bool) error {
	defer d.Exclusive()()
	return d.run(ctx, "init", func(ctx context.Context, _ io.Writer) error { return d.tf.Init(ctx, tfexec.Upgrade(upgrade)) })
}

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
}

// A Plan is a saved plan.
type Plan struct {
	*tfjson.Plan
	File string
	JSON []byte // as terraform show -json prints it
}

// Plan makes a plan. Its file lasts until d is closed.
func (d *Dir) Plan(ctx context.Context, mode Mode, inputs Inputs) (*Plan, error) {
	file, err := d.private("*.tfplan", nil)
	if err != nil {
		return nil, err
	}
	options, err := d.planOptions(inputs)
	if err != nil {
		return nil, err
	}
	options = append(options, tfexec.Out(file), tfexec.Lock(mode != Look),
		tfexec.Destroy(mode == Destroy), tfexec.RefreshOnly(mode == RefreshOnly))
	err = d.run(ctx, "plan", func(ctx context.Context, log io.Writer) error {
		_, err := d.tf.PlanJSON(ctx, log, options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.show(ctx, file)
}

func (d *Dir) planOptions(inputs Inputs) ([]tfexec.PlanOption, error) {
	options := []tfexec.PlanOption{tfexec.LockTimeout(d.tool.LockTimeout.String())}
	if d.tool.Parallelism > 0 {
		options = append(options, tfexec.Parallelism(d.tool.Parallelism))
	}
	for _, file := range inputs.Files {
		options = append(options, tfexec.VarFile(file))
	}
	for _, flag := range inputs.Flags {
		name, value, _ := strings.Cut(flag, "=")
		d.hide(name, value)
		options = append(options, tfexec.Var(flag))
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
		options = append(options, tfexec.VarFile(file))
	}
	return options, nil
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
	plan := &Plan{File: file}
	var printed bytes.Buffer
	err := d.run(ctx, "show", func(ctx context.Context, _ io.Writer) (err error) {
		d.tf.SetStdout(&printed)
		plan.Plan, err = d.tf.ShowPlanFile(ctx, file, tfexec.JSONNumber(true))
		return err
	})
	if err != nil {
		return nil, err
	}
	plan.JSON = printed.Bytes()
	for name, variable := range plan.Variables {
		d.hide(name, variable.Value)
	}
	return plan, nil
}

// Apply applies a plan that was made in d or in a variant of it. Call it on the synthesized folder:
// if Terraform cannot save the state, it leaves the only copy in its working directory.
func (d *Dir) Apply(ctx context.Context, plan *Plan) error {
	options := []tfexec.ApplyOption{tfexec.DirOrPlan(plan.File), tfexec.LockTimeout(d.tool.LockTimeout.String())}
	if d.tool.Parallelism > 0 {
		options = append(options, tfexec.Parallelism(d.tool.Parallelism))
	}
	done, err := d.keepStatePrivate()
	if err != nil {
		return err
	}
	defer done()
	defer plan.maskEnvironment()()
	return d.run(ctx, "apply", func(ctx context.Context, log io.Writer) error { return d.tf.ApplyJSON(ctx, log, options...) })
}

// maskEnvironment unsets each TF_VAR_* for which the plan has another value, until restore is called.
// OpenTofu would refuse the plan, as in a job that is given an empty variable in place of a secret.
// One that agrees stays, since another stack may be planning with it.
func (p *Plan) maskEnvironment() (restore func()) {
	masked := map[string]string{}
	for name, variable := range p.Variables {
		if value, set := os.LookupEnv("TF_VAR_" + name); set && variable.Value != nil && variable.Value != value {
			masked["TF_VAR_"+name] = value
			_ = os.Unsetenv("TF_VAR_" + name) // neither call fails on a name that was set
		}
	}
	return func() {
		for name, value := range masked {
			_ = os.Setenv(name, value)
		}
	}
}

// ErrInterrupted is returned once Terraform has stopped because the context ended.
var ErrInterrupted = errors.New("interrupted; Terraform stopped cleanly, so run the command again to carry on")

// run runs one Terraform command, which may write its machine-readable log to the given writer.
func (d *Dir) run(ctx context.Context, command string, start func(context.Context, io.Writer) error) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	if err := d.checkSaved(); err != nil {
		return err
	}
	log := newLog(command, func(line string) { d.progress(d.secrets.redact(line)) })
	defer log.close()
	defer d.tf.SetStdout(nil)

	err := start(signalled(ctx), log)
	switch {
	case ctx.Err() != nil:
		return cmp.Or(d.checkSaved(), ErrInterrupted)
	case err != nil:
		return cmp.Or(d.checkSaved(), d.explain(command, log.errors, err))
	}
	return nil
}

// checkSaved refuses to go on while the only copy of the latest state is the one that Terraform
// writes to its working directory when the backend fails.
func (d *Dir) checkSaved() error {
	const file = "errored.tfstate"
	if _, err := os.Stat(filepath.Join(d.stack, file)); err != nil {
		return nil
	}
	return fmt.Errorf("an apply could not write its state to %s, and %s is the only record of what it did; "+
		"once the backend works, run this and then remove that file: %s state push %s", d.Location(), filepath.Join(d.stack, file), d.Command(), file)
}

// signalled returns the context whose end interrupts Terraform. Only on Linux does terraform-exec
// take Terraform out of the terminal's process group. Elsewhere Ctrl-C reaches it directly, and a
// second interrupt would make it exit without saving the state.
func signalled(ctx context.Context) context.Context {
	if runtime.GOOS != "linux" && term.IsTerminal(int(os.Stdin.Fd())) {
		return context.WithoutCancel(ctx)
	}
	return ctx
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
