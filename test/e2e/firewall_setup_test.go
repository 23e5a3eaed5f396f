package e2e

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// firewallModule returns the folder of the vendor's module if the tests were given one, or else of its stand-in.
func firewallModule(sb *sandbox.Sandbox) string {
	return cmp.Or(sb.VendorModule(), sb.Checkout("test/e2e/testdata/firewall/module"))
}

// A firewallSite is the environment dev, with its config in dev.yaml.
type firewallSite struct {
	*sandbox.Sandbox
	t     *testing.T
	stack *sandbox.Root
}

func newFirewallSite(t *testing.T, sb *sandbox.Sandbox, config string, inModule bool) *firewallSite {
	t.Helper()
	site := &firewallSite{Sandbox: sb, t: t, stack: sb.Stack("dev-vmseries")}
	sb.Write("dev.yaml", config)
	if inModule {
		site.switchWay()
	}
	return site
}

// firewallBothWays runs a scenario with plain resources, and with the module in the tier that openModule gives.
func firewallBothWays(t *testing.T, openModule func(testing.TB) *sandbox.Sandbox, config string, scenario func(*testing.T, *firewallSite)) {
	t.Run("resources", func(t *testing.T) {
		t.Parallel()
		scenario(t, newFirewallSite(t, sandbox.New(t), config, false))
	})
	t.Run("module", func(t *testing.T) {
		t.Parallel()
		scenario(t, newFirewallSite(t, openModule(t), config, true))
	})
}

// switchWay edits the config from plain resources to the module, or back.
func (s *firewallSite) switchWay() {
	s.t.Helper()
	plain := "\nvmseries:\n"
	called := plain + fmt.Sprintf("  module: {source: %q}\n", firewallModule(s.Sandbox))
	if strings.Contains(s.Read("dev.yaml"), called) {
		s.Edit("dev.yaml", called, plain)
	} else {
		s.Edit("dev.yaml", plain, called)
	}
}

// try edits the config, and runs plain Terraform on it with no guard.
func (s *firewallSite) try(oldNew ...string) sandbox.Result {
	s.t.Helper()
	s.Edit("dev.yaml", oldNew...)
	s.Synth("dev.yaml")
	return s.stack.TryApply()
}

// deploy is try that must succeed. It returns what the API saw.
func (s *firewallSite) deploy(oldNew ...string) journal.Entries {
	s.t.Helper()
	return s.try(oldNew...).Want(0).Journal
}

func (s *firewallSite) vm(name string) compute.Instance {
	s.t.Helper()
	vm, ok := s.Compute.Instance(name)
	if !ok {
		s.t.Fatalf("there is no VM %s, only %v", name, s.Compute.Instances())
	}
	return vm
}

// firewallCalls returns each write as its method and the last two parts of its path, in order.
func firewallCalls(entries journal.Entries) []string {
	var calls []string
	for _, e := range entries.Writes() {
		dir, last := path.Split(e.Path)
		calls = append(calls, e.Method+" "+path.Base(dir)+"/"+last)
	}
	return calls
}

// firewallWantCalls requires exactly these writes, in any order.
func firewallWantCalls(t *testing.T, step string, entries journal.Entries, want ...string) {
	t.Helper()
	firewallWant(t, step, slices.Sorted(slices.Values(firewallCalls(entries))), slices.Sorted(slices.Values(want)))
}

func firewallWant[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
