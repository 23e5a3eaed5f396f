package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/standpat/standpat/test/sandbox"
)

// guardSecret stands in the guard's scenarios wherever a secret can. No report may show it.
const guardSecret = "hunter2-do-not-print"

// A guarded is a plan that standpat guard has judged, in each format.
type guarded struct {
	t    *testing.T
	sb   *sandbox.Sandbox
	plan string
	text sandbox.Result

	Objects []struct {
		Address, Action string
		Held            []struct{ Name string }
	}
	Refusals []struct {
		ID, Kind             string
		Objects              []string
		Acceptable, Accepted bool
	}
}

func guardPlan(t *testing.T, sb *sandbox.Sandbox, planJSON string, args ...string) *guarded {
	t.Helper()
	run := func(format string) sandbox.Result {
		command := sb.Command("standpat", append([]string{"guard", "-", "--format", format}, args...)...)
		command.Stdin = strings.NewReader(planJSON)
		result := command.Run()
		if strings.Contains(result.Output(), guardSecret) {
			t.Errorf("the %s report shows a secret:\n%s", format, result.Output())
		}
		return result
	}
	text := run("text")
	t.Log("\n" + text.Output())
	run("markdown").Want(text.Code)

	var report struct{ Stacks []*guarded }
	if err := json.Unmarshal([]byte(run("json").Want(text.Code).Stdout), &report); err != nil || len(report.Stacks) != 1 {
		t.Fatalf("the JSON report has %d stacks: %v", len(report.Stacks), err)
	}
	g := report.Stacks[0]
	g.t, g.sb, g.plan, g.text = t, sb, planJSON, text
	return g
}

func (g *guarded) compare(what string, got, want []string) *guarded {
	g.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		g.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return g
}

// refuses requires exactly these refusals to stand, each as its kind and its objects.
func (g *guarded) refuses(want ...string) *guarded {
	g.t.Helper()
	var got []string
	for _, refusal := range g.Refusals {
		if !refusal.Accepted {
			got = append(got, strings.Join(append([]string{refusal.Kind}, refusal.Objects...), " "))
		}
	}
	if code := min(1, len(got)) * 3; g.text.Code != code {
		g.t.Errorf("exit code %d, want %d", g.text.Code, code)
	}
	return g.compare("refusals", got, want)
}

func (g *guarded) passes() *guarded {
	g.t.Helper()
	return g.refuses()
}

// does requires exactly these actions and held settings, as "redeploy firewall/a" or "held firewall/b image".
func (g *guarded) does(want ...string) *guarded {
	g.t.Helper()
	var got []string
	for _, object := range g.Objects {
		if object.Action != "none" {
			got = append(got, object.Action+" "+object.Address)
		}
		for _, held := range object.Held {
			got = append(got, "held "+object.Address+" "+held.Name)
		}
	}
	return g.compare("actions", got, want)
}

func (g *guarded) says(texts ...string) *guarded {
	g.t.Helper()
	for _, text := range texts {
		if !strings.Contains(g.text.Stdout, text) {
			g.t.Errorf("the report does not say %q", text)
		}
	}
	return g
}

// ids returns the IDs of the refusals of these kinds, or of all.
func (g *guarded) ids(kinds ...string) []string {
	var ids []string
	for _, refusal := range g.Refusals {
		if len(kinds) == 0 || slices.Contains(kinds, refusal.Kind) {
			ids = append(ids, refusal.ID)
		}
	}
	return ids
}

// acceptingAll judges the plan again, with every ID accepted.
func (g *guarded) acceptingAll() *guarded {
	g.t.Helper()
	return guardPlan(g.t, g.sb, g.plan, "--accept", strings.Join(g.ids(), ","))
}

// A guardedStack is deployed once. Each edit is then planned against that state and undone.
type guardedStack struct {
	*sandbox.Root
	t  *testing.T
	sb *sandbox.Sandbox
}

func guardDeploy(t *testing.T, sb *sandbox.Sandbox, stack, config string) guardedStack {
	t.Helper()
	sb.Write("dev.yaml", config)
	sb.Synth("dev.yaml")
	s := guardedStack{sb.Stack(stack), t, sb}
	s.Apply()
	return s
}

// synth leaves the stack as the edits make it, and the config as it was.
func (s guardedStack) synth(oldNew ...string) guardedStack {
	s.t.Helper()
	defer s.sb.Write("dev.yaml", s.sb.Read("dev.yaml"))
	s.sb.Edit("dev.yaml", oldNew...)
	s.sb.Synth("dev.yaml")
	return s
}

func (s guardedStack) guard(planArgs ...string) *guarded {
	s.t.Helper()
	return guardPlan(s.t, s.sb, s.Plan(planArgs...).JSON)
}
