package tf

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	changedBackend = regexp.MustCompile(`Backend configuration changed|state migration|Backend initialization required`)
	tooOld         = regexp.MustCompile(`configuration does not support (Terraform|OpenTofu) version (\d[\w.-]*\w)`)
	lockedOut      = regexp.MustCompile(`locked provider (\S+) (\S+) does not match configured version constraint`)
)

// Init installs the providers and modules of the configuration in path. It refuses a changed backend.
func (t Tool) Init(ctx context.Context, path string, progress func(line string)) error {
	config, _ := readConfig(path) // it only improves a message, and cdktf get has none
	return t.withDeclaredVariables(path, config).open(path, config, progress).Init(ctx)
}

// Init is [Tool.Init] for an open stack.
func (d *Dir) Init(ctx context.Context) error {
	defer d.Exclusive()()
	keepsLock := d.tool.Locks != "" && d.Config != nil
	if keepsLock {
		if err := RestoreLock(d.tool.Locks, d.Path); err != nil {
			return err
		}
	}
	err := d.run(ctx, d.tool, nil, "init", "-input=false", "-backend=true", "-get=true", fmt.Sprint("-upgrade=", d.tool.Upgrade))
	if failure, ok := errors.AsType[*Failure](err); ok {
		return d.explainInit(ctx, failure)
	}
	if err == nil && keepsLock {
		d.keepLock()
	}
	return err
}

func (d *Dir) explainInit(ctx context.Context, failure *Failure) error {
	text := strings.Join(strings.Fields(failure.Error()), " ") // Terraform wraps its lines
	if match := tooOld.FindStringSubmatch(text); match != nil {
		return fmt.Errorf("this is %s %s, and the stack needs %s; install a later one, or name one with --terraform",
			match[1], match[2], d.Config.At("terraform").text("required_version"))
	}
	if match := lockedOut.FindStringSubmatch(text); match != nil {
		return fmt.Errorf("the lock file has %s at %s, which the stack no longer allows; restore the provider's version, or move the lock by running this again with --upgrade",
			match[1], match[2])
	}
	if changedBackend.MatchString(text) {
		return d.explainChangedBackend(ctx)
	}
	if d.tool.Locks != "" && strings.Contains(text, "dependency lock file") {
		return fmt.Errorf("%w\nthat lock file is a copy of %s, so mend that one; to lock the providers afresh, remove it and %s",
			failure, committedLock(d.tool.Locks, d.Path), filepath.Join(d.Path, lockFile))
	}
	return failure
}

// explainChangedBackend looks at the new place first. Whoever changed the backend has to move the
// state, but for everybody else the same command would put an old state over the one that was moved.
func (d *Dir) explainChangedBackend(ctx context.Context) error {
	const changed = "its backend has changed since the last run"
	switch there, err := d.tool.PeekAt(ctx, d.Path, d.progress); {
	case errors.Is(err, ErrInterrupted):
		return err
	case err != nil:
		return fmt.Errorf("%s, and %s cannot be read; restore the backend, or mend this and run the command again: %w", changed, d.Location(), err)
	case there.Empty():
		return fmt.Errorf("%s, and %s holds nothing; restore the backend, or move the state with: %s init -migrate-state", changed, d.Location(), d.Command())
	}
	return fmt.Errorf("%s, and %s already holds a state, so do not copy yours over it. If that is an old copy or another environment's, restore the backend. "+
		"If the state was moved there, or only an option has changed, use it as it is with: %s init -reconfigure", changed, d.Location(), d.Command())
}

// PeekAt is [Tool.Peek] for the backend that the synthesized stack in dir names, whatever its last init used.
func (t Tool) PeekAt(ctx context.Context, dir string, progress func(string)) (*State, error) {
	config, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	backend := config.Backend()
	if backend.Type == "local" {
		return ReadState(backend.file(dir))
	}
	return t.Peek(ctx, dir, backend, progress)
}
