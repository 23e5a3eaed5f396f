package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// One pair of peers, and firewalls that are each a fleet, so that one plan can hold many findings.
const guardFirewalls = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge: &fleet
      image: vmseries-flex-byol-10210h9
      zone: us-east1-b
      create_instance_group: true
      bootstrap_options: {type: dhcp-client, vm-auth-key: {secret: auth_key}}
      network_interfaces: [{network: untrust, subnetwork: untrust, create_public_ip: true}, {subnetwork: mgmt}]
      firewalls:
        a: {private_ips: [10.10.0.2, 10.10.1.2]}
        b: {private_ips: [10.10.0.3, 10.10.1.3]}
    c: {<<: *fleet, firewalls: {c: {redeploy: r2}}}
    d: {<<: *fleet, firewalls: {d: {deletion_protection: true}}}
    e: {<<: *fleet, firewalls: {e: {private_ips: [10.10.0.6, 10.10.1.6]}}}
    f: {<<: *fleet, firewalls: {f: {tags: [f]}}}
    g: {<<: *fleet, firewalls: {g: {tags: [g]}}}
`

const guardNewImage = "image: vmseries-flex-byol-1114h7"

func guardDeployFirewalls(t *testing.T, sb *sandbox.Sandbox, config string) guardedStack {
	t.Helper()
	sb.Setenv("TF_VAR_auth_key", guardSecret)
	return guardDeploy(t, sb, "dev-vmseries", config)
}

// checked looks the images up, as standpat plan does.
func (s guardedStack) checked() *guarded {
	s.t.Helper()
	return guardPlan(s.t, s.sb, s.StandpatsPlan().JSON)
}

func TestGuardFirewalls(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	guardFirewallEdits(guardDeployFirewalls(t, sb, guardFirewalls))
}

func guardFirewallEdits(stack guardedStack) {
	stack.t.Log("What was asked for passes, and what waits is shown.")
	stack.synth(
		"a: {private_ips", "a: {redeploy: r2, "+guardNewImage+", private_ips",
		"b: {private_ips", "b: {"+guardNewImage+", disk_type: pd-ssd, metadata_startup_script: echo "+guardSecret+", private_ips",
		"c: {redeploy: r2}", "c: {}",
		"d: {deletion_protection: true}", "d: {deletion_protection: true, labels: {team: net}, bootstrap_options: {authcodes: "+guardSecret+"-2}}",
		"e: {private_ips", "e: {lifecycle: {on_change: redeploy}, "+guardNewImage+", private_ips",
		"f: {tags: [f]}", "f: {tags: [f], machine_type: n2-standard-8, lifecycle: {allow_restart: true}}",
	).checked().passes().does(
		"redeploy firewall/a", "redeploy firewall/c", "update firewall/d", "redeploy firewall/e", "restart firewall/f",
		"held firewall/b image", "held firewall/b disk_type", "held firewall/b startup_script", "held firewall/d authcodes",
	).says("image: vmseries-flex-byol-10210h9 -> vmseries-flex-byol-1114h7", "licence", "standpat redeploy firewall/b", "labels.team: (none) -> net")

	stack.t.Log("What was not asked for is refused, and can be accepted.")
	stack.synth(
		"a: {private_ips", "a: {machine_type: n2-standard-8, private_ips",
		"c: {redeploy: r2}", "c: {redeploy: r2, zone: us-east1-d}",
		"d: {deletion_protection: true}", "d: {deletion_protection: true, create_instance_group: false}",
		"e: {private_ips: [10.10.0.6,", "e: {redeploy: r2, private_ips: [10.10.0.60,",
		"f: {tags: [f]}", "f: {tags: [f], network_interfaces: [{network: untrust, subnetwork: untrust}, {subnetwork: mgmt}]}",
		"g: {tags: [g]}", "g: {tags: [g], lifecycle: {on_change: redeploy}, "+guardNewImage+", zone: us-east1-d}",
	).guard().refuses(
		"restart firewall/a",
		"replace firewall/c", "instance-group firewall/c",
		"instance-group firewall/d",
		"address firewall/e",
		"address firewall/f",
		"replace firewall/g", "instance-group firewall/g",
	).says("its zone changes (us-east1-b to us-east1-d)", "standpat redeploy firewall/c", "allow_restart").acceptingAll().passes()

	stack.t.Log("Some things are never done.")
	never := []string{
		"fleet-outage firewall/a firewall/b", "missing-image firewall/c", "deletion-protection firewall/d",
		"retire-during-outage firewall/e firewall/a firewall/b firewall/c firewall/d", "create-first firewall/renamed firewall/e",
	}
	stack.synth(
		"a: {private_ips", "a: {redeploy: r2, private_ips",
		"        b: {private_ips: [10.10.0.3, 10.10.1.3]}\n",
		"    elsewhere: {<<: *fleet, firewalls: {b: {redeploy: r2, private_ips: [10.10.0.3, 10.10.1.3]}}}\n",
		"c: {redeploy: r2}", "c: {redeploy: r3, image: vmseries-flex-byol-1114h77}",
		"d: {deletion_protection: true}", "d: {redeploy: r2}",
		"{e: {private_ips", "{renamed: {private_ips",
		"version: 1", "version: 1\nretire: [firewall/e]",
	).checked().refuses(append(never, "last-firewall firewall/e")...).acceptingAll().refuses(never...)

	stack.t.Log("A firewall goes only if it is retired.")
	stack.synth(
		"    f: {<<: *fleet, firewalls: {f: {tags: [f]}}}\n", "",
		"    g: {<<: *fleet, firewalls: {g: {tags: [g]}}}\n", "",
		"version: 1", "version: 1\nretire: [firewall/f]",
	).guard().refuses("delete firewall/g").does("delete firewall/f", "delete firewall/g").says("retire: [firewall/g]")

	stack.t.Log("A firewall that was deleted by hand is down, so its peer must wait.")
	stack.sb.Compute.DeleteInstance("a")
	stack.synth("b: {private_ips", "b: {redeploy: r2, private_ips").guard().
		refuses("fleet-outage firewall/b firewall/a").says("deleted outside Terraform", "apply --rolling")
}

func TestGuardFirewallsUnderTerraformFlags(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	stack := guardDeployFirewalls(t, sb, guardFirewalls)

	stack.guard().passes().does().says("No changes.")
	stack.guard("-refresh-only").passes().says("-refresh-only")
	stack.guard("-replace=google_compute_instance.a", "-replace=google_compute_instance_group_membership.c", "-replace=google_compute_address.e_0_public").
		refuses("replace firewall/a", "instance-group firewall/c", "address firewall/e").says("-replace")
	stack.guard("-destroy").refuses(
		"delete firewall/a", "delete firewall/b", "delete firewall/c", "delete firewall/d", "delete firewall/e", "delete firewall/f", "delete firewall/g",
		"deletion-protection firewall/d",
	).says("standpat destroy")
	stack.synth("a: {private_ips", "a: {redeploy: r2, private_ips").guard("-target=google_compute_instance_group_membership.a").refuses("partial")

	t.Log("A name is no suffix, and an interface cannot be added in place.")
	stack.synth(
		"f: {tags: [f]}", "f: {tags: [f], name: other}",
		"g: {tags: [g]}", "g: {tags: [g], network_interfaces: [{network: untrust, subnetwork: untrust, create_public_ip: true}, {subnetwork: mgmt}, {subnetwork: trust}]}",
	).guard().refuses(
		"replace firewall/f", "address firewall/f", "address firewall/f", "address firewall/f", "instance-group firewall/f",
		"replace firewall/g",
	).says("number of interfaces changes (2 to 3)")

	t.Log("An ID that the config accepts covers that finding, and no other.")
	move := func(zone string) []string {
		return []string{"c: {redeploy: r2}", "c: {redeploy: r3, zone: " + zone + "}"}
	}
	id := stack.synth(move("us-east1-c")...).guard().refuses("instance-group firewall/c").ids()[0]
	accept := []string{"version: 1", "version: 1\naccept: [{id: '" + id + "', reason: the zone closes}]"}
	stack.synth(append(move("us-east1-c"), accept...)...).guard().passes().says("the zone closes")
	stack.synth(append(move("us-east1-d"), accept...)...).guard().refuses("instance-group firewall/c").says(id + " is accepted, but")
}

func TestGuardFirewallRetries(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	stack := guardDeployFirewalls(t, sb, guardFirewalls)
	bumpA := []string{"a: {private_ips", "a: {redeploy: r2, private_ips"}
	bumpBoth := append([]string{"b: {private_ips", "b: {redeploy: r2, private_ips"}, bumpA...)

	// Each failure leaves the redeploy of a further along.
	for _, failure := range []struct {
		write         journal.Match
		refusal, says string
	}{
		{journal.Match{Method: "DELETE", Path: "instances/a$"}, "fleet-outage firewall/a firewall/b", "at the same time"},
		{journal.Match{Method: "POST", Path: "instances$"}, "fleet-outage firewall/b firewall/a", "firewall/a has no VM"},
		{journal.Match{Method: "POST", Path: "addInstances$"}, "fleet-outage firewall/b firewall/a", "firewall/a is out of its instance group"},
	} {
		fault := sb.Journal.Fail(failure.write, http.StatusForbidden)
		stack.synth(bumpA...).TryApply().Want(1)
		fault.Clear()
		stack.guard().passes()
		stack.synth(bumpBoth...).guard().refuses(failure.refusal).says(failure.says)
	}
	stack.synth(bumpA...).Apply()
	stack.synth(bumpBoth...).guard().passes().does("redeploy firewall/b")

	sb.Compute.StopInstance("a-r2")
	stack.Run("taint", "google_compute_instance.f").Want(0)
	stack.guard().refuses("fleet-outage firewall/b firewall/a", "replace firewall/f").does("redeploy firewall/b", "replace firewall/f").says("First start firewall/a")
	sb.Compute.StopInstance("f")
	stack.guard().refuses("fleet-outage firewall/b firewall/a").does("redeploy firewall/b", "redeploy firewall/f").says("failed create")
}

func TestGuardFirewallsInTheModule(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	guardFirewallEdits(guardDeployFirewalls(t, sb, guardInModule(sb, guardFirewalls)))
}

func guardInModule(sb *sandbox.Sandbox, config string) string {
	return strings.Replace(config, "vmseries:\n", fmt.Sprintf("vmseries:\n  module: {source: %q}\n", firewallModule(sb)), 1)
}

func TestGuardMovesAndImports(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	peers, _, _ := strings.Cut(guardFirewalls, "    c: ")
	stack := guardDeployFirewalls(t, sb, peers)

	t.Log("Resources that move into the module are still the same firewall.")
	sb.Write("dev.yaml", guardInModule(sb, peers))
	stack.synth("b: {private_ips", "b: {zone: us-east1-d, private_ips").Init()
	stack.guard().refuses("replace firewall/b", "instance-group firewall/b").does("move firewall/a", "replace firewall/b")

	t.Log("An adoption may change nothing.")
	if err := os.Remove(sb.Path("state/dev-vmseries.tfstate")); err != nil {
		t.Fatal(err)
	}
	stack.synth("a: {private_ips", "a: {import: {}, private_ips", "b: {private_ips", "b: {import: {}, tags: [new], private_ips").guard().
		refuses("adoption firewall/b").does("import firewall/a", "import firewall/b").says("its tags change (none to [new])")
}
