package tf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Tool is a Terraform or OpenTofu binary, and how it is run.
//
// terraform-exec cannot serve here: it takes TF_VAR_* only from this process's own environment.
type Tool struct {
	Binary      string        // from [Find]
	Env         []string      // all that it and its providers are given, as NAME=VALUE
	LockTimeout time.Duration // how long to wait for a state's lock
	Parallelism int           // without it, Terraform's default

	Locks        string // the folder of the providers' lock files; without it they stay in the stacks' folders
	Upgrade      bool   // take the newest providers that are allowed, whatever is locked
	PlanUnlocked bool   // plan without the state's lock, as read-only credentials must

	// LogWithheld says that the environment asked for a debug log and named no file for it.
	LogWithheld bool
}

// Getenv returns the value of a variable in t's environment, and whether it is set.
func (t Tool) Getenv(name string) (value string, set bool) {
	for _, setting := range slices.Backward(t.Env) {
		if value, set = strings.CutPrefix(setting, name+"="); set {
			return value, true
		}
	}
	return "", false
}

// without returns t with some variables taken out of its environment.
func (t Tool) without(names ...string) Tool {
	t.Env = slices.DeleteFunc(slices.Clone(t.Env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(names, name)
	})
	return t
}

// Command returns a command that runs Terraform with args as they are, in the working directory.
func (t Tool) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Binary, args...)
	cmd.Env = append(slices.Clip(t.Env), calledVariable+"=1")
	return cmd
}

// unattended returns a command that runs in dir, asks nothing, and is interrupted when ctx ends.
func (t Tool) unattended(ctx context.Context, dir string, args []string) *exec.Cmd {
	cmd := t.without("TF_WORKSPACE").Command(ctx, args...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "TF_IN_AUTOMATION=1")
	// Terraform gets one interrupt and all the time that it needs. If it were killed, or were sent
	// the terminal's interrupt as well, it would forget the VM that it was creating.
	cmd.SysProcAttr = ownProcessGroup()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// stateFlags are those of the commands that lock the state and call providers. What Terraform does
// by default is spelled out, so that TF_CLI_ARGS cannot turn it off.
func (t Tool) stateFlags(lock bool) []string {
	flags := []string{"-json", "-input=false", "-refresh=true", fmt.Sprint("-lock=", lock), fmt.Sprint("-lock-timeout=", t.LockTimeout)}
	if t.Parallelism > 0 {
		flags = append(flags, fmt.Sprint("-parallelism=", t.Parallelism))
	}
	return flags
}

// ErrInterrupted is returned once Terraform has stopped because the context ended.
var ErrInterrupted = errors.New("interrupted; Terraform stopped cleanly, so run the command again to carry on")

// run runs a Terraform command, such as "plan" or "state pull". What it prints goes to stdout, or,
// if that is nil, is read as its log.
func (d *Dir) run(ctx context.Context, tool Tool, stdout io.Writer, command string, args ...string) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	if err := d.checkSaved(); err != nil {
		return err
	}
	log := newLog(command, func(line string) { d.progress(d.secrets.redact(line)) })
	log.writes = d.writes
	defer log.close()

	var stderr bytes.Buffer
	cmd := tool.unattended(ctx, d.Path, slices.Concat(strings.Fields(command), []string{"-no-color"}, args))
	cmd.Stdout, cmd.Stderr = cmp.Or(stdout, io.Writer(log)), &stderr
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return cmp.Or(d.checkSaved(), ErrInterrupted)
	case err != nil:
		return cmp.Or(d.checkSaved(), d.explain(command, log.errors, cmp.Or(strings.TrimSpace(stderr.String()), err.Error())))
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
