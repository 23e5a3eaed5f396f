package e2e

import (
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// The example peering is deployed by TestHubFromBirthToDestroy.
func TestHubExamples(t *testing.T) {
	t.Parallel()
	const pair = "fw-a fw-b"
	for example, want := range map[string]struct {
		paths  map[string]string
		config string // a part of what fw-a boots from
	}{
		"standalone": {paths: map[string]string{}},
		"ha": {
			map[string]string{"to/inbound": "inbound: " + pair, "from/spoke1": "outbound: " + pair, "from/spoke2": "outbound: " + pair},
			`<ha peer="10.10.10.3" ha2="10.10.13.2" gateway="10.10.13.1"/>`,
		},
		"multi-nic": {
			map[string]string{
				"to/inbound": "inbound: " + pair, "from/spoke1": "spoke1: " + pair, "from/spoke1-inside": "spoke1: " + pair,
				"from/spoke2": "spoke2: " + pair, "from/spoke2-inside": "spoke2: " + pair,
			},
			"10.10.12.5/32 10.10.13.5/32",
		},
		"network-tags": {
			map[string]string{
				"to/inbound-east": "inbound-east: " + pair, "from/spoke-east/us-east1": "outbound-east: " + pair,
				"to/inbound-west": "inbound-west: fw-c fw-d", "from/spoke-west/us-west1": "outbound-west: fw-c fw-d",
			},
			"<trust>10.10.12.",
		},
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			s := newHubSite(t, sandbox.NewExtended(t), example)
			if warnings := s.run("validate").Want(0).Stderr; warnings != "" {
				t.Errorf("the example has warnings:\n%s", warnings)
			}
			// Plain Terraform, so that the stack's own checks are on.
			s.Synth(s.file)
			stack := s.Stack(example + "-vmseries")
			stack.Apply()
			stack.AssertNoChanges()

			s.wantPaths(want.paths)
			if want.config != "" {
				s.wantBootFile("fw-a", "config/bootstrap.xml", want.config)
			}
			management := min(1, len(want.paths))
			if !s.Compute.Admits("fw-a", management, "198.51.100.9", 443) || s.Compute.Admits("fw-a", management, "203.0.113.9", 443) {
				t.Error("want management open to the administrators alone")
			}
		})
	}
}
