package e2e

import (
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// An adoptSite is a deployment in plain HCL, in the folder old, and the environment dev that takes it over.
type adoptSite struct {
	*sandbox.Sandbox
	t   *testing.T
	old *sandbox.Root
}

// newAdoptSite deploys the old root. Its main.tf has what will be adopted, and its rest.tf what will stay.
func newAdoptSite(t *testing.T, sb *sandbox.Sandbox, main, rest string) *adoptSite {
	t.Helper()
	s := &adoptSite{Sandbox: sb, t: t, old: sb.Root("old")}
	sb.Write("old/main.tf", main)
	sb.Write("old/rest.tf", rest)
	s.old.Init()
	s.old.Apply()
	return s
}

// adopt writes dev.yaml from the state file, and requires the same config from terraform show.
func (s *adoptSite) adopt() sandbox.Result {
	s.t.Helper()
	before := s.Read("old/terraform.tfstate")
	run := s.Standpat("adopt", "--state", "old/terraform.tfstate", "-f", "dev.yaml").Want(0)
	s.t.Logf("%s\n%s", run.Output(), s.Read("dev.yaml"))
	if s.Read("old/terraform.tfstate") != before || len(run.Journal) > 0 {
		s.t.Fatalf("adopt changed the old state, or called an API:\n%s", run.Journal)
	}

	piped := s.Command("standpat", "adopt", "--state", "-", "-f", "shown/dev.yaml")
	piped.Stdin = strings.NewReader(s.old.Run("show", "-json").Want(0).Stdout)
	piped.Run().Want(0)
	if s.Read("shown/dev.yaml") != s.Read("dev.yaml") || s.Read("shown/dev.removed.tf") != s.Read("dev.removed.tf") {
		s.t.Errorf("terraform show gives other files:\n%s", s.Read("shown/dev.yaml"))
	}
	return run
}

func (s *adoptSite) apply(more ...string) sandbox.Result {
	s.t.Helper()
	return s.Standpat(append([]string{"apply", "-f", "dev.yaml", "--auto-approve"}, more...)...)
}

// forget has the old root let go, which must reach no API.
func (s *adoptSite) forget() {
	s.t.Helper()
	s.Write("old/main.tf", s.Read("dev.removed.tf"))
	if run := s.old.Apply(); len(run.Journal) > 0 {
		s.t.Fatalf("the removed blocks made API calls:\n%s", run.Journal)
	}
}

// assertSpentImport requires that the import entry of object stops an apply before any write, and that the remedy is given.
func (s *adoptSite) assertSpentImport(object string) {
	s.t.Helper()
	if run := s.apply().Want(1, "The import entry of "+object+" names", "remove it from the config"); len(run.Journal) > 0 {
		s.t.Fatalf("a spent import wrote:\n%s", run.Journal)
	}
}

// dropImports takes every import entry out of dev.yaml.
func (s *adoptSite) dropImports() {
	var kept strings.Builder
	inside := "\x00" // the indentation of an entry's lines
	for line := range strings.Lines(s.Read("dev.yaml")) {
		if indent, _, found := strings.Cut(line, " import:"); found {
			inside = indent + "  "
		} else if !strings.HasPrefix(line, inside) {
			inside = "\x00"
			kept.WriteString(line)
		}
	}
	s.Write("dev.yaml", kept.String())
}

// assertSettled requires an empty plan from plain Terraform.
func (s *adoptSite) assertSettled(stack string) {
	s.t.Helper()
	s.Synth("dev.yaml")
	s.Stack(stack).AssertNoChanges()
}
