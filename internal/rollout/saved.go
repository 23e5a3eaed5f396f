package rollout

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/tf"
)

const (
	manifestFile   = "standpat-plan.json"
	manifestFormat = 2 // the stacks of format 1 do not have their health checks
	planSuffix     = ".tfplan"
	folderSuffix   = ".zip" // pipelines drop hidden files, such as the providers' lock file, from a folder
)

// Saved describes the plans in a folder, which has STACK.tfplan and STACK.zip for each stack.
type Saved struct {
	Format      int          `json:"format"`
	Environment string       `json:"environment"`
	Accept      []string     `json:"accept,omitempty"`
	Stacks      []savedStack `json:"stacks"`

	dir string
}

type savedStack struct {
	Name   string  `json:"name"`
	State  version `json:"state"`
	Plan   string  `json:"plan_sha256"`
	Folder string  `json:"folder_sha256"`

	Mends []tf.Mend `json:"mends,omitempty"`
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Discard removes the plans that dir holds, so that they cannot be taken for those of a run that
// fails or is refused. The folder must hold nothing else, and need not exist.
func Discard(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot save a plan in %s: %w", dir, err)
	}
	names := map[string]bool{}
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	for _, entry := range entries {
		name, suffix := entry.Name(), filepath.Ext(entry.Name())
		stack := strings.TrimSuffix(name, suffix)
		paired := (suffix == planSuffix || suffix == folderSuffix) && names[stack+planSuffix] && names[stack+folderSuffix]
		if name != manifestFile && !paired {
			return fmt.Errorf("%s holds %s, which is no part of a saved plan; name a new or empty folder", dir, name)
		}
	}
	for _, entry := range entries {
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the run's plans to dir, for the owner's eyes alone.
func (r *Run) Save(dir, environment string) error {
	saved := Saved{Format: manifestFormat, Environment: environment, Accept: r.options.Accept}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, s := range r.stacks {
		plan, err := os.ReadFile(s.Plan.File)
		if err != nil {
			return err
		}
		folder, err := s.Dir.Pack()
		if err != nil {
			return err
		}
		name := filepath.Join(dir, s.Name)
		if err := errors.Join(os.WriteFile(name+planSuffix, plan, 0o600), os.WriteFile(name+folderSuffix, folder, 0o600)); err != nil {
			return err
		}
		saved.Stacks = append(saved.Stacks, savedStack{Name: s.Name, State: versionOf(s.State), Plan: digest(plan), Folder: digest(folder), Mends: s.mends})
	}
	text, _ := json.MarshalIndent(saved, "", "  ") // it is strings and numbers
	return os.WriteFile(filepath.Join(dir, manifestFile), append(text, '\n'), 0o600)
}

// ReadSaved reads the description of the plans in dir.
func ReadSaved(dir string) (*Saved, error) {
	saved := &Saved{dir: dir}
	text, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, fmt.Errorf("%s holds no saved plan; make one with: standpat plan --out %s", dir, dir)
	}
	err = json.Unmarshal(text, saved)
	if err == nil && saved.Format > manifestFormat {
		return nil, fmt.Errorf("%s was saved by a newer standpat; apply it with that one", dir)
	}
	misnamed := func(s savedStack) bool {
		return !filepath.IsLocal(s.Name) || s.Name != filepath.Base(s.Name) || s.Name == "."
	}
	plans, _ := fs.Glob(os.DirFS(dir), "*"+planSuffix)
	if err != nil || saved.Format < 1 || slices.ContainsFunc(saved.Stacks, misnamed) || len(plans) > len(saved.Stacks) {
		return nil, saved.altered(manifestFile)
	}
	return saved, nil
}

func (s *Saved) altered(name string) error {
	return fmt.Errorf("%s is missing or is not as standpat plan wrote it; plan again", filepath.Join(s.dir, name))
}

func (s *Saved) read(name, want string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil || digest(content) != want {
		return nil, s.altered(name)
	}
	return content, nil
}

// Open restores the saved stacks' folders under stacksDir and has their plans judged again. The
// caller must verify the run before it is applied, and close it.
func (s *Saved) Open(ctx context.Context, stacksDir string, options Options) (*Run, error) {
	options.Accept = slices.Concat(options.Accept, s.Accept)
	options.Tool.Locks = "" // a plan fits only the providers that made it, and brings their lock file
	run := &Run{options: options}
	if err := s.open(ctx, run, stacksDir); err != nil {
		run.Close()
		return nil, err
	}
	if s.Format == 1 && run.takesDown() {
		run.Close()
		return nil, fmt.Errorf("%s was saved by an older standpat, without the health checks that its changes need; plan again", s.dir)
	}
	return run, nil
}

func (s *Saved) open(ctx context.Context, run *Run, stacksDir string) error {
	var jobs []func() error
	for _, saved := range s.Stacks {
		plan, err := s.read(saved.Name+planSuffix, saved.Plan)
		if err != nil {
			return err
		}
		folder, err := s.read(saved.Name+folderSuffix, saved.Folder)
		if err != nil {
			return err
		}
		dir := filepath.Join(stacksDir, saved.Name)
		if err := tf.Unpack(folder, dir); err != nil {
			return fmt.Errorf("cannot restore %s: %w", dir, err)
		}
		stack, err := run.open(dir)
		if err != nil {
			return err
		}
		jobs = append(jobs, func() error { return inStack(stack.Name, stack.restore(ctx, saved, plan)) })
	}
	return Together(jobs)
}

func (s *Stack) restore(ctx context.Context, saved savedStack, content []byte) error {
	if err := s.check(ctx); err != nil {
		return err
	}
	s.Tell(ReadingSavedPlan)
	if err := s.prepare(ctx); err != nil {
		return err
	}
	switch now, planned := versionOf(s.State), saved.State; {
	case now.Lineage == "" && planned.Lineage != "":
		return fmt.Errorf("the plan was made from a state, and there is none in %s; give both jobs the same backend", s.Dir.Location())
	case now != planned:
		return errMoved
	}
	plan, err := s.Dir.ReadPlan(ctx, content)
	if err != nil {
		return err
	}
	if s.Plan = plan; len(saved.Mends) > 0 { // they need the plan's variables
		if err := s.rehearse(ctx, saved.Mends); err != nil {
			return err
		}
	}
	return s.take(ctx, plan)
}
