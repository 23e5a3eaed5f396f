package tf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A state holds secrets in clear, and Terraform creates a local one for everybody to read. It keeps
// the mode of a file that is there already.

// keepStatePrivate readies a local state and its backup for a command that writes them. Call done
// once that has ended.
func (d *Dir) keepStatePrivate() (done func(), err error) {
	backend := d.Config.Backend()
	if backend.Type != "local" {
		return func() {}, nil
	}
	state := backend.file(d.stack)
	files := []string{state, state + ".backup"}
	if err := os.MkdirAll(filepath.Dir(state), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the state's folder: %w", err)
	}
	for _, name := range files {
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			err = file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot create the state: %w", err)
		}
	}
	d.hideStateFromOthers()
	return func() {
		// An empty backup would mislead whoever needs to restore one. Another run may have locked an empty state.
		if info, err := os.Stat(files[1]); err == nil && info.Size() == 0 {
			_ = os.Remove(files[1])
		}
		d.hideStateFromOthers()
	}, nil
}

// hideStateFromOthers makes a local state and its backups private if everybody may read them.
// A mode such as 0660 was somebody's choice, and stays.
func (d *Dir) hideStateFromOthers() {
	files := []string{filepath.Join(d.stack, "errored.tfstate")}
	if backend := d.Config.Backend(); backend.Type == "local" {
		dir, state := filepath.Split(backend.file(d.stack))
		entries, _ := os.ReadDir(dir) // it need not exist yet
		for _, entry := range entries {
			if name := entry.Name(); name == state || strings.HasPrefix(name, state+".") && strings.HasSuffix(name, ".backup") {
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	for _, name := range files {
		if info, err := os.Stat(name); err == nil && info.Mode()&0o004 != 0 {
			_ = os.Chmod(name, 0o600) // only its owner can
		}
	}
}
