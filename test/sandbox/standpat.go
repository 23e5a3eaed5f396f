package sandbox

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Standpat runs the program as built from this checkout.
func (sb *Sandbox) Standpat(args ...string) Result {
	sb.owner.Helper()
	return sb.Command("standpat", args...).Run()
}

// Synth writes the stacks of a config file, which must be valid.
func (sb *Sandbox) Synth(file string) Result {
	sb.owner.Helper()
	return sb.Standpat("synth", "-f", file).Want(0)
}

// Stack returns a synthesized stack, such as dev-vmseries.
func (sb *Sandbox) Stack(name string) *Root {
	return sb.Root(filepath.Join("cdktf.out", "stacks", name))
}

// CDKTF prepares the real cdktf CLI for a config file. Unless the folder has a
// cdktf.json, it gets one whose app is the built program.
func (sb *Sandbox) CDKTF(file string, args ...string) *Command {
	sb.owner.Helper()
	if _, err := os.Stat(sb.Path("cdktf.json")); errors.Is(err, fs.ErrNotExist) {
		project, err := json.Marshal(map[string]any{"language": "go", "app": "standpat", "projectId": "sandbox", "sendCrashReports": false})
		sb.check(err)
		sb.Write("cdktf.json", string(project))
	}
	c := sb.Command("cdktf", args...)
	c.Env = []string{"STANDPAT_FILE=" + file, "FORCE_COLOR=0"}
	return c
}

// CDKTFDeploy runs `cdktf deploy` on every stack of a config file. The CLI is
// slow to start, so a scenario that is not about it applies a Stack instead.
func (sb *Sandbox) CDKTFDeploy(file string) Result {
	sb.owner.Helper()
	// Locking providers would go past the mirror, to the registry.
	c := sb.CDKTF(file, "deploy", "*", "--auto-approve", "--skip-provider-lock", "--no-color")
	c.Env = append(c.Env, "CI=true") // No spinner.
	return c.Run()
}
