package e2e

import (
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

const firewallImageConfig = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      zone: us-east1-b
      network_interfaces: [{subnetwork: mgmt}]
      firewalls:
        fw-a: {}
        fw-b: {image: projects/paloaltonetworksgcp-public/global/images/vmseries-flex-byol-10210h9}
        fw-c: {image: family/golden}
`

func TestFirewallImageChecks(t *testing.T) {
	t.Parallel()
	s := newFirewallSite(t, sandbox.New(t), firewallImageConfig, false)
	s.Compute.AddImage("acme-net", "build-1", "golden")
	s.deploy()
	firewallWant(t, "the family's image", s.vm("fw-c").Image, "build-1")
	s.Compute.AddImage("acme-net", "build-2", "golden")
	s.Compute.DeleteImage(compute.VendorProject, compute.OldImage)

	s.Edit("dev.yaml", "fw-a: {}", "fw-a: {labels: {tier: one}}")
	s.Synth("dev.yaml")
	plan := s.stack.StandpatsPlan()
	firewallWant(t, "the changes", plan.Changes(), map[string]string{"google_compute_instance.fw-a": "update"})

	recorded, _ := plan.Variables[intent.Variable].Value.(string)
	wanted, err := intent.Parse(recorded)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]tfjson.CheckStatus{}
	for _, check := range plan.Checks {
		if !strings.HasPrefix(check.Address.Name, "standpat_look_up_") {
			got[check.Address.ToDisplay] = check.Status
		}
	}
	firewallWant(t, "one check for each distinct image", got, map[string]tfjson.CheckStatus{
		wanted.Firewalls["fw-a"].ImageCheck: tfjson.CheckStatusFail,
		wanted.Firewalls["fw-b"].ImageCheck: tfjson.CheckStatusFail,
		wanted.Firewalls["fw-c"].ImageCheck: tfjson.CheckStatusPass,
	})
	firewallWant(t, "the number of checks", len(got), 2)

	// The checks leave their look-ups in state, which must not show in a plan without them.
	firewallWantCalls(t, "the apply", applyCommand(s.Sandbox).Run().Want(0).Journal, "POST fw-a/setLabels")
	s.stack.AssertNoChanges()
}
