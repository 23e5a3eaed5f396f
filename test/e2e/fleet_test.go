package e2e

import (
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// The outage watch is the judge of these scenarios: a command after which no firewall served fails them.

const (
	fleetA      = "        fw-a: {zone: us-east1-b, private_ips: [127.0.0.2, 127.0.1.2]}\n"
	fleetB      = "        fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}\n"
	fleetHealth = "      health: {command: [./healthy.sh], timeout: 1s}\n"
)

func fleetPlan(sb *sandbox.Sandbox, args ...string) sandbox.Result {
	return sb.Standpat(append([]string{"plan", "-f", "dev.yaml"}, args...)...)
}

// fleetTry runs a step on an edited config, and then undoes the edit.
func fleetTry(sb *sandbox.Sandbox, step func(), oldNew ...string) {
	config := sb.Read("dev.yaml")
	sb.Edit("dev.yaml", oldNew...)
	step()
	sb.Write("dev.yaml", config)
}

func TestFleetWithNoNameIsUpdatedInTurn(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "    edge:", `    "":`)

	t.Log("A PTR name takes the public IP off for a moment, so the peers do not get theirs at once.")
	sb.Edit("dev.yaml", "create_public_ip: true", "create_public_ip: true, public_ptr_domain_name: fw.example.com.")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "counts as going down", "at the same time"))

	t.Log("If the first does not get its IP back, the second keeps its own until it has.")
	fault := sb.Journal.Fail(journal.Match{Path: "addAccessConfig$"}, 403)
	applyWantUntouched(t, applyCommand(sb, "--rolling").Run().Want(1, "403"), "fw-b")
	fault.Clear()
	run := applyCommand(sb, "--rolling").Run().Want(0)
	if !run.Journal.InOrder(journal.Match{Path: "fw-a-r1/addAccessConfig$"}, journal.Match{Path: "fw-b-r1/deleteAccessConfig$"}) {
		t.Errorf("want fw-a to have its IP before fw-b loses its own\n%s", run)
	}
	for _, vm := range sb.Compute.Instances() {
		firewallWant(t, "the PTR name of "+vm.Name, vm.Interfaces[0].PTR, "fw.example.com.")
	}
}

func TestFleetIsNotTakenDownForWhatGoogleWouldRefuse(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDeployFleet(sb)
	sb.Compute.DeprecateImage(compute.VendorProject, compute.NewImage, "OBSOLETE")
	sb.Compute.AddPublicAddress("acme-net", "us-east1", "spare", "192.0.2.200")

	fleetTry(sb, func() {
		run := applyCommand(sb, "--rolling").Run().Want(3,
			"us-east1-b has no machine type n2-standrd-4", "resource policy no-such-schedule does not exist",
			"10.99.0.2 is no usable address of the subnetwork trust", "subnetwork no-such-net does not exist",
			"alias range 127.0.9.0/28 is outside", "public IP 192.0.2.201 is in use, or is not reserved",
			compute.NewImage+" is obsolete", "n4-standard-4 cannot boot from pd-standard", "next_hop_instance")
		applyWantNoWrites(t, run)
	},
		"redeploy: r1", "redeploy: r2",
		"{subnetwork: mgmt}]", "{subnetwork: mgmt, alias_ip_ranges: [{ip_cidr_range: 127.0.9.0/28}]}, {subnetwork: trust}, {subnetwork: no-such-net}]",
		"127.0.1.2]", "127.0.1.2, 10.99.0.2, ''], machine_type: n2-standrd-4, resource_policies: [no-such-schedule]",
		"private_ips: [127.0.0.3, 127.0.1.3]", "image: "+compute.NewImage+", machine_type: n4-standard-4, network_interfaces: "+
			"[{network: untrust, subnetwork: untrust, create_public_ip: true}, {subnetwork: mgmt, public_ip: 192.0.2.201}]")

	t.Log("What no look-up shows is made before the VM is deleted.")
	sb.Edit("dev.yaml", "fw-a: {zone: us-east1-b, private_ips: [127.0.0.2, 127.0.1.2]}", "fw-a: {zone: us-east1-b, redeploy: r2, machine_type: n2-standard-8, "+
		"private_ips: [127.0.0.2, 127.0.1.2, 10.10.2.2], network_interfaces: [{network: untrust, subnetwork: untrust, create_public_ip: true}, "+
		"{subnetwork: mgmt, alias_ip_ranges: [{ip_cidr_range: /28}]}, {subnetwork: trust, public_ip: 192.0.2.200}]}")
	quota := sb.Journal.Fail(journal.Match{Method: "POST", Path: "addresses$"}, 403)
	applyWantFleet(t, sb, applyCommand(sb).Run().Want(1, "applied first", "403"), "fw-a-r1", "fw-b-r1")
	quota.Clear()
	applyWantFleet(t, sb, applyCommand(sb).Run().Want(0, "firewall/fw-a is healthy"), "fw-a-r2", "fw-b-r1")
}

func TestFleetThatIsLeftDownFailsTheApply(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDeployFleet(sb)

	t.Log("A restart that fails to start leaves nothing to apply.")
	sb.Compute.SetStockout("n2-standard-8", true)
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, machine_type: n2-standard-8, lifecycle: {allow_restart: true}")
	applyCommand(sb).Run().Want(1, "does not have enough resources")
	applyCommand(sb).Run().Want(1, "firewall/fw-a is not running", "gcloud compute instances start fw-a-r1 --zone us-east1-b --project acme-net")

	t.Log("Its peer is not retired meanwhile, whichever command is asked.")
	fleetTry(sb, func() {
		const cause = "firewall/fw-b would be deleted while firewall/fw-a is not running"
		id := applyAcceptID.FindStringSubmatch(fleetPlan(sb).Want(3, cause).Stdout)[1]
		applyWantNoWrites(t, applyCommand(sb).Run().Want(3, cause, id))
		applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(3, cause, id))
		fleetPlan(sb, "--rolling", "--accept", id).Want(0)
	}, fleetB, "", "vmseries:\n", "retire: [firewall/fw-b]\nvmseries:\n")

	sb.Compute.SetStockout("n2-standard-8", false)
	sb.Compute.StartInstance("fw-a-r1")
	applyCommand(sb).Run().Want(0)

	t.Log("A redeploy that never gets healthy fails without --rolling too.")
	sb.Compute.BreakImage(compute.NewImage)
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, redeploy: r2, image: "+compute.NewImage)
	applyCommand(sb).Run().Want(1, "firewall/fw-a did not pass its health check")

	t.Log("Running it again is no cure, nor is making its VM anew.")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "nothing to apply, but firewall/fw-a is not healthy"))
	sb.Compute.DeleteInstance("fw-a-r2")
	applyCommand(sb).Run().Want(1, "firewall/fw-a did not pass its health check")

	t.Log("A check that cannot run, or that reaches nobody, does not make its peer look unhealthy too.")
	sb.Edit("dev.yaml", "zone: us-east1-c", "zone: us-east1-c, redeploy: r2")
	sb.Write("unrunnable", "exit 0\n")
	fleetTry(sb, func() {
		applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "the health check cannot be made", "permission denied"))
	}, "./healthy.sh", "./unrunnable")
	fleetTry(sb, func() {
		applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "firewall/fw-b may carry all the traffic", "redeploy only firewall/fw-a first"))
	}, "./healthy.sh", `"false"`)
	fleetTry(sb, func() {
		applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "no firewall of its fleet answers from here", "stop the VM fw-b-r1"))
		sb.Compute.StopInstance("fw-b-r1")
		applyWantFleet(t, sb, applyCommand(sb).Run().Want(1, "firewall/fw-b did not pass"), "fw-a-r2", "fw-b-r2")
	}, "command: [./healthy.sh]", fmt.Sprintf("https: {port: %d}", fleetSilentPort(t)))
}

func TestFleetThatIsSplitRollsAsOne(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "    edge:\n", "    edge: &edge\n")

	t.Log("The first firewall leaves the fleet and never gets healthy. No later run takes the second down.")
	sb.Write("sick/fw-a-r2", "")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2", fleetA, "", fleetB, fleetB+"    east:\n      <<: *edge\n      firewalls:\n"+fleetA)
	for range 2 {
		applyWantUntouched(t, applyCommand(sb, "--rolling").Run().Want(1, "stopped before taking down firewall/fw-b"), "fw-b")
	}

	t.Log("What changes during the wait for a peer is seen, as the step is planned after it.")
	sb.Edit("dev.yaml", "timeout: 1s", "timeout: 5m, interval: 100ms")
	rolling := applyCommand(sb, "--rolling").Start()
	rolling.WaitForOutput("waiting up to")
	sb.Compute.RemoveFromGroup("fw-a-r2")
	applyMust(t, os.Remove(sb.Path("sick/fw-a-r2")))
	applyWantNoWrites(t, rolling.Wait().Want(1, "the plan is stale"))

	applyWantFleet(t, sb, applyCommand(sb, "--rolling").Run().Want(0), "fw-a-r2", "fw-b-r2")

	t.Log("Now they are apart.")
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r3")
	fleetPlan(sb).Want(0)
}

func TestFleetRemembersWhatWasApplied(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, fleetHealth, "", "create_instance_group: true", "ssh_keys: admin:one", "      redeploy: r1\n", "",
		fleetA, "        fw-a: {zone: us-east1-b, name: fw-a-prod, network_interfaces: [{subnetwork: mgmt, private_ip_name: first}]}\n",
		"zone: us-east1-c", "zone: us-east1-c, redeploy: r3")
	protect := []string{"vmseries:\n", "protect: true\nvmseries:\n"}

	t.Log("A name that is removed is no suffix that is removed.")
	fleetTry(sb, func() { fleetPlan(sb).Want(3, "its name changes (fw-a-prod to fw-a)") }, "name: fw-a-prod, ", "")

	t.Log("An old commit is a warning, and is refused under protect.")
	fleetTry(sb, func() {
		fleetPlan(sb).Want(0, "Warning: firewall/fw-b would be rebuilt", "goes back (r3 to r2)")
		sb.Edit("dev.yaml", append(protect, ", redeploy: r2", "")...)
		fleetPlan(sb).Want(3, "goes back (r3 to none)", "--accept")
	}, "redeploy: r3", "redeploy: r2")

	t.Log("A key that PAN-OS has read is held until a redeploy.")
	sb.Edit("dev.yaml", "admin:one", "admin:two")
	applyCommand(sb).Run().Want(0, "PAN-OS takes it only at the next redeploy")
	sb.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, "2 held", "ssh-keys", "PAN-OS takes it only at the next redeploy")
	sb.Edit("dev.yaml", "redeploy: r3", "redeploy: r4")
	applyCommand(sb).Run().Want(0)
	sb.Standpat("status", "-f", "dev.yaml").Want(0, "1 current, 1 held")

	t.Log("With no health check, a peer that was redeployed a moment ago may not be up.")
	fleetTry(sb, func() {
		fleetPlan(sb).Want(0, "Warning: firewall/fw-a would go down while firewall/fw-b may still be booting")
		sb.Edit("dev.yaml", protect...)
		applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "may still be booting", "--accept"))
	}, "name: fw-a-prod", "name: fw-a-prod, redeploy: r2")

	t.Log("A VM that runs is not rebuilt for being tainted.")
	sb.Stack("dev-vmseries").Run("taint", "google_compute_instance.fw-b").Want(0)
	applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "terraform untaint"))
	sb.Stack("dev-vmseries").Run("untaint", "google_compute_instance.fw-b").Want(0)
	applyWantNoWrites(t, applyCommand(sb).Run().Want(0))
}

// fleetSilentPort returns a port of both firewalls' addresses on which nothing is ever answered.
func fleetSilentPort(t *testing.T) (port int) {
	t.Helper()
	for _, host := range []string{"127.0.0.2", "127.0.0.3"} {
		listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", host, port))
		if err != nil {
			t.Skipf("cannot listen as a firewall, as on macOS, whose loopback has one address: %v", err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		port = listener.Addr().(*net.TCPAddr).Port
	}
	return port
}
