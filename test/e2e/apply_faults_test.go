package e2e

import (
	"fmt"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

func applyWantUntouched(t *testing.T, run sandbox.Result, firewall string) {
	t.Helper()
	if touched := append(run.Journal.Filter(journal.Match{Path: firewall}), run.Journal.Filter(journal.Match{Body: firewall})...); len(touched) > 0 {
		t.Fatalf("want %s left alone\n%s", firewall, run)
	}
}

// Each run gets one write further than the last, so every state that a failure can leave is also started from.
func TestApplyFailsAtEachWriteOfARedeploy(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb)
	addresses := fmt.Sprint(applyIPs(sb))

	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	for _, write := range []journal.Match{applyVMLeaves("fw-a"), applyVMDelete("fw-a-r1"), applyVMCreate, applyVMJoins("fw-a")} {
		fault := sb.Journal.Fail(write, 403)
		applyWantUntouched(t, applyCommand(sb, "--rolling").Run().Want(1, "403", "run the command again", "firewall/fw-a"), "fw-b")
		fault.Clear()
	}

	t.Log("Without --rolling, the peer is not taken down while fw-a is out of its group.")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "standpat apply --rolling"))
	run := applyCommand(sb, "--rolling").Run().Want(0)
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r2")
	if !run.Journal.InOrder(applyVMJoins("fw-a-r2"), applyVMLeaves("fw-b-r1")) {
		t.Errorf("want fw-a in its group before fw-b leaves its own\n%s", run)
	}
	if got := fmt.Sprint(applyIPs(sb)); got != addresses {
		t.Errorf("the addresses were %s and are %s", addresses, got)
	}
}

func applyIPs(sb *sandbox.Sandbox) (ips []string) {
	for _, address := range sb.Compute.Addresses() {
		ips = append(ips, address.ID+"="+address.IP)
	}
	return ips
}

func TestApplyAfterAKillAndByHandChanges(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb)

	t.Log("The machine is lost just as the new VM is made.")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	recoverKillAfter(sb, applyVMCreate, "--rolling")

	t.Log("The rerun takes that VM in, and goes on.")
	run := applyCommand(sb, "--rolling").Run().Want(0, "The VM fw-a-r2", "Applying takes it in first")
	applyWantTidy(t, sb)
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r2")
	if run.Journal.Index(applyVMDelete("fw-a-r2")) >= 0 || !run.Journal.InOrder(applyVMJoins("fw-a-r2"), applyVMLeaves("fw-b-r1")) {
		t.Errorf("want fw-a kept, and in its group before fw-b leaves its own\n%s", run)
	}

	t.Log("A VM that was deleted by hand comes back before its peer goes.")
	sb.Compute.DeleteInstance("fw-b-r2")
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r3")
	run = applyCommand(sb, "--rolling").Run().Want(0)
	applyWantFleet(t, sb, run, "fw-a-r3", "fw-b-r3")
	if !run.Journal.InOrder(applyVMJoins("fw-b-r3"), applyVMLeaves("fw-a-r2")) {
		t.Errorf("want fw-b in its group before fw-a leaves its own\n%s", run)
	}

	t.Log("A peer that was stopped by hand blocks a redeploy, whatever its health check says.")
	sb.Compute.StopInstance("fw-b-r3")
	sb.Write("healthy.sh", "#!/bin/sh\n")
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, redeploy: r4")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(3, "firewall/fw-b is not running"))

	t.Log("A firewall that is alone in its fleet has nobody to wait for, and the report says so.")
	sb.Write("solo.yaml", applyFleet)
	sb.Edit("solo.yaml", "        fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}\n", "",
		"fw-a: {zone: us-east1-b, private_ips: [127.0.0.2, 127.0.1.2]}", "solo: {zone: us-east1-b}",
		"      health: {command: [./healthy.sh], timeout: 1s}\n", "")
	sb.Standpat("apply", "-f", "solo.yaml", "--auto-approve").Want(0)
	sb.Edit("solo.yaml", "redeploy: r1", "redeploy: r2")
	sb.Watch.Fleet("solo", "solo")
	sb.Watch.Expect("fleet/solo")
	sb.Standpat("apply", "-f", "solo.yaml", "--auto-approve", "--rolling").Want(0, "firewall/solo has no peer")
	if _, ok := sb.Compute.Instance("solo-r2"); !ok {
		t.Error("solo was not redeployed")
	}
}
