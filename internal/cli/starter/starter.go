// Package starter writes the files of a new project. It never overwrites one.
package starter

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/escape"
)

//go:embed dev.yaml
var environment []byte

// State and plans hold secrets.
const gitignore = `/cdktf.out/
/state/
`

// Write starts a project in the working directory, and returns the files that it wrote.
func Write() (written []string, err error) {
	// The cdktf CLI demands a language, and for go it demands a Go toolchain too. This one needs only Node.
	project, err := json.MarshalIndent(map[string]any{"language": "typescript", "app": app(), "projectId": rand.Text(), "sendCrashReports": false}, "", "  ")
	if err != nil {
		return nil, err
	}
	files := []struct {
		name     string
		content  []byte
		optional bool // one that is already there will do
	}{
		{"cdktf.json", append(project, '\n'), false},
		{filepath.Join("config", "environments", "dev.yaml"), environment, false},
		{filepath.Join("config", "schema.json"), config.Schema(), true},
		{".gitignore", []byte(gitignore), true},
	}
	for _, file := range files {
		if !file.optional && exists(file.name) {
			return nil, fmt.Errorf("%s is already here, so nothing was written; run init in a new folder, or move that file away", file.name)
		}
	}
	for _, file := range files {
		if exists(file.name) {
			continue
		}
		dir := filepath.Dir(file.name)
		if err = os.MkdirAll(dir, 0o777); err == nil {
			err = renameio.WriteFile(file.name, file.content, 0o666, renameio.WithTempDir(dir))
		}
		if err != nil {
			for _, name := range written {
				err = errors.Join(err, os.Remove(name))
			}
			return nil, fmt.Errorf("cannot write %s, so no file was kept: %w", file.name, err)
		}
		written = append(written, file.name)
	}
	return written, nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// app returns the shell command by which cdktf finds this program, as portable as it can be.
func app() string {
	self, err := os.Executable()
	if err != nil {
		return "standpat"
	}
	if found, err := exec.LookPath("standpat"); err == nil {
		a, _ := os.Stat(found)
		b, _ := os.Stat(self)
		if os.SameFile(a, b) {
			return "standpat"
		}
	}
	if here, err := os.Getwd(); err == nil {
		if below, err := filepath.Rel(here, self); err == nil && filepath.IsLocal(below) {
			self = "./" + below
		}
	}
	return escape.Shell(self)
}
