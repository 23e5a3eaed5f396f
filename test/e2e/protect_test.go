package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/story"
)

const protectConfig = `version: 1
protect: true
vmseries:
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      create_instance_group: true
      lifecycle: {allow_restart: true}
      network_interfaces: [{subnetwork: untrust, create_public_ip: true}]
      firewalls:
        fw-a: {redeploy: a1, zone: us-east1-b}
        fw-b: {redeploy: b1, zone: us-east1-c}
`

const (
	protectPeer  = "        fw-b: {redeploy: b1, zone: us-east1-c}\n"
	protectThird = "        fw-c: {zone: us-east1-d}\n"
	protectLoss  = "would lose an address or another part"
	protectLeft  = ": if it has left the config, put it back, or list it under retire, forget or moved"
)

// stops requires that plain Terraform refuses an edit before it writes anything, and undoes the edit.
func (s *firewallSite) stops(oldNew []string, texts ...string) {
	s.t.Helper()
	before := s.Read("dev.yaml")
	firewallWantCalls(s.t, "a refused plan", s.try(oldNew...).Want(1, texts...).Journal)
	s.Write("dev.yaml", before)
}

func TestProtectUnderPlainTerraform(t *testing.T) {
	t.Parallel()
	firewallBothWays(t, sandbox.NewExtended, protectConfig, func(t *testing.T, s *firewallSite) {
		s.deploy("protect:", "retire: [firewall/fw-old]\nprotect:") // as it may stand in a base file
		s.Edit("dev.yaml", "retire: [firewall/fw-old]\n", "")
		s.stops([]string{"fw-a:", "fw-x:", "fw-b:", "fw-y:", "protect:", "retire: [firewall/fw-a, firewall/fw-b]\nprotect:"},
			"firewall/fw-a and firewall/fw-b would be deleted while firewall/fw-x is not up yet")
		s.stops([]string{protectPeer, ""}, "firewall/fw-b"+protectLeft)
		s.stops([]string{"true}]", "true}, {subnetwork: mgmt}]"},
			"firewall/fw-a would be destroyed and rebuilt", "number of its interfaces", "standpat redeploy firewall/fw-b")
		s.stops([]string{", create_public_ip: true", ""}, "fw-a", protectLoss)
		s.stops([]string{"a1", "a2", "b1", "b2"}, "firewall/fw-a and firewall/fw-b of the fleet edge would go down at the same time")

		t.Log("One redeploy passes, with a new image and a new peer beside it.")
		s.deploy("a1", "a2", compute.OldImage, compute.NewImage, protectPeer, protectPeer+protectThird)
		firewallWant(t, "the images", []string{s.vm("fw-a-a2").Image, s.vm("fw-b-b1").Image}, []string{compute.NewImage, compute.OldImage})

		t.Log("None passes while a peer is gone, but the repair does.")
		s.Compute.DeleteInstance("fw-b-b1")
		s.stops([]string{"a2", "a3"}, "firewall/fw-a of the fleet edge would go down while firewall/fw-b has no VM")
		s.deploy("b1", "b2")

		t.Log("An address that is added later is kept too.")
		const second = "network_interfaces: [{subnetwork: untrust, create_public_ip: true}, {subnetwork: mgmt}], "
		s.deploy("redeploy: a2", second+"redeploy: a3")
		s.stops([]string{second + "redeploy: a3", "redeploy: a4"}, "fw-a", "would lose the private address of nic1")

		s.deploy(protectThird, "retire: [firewall/fw-c]\n")
		firewallWant(t, "the number of VMs", len(s.Compute.Instances()), 2)
		s.stack.AssertNoChanges()
	})
}

func TestProtectKnowsEachWayDown(t *testing.T) {
	t.Parallel()
	config := protectConfig + "    lone:\n      network_interfaces: [{subnetwork: mgmt}]\n      lifecycle: {on_change: redeploy}\n" +
		"      metadata_startup_script: {secret: script}\n      firewalls:\n        fw-z: {zone: us-east1-b}\n"
	sb := sandbox.NewExtended(t)
	sb.Watch.Fleet("edge", "fw-a", "fw-b")
	sb.Watch.Fleet("lone", "fw-z")
	sb.Setenv("TF_VAR_script", "echo hunter2")
	s := newFirewallSite(t, sb, config, false)
	const first = "fw-a: {"
	bump := []string{"a1", "a2"}

	s.deploy("protect: true\n", "")
	firewallWantCalls(t, "turning it on", s.deploy("version: 1\n", "version: 1\nprotect: true\n"))

	s.stops([]string{"fw-z: {zone: us-east1-b", "fw-z: {zone: us-east1-c"}, "firewall/fw-z would be destroyed and rebuilt, because its zone changes (us-east1-b to us-east1-c)")
	s.stops([]string{"      create_instance_group: true\n", ""}, "fw-b", protectLoss)
	s.stops([]string{first, first + "private_ips: [10.10.0.77], ", "a1", "a2"}, "fw-a", protectLoss)
	s.stops([]string{"      image:", "      machine_type: n2-standard-8\n      image:"}, "at the same time")
	s.stops([]string{"create_public_ip: true", "create_public_ip: true, public_ptr_domain_name: fw.example.com."}, "at the same time")
	s.stops([]string{"a1", "a2", protectPeer, "", "protect:", "retire: [firewall/fw-b]\nprotect:"},
		"firewall/fw-b would be deleted in the apply that rebuilds or restarts firewall/fw-a")
	s.stops([]string{"a1", "a2", protectPeer, "    other:\n      create_instance_group: true\n      network_interfaces: [{subnetwork: untrust, create_public_ip: true}]\n" +
		"      firewalls:\n        fw-b: {redeploy: b2, zone: us-east1-c}\n"}, "firewall/fw-a and firewall/fw-b would be down in the apply that changes the members of a fleet")
	s.Synth("dev.yaml")
	firewallWantCalls(t, "terraform destroy", s.stack.TryApply("-destroy").Want(1, "prevent_destroy").Journal)

	s.Compute.StopInstance("fw-b-b1")
	s.stops(bump, "while firewall/fw-b is not running")
	s.stops([]string{"        fw-a: {redeploy: a1, zone: us-east1-b}\n", "", "protect:", "retire: [firewall/fw-a]\nprotect:"},
		"firewall/fw-a would be deleted while firewall/fw-b is not running")
	s.Compute.StartInstance("fw-b-b1")
	s.Compute.RemoveFromGroup("fw-b-b1")
	s.stops(bump, "while firewall/fw-b is out of its instance group")
	s.deploy()

	t.Log("Both peers may gain an alias range at once, but not swap one.")
	aliases := func(cidr string) string {
		return "network_interfaces: [{subnetwork: untrust, create_public_ip: true, alias_ip_ranges: [{ip_cidr_range: " + cidr + "}]}], "
	}
	s.deploy(first, first+aliases("10.10.0.64/28"), "fw-b: {", "fw-b: {"+aliases("10.10.0.80/28"))
	s.stops([]string{"0.64/28", "0.96/28", "0.80/28", "0.112/28"}, "at the same time")

	t.Log("A restart passes, and so does a change that is the request, in another fleet.")
	s.Watch.Expect("fleet/lone")
	s.Setenv("TF_VAR_script", "echo hunter3")
	if output := s.try(first, first+"machine_type: n2-standard-8, ").Want(0).Output(); strings.Contains(output, "hunter") {
		t.Errorf("the secret shows:\n%s", output)
	}

	t.Log("A redeploy that failed keeps its peer up, and can be finished.")
	fault := s.Journal.Fail(journal.Match{Method: http.MethodPost, Path: "/instances$"}, http.StatusBadRequest)
	s.try(bump...).Want(1)
	fault.Clear()
	s.stops([]string{"b1", "b2"}, "while firewall/fw-a has no VM")
	s.deploy()
	s.vm("fw-a-a2")
	s.stack.AssertNoChanges()
}

func TestProtectUnderCDKTF(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	story.Begin(sb)
	sb.Edit(story.File, "version: 1\n", "version: 1\nprotect: true\n")
	storyDeploy(sb)

	deployed := sb.Read(story.File)
	for _, try := range []struct{ stack, old, edited, says string }{
		{"dev-vmseries", "- {subnetwork: trust}\n", "- {subnetwork: trust}\n        - {subnetwork: ha2}\n", "firewall/fw-b would be destroyed"},
		{"dev-oneflow", "    shop-us: {template: shop}\n", "", "service/shop-us: if it has left"},
		{"dev-fwaas", "perimeter:", "border:", "group/perimeter: if it has left"},
	} {
		sb.Edit(story.File, try.old, try.edited)
		deploy := sb.CDKTF(story.File, "deploy", try.stack, "--auto-approve", "--skip-provider-lock", "--no-color")
		deploy.Env = append(deploy.Env, "CI=true") // no spinner
		applyWantNoWrites(t, deploy.Run().Want(1))
		// On a busy machine cdktf drops the end of Terraform's output, which is where the cause is.
		sb.Stack(try.stack).Run("plan").Want(1, try.says)
		sb.Write(story.File, deployed)
	}

	t.Log("All that is asked for passes, in one deploy.")
	story.EditAndGrow(sb)
	story.Bump(sb)
	story.RewriteRules(sb)
	sb.Edit(story.File, "    shop-us: {template: shop}\n", "", "protect:", "retire: [service/shop-us]\nprotect:")
	sb.Watch.Expect("service/shop-us")
	storyDeploy(sb)
	storyEqual(t, "images", storyImages(sb), map[string]string{"fw-a-r2": compute.NewImage, "fw-b": compute.OldImage, "fw-c": compute.NewImage})
	storyEqual(t, "web VMs", storyWebVMs(sb), map[string]int{"shop-eu-r2": 3})
}

func TestProtectLeavesTheGuardInCharge(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "require_guard", "protect")
	s := &firewallSite{Sandbox: sb, t: t, stack: sb.Stack("dev-vmseries")}
	sb.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(0)

	t.Log("A rollout that stops halfway leaves records from which plain Terraform can finish it.")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	sb.Write("sick/fw-a-r2", "")
	stopped := applyCommand(sb, "--rolling").Run().Want(1, "stopped before taking down firewall/fw-b")
	applyWantFleet(t, sb, stopped, "fw-a-r2", "fw-b-r1")
	applyWantFleet(t, sb, s.try().Want(0), "fw-a-r2", "fw-b-r2")

	t.Log("What the stack refuses can be rolled or accepted, in a saved plan too.")
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r3")
	applyWantFleet(t, sb, applyCommand(sb, "--rolling").Run().Want(0), "fw-a-r3", "fw-b-r3")
	sb.Edit("dev.yaml", "        fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}\n", "")
	refused := sb.Standpat("plan", "-f", "dev.yaml").Want(3, "retire: [firewall/fw-b]")
	s.stack.TryApply().Want(1, protectLeft)
	sb.Standpat("plan", "-f", "dev.yaml", "--out", "saved", "--accept", applyAcceptID.FindStringSubmatch(refused.Stdout)[1]).Want(0)
	applied := sb.Standpat("apply", "--auto-approve", "saved").Want(0)
	applyWantFleet(t, sb, applied, "fw-a-r3")
	if strings.Contains(applied.Stdout, "terraform_data") {
		t.Errorf("the report shows the stack's records:\n%s", applied)
	}
	s.stack.AssertNoChanges()

	sb.Standpat("destroy", "-f", "dev.yaml", "--confirm", "dev").Want(0)
	firewallWant(t, "the VMs and addresses left", len(sb.Compute.Instances())+len(sb.Compute.Addresses()), 0)
	applyWantTidy(t, sb)
}
