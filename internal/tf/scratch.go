package tf

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"
)

const scratchPattern = ".standpat-*"

// A scratch is a private folder beside the stacks' folders, so that a relative path leads to the
// same place from it. It is locked while in use, which tells it from one that a killed run left.
type scratch struct {
	path string
	lock *os.File
}

func newScratch(parent string) (*scratch, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	// Without this lock another run could sweep the new folder away before it has its own.
	if all, err := lock(parent, syscall.LOCK_EX); err == nil {
		defer all.Close()
		sweep(parent)
	}
	path, err := os.MkdirTemp(parent, scratchPattern)
	if err != nil {
		return nil, err
	}
	held, _ := lock(path, syscall.LOCK_EX) // where there are no locks, nothing sweeps either
	return &scratch{path: path, lock: held}, nil
}

// sweep removes what killed runs left behind, since plans hold secrets.
func sweep(parent string) {
	left, _ := fs.Glob(os.DirFS(parent), scratchPattern)
	for _, name := range left {
		path := filepath.Join(parent, name)
		if held, err := lock(path, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			(&scratch{path: path, lock: held}).remove()
		}
	}
}

// Exclusive waits until no other standpat is at work in d's folder, and keeps them out until released.
func (d *Dir) Exclusive() (release func()) {
	if d.Path != d.stack {
		return func() {} // a variant is private
	}
	held, _ := lock(d.Path, syscall.LOCK_EX) // where there are no locks, the state's own still holds
	return func() { _ = held.Close() }
}

func lock(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *scratch) remove() {
	if s != nil {
		_ = os.RemoveAll(s.path) // or else the next run does
		_ = s.lock.Close()
	}
}

// inScratch opens a new private folder that holds config, beside the stack's folder.
func (t Tool) inScratch(stack string, config Block, progress func(string)) (*Dir, error) {
	text, err := json.MarshalIndent(config, "", "") // An error quotes its whole line, which must not have a sensitive output too.
	if err != nil {
		return nil, err
	}
	folder, err := newScratch(filepath.Dir(stack))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(folder.path, ConfigFile), text, 0o600); err != nil {
		folder.remove()
		return nil, err
	}
	d := t.withDeclaredVariables(stack, config).open(folder.path, config, progress)
	d.stack, d.scratch = stack, folder
	return d, nil
}

// Variant returns a private folder with d's state and providers and another configuration, where
// no other run can pick that up. If that calls other modules, prepare puts them in the folder.
// It lasts until it or d is closed.
func (d *Dir) Variant(ctx context.Context, config Block, prepare func(path string) error) (*Dir, error) {
	variant, err := d.tool.inScratch(d.stack, config, d.progress)
	if err != nil {
		return nil, err
	}
	variant.secrets = d.secrets
	if err := variant.linkTo(ctx, d, prepare); err != nil {
		variant.Close()
		return nil, err
	}
	d.variants = append(d.variants, variant)
	return variant, nil
}

// linkTo gives a variant the files, providers and modules of the stack.
func (d *Dir) linkTo(ctx context.Context, from *Dir, prepare func(string) error) error {
	defer from.Exclusive()()
	if err := linkEntries(d.stack, d.Path, ConfigFile, dataDir); err != nil {
		return err
	}
	if reflect.DeepEqual(d.Config.At("module"), from.Config.At("module")) {
		return linkEntries(filepath.Join(d.stack, dataDir), filepath.Join(d.Path, dataDir))
	}
	if err := linkEntries(filepath.Join(d.stack, dataDir), filepath.Join(d.Path, dataDir), "modules"); err != nil {
		return err
	}
	if err := prepare(d.Path); err != nil {
		return err
	}
	return d.run(ctx, d.tool, nil, "get")
}

// linkEntries makes the folder to, with a link to each entry of from that is not excepted.
func linkEntries(from, to string, except ...string) error {
	from, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(except, entry.Name()) {
			continue
		}
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// addedFile is the name of the file for blocks that are no part of the synthesized stack.
const addedFile = "standpat_checks.tf.json"

// AddBlocks adds named blocks to d's configuration until remove is called. Call it while d is exclusive.
func (d *Dir) AddBlocks(configs []Block) (remove func(), err error) {
	path := filepath.Join(d.Path, addedFile)
	remove = func() { _ = os.Remove(path) } // a file that stays only adds look-ups to plans
	remove()                                // a killed run may have left it
	// In Terraform's JSON syntax a list of bodies is the same as one body with all their blocks.
	configs = slices.DeleteFunc(configs, func(config Block) bool { return len(config) == 0 })
	if len(configs) == 0 {
		return remove, nil
	}
	text, err := json.Marshal(configs)
	if err != nil {
		return nil, err
	}
	return remove, os.WriteFile(path, text, 0o600)
}
