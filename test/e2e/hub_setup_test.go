package e2e

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox"
)

const (
	hubProject = "acme-hub"
	hubBucket  = "acme-hub-bootstrap"

	// It has what XML, Terraform and a template would each take for their own.
	hubAdminHash = `$5$<salt>&"${spokes}%{if}hash`
)

// A hubSite is a copy of the example hubs, and a project that has nothing in it.
type hubSite struct {
	*sandbox.Sandbox
	t    *testing.T
	file string
}

func newHubSite(t *testing.T, sb *sandbox.Sandbox, example string) *hubSite {
	t.Helper()
	if err := os.CopyFS(sb.Dir, os.DirFS(sb.Checkout("examples/hubs"))); err != nil {
		t.Fatal(err)
	}
	sb.Compute.EmptyProject(hubProject)
	sb.Setenv("TF_VAR_ssh_keys", "admin:ssh-ed25519 AAAAC3Nz")
	sb.Setenv("TF_VAR_admin_hash", hubAdminHash)
	return &hubSite{sb, t, example + ".yaml"}
}

func (s *hubSite) run(command string, args ...string) sandbox.Result {
	s.t.Helper()
	return s.Standpat(append([]string{command, "-f", s.file}, args...)...)
}

func (s *hubSite) apply(args ...string) sandbox.Result {
	s.t.Helper()
	return s.run("apply", append(args, "--auto-approve")...)
}

// wantPaths takes every path that reaches a firewall, each as BALANCER: FIREWALLS.
func (s *hubSite) wantPaths(want map[string]string) {
	s.t.Helper()
	got, all := map[string]string{}, s.Compute.Paths()
	for subject, path := range all {
		got[subject] = path.Balancer + ": " + strings.Join(path.Firewalls, " ")
	}
	maps.DeleteFunc(got, func(subject, _ string) bool { return all[subject].Trouble != "" })
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("the paths (-want +got):\n%s\nall of them: %+v", diff, all)
	}
}

// wantBootFile requires that a VM booted from a file that holds each of the texts.
func (s *hubSite) wantBootFile(vm, path string, texts ...string) {
	s.t.Helper()
	file := s.Compute.BootFiles(vm)[path]
	for _, text := range texts {
		if !strings.Contains(file, text) {
			s.t.Errorf("%s booted from a %s without %q:\n%s", vm, path, text, file)
		}
	}
}

// wantServing requires that those firewalls get the inbound traffic, and that of each spoke.
func (s *hubSite) wantServing(firewalls string, spokes ...string) {
	s.t.Helper()
	want := map[string]string{"to/inbound": "inbound: " + firewalls}
	for _, spoke := range spokes {
		want["from/"+spoke] = "outbound: " + firewalls
	}
	s.wantPaths(want)
}
