package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
)

// mostKept is how many of Terraform's last lines are shown after a failure.
const mostKept = 30

// A progress is the view that writes each event as a line.
type progress struct {
	w       io.Writer
	named   bool // a line starts with its stack's name
	verbose bool // Terraform's own lines are written as they come

	mu    sync.Mutex
	kept  []string // Terraform's last lines, while they are not written
	turns turns
}

func (p *progress) tell(stack string, event rollout.Event) {
	line := progressLine(event)
	if p.named {
		line = stack + ": " + line
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turns.erase(p.w)
	defer p.showTurns()
	switch e := event.(type) {
	case rollout.Turn:
		if isNewPhase := p.turns.note(e); !isNewPhase {
			return
		}
	case rollout.ChangeBegun:
		if p.turns.has(e.Address) { // its phases say more
			return
		}
	case rollout.ChangeDone:
		if p.turns.has(e.Address) {
			return
		}
	case rollout.TerraformLine:
		if !p.verbose {
			p.kept = append(p.kept[max(0, len(p.kept)+1-mostKept):], line)
			return
		}
	case rollout.Applied:
		p.kept = nil
	}
	fmt.Fprintln(p.w, line)
}

// showKept writes what Terraform last said of the stack that did not finish.
func (p *progress) showKept() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.kept) > 0 {
		fmt.Fprintf(p.w, "Terraform's last lines (--verbose shows them all):\n  %s\n", strings.Join(p.kept, "\n  "))
	}
}

// verbs say that an action is under way, and that it is done. Any other action that writes is an update.
var verbs = map[guard.Action]struct{ doing, done string }{
	guard.Create:   {"creating", "created"},
	guard.Import:   {"importing", "imported"},
	guard.Restart:  {"restarting", "restarted"},
	guard.Redeploy: {"redeploying", "redeployed"},
	guard.Replace:  {"replacing", "replaced"},
	guard.Delete:   {"deleting", "deleted"},
}

var phases = map[rollout.Phase]string{
	rollout.Planning:         "planning",
	rollout.ReadingSavedPlan: "reading the saved plan",
	rollout.Verifying:        "checking that the plan still holds",
	rollout.Mending:          "mending the state",
	rollout.Refreshing:       "refreshing the state, to record in which order resources are replaced",
}

func progressLine(event rollout.Event) string {
	switch e := event.(type) {
	case rollout.Phase:
		return phases[e]
	case rollout.StepBegun:
		return fmt.Sprintf("step %d of %d: %s", e.Number, e.Of, prose.And(e.Writes))
	case rollout.BringingUp:
		return "bringing up " + prose.And(e.Objects)
	case rollout.Waiting:
		return strings.TrimSuffix(fmt.Sprintf("waiting up to %s for %s to %s: %s", e.Limit, prose.And(e.Objects), e.Until, e.Why), ": ")
	case rollout.Turn:
		return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", e.Object, e.Phase, e.Detail), ": ")
	case rollout.Reached:
		return fmt.Sprintf("%s is %s", e.Object, e.State)
	case rollout.ChangeBegun:
		return cmp.Or(verbs[e.Action].doing, "updating") + " " + e.Address
	case rollout.ChangeDone:
		return fmt.Sprintf("%s %s in %s (%d of %d)", cmp.Or(verbs[e.Action].done, "updated"), e.Address, e.Took.Round(time.Second), e.Number, e.Of)
	case rollout.StillWriting:
		return fmt.Sprintf("still at work on %s after %s (%d of %s done)", prose.Some(e.Addresses), e.Elapsed.Round(time.Second), e.Written, prose.Count(e.Writes, "write"))
	case rollout.Applied:
		return fmt.Sprintf("applied in %s", e.Took.Round(time.Second))
	case rollout.Warning:
		return "warning: " + string(e)
	default:
		return fmt.Sprint(e)
	}
}
