package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
)

// progressTo returns the view that writes each event as a line, after its stack's name if named is set.
func progressTo(w io.Writer, named bool) func(stack string, event rollout.Event) {
	var mu sync.Mutex
	return func(stack string, event rollout.Event) {
		mu.Lock()
		defer mu.Unlock()
		if named {
			fmt.Fprintf(w, "%s: %s\n", stack, progressLine(event))
		} else {
			fmt.Fprintln(w, progressLine(event))
		}
	}
}

var phases = map[rollout.Phase]string{
	rollout.Planning:         "planning",
	rollout.ReadingSavedPlan: "reading the saved plan",
	rollout.Verifying:        "checking that the plan still holds",
	rollout.Mending:          "mending the state",
	rollout.Refreshing:       "refreshing the state, to record in which order resources are replaced",
	rollout.Applied:          "applied",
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
	case rollout.Reached:
		return fmt.Sprintf("%s is %s", e.Object, e.State)
	case rollout.Warning:
		return "warning: " + string(e)
	default:
		return fmt.Sprint(e)
	}
}
