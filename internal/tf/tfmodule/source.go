package tfmodule

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf/binary"
)

// A Source says where a module is found, as a module block does.
type Source struct{ Address, Version string }

var (
	folder       = regexp.MustCompile(`^\.\.?($|[/\\])`)
	registry     = regexp.MustCompile(`^([\w-]+(\.[\w-]+)+(:\d+)?/)?[\w-]+/[\w-]+/[0-9a-z]+(//.+)?$`)
	git          = regexp.MustCompile(`^(git::|git@|github\.com/|bitbucket\.org/)`)
	gitRef       = regexp.MustCompile(`[?&]ref=`)
	exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[\w.-]+)?$`)
	userInfo     = regexp.MustCompile(`://[^/@\s]+@`)
)

// IsFolder reports whether the module lies on this machine.
func (s Source) IsFolder() bool { return folder.MatchString(s.Address) || filepath.IsAbs(s.Address) }

func (s Source) inGit() bool      { return git.MatchString(s.Address) }
func (s Source) inRegistry() bool { return !s.inGit() && registry.MatchString(s.Address) }

// String leaves out a password or token in the address.
func (s Source) String() string { return strings.TrimSpace(redact(s.Address) + " " + s.Version) }

func redact(text string) string { return userInfo.ReplaceAllString(text, "://") }

// Validate reports, at source or version, why s names no one module. It fetches nothing.
func (s Source) Validate() error {
	var problems problem.List
	switch {
	case s.Address == "":
		problems.Add(problem.At("source"), "a module needs a source; give a registry address, a git URL or a folder")
	case s.IsFolder():
	case s.inGit():
		if s.Version != "" && gitRef.MatchString(s.Address) {
			problems.Add(problem.At("version"), "version and the source's ref are both set; keep one")
		}
	case s.inRegistry():
		if !exactVersion.MatchString(s.Version) {
			problems.Add(problem.At("version"), "a module from a registry needs one exact version, so that it cannot change without an edit; "+
				"write one such as 2.0.13, or start a folder with ./")
		}
	case !strings.Contains(s.Address, ":"):
		problems.Add(problem.At("source"), "%q is no registry address, git URL or folder; start a folder with ./", s.Address)
	case s.Version != "":
		problems.Add(problem.At("version"), "only a registry or git has versions; remove version")
	}
	return problems.Err()
}

// Load returns the module of a valid source. One that has a version or a git ref is fetched once
// and then kept in the user's cache folder. Fetching needs Terraform: the given program, or else
// STANDPAT_TERRAFORM, or else the first on PATH.
func (s Source) Load(terraform string) (*Module, error) {
	if s.IsFolder() {
		return read(s.Address)
	}
	cache := s.cacheDir()
	if _, err := os.Stat(cache); err == nil {
		return read(cache)
	}
	m, err := s.fetch(terraform)
	if err != nil {
		return nil, fmt.Errorf("the module %s could not be fetched: %w", s, err)
	}
	if cache != "" {
		m.keep(cache)
	}
	return m, nil
}

// cacheDir returns "" for a source that may change, and on a machine with no cache folder.
func (s Source) cacheDir() string {
	root, err := os.UserCacheDir()
	if err != nil || s.Version == "" && !gitRef.MatchString(s.Address) {
		return ""
	}
	sum := sha256.Sum256([]byte(s.Address + "\x00" + s.Version))
	return filepath.Join(root, "standpat", "modules", fmt.Sprintf("%x", sum[:16]))
}

// keep puts the module in the cache, whole or not at all. A failure only costs another fetch.
func (m *Module) keep(dir string) {
	draft := fmt.Sprintf("%s.%d", dir, os.Getpid())
	defer os.RemoveAll(draft)
	if m.Write(draft, nil) == nil {
		_ = os.Rename(draft, dir)
	}
}

// fetch has Terraform download the module, as it knows every kind of source and the user's credentials.
func (s Source) fetch(terraform string) (*Module, error) {
	program, err := binary.Find(cmp.Or(terraform, os.Getenv("STANDPAT_TERRAFORM")))
	if err != nil {
		return nil, fmt.Errorf("that needs Terraform, unless the source is a folder: %w", err)
	}
	root, err := os.MkdirTemp("", "standpat-module")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	caller, _ := json.Marshal(map[string]any{"module": map[string]any{callName: s.call()}}) // it is all strings
	if err := os.WriteFile(filepath.Join(root, "main.tf.json"), caller, 0o600); err != nil {
		return nil, err
	}

	get := exec.Command(program, "get", "-no-color")
	get.Dir = root
	get.Env = slices.DeleteFunc(get.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TF_CLI_ARGS") || strings.HasPrefix(variable, "TF_DATA_DIR=") || strings.HasPrefix(variable, "TF_VAR_")
	})
	if output, err := get.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s get: %w; check source and version\n%s", filepath.Base(program), err, redact(strings.TrimSpace(string(output))))
	}
	dir, err := installed(root)
	if err != nil {
		return nil, err
	}
	return read(dir)
}

const callName = "vmseries"

// call returns the arguments of a module block.
func (s Source) call() map[string]string {
	switch {
	case s.Version == "":
		return map[string]string{"source": s.Address}
	case s.inRegistry():
		return map[string]string{"source": s.Address, "version": strings.TrimPrefix(s.Version, "v")}
	case strings.Contains(s.Address, "?"):
		return map[string]string{"source": s.Address + "&ref=" + url.QueryEscape(s.Version)}
	default:
		return map[string]string{"source": s.Address + "?ref=" + url.QueryEscape(s.Version)}
	}
}

// installed returns the folder that Terraform put the module in.
func installed(root string) (string, error) {
	text, err := os.ReadFile(filepath.Join(root, ".terraform", "modules", "modules.json"))
	if err != nil {
		return "", err
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	if err := json.Unmarshal(text, &manifest); err != nil {
		return "", err
	}
	for _, module := range manifest.Modules {
		if module.Key == callName {
			return filepath.Join(root, module.Dir), nil
		}
	}
	return "", errors.New("it is missing from Terraform's list of installed modules")
}
