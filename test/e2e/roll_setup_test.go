package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
	"github.com/standpat/standpat/test/story"
)

// A rollHub is a deployed hub through which connections keep being opened.
type rollHub struct {
	*story.Upgrade
	t       *testing.T
	sb      *sandbox.Sandbox
	traffic *watch.Traffic
}

// newRollHub deploys the hub, after the given edits.
func newRollHub(t *testing.T, sb *sandbox.Sandbox, options story.UpgradeOptions, oldNew ...string) *rollHub {
	t.Helper()
	h := &rollHub{Upgrade: story.NewUpgrade(t, sb, options), t: t, sb: sb}
	sb.Edit(h.File, oldNew...)
	h.run("apply", "--auto-approve").Want(0)
	h.traffic = watch.Connections(sb.Compute, story.Drain)
	t.Cleanup(func() { h.traffic.Stop() })
	return h
}

func (h *rollHub) command(args ...string) *sandbox.Command {
	return h.sb.Command("standpat", append(args, "-f", h.File)...)
}

func (h *rollHub) run(args ...string) sandbox.Result {
	h.t.Helper()
	result := h.command(args...).Run()
	if output := result.Output(); strings.Contains(output, panos.Password) || strings.Contains(output, panos.LicenseKey) {
		h.t.Errorf("a secret was printed\n%s", result)
	}
	return result
}

var rollArgs = []string{"apply", "--auto-approve", "--rolling"}

func (h *rollHub) roll(args ...string) sandbox.Result {
	h.t.Helper()
	return h.run(slices.Concat(rollArgs, args)...)
}

// rollAccepting rolls once to be refused with the given words, and again with that accepted.
func (h *rollHub) rollAccepting(refusal string) sandbox.Result {
	h.t.Helper()
	refused := h.roll().Want(3, refusal)
	applyWantNoWrites(h.t, refused)
	return h.roll("--accept", applyAcceptID.FindStringSubmatch(refused.Stdout)[1])
}

func (h *rollHub) bump(keys ...string) {
	h.t.Helper()
	for _, key := range keys {
		h.run("redeploy", "firewall/"+key).Want(0)
	}
}

// wantServing requires just these VMs to be in instance groups, each of them ready.
func (h *rollHub) wantServing(run sandbox.Result, want ...string) {
	h.t.Helper()
	var got []string
	for _, vm := range h.sb.Compute.Instances() {
		if len(vm.Groups) == 0 {
			continue
		}
		got = append(got, vm.Name)
		if !h.sb.PANOS.Firewall(vm.Name).Ready {
			h.t.Fatalf("%s is in its group and not ready\n%s", vm.Name, run)
		}
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("the groups hold %v, want %v\n%s", got, want, run)
	}
}

// wantNoLoss ends the watch on connections.
func (h *rollHub) wantNoLoss(licences int) {
	h.t.Helper()
	counts, credits := h.traffic.Stop(), h.sb.PANOS.Credits()
	h.t.Logf("connections: %+v, credits: %+v", counts, credits)
	if counts.Opened == 0 || counts.Failed+counts.Cut > 0 {
		h.t.Errorf("connections: %+v, because %q", counts, h.traffic.Troubles())
	}
	if credits != (panos.Credits{InUse: licences}) {
		h.t.Errorf("credits: %+v, want %d in use and none lost", credits, licences)
	}
}

func rollAsks(vm, operation string) journal.Match {
	return journal.Match{Service: panos.Service, Path: "^" + vm + "/" + operation + "$"}
}

func rollEvent(vm, event string) journal.Match {
	return journal.Match{Method: journal.Event, Path: "^" + vm + "/" + event + "$"}
}

func rollWantOrder(t *testing.T, run sandbox.Result, order ...journal.Match) {
	t.Helper()
	if !run.Journal.InOrder(order...) {
		t.Fatalf("want these in order: %+v\n%s", order, run)
	}
}

// rollPhases returns the phases that a run has printed for a firewall.
func rollPhases(run sandbox.Result, key string) (phases []string) {
	for line := range strings.Lines(run.Stderr) {
		if _, news, found := strings.Cut(line, "hub-vmseries: firewall/"+key+": "); found {
			phase, _, _ := strings.Cut(strings.TrimSpace(news), ":")
			phases = append(phases, phase)
		}
	}
	return phases
}
