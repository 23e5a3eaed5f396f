package e2e

import (
	"fmt"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

const firewallLegacyRoot = `
provider "google" {
  project = "acme-net"
  region  = "us-east1"
}

module "firewall" {
  source   = %q
  for_each = { fw-a = "us-east1-b", fw-b = "us-east1-c" }

  name                    = "old-${each.key}"
  project                 = "acme-net"
  zone                    = each.value
  metadata_startup_script = "echo hello"
  bootstrap_options       = { type = "dhcp-client", vm-auth-key = "hush-hush" }
  create_instance_group   = true
  named_ports             = [{ name = "http", port = 80 }]
  network_interfaces = [
    {
      subnetwork       = "https://www.googleapis.com/compute/v1/projects/acme-net/regions/us-east1/subnetworks/untrust"
      private_ip_name  = "outside-${each.key}"
      create_public_ip = true
      public_ip_name   = "door-${each.key}"
    },
    {
      subnetwork = "https://www.googleapis.com/compute/v1/projects/acme-net/regions/us-east1/subnetworks/trust"
      stack_type = "IPV4_IPV6"
    },
  ]
}
`

const firewallImportConfig = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      import: {}
      image: vmseries-flex-byol-10210h9
      metadata_startup_script: echo hello
      bootstrap_options: {type: dhcp-client, vm-auth-key: {secret: key}}
      create_instance_group: true
      named_ports: [{name: http, port: 80}]
      firewalls:
        fw-a:
          name: old-fw-a
          zone: us-east1-b
          network_interfaces:
            - {network: untrust, subnetwork: untrust, private_ip_name: outside-fw-a, create_public_ip: true, public_ip_name: door-fw-a}
            - {subnetwork: trust, stack_type: IPV4_IPV6}
        fw-b:
          name: old-fw-b
          zone: us-east1-c
          network_interfaces:
            - {subnetwork: untrust, private_ip_name: outside-fw-b, create_public_ip: true, public_ip_name: door-fw-b}
            - {subnetwork: trust, stack_type: IPV4_IPV6}
`

func TestFirewallImport(t *testing.T) {
	t.Parallel()
	firewallBothWays(t, sandbox.NewExtended, firewallImportConfig, func(t *testing.T, s *firewallSite) {
		s.Write("legacy/main.tf", fmt.Sprintf(firewallLegacyRoot, firewallModule(s.Sandbox)))
		s.Root("legacy").Apply()
		a, b, addresses, groups := s.vm("old-fw-a"), s.vm("old-fw-b"), s.Compute.Addresses(), s.Compute.Groups()
		unchanged := func(step string, run journal.Entries) {
			t.Helper()
			firewallWant(t, step+": writes other than labels", len(run.Writes()), len(run.Filter(journal.Match{Path: "/setLabels$"})))
			firewallWant(t, step+": the VMs", s.Compute.Instances(), []compute.Instance{a, b})
			firewallWant(t, step+": the addresses", s.Compute.Addresses(), addresses)
			firewallWant(t, step+": the groups", s.Compute.Groups(), groups)
		}

		s.Setenv("TF_VAR_key", "hush-hush")
		adoption := s.try().Want(0, "14 imported, 0 added", "0 destroyed")
		unchanged("the import", adoption.Journal)
		firewallWantNoSecret(t, "the import's output", adoption.Output())
		s.stack.AssertNoChanges()

		// An import does not tell the provider that the script came from metadata_startup_script.
		run := s.deploy("name: old-fw-b", "name: old-fw-b\n          lifecycle: {on_change: redeploy}")
		firewallWant(t, "VMs deleted by on_change: redeploy", len(run.Filter(journal.Match{Method: "DELETE"})), 0)
		firewallWant(t, "the VMs after that", s.Compute.Instances(), []compute.Instance{a, b})

		run = s.deploy("\n          lifecycle: {on_change: redeploy}", "", compute.OldImage, compute.NewImage,
			"name: old-fw-a", "name: old-fw-a\n          redeploy: r2")
		firewallWant(t, "a new image and a bump, with the import left in", firewallCalls(run), []string{
			"POST old-fw-a-us-east1-b/removeInstances", "DELETE instances/old-fw-a", "POST us-east1-b/instances", "POST old-fw-a-us-east1-b/addInstances",
		})
		a.Name, a.ID, a.Image = "old-fw-a-r2", s.vm("old-fw-a-r2").ID, compute.NewImage
		firewallWant(t, "the VMs after the bump", s.Compute.Instances(), []compute.Instance{a, b})

		s.Edit("dev.yaml", "      import: {}\n", "")
		s.Synth("dev.yaml")
		s.stack.AssertNoChanges()
	})
}
