package tf

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Terraform keeps the providers' versions and checksums in the stack's folder, which nobody
// commits. So the file is copied there from a committed folder before init, and back after it.
// A link would not do, as Terraform replaces the file.

const lockFile = ".terraform.lock.hcl"

// committedLock returns where the folder locks keeps the lock file of the stack in dir.
func committedLock(locks, dir string) string {
	return filepath.Join(locks, filepath.Base(dir)+".lock.hcl")
}

// RestoreLock gives the stack in dir its lock file from the folder locks, if there is one.
func RestoreLock(locks, dir string) error {
	if _, err := copyIfChanged(committedLock(locks, dir), filepath.Join(dir, lockFile)); err != nil {
		return fmt.Errorf("cannot give the stack its providers' lock file: %w", err)
	}
	return nil
}

// keepLock copies out the lock file that init has left. A checkout that cannot be written to can still be planned.
func (d *Dir) keepLock() {
	committed := committedLock(d.tool.Locks, d.Path)
	switch changed, err := copyIfChanged(filepath.Join(d.Path, lockFile), committed); {
	case err != nil:
		d.progress(fmt.Sprintf("warning: the providers' versions could not be recorded in %s: %v", committed, err))
	case changed:
		d.progress(fmt.Sprintf("the providers' versions are recorded in %s; commit it", committed))
	}
}

func copyIfChanged(from, to string) (changed bool, err error) {
	content, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if old, err := os.ReadFile(to); err == nil && bytes.Equal(old, content) {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return false, err
	}
	return true, renameio.WriteFile(to, content, 0o666, renameio.WithTempDir(filepath.Dir(to)))
}
