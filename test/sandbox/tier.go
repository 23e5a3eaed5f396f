package sandbox

import (
	"os"
	"testing"
)

// New opens a sandbox for a scenario. It skips the test under -short, and when only the extended tier is to run.
func New(t testing.TB) *Sandbox {
	t.Helper()
	if os.Getenv(tierSetting) == "extended" {
		t.Skipf("in the default tier, and %s=extended", tierSetting)
	}
	return openTest(t)
}

// NewExtended is New for a scenario that `make test` has no time for. `make test-all` and CI run it.
func NewExtended(t testing.TB) *Sandbox {
	t.Helper()
	if os.Getenv(tierSetting) == "" {
		t.Skipf("in the extended tier: run make test-all, or set %s=all", tierSetting)
	}
	return openTest(t)
}

func openTest(t testing.TB) *Sandbox {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out scenarios")
	}
	if tier := os.Getenv(tierSetting); tier != "" && tier != "all" && tier != "extended" {
		t.Fatalf("%s is %q, want all or extended", tierSetting, tier)
	}
	return Open(t)
}
