package config_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/constructs/vmseries"
)

func TestFirewallOverridesItsFleet(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"check.sh": "", "dev.yaml": `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      zone: us-east1-b
      redeploy: r2
      tags: [a, b]
      labels: {kept: x, removed: x}
      lifecycle: {allow_restart: true}
      health: {command: [./check.sh, --quick], timeout: 30s}
      network_interfaces: [{subnetwork: mgmt}]
      firewalls:
        fw-a: {}
        fw-b:
          name: old-b
          project: acme-edge
          redeploy: null
          tags: [c]
          labels: {removed: null, added: x}
          metadata: {authcodes: {secret: codes}}
          lifecycle: {prevent_destroy: true}
          health: {command: null, timeout: null, https: {}}
`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env, err := config.Load(filepath.Join(dir, "dev.yaml"))
	if err != nil {
		t.Fatal(err)
	}

	nics := []vmseries.NetworkInterface{{Subnetwork: "mgmt"}}
	want := map[string]config.Firewall{
		"fw-a": {
			Props: vmseries.Props{
				Name: "fw-a", Fleet: "edge", Project: "acme-net", Zone: "us-east1-b", NetworkInterfaces: nics,
				Tags: []string{"a", "b"}, Labels: map[string]string{"kept": "x", "removed": "x"},
				Lifecycle: lifecycle.Options{Redeploy: "r2", AllowRestart: true},
			},
			Redeploy: "r2",
			Health: &config.Health{
				Command: []string{filepath.Join(dir, "check.sh"), "--quick"},
				Timeout: config.Duration(30 * time.Second), Interval: config.Duration(3 * time.Second),
			},
		},
		"fw-b": {
			Props: vmseries.Props{
				Name: "old-b", Fleet: "edge", Project: "acme-edge", Zone: "us-east1-b", NetworkInterfaces: nics,
				Tags: []string{"c"}, Labels: map[string]string{"kept": "x", "added": "x"},
				Metadata:  map[string]string{"authcodes": secret.Variable("codes")},
				Lifecycle: lifecycle.Options{AllowRestart: true, PreventDestroy: true},
			},
			Health: &config.Health{
				HTTPS:   &config.HTTPSProbe{Port: 443, Path: "/"},
				Timeout: config.Duration(20 * time.Minute), Interval: config.Duration(10 * time.Second),
			},
		},
	}
	if diff := cmp.Diff(want, env.VMSeries.Firewalls()); diff != "" {
		t.Errorf("the firewalls (-want +got):\n%s", diff)
	}
}
