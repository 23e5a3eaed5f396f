package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
)

func TestATurnHasALineForEachPhaseAndARowUntilItIsOver(t *testing.T) {
	var out strings.Builder
	p := progress{w: &out}
	a, b := address.Firewall.Named("a"), address.Firewall.Named("b")
	for _, event := range []rollout.Event{
		rollout.Turn{Object: a, Phase: "replacing", Detail: "serial 7"},
		rollout.ChangeBegun{Address: a.String(), Action: guard.Redeploy},
		rollout.Turn{Object: a, Phase: "booting"},
		rollout.Turn{Object: b, Phase: "done", Over: true},
		rollout.Turn{Object: a, Phase: "booting", Detail: "it has\nno licence yet"},
	} {
		p.tell("stack", event)
	}
	if want := "firewall/a: replacing: serial 7\nfirewall/a: booting\nfirewall/b: done\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
	p.turns.all[0].since = time.Now().Add(-time.Hour)
	got := p.turns.rows(49, 24)
	if len(got) != 1 || !slices.Equal(slices.Delete(strings.Fields(got[0]), 2, 3), strings.Fields("firewall/a booting it has no licence")) || !strings.Contains(got[0], " 1h0m") {
		t.Errorf("the rows are %q", got)
	}
}
