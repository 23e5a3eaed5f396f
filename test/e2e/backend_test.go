package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

func TestBackendHTTPKeepsOneLockedStatePerStack(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	var (
		mu       sync.Mutex
		states   = map[string]string{}
		locked   = map[string]bool{}
		unlocked []string // the writes made without the lock
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		switch path, isLock := strings.CutSuffix(r.URL.Path, "/lock"); {
		case isLock:
			locked[path] = r.Method == "LOCK"
		case r.Method == http.MethodPost:
			if states[path] = string(body); !locked[path] {
				unlocked = append(unlocked, path)
			}
		default:
			_, _ = io.WriteString(w, states[path])
		}
	}))
	defer server.Close()

	sb.Write("dev.yaml", fmt.Sprintf(`version: 1
backend:
  http: {address: %[1]s/state, lock_address: "%[1]s/state/{stack}/lock"}
oneflow: {version: "7.0", templates: {shop: {roles: [{name: web, template_id: 4}]}}}
fwaas: {policies: {inbound: {rules: [{name: all, action: allow}]}}}
`, server.URL))
	sb.Standpat("apply", "-f", "dev.yaml", "--auto-approve").Want(0)

	// A fresh checkout finds the same states.
	fresh := sb.In("fresh")
	fresh.Write("dev.yaml", sb.Read("dev.yaml"))
	fresh.Standpat("plan", "-f", "dev.yaml", "--detailed-exitcode").Want(0)

	mu.Lock()
	defer mu.Unlock()
	if len(states) != 2 || unlocked != nil ||
		!strings.Contains(states["/state/dev-oneflow"], "opennebula_service_template") || !strings.Contains(states["/state/dev-fwaas"], "openstack_fw_policy_v2") {
		t.Errorf("written without the lock: %v; states: %v", unlocked, states)
	}
}
