package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/story"
)

func TestRollGoesBackFromAFirewallThatNeverBoots(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	h := newRollHub(t, sb, story.UpgradeOptions{})
	serial := sb.PANOS.Firewall("fw-a").Serial
	h.SetImage(story.NextImage)
	h.bump("fw-a")

	t.Log("A wrong password stops the run before any write.")
	sb.PANOS.SetFault(panos.WrongPassword, true)
	applyWantNoWrites(t, h.roll().Want(1, "PAN-OS refused the login"))
	sb.PANOS.SetFault(panos.WrongPassword, false)

	t.Log("A deactivation with no reply is confirmed by asking. The new VM never boots, and gets no traffic.")
	sb.PANOS.SetFault(panos.UnclearDeactivation, true)
	sb.PANOS.SetFault(panos.NeverBoots, true)
	h.wantServing(h.roll().Want(1, "firewall/fw-a did not pass its health check", "left in the phase booting, out of its instance group",
		"go back to the image "+story.FirstImage), "fw-b")
	sb.PANOS.SetFault(panos.NeverBoots, false)
	h.run("status", "--detailed-exitcode").Want(2, "down firewall/fw-a", "in the phase booting", "(serial "+serial+")", "in the middle of an upgrade")

	t.Log("Going back deletes a VM that cannot say whether it has a licence, which takes the user's word.")
	h.SetImage(story.FirstImage)
	h.bump("fw-a")
	h.wantServing(h.rollAccepting("with no licence deactivated").Want(0), "fw-a-r3", "fw-b")
	h.wantNoLoss(2)
}

func TestRollStopsAtAFirewallThatIsNotReady(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{})

	t.Log("With an expired auth key the new VM passes probes, and has no licence. Its peer is left alone.")
	sb.PANOS.SetFault(panos.ExpiredAuthKey, true)
	h.bump("fw-a", "fw-b")
	h.wantServing(h.roll().Want(1, "it has no licence", "auth key", "stopped before taking down firewall/fw-b"), "fw-b")
	sb.PANOS.SetFault(panos.ExpiredAuthKey, false)

	t.Log("Neither a plain apply nor plain Terraform puts it in its group.")
	applyWantNoWrites(t, h.run("apply", "--auto-approve").Want(3, "in the middle of an upgrade (booting)"))
	sb.Synth(h.File)
	applyWantNoWrites(t, sb.Stack("hub-vmseries").Run("apply", "-auto-approve").Want(1, "firewall/fw-a is being upgraded"))

	t.Log("The next one has a licence and no policy.")
	sb.PANOS.SetFault(panos.FailedCommit, true)
	h.bump("fw-a")
	h.wantServing(h.roll().Want(1, "its auto-commit failed"), "fw-b")
	sb.PANOS.SetFault(panos.FailedCommit, false)

	t.Log("That licence is given back too.")
	h.bump("fw-a")
	h.wantServing(h.roll().Want(0), "fw-a-r4", "fw-b-r2")
	h.wantNoLoss(2)
}

func TestRollKeepsAVMThatKeepsItsLicence(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{})
	unbumped := sb.Read(h.File)
	h.bump("fw-a")

	t.Log("If its peer fails while it drains, it goes back.")
	leaving := sb.Journal.HoldResponse(applyVMLeaves("fw-a"))
	rolling := h.command(rollArgs...).Start()
	rolling.WaitForFault(leaving)
	unanswered := sb.Journal.Fail(journal.Match{Service: panos.Service, Path: "^fw-b/", Read: true}, 400)
	leaving.Clear()
	h.wantServing(rolling.Wait().Want(1, "firewall/fw-b does not pass its health check", "going back into service"), "fw-a", "fw-b")
	unanswered.Clear()

	t.Log("If the reply is lost and the licence stays, it is kept out of its group.")
	sb.PANOS.SetFault(panos.LostDeactivation, true)
	h.wantServing(h.roll().Want(1, "cannot tell whether the licence of firewall/fw-a was deactivated", "left in the phase deactivating"), "fw-b")

	t.Log("The redeploy is withdrawn, and it rejoins. A run that another has overtaken meanwhile stops.")
	sb.Write(h.File, unbumped)
	sb.Edit(h.File, "timeout: 20s", "timeout: 10m") // or the first would give up while it is stopped
	waiting := sb.Journal.Hold(journal.Match{Service: panos.Service, Path: "^fw-a/show panorama-status$", Read: true})
	overtaken := h.command(rollArgs...).Start()
	overtaken.WaitForFault(waiting)
	overtaken.Signal(syscall.SIGSTOP)
	waiting.Clear()
	run := h.roll().Want(0)
	overtaken.Signal(syscall.SIGCONT)
	overtaken.Wait().Want(1, "another run has taken over")
	h.wantServing(run, "fw-a", "fw-b")
	h.wantNoLoss(2)
	h.run("plan", "--detailed-exitcode").Want(0)
}

// Each run carries on from the last, and is killed one step further.
func TestRollIsKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{})
	h.SetImage(story.NextImage)
	h.bump("fw-a")

	const state = "state/hub-vmseries.tfstate"
	before, after := sb.Journal.Hold, sb.Journal.HoldResponse
	for i, kill := range []struct {
		hold   func(journal.Match) *journal.Fault
		call   journal.Match
		output string // in place of a call

		plainApply bool // one is tried before the next run
	}{
		{hold: after, call: rollAsks("fw-a", "set-license-key")},
		{hold: before, call: applyVMLeaves("fw-a")},
		{hold: after, call: applyVMLeaves("fw-a")},
		{output: "draining: for"},
		{hold: before, call: rollAsks("fw-a", "deactivate")},
		{hold: after, call: rollAsks("fw-a", "deactivate"), plainApply: true},
		{hold: before, call: applyVMDelete("fw-a")},
		{hold: after, call: applyVMDelete("fw-a")},
		{hold: after, call: applyVMCreate, plainApply: true},
		{output: "firewall/fw-a: booting"},
		{hold: before, call: applyVMJoins("fw-a-r2")},
		{hold: after, call: applyVMJoins("fw-a-r2")},
		{output: "waiting for the load balancers"},
	} {
		t.Logf("Killed at %+v%s", kill.call, kill.output)
		var held *journal.Fault
		if kill.hold != nil {
			held = kill.hold(kill.call)
		}
		rolling := h.command(rollArgs...).Start()
		if held != nil {
			rolling.WaitForFault(held)
		} else {
			rolling.WaitForOutput(kill.output)
		}
		rolling.Kill()
		run := rolling.Wait()
		// Any kill may fall between Terraform's emptying the state and writing it. The third is made to.
		if i == 2 {
			applyMust(t, os.Truncate(sb.Path(state), 0))
		}
		if sb.Read(state) == "" {
			h.roll().Want(1, "restore it with: cp", state+".backup ")
			sb.Write(state, sb.Read(state+".backup"))
		}
		for _, vm := range sb.Compute.Instances() {
			if len(vm.Groups) > 0 && !sb.PANOS.Firewall(vm.Name).Ready {
				t.Fatalf("%s is in its group and not ready\n%s", vm.Name, run)
			}
		}
		if kill.plainApply {
			applyWantNoWrites(t, h.run("apply", "--auto-approve").Want(3, "--rolling"))
		}
	}
	h.wantServing(h.roll().Want(0), "fw-a-r2", "fw-b")
	h.wantNoLoss(2)
	h.run("plan", "--detailed-exitcode").Want(0)
}

func TestRollIsKilledAtAFailover(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	h := newRollHub(t, sb, story.UpgradeOptions{HA: true}, "timeout: 20s", "timeout: 10s")
	h.bump("fw-a")

	t.Log("The active member is not suspended while its peer lacks its sessions.")
	sb.PANOS.SetFault(panos.BrokenSync, true)
	h.roll().Want(1, "does not have its peer's sessions")
	sb.PANOS.SetFault(panos.BrokenSync, false)

	suspended := sb.Journal.HoldResponse(rollAsks("fw-a", "suspend"))
	rolling := h.command(rollArgs...).Start()
	rolling.WaitForFault(suspended)
	rolling.Kill()
	suspended.Clear()

	t.Log("The next run cannot deactivate the licence, and gives the pair its member back.")
	sb.PANOS.SetFault(panos.RefusedDeactivation, true)
	run := h.roll().Want(1, "was not deactivated")
	if state := sb.PANOS.Firewall("fw-a").HA; state != "passive" {
		t.Fatalf("fw-a is %s\n%s", state, run)
	}
	sb.PANOS.SetFault(panos.RefusedDeactivation, false)

	h.wantServing(h.roll().Want(0), "fw-a-r2", "fw-b")
	h.wantNoLoss(2)
}
