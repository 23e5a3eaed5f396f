package e2e

import (
	"os"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/story"
)

// rollWaitingHook lasts for as long as there is a file named hold.
const rollWaitingHook = "#!/bin/sh\nwhile [ -e hold ]; do sleep 0.05; done\n"

// startRollUntil starts a rolling run, and returns once it has printed the text.
func (h *rollHub) startRollUntil(text string) *sandbox.Process {
	rolling := h.command(rollArgs...).Start()
	rolling.WaitForOutput(text)
	return rolling
}

func TestRollHeedsWhatHappensWhileItWaits(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{}, "drain: 1s", "drain: 30m\n        before: [./hook]")
	sb.Write("hook", rollWaitingHook)
	h.bump("fw-a")
	failPeer := func() *journal.Fault {
		return sb.Journal.Fail(journal.Match{Service: panos.Service, Path: "^fw-b/", Read: true}, 400)
	}

	t.Log("A peer that fails ends the drain at once.")
	rolling := h.startRollUntil("draining: for")
	fault := failPeer()
	h.wantServing(rolling.Wait().Want(1, "firewall/fw-b does not pass its health check"), "fw-a", "fw-b")
	fault.Clear()

	t.Log("Ctrl-C says how it leaves the firewall.")
	rolling = h.startRollUntil("draining: for")
	rolling.Interrupt()
	rolling.Wait().Want(1, "left in the phase draining, out of its instance group")

	t.Log("A peer that fails during upgrade.before saves the licence.")
	sb.Edit(h.File, "drain: 30m", "drain: 1s")
	sb.Write("hold", "")
	rolling = h.startRollUntil("running upgrade.before")
	fault = failPeer()
	applyMust(t, os.Remove(sb.Path("hold")))
	h.wantServing(rolling.Wait().Want(1, "firewall/fw-b does not pass its health check"), "fw-a", "fw-b")
	fault.Clear()

	t.Log("So does another run that withdraws the redeploy meanwhile.")
	sb.Write("hold", "")
	rolling = h.startRollUntil("running upgrade.before")
	rolling.Signal(syscall.SIGSTOP)
	applyMust(t, os.Remove(sb.Path("hold")))
	sb.Write(h.File, regexp.MustCompile(`(, )?redeploy: r2(, )?`).ReplaceAllString(sb.Read(h.File), ""))
	h.roll().Want(0)
	rolling.Signal(syscall.SIGCONT)
	h.wantServing(rolling.Wait().Want(1, "another run has taken over"), "fw-a", "fw-b")
	h.wantNoLoss(2)
}

func TestRollLeavesAloneAVMThatAnotherRunHasMade(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{})
	h.bump("fw-a")

	checking := sb.Journal.HoldResponse(rollAsks("fw-a", "set-license-key"))
	late := h.command(rollArgs...).Start()
	late.WaitForFault(checking)
	late.Signal(syscall.SIGSTOP)
	checking.Clear()
	h.roll().Want(0)
	late.Signal(syscall.SIGCONT)
	h.wantServing(late.Wait().Want(1, "another run has taken over"), "fw-a-r2", "fw-b")
	h.wantNoLoss(2)
}

func TestRollCarriesOnAfterEdits(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{}, "drain: 1s", "drain: 1s\n        after: [./hook]")
	sb.Write("hook", "#!/bin/sh\nexit 1\n")
	sb.Edit(h.File, "fw-a: {zone: us-east1-b", "fw-a: {redeploy: r2, zone: us-east1-d")
	h.wantServing(h.rollAccepting("would have its instance group").Want(1, "upgrade.after failed"), "fw-b")
	sb.Write("hook", rollWaitingHook)

	t.Log("Without health.panos, nothing would say that the new VM is ready.")
	whole := sb.Read(h.File)
	sb.Write(h.File, regexp.MustCompile(`(?s) +health:.*license_api_key\}\n`).ReplaceAllString(whole, ""))
	applyWantNoWrites(t, h.roll().Want(3, "health.panos has gone"))
	sb.Write(h.File, whole)

	t.Log("Under a new key it carries on. Its command restarts it, and it joins only once it is ready again.")
	h.run("rename", "firewall/fw-a", "firewall/fw-x").Want(0)
	sb.Write("hold", "")
	rolling := h.startRollUntil("running upgrade.after")
	sb.PANOS.Power("fw-a-r2", true)
	applyMust(t, os.Remove(sb.Path("hold")))
	run := rolling.Wait().Want(0)
	rollWantOrder(t, run, rollEvent("fw-a-r2", "ready"), applyVMJoins("fw-a-r2"))
	h.wantServing(run, "fw-a-r2", "fw-b")
	h.wantNoLoss(2)
	h.run("plan", "--detailed-exitcode").Want(0)
}

func TestRollDrainsNoMemberOfAPair(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{HA: true}, "      ha: true\n", "")
	h.bump("fw-a")
	h.wantServing(h.roll().Want(1, "add ha: true to its fleet"), "fw-a", "fw-b")

	sb.Edit(h.File, "      health:", "      ha: true\n      health:")
	args := slices.Clone(rollArgs)
	for _, match := range applyAcceptID.FindAllStringSubmatch(h.roll().Want(3, "NEVER_PERSIST").Stdout, -1) {
		args = append(args, "--accept", match[1])
	}
	suspended := sb.Journal.HoldResponse(rollAsks("fw-a", "suspend"))
	rolling := h.command(args...).Start()
	rolling.WaitForFault(suspended)
	rolling.Kill()
	suspended.Clear()
	h.run("status", "--detailed-exitcode").Want(2, "it is suspended, and neither active nor passive")
}
