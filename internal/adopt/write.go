package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/standpat/standpat/config"
)

const header = `# Written by standpat adopt. The import entries take over what already runs, and can be
# removed once that has been applied.
`

// Files are the files of an adoption.
type Files struct {
	Config  string
	Removed string // the removed blocks, for the old root; empty if there is no such root
}

// Write writes all files or none, and never over one that exists. It first loads the config,
// and returns it as loaded.
func (a *Adoption) Write(files Files) (*config.Environment, error) {
	text, err := render(header, a.sections)
	if err != nil {
		return nil, err
	}
	env, err := load(files.Config, text)
	if err == nil && strings.EqualFold(filepath.Ext(files.Config), ".json") {
		text, err = env.JSON()
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was written, because the config would not load:\n%w", err)
	}
	if err := create(files.Config, text); err != nil {
		return nil, err
	}
	if files.Removed == "" {
		return env, nil
	}
	if err := create(files.Removed, a.removedBlocks()); err != nil {
		return nil, errors.Join(err, os.Remove(files.Config))
	}
	return env, nil
}

// load reads YAML text as if it were in file.
func load(file string, text []byte) (env *config.Environment, err error) {
	dir, err := os.MkdirTemp("", "standpat-adopt-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	draft := filepath.Join(dir, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))+".yaml")
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return nil, err
	}
	if env, err = config.Load(draft); err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), draft, file))
	}
	for i, warning := range env.Warnings {
		env.Warnings[i] = strings.ReplaceAll(warning, draft, file)
	}
	return env, nil
}

func create(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists and adopt overwrites no file, so nothing was written; name a new file, or move that one away", file)
	}
	if err == nil {
		_, err = f.Write(text)
		if err = errors.Join(err, f.Close()); err != nil {
			err = errors.Join(err, os.Remove(file))
		}
	}
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	return nil
}
