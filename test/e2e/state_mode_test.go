package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

func TestLocalStateIsPrivate(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	wantModes := func(want map[string]os.FileMode) {
		t.Helper()
		got := map[string]os.FileMode{}
		files, _ := filepath.Glob(sb.Path("state/*"))
		for _, file := range files {
			info, err := os.Stat(file)
			applyMust(t, err)
			got[filepath.Base(file)] = info.Mode()
		}
		firewallWant(t, "the modes", got, want)
	}
	const state, backup = "dev-fwaas.tfstate", "dev-fwaas.tfstate.backup"

	sb.Write("dev.yaml", "version: 1\nfwaas: {policies: {web: {description: one, rules: [{name: all, action: allow}]}}}\n")
	applyCommand(sb).Run().Want(0)
	wantModes(map[string]os.FileMode{state: 0o600})

	sb.Edit("dev.yaml", "one", "two")
	applyCommand(sb).Run().Want(0)
	wantModes(map[string]os.FileMode{state: 0o600, backup: 0o600})

	t.Log("A file that everybody can read is made private, and one that is shared with a group stays so.")
	applyMust(t, os.Chmod(sb.Path("state/"+state), 0o660))
	applyMust(t, os.Chmod(sb.Path("state/"+backup), 0o644))
	applyCommand(sb).Run().Want(0)
	wantModes(map[string]os.FileMode{state: 0o660, backup: 0o600})
}
