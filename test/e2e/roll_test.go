package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
	"github.com/standpat/standpat/test/story"
)

func TestRollLosesNoConnectionAndNoCredit(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	h := newRollHub(t, sb, story.UpgradeOptions{}, "drain: 1s", "drain: 1s\n        before: [./hook, before]\n        after: [./hook, after]")
	sb.Write("hook", "#!/bin/sh\necho \"$1 $STANDPAT_INSTANCE $STANDPAT_OLD_SERIAL\" >>hook.log\n")
	a, b := sb.PANOS.Firewall("fw-a").Serial, sb.PANOS.Firewall("fw-b").Serial

	h.SetImage(story.NextImage)
	h.bump("fw-a", "fw-b")
	run := h.roll().Want(0, "(2) take it out of its group and wait 2s, (3) run upgrade.before, (4) deactivate its licence, (5) replace its VM",
		"firewall/fw-a: replacing: the VM fw-a (serial "+a+")")
	h.wantServing(run, "fw-a-r2", "fw-b-r2")
	h.wantNoLoss(2)
	rollWantOrder(t, run,
		applyVMLeaves("fw-a"), rollAsks("fw-a", "deactivate"), applyVMDelete("fw-a"), rollEvent("fw-a-r2", "ready"), applyVMJoins("fw-a-r2"),
		applyVMLeaves("fw-b"), rollAsks("fw-b", "deactivate"), applyVMDelete("fw-b"), rollEvent("fw-b-r2", "ready"), applyVMJoins("fw-b-r2"))
	if got, want := sb.Read("hook.log"), fmt.Sprintf("before fw-a %s\nafter fw-a-r2 %[1]s\nbefore fw-b %s\nafter fw-b-r2 %[2]s\n", a, b); got != want {
		t.Errorf("the commands were given:\n%swant:\n%s", got, want)
	}
	want := []string{
		"checking its peers", "leaving its group", "draining", "running upgrade.before", "deactivating its licence", "replacing",
		"booting", "running upgrade.after", "joining its group", "waiting for the load balancers", "done",
	}
	if got := rollPhases(run, "fw-b"); !slices.Equal(got, want) {
		t.Errorf("the phases are %q, want %q", got, want)
	}
	if strings.Contains(sb.Read("state/hub-vmseries.tfstate"), "is being upgraded") {
		t.Error("the state still has the record of an upgrade")
	}
}

func TestRollAPair(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	h := newRollHub(t, sb, story.UpgradeOptions{HA: true})
	h.SetImage(story.NextImage)
	h.bump("fw-a", "fw-b")

	t.Log("With preemption on, nothing is taken down.")
	sb.PANOS.SetFault(panos.Preemption, true)
	h.wantServing(h.roll().Want(1, "has preemption on"), "fw-a", "fw-b")
	sb.PANOS.SetFault(panos.Preemption, false)

	t.Log("The passive member goes first, and the active one is suspended before its turn.")
	suspending, failedOver := sb.Journal.Hold(rollAsks("fw-a", "suspend")), sb.Journal.Hold(rollAsks("fw-a", "deactivate"))
	rolling := h.command(rollArgs...).Start()
	rolling.WaitForFault(suspending)
	h.wantNoLoss(2)
	suspending.Clear() // Traffic pauses until the probes have followed the failover, and only that goes unwatched.
	rolling.WaitForFault(failedOver)
	h.traffic = watch.Connections(sb.Compute, story.Drain)
	failedOver.Clear()
	run := rolling.Wait().Want(0)
	rollWantOrder(t, run, rollAsks("fw-b", "deactivate"), applyVMDelete("fw-b"), rollEvent("fw-b-r2", "ready"),
		rollAsks("fw-a", "suspend"), rollAsks("fw-a", "deactivate"), applyVMDelete("fw-a"))
	h.wantServing(run, "fw-a-r2", "fw-b-r2")
	if a, b := sb.PANOS.Firewall("fw-a-r2").HA, sb.PANOS.Firewall("fw-b-r2").HA; a != "passive" || b != "active" {
		t.Errorf("fw-a is %s and fw-b is %s\n%s", a, b, run)
	}
	h.wantNoLoss(2)
}

func TestRollTakesFleetsTogether(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{Fleets: 2})
	sb.Write(h.File, strings.ReplaceAll(sb.Read(h.File), "drain: 1s", "drain: 1s\n        before: [./hook]"))
	sb.Write("hook", "#!/bin/sh\n[ ! -e \"fail/$STANDPAT_FIREWALL\" ]\n")
	h.bump("fw-a", "fw-b", "fw-c", "fw-d")
	sb.Write(h.File, strings.ReplaceAll(sb.Read(h.File), "drain: 1s", "drain: 2s"))

	t.Log("One goes alone. Of the next two, one fails unharmed and goes back, and one has lost its licence and goes on. No other begins.")
	sb.Write("fail/fw-c", "")
	run := h.roll("--parallel", "2").Want(1, "firewall/fw-c: upgrade.before failed", "stopped before taking down firewall/fw-c and firewall/fw-d")
	rollWantOrder(t, run, journal.Match{Path: "backendServices/outbound$"}, applyVMLeaves("fw-a"), applyVMJoins("fw-a-r2"), applyVMLeaves("fw-c"), applyVMDelete("fw-b"))
	h.wantServing(run, "fw-a-r2", "fw-b-r2", "fw-c", "fw-d")

	applyMust(t, os.Remove(sb.Path("fail/fw-c")))
	h.wantServing(h.roll("--parallel", "2").Want(0), "fw-a-r2", "fw-b-r2", "fw-c-r2", "fw-d-r2")
	h.wantNoLoss(4)
}

func TestRollGrowsRestartsAndRetires(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{})
	lineOfB := regexp.MustCompile(`(?m)^ +fw-b: .*\n`).FindString(sb.Read(h.File))
	lineOfC := strings.NewReplacer("fw-b", "fw-c", ".3", ".4").Replace(lineOfB)
	sb.Watch.Fleet("edge", "fw-c")

	t.Log("A new firewall gets traffic only once it is ready.")
	sb.Edit(h.File, lineOfB, lineOfB+lineOfC)
	applyWantNoWrites(t, h.run("apply", "--auto-approve").Want(3, "before it is known to be ready"))
	run := h.roll().Want(0)
	rollWantOrder(t, run, rollEvent("fw-c", "ready"), applyVMJoins("fw-c"))

	t.Log("One that restarts is drained, and keeps its licence.")
	serial := sb.PANOS.Firewall("fw-a").Serial
	sb.Edit(h.File, "fw-a: {", "fw-a: {machine_type: n2-standard-8, lifecycle: {allow_restart: true}, ")
	run = h.roll().Want(0)
	rollWantOrder(t, run, applyVMLeaves("fw-a"), journal.Match{Path: "fw-a/stop$"}, rollEvent("fw-a", "ready"), applyVMJoins("fw-a"))
	if now := sb.PANOS.Firewall("fw-a").Serial; now != serial {
		t.Errorf("its serial went from %s to %q", serial, now)
	}

	t.Log("One that is retired goes back into service if its licence cannot be deactivated.")
	sb.Edit(h.File, lineOfB, "", "protect: true", "protect: true\nretire: [firewall/fw-b]")
	applyWantNoWrites(t, h.run("apply", "--auto-approve").Want(3, "without the steps"))
	sb.PANOS.SetFault(panos.RefusedDeactivation, true)
	h.wantServing(h.roll().Want(1, "was not deactivated"), "fw-a", "fw-b", "fw-c")
	sb.PANOS.SetFault(panos.RefusedDeactivation, false)

	run = h.roll().Want(0)
	rollWantOrder(t, run, applyVMLeaves("fw-b"), rollAsks("fw-b", "deactivate"), applyVMDelete("fw-b"))
	h.wantServing(run, "fw-a", "fw-c")
	h.wantNoLoss(2)
	h.run("plan", "--detailed-exitcode").Want(0)
}

func TestRollDrainsForSomeoneElsesBalancer(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "      redeploy: r1", "      redeploy: r1\n      upgrade: {drain: 1s, before: [./hook]}",
		"  fleets:", fmt.Sprintf("  module: {source: %q}\n  fleets:", firewallModule(sb)))
	sb.Edit("dev.yaml", "fw-a: {", "fw-a: {redeploy: r2, ")

	t.Log("A command that cannot be run is found before anything is touched.")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(1, "upgrade.before cannot be run"))

	t.Log("One that fails may have deactivated the licence, and only the user can say that it has not.")
	sb.Write("hook", "#!/bin/sh\n[ -e works ]\n")
	applyCommand(sb, "--rolling").Run().Want(1, "upgrade.before failed", "left in the phase deactivating, out of its instance group")
	sb.Edit("dev.yaml", "fw-a: {redeploy: r2, ", "fw-a: {")
	applyWantFleet(t, sb, applyAccepting(sb, "--rolling").Want(0, "may have deactivated the licence"), "fw-a-r1", "fw-b-r1")

	sb.Write("works", "")
	sb.Edit("dev.yaml", "fw-a: {", "fw-a: {redeploy: r2, ")
	run := applyCommand(sb, "--rolling").Run().Want(0, "draining: for 2s")
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r1")
	applyWantTidy(t, sb)
}
