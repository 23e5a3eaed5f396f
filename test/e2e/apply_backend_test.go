package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// An applyStateServer is an HTTP backend, whose locks outlive their holders.
type applyStateServer struct {
	readOnly atomic.Bool

	mu            sync.Mutex
	states, locks map[string][]byte
}

func (s *applyStateServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	switch path := r.URL.Path; {
	case r.Method == "LOCK" && s.locks[path] != nil:
		w.WriteHeader(http.StatusLocked)
		_, _ = w.Write(s.locks[path])
	case r.Method == "LOCK":
		s.locks[path] = body
	case r.Method == "UNLOCK":
		delete(s.locks, path)
	case r.Method == http.MethodGet:
		_, _ = w.Write(s.states[path])
	case s.readOnly.Load():
		w.WriteHeader(http.StatusForbidden)
	default:
		s.states[path] = body
	}
}

func TestApplyWhenTheBackendFails(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	backend := &applyStateServer{states: map[string][]byte{}, locks: map[string][]byte{}}
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	applyWritePolicies(sb, fmt.Sprintf("backend: {http: {address: %[1]q, lock_address: %[1]q}}\n", server.URL))
	apply := applyCommand(sb, "--stack", "fwaas")

	t.Log("The state cannot be written, and nothing is made a second time for want of it.")
	backend.readOnly.Store(true)
	apply.Run().Want(1, "errored.tfstate is the only record")
	backend.readOnly.Store(false)
	run := apply.Run().Want(1, "errored.tfstate is the only record")
	applyWantNoWrites(t, run)
	applyFollowAdvice(t, sb, run, "state push")
	applyMust(t, os.Remove(sb.Path("cdktf.out/stacks/dev-fwaas/errored.tfstate")))
	applyWantNoWrites(t, apply.Run().Want(0))

	t.Log("A killed run leaves its lock behind.")
	sb.Edit("dev.yaml", "port: 443", "port: 8443")
	slow := sb.Journal.Hold(applyRuleCreate)
	killed := apply.Start()
	killed.WaitForFault(slow)
	killed.Kill()
	run = apply.Run().Want(1, "another run holds the lock on "+server.URL+"/dev-fwaas")
	applyFollowAdvice(t, sb, run, "force-unlock")
	apply.Run().Want(0)
	applyWantRule(t, sb, "in", "8443")
	applyWantTidy(t, sb)
}
