package oneflow

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/standpat/standpat/internal/rollout"
)

// The simulator has no cooldown and scales at once, so here a server plays back what a slow OneFlow answers.
func TestScaleWaitsForOneFlow(t *testing.T) {
	type answer struct {
		state state
		vms   int
	}
	for name, test := range map[string]struct {
		answers     []answer // the last is repeated
		limit       time.Duration
		scaledAfter int // answers; 0 for never
		err         string
	}{
		"after a cooldown":          {answers: []answer{{cooldown, 1}, {running, 1}, {scaling, 2}, {cooldown, 2}}, limit: time.Minute, scaledAfter: 2},
		"someone else was first":    {answers: []answer{{scaling, 2}, {cooldown, 2}}, limit: time.Minute},
		"a cooldown that lasts":     {answers: []answer{{cooldown, 1}}, err: "raise timeouts.update"},
		"a VM that never runs":      {answers: []answer{{running, 1}, {scaling, 2}}, scaledAfter: 1, err: "it is SCALING: web 2"},
		"a VM that is there, dead":  {answers: []answer{{running, 1}, {failedScaling, 2}}, limit: time.Minute, scaledAfter: 1, err: "oneflow recover 5"},
		"more VMs than it was told": {answers: []answer{{running, 3}}, limit: time.Minute, err: "the plan is stale"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var answered, scaledAfter int
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				if r.Method == http.MethodPost {
					scaledAfter = answered
					return
				}
				a := test.answers[min(answered, len(test.answers)-1)]
				answered++
				nodes := []string{`{"deploy_id":0}`, `{"deploy_id":1}`, `{"deploy_id":2}`}[:a.vms]
				fmt.Fprintf(w, `{"DOCUMENT":{"TEMPLATE":{"BODY":{"state":%d,"roles":[{"name":"web","nodes":[%s]}]}}}}`, int(a.state), strings.Join(nodes, ","))
			}))
			job := &scaler{
				stack: &rollout.Stack{Options: rollout.Options{Progress: func(string, rollout.Event) {}}},
				cloud: &cloud{flowURL: server.URL, client: server.Client()},
				shown: service{id: "5", roles: []role{{name: "web", vms: []int{0}}}},
				limit: test.limit,
			}
			err := job.scale(t.Context(), "web", 2)
			server.Close()
			if (err == nil) != (test.err == "") || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Errorf("got the error %v, want %q", err, test.err)
			}
			if scaledAfter != test.scaledAfter || answered < len(test.answers) {
				t.Errorf("scaled after %d of %d answers, want after %d of %d", scaledAfter, answered, test.scaledAfter, len(test.answers))
			}
		})
	}
}
