package e2e

import (
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

const firewallLifecycleConfig = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      metadata_startup_script: echo one
      labels: {tier: one}
      create_instance_group: true
      network_interfaces:
        - {network: untrust, subnetwork: untrust, create_public_ip: true}
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c, private_ips: [10.10.0.3, 10.10.2.3]}
        fw-c: {zone: us-east1-d, lifecycle: {on_change: redeploy}}
`

func TestFirewallLifecycle(t *testing.T) {
	t.Parallel()
	firewallBothWays(t, sandbox.New, firewallLifecycleConfig, func(t *testing.T, s *firewallSite) {
		s.deploy()
		s.stack.AssertNoChanges()
		addresses, a, b, c := s.Compute.Addresses(), s.vm("fw-a"), s.vm("fw-b"), s.vm("fw-c")
		rebuilt := func(name string, old compute.Instance) {
			t.Helper()
			want := old
			want.Name, want.ID, want.Image, want.DiskType = name, s.vm(name).ID, compute.NewImage, "pd-ssd"
			want.Metadata["startup-script"] = "echo two"
			firewallWant(t, name+" rebuilt", s.vm(name), want)
		}

		// The old image is withdrawn as well, which must not matter to the firewalls that booted from it.
		s.Compute.DeleteImage(compute.VendorProject, compute.OldImage)
		run := s.deploy(compute.OldImage, compute.NewImage, "echo one", "echo two\n      disk_type: pd-ssd")
		firewallWant(t, "a new image, disk type and script", firewallCalls(run), []string{
			"POST fw-c-us-east1-d/removeInstances", "DELETE instances/fw-c", "POST us-east1-d/instances", "POST fw-c-us-east1-d/addInstances",
		})
		firewallWant(t, "fw-b, which holds", s.vm("fw-b"), b)
		rebuilt("fw-c", c)
		s.stack.AssertNoChanges()

		run = s.deploy("fw-a: {", "fw-a: {redeploy: r2, ")
		firewallWant(t, "a bump", firewallCalls(run), []string{
			"POST fw-a-us-east1-b/removeInstances", "DELETE instances/fw-a", "POST us-east1-b/instances", "POST fw-a-us-east1-b/addInstances",
		})
		rebuilt("fw-a-r2", a)
		addresses[0].User, addresses[1].User, addresses[2].User = "fw-a-r2", "fw-a-r2", "fw-a-r2"
		firewallWant(t, "the addresses", s.Compute.Addresses(), addresses)

		run = s.deploy(
			"    edge:", "    renamed:",
			"fw-a: {", "fw-a: {lifecycle: {on_change: redeploy}, ",
			"fw-b: {", "fw-b: {lifecycle: {prevent_destroy: true, ignore_changes: [labels, boot_disk.0.initialize_params.0.image]}, ",
			"us-east1-d, lifecycle: {on_change: redeploy}", "us-east1-d, lifecycle: {allow_restart: true}",
		)
		firewallWantCalls(t, "switching options and renaming the fleet", run)

		run = s.deploy("tier: one", "tier: two", "fw-c: {", "fw-c: {machine_type: n2-standard-8, ")
		firewallWantCalls(t, "a label, and a restart that is allowed", run,
			"POST fw-a-r2/setLabels", "POST fw-c/setLabels", "POST fw-c/stop", "POST fw-c/setMachineType", "POST fw-c/start")
		s.stack.AssertNoChanges()

		refused := s.try("fw-a: {", "fw-a: {machine_type: n2-standard-8, ").Want(1, "allow_stopping_for_update")
		firewallWantCalls(t, "a restart that is not allowed", refused.Journal)
		refused = s.try("fw-a: {machine_type: n2-standard-8, ", "fw-a: {", "fw-b: {", "fw-b: {redeploy: r2, ").Want(1, "prevent_destroy")
		firewallWantCalls(t, "a bump under prevent_destroy", refused.Journal)

		s.switchWay()
		run = s.deploy("fw-b: {redeploy: r2, lifecycle: {prevent_destroy: true, ", "fw-b: {lifecycle: {", "allow_restart: true", "")
		firewallWantCalls(t, "switching the way, and options off", run)
		firewallWant(t, "fw-b at the end", s.vm("fw-b"), b)
		s.stack.AssertNoChanges()

		s.Compute.DeleteImage(compute.VendorProject, compute.NewImage)
		s.stack.Apply("-destroy")
		if left := len(s.Compute.Instances()) + len(s.Compute.Addresses()) + len(s.Compute.Groups()); left != 0 {
			t.Errorf("destroy left %d resources", left)
		}
	})
}

// Whatever rebuilds a VM under its old name, it must return to its group.
func TestFirewallReturnsToItsGroup(t *testing.T) {
	t.Parallel()
	for way, vm := range map[string]string{"resources": "google_compute_instance.fw-a", "module": "module.fw-a.google_compute_instance.this"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newFirewallSite(t, sandbox.NewExtended(t), firewallLifecycleConfig, way == "module")
			s.deploy()
			addresses := s.Compute.Addresses()

			s.Compute.DeleteInstance("fw-b")
			firewallWantCalls(t, "one VM replaced and one deleted by hand", s.stack.Apply("-replace="+vm).Journal,
				"POST fw-a-us-east1-b/removeInstances", "DELETE instances/fw-a", "POST us-east1-b/instances", "POST fw-a-us-east1-b/addInstances",
				"POST us-east1-c/instances", "POST fw-b-us-east1-c/addInstances")
			firewallWant(t, "the addresses", s.Compute.Addresses(), addresses)
			s.stack.AssertNoChanges()

			s.deploy("fw-a: {zone: us-east1-b}", "fw-a: {zone: us-east1-c, redeploy: moved}")
			firewallWant(t, "the groups of a firewall that changed its zone", s.vm("fw-a-moved").Groups, []string{"fw-a-us-east1-c"})
			firewallWant(t, "its public address", s.vm("fw-a-moved").PublicIPs, []string{addresses[1].IP})
			s.stack.AssertNoChanges()
		})
	}
}

const firewallLiveConfig = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      zone: us-east1-b
      scopes: []
      create_instance_group: false
      network_interfaces:
        - {network: untrust, subnetwork: untrust}
        - {subnetwork: trust}
      firewalls: {fw-a: {}}
`

func TestFirewallLiveUpdates(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"resources", "module"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newFirewallSite(t, sandbox.NewExtended(t), firewallLiveConfig, way == "module")
			s.deploy()
			before, start := s.vm("fw-a"), s.Journal.Mark()

			s.deploy(
				"create_instance_group: false", "create_instance_group: true",
				"subnetwork: untrust}", "subnetwork: untrust, create_public_ip: true, private_ip: "+before.PrivateIPs[0]+"}",
				"subnetwork: trust}", "subnetwork: trust, alias_ip_ranges: [{ip_cidr_range: 10.10.2.16/28}]}",
				"fw-a: {}", "fw-a: {tags: [edge], metadata: {Owner: NetOps}, deletion_protection: true}",
			)
			s.stack.AssertNoChanges()
			vm := s.vm("fw-a")
			firewallWant(t, "what was changed",
				[]any{vm.Groups, len(vm.PublicIPs), len(vm.Interfaces[1].AliasRanges), vm.Tags, vm.Metadata["Owner"], vm.DeletionProtection},
				[]any{[]string{"fw-a-us-east1-b"}, 1, 1, []string{"edge"}, "NetOps", true})

			// The provider makes one step in each apply, and fails at the next: it reserves the IPv6
			// address, changes the stack type, and assigns the address.
			s.Edit("dev.yaml", "subnetwork: trust,", "subnetwork: trust, stack_type: IPV4_IPV6,")
			s.Standpat("plan", "-f", "dev.yaml").Want(0, "three applies")
			s.try().Want(1, "inconsistent final plan")
			s.stack.TryApply().Want(1, "fingerprint")
			s.stack.Apply()
			s.stack.AssertNoChanges()
			reserved, _ := s.Compute.Address("fw-a-1-private-ipv6")
			firewallWant(t, "the IPv6 address", s.vm("fw-a").Interfaces[1].PrivateIPv6, reserved.IP)

			firewallWant(t, "the VM", s.vm("fw-a").ID, before.ID)
			firewallWant(t, "its stops", len(s.Journal.Since(start).Filter(journal.Match{Path: "/stop$"})), 0)

			s.Edit("dev.yaml", "create_public_ip: true, ", "")
			s.Standpat("plan", "-f", "dev.yaml").Want(3, "so that apply fails")
			s.try("deletion_protection: true", "").Want(1, "already being used")
		})
	}
}
