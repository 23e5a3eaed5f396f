package sandbox

import (
	"cmp"
	"os"
	"slices"
	"testing"
)

// New opens a sandbox for a scenario of the default tier, which `make test` runs.
func New(t testing.TB) *Sandbox {
	t.Helper()
	return openInTier(t, "default")
}

// NewExtended is New for a scenario that `make test` has no time for. CI runs it.
func NewExtended(t testing.TB) *Sandbox {
	t.Helper()
	return openInTier(t, "extended")
}

// NewLong is New for a scenario that CI has no time for, such as a kill at every step. `make test-all` runs it.
func NewLong(t testing.TB) *Sandbox {
	t.Helper()
	return openInTier(t, "long")
}

func openInTier(t testing.TB, tier string) *Sandbox {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out scenarios")
	}
	wanted := cmp.Or(os.Getenv(tierSetting), "default")
	if !slices.Contains([]string{"default", "extended", "long", "all"}, wanted) {
		t.Fatalf("%s is %q, want default, extended, long or all", tierSetting, wanted)
	}
	if wanted != tier && wanted != "all" {
		t.Skipf("in the %s tier: run make test-all, or set %s=all", tier, tierSetting)
	}
	return Open(t)
}
