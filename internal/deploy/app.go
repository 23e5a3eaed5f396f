package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf"
)

// The files and the variable by which CDKTF's command line and an app talk to each other.
const (
	projectFile    = "cdktf.json"
	manifestFile   = "manifest.json"
	OutdirVariable = "CDKTF_OUTDIR"
)

// A project is what cdktf.json says about running the app.
type project struct {
	Output  string         `json:"output"`
	Context map[string]any `json:"context"`
}

// A manifest is CDKTF's list of the stacks that an app wrote.
type manifest struct {
	Stacks map[string]struct {
		Dir          string   `json:"workingDirectory"`
		Dependencies []string `json:"dependencies"`
		Annotations  []struct {
			Construct string `json:"constructPath"`
			Message   string `json:"message"`
		} `json:"annotations"`
	} `json:"stacks"`
}

// RunApp runs a CDKTF app as cdktf would, and returns its stacks, or just the one named only. All
// that the app prints goes to output, and so do the warnings of its constructs.
func RunApp(ctx context.Context, command, only string, tool tf.Tool, output io.Writer) (Stacks, error) {
	p := project{Output: DefaultOutdir, Context: map[string]any{}}
	if err := readJSON(projectFile, &p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Stacks{}, err
	}
	// The manifest of an earlier run must not pass for this one's.
	file := filepath.Join(p.Output, manifestFile)
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Stacks{}, err
	}
	if err := p.run(ctx, command, tool, output); err != nil {
		return Stacks{}, err
	}
	var m manifest
	if err := readJSON(file, &m); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Stacks{}, err
	}
	if len(m.Stacks) == 0 {
		return Stacks{}, fmt.Errorf("the app (%s) wrote no stack in %s; it must make one, leave its app's Outdir unset, and call Synth", command, p.Output)
	}

	names := m.inOrder()
	if only != "" {
		if !slices.Contains(names, only) {
			return Stacks{}, fmt.Errorf("the app has no stack %q; %s", only, problem.Suggest(only, names))
		}
		names = []string{only}
	}
	found := Stacks{Name: strings.Join(slices.Sorted(slices.Values(names)), ",")}
	for _, name := range names {
		stack := m.Stacks[name]
		found.targets = append(found.targets, rollout.Target{Dir: filepath.Join(p.Output, stack.Dir), Reads: stack.Dependencies})
		for _, note := range stack.Annotations {
			fmt.Fprintln(output, escape.Terminal("warning: "+note.Construct+": "+note.Message))
		}
	}
	if only == "" {
		found.targets = append(found.targets, m.absent(p.Output)...)
	}
	return found, nil
}

func readJSON(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text.Decode(data), value); err != nil {
		return fmt.Errorf("%s is not as CDKTF reads it (%w); correct it", file, err)
	}
	return nil
}

func (p project) run(ctx context.Context, command string, tool tf.Tool, output io.Writer) error {
	appContext, _ := json.Marshal(p.Context) // it was read from JSON
	app := exec.CommandContext(ctx, "sh", "-c", command)
	app.Env = slices.Concat(
		[]string{"JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION=20"}, // the banner would bury the report
		tool.Env,
		[]string{OutdirVariable + "=" + p.Output, "CDKTF_CONTEXT_JSON=" + string(appContext), "STANDPAT_TERRAFORM=" + tool.Binary})
	app.Stdout, app.Stderr = output, output
	// An interrupt must reach the program behind the shell, and its Node.
	app.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	app.Cancel = func() error { return syscall.Kill(-app.Process.Pid, syscall.SIGINT) }
	app.WaitDelay = 10 * time.Second
	switch err := app.Run(); {
	case ctx.Err() != nil:
		return ErrSynthInterrupted
	case err != nil:
		return fmt.Errorf("the app (%s) failed with %w, so nothing was planned; mend what it printed above", command, err)
	}
	return nil
}

// ErrSynthInterrupted says that the user stopped a run before Terraform had begun.
var ErrSynthInterrupted = errors.New("interrupted while synthesizing; run the command again")

// inOrder returns the stacks' names, each after those that it depends on.
func (m manifest) inOrder() []string {
	var (
		order []string
		seen  = map[string]bool{}
		visit func(name string)
	)
	visit = func(name string) {
		if stack, exists := m.Stacks[name]; exists && !seen[name] {
			seen[name] = true
			for _, dependency := range stack.Dependencies {
				visit(dependency)
			}
			order = append(order, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Stacks)) {
		visit(name)
	}
	return order
}

// absent returns the stacks that the app no longer has, but whose state lies where CDKTF keeps it by
// default. A stack that was only renamed would otherwise be deployed a second time.
func (m manifest) absent(outdir string) []rollout.Target {
	var targets []rollout.Target
	files, _ := filepath.Glob("terraform.*.tfstate") // the pattern is valid
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(file, "terraform."), ".tfstate")
		if _, exists := m.Stacks[name]; !exists {
			backend := &tf.Backend{Type: "local", Settings: tf.Block{"path": file}}
			targets = append(targets, rollout.Target{Dir: filepath.Join(stacksDir(outdir), name), Absent: backend, FromGo: true})
		}
	}
	return targets
}
