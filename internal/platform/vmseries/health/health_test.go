package health

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/standpat/standpat/internal/model/intent"
)

func firewall(key string, check intent.Health) Firewall {
	check.Timeout, check.Interval = time.Minute, time.Millisecond
	return Firewall{Key: key, Instance: key + "-r2", Check: check, PrivateIPs: []string{"127.0.0.1"}, PublicIPs: []string{""}, Env: os.Environ()}
}

func shell(script string) intent.Health { return intent.Health{Command: []string{"sh", "-c", script}} }

func TestTry(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.Redirect(w, r, "/booting", http.StatusFound)
		case "/booting":
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	port := server.Listener.Addr().(*net.TCPAddr).Port
	https := func(path string, insecure bool) intent.Health {
		return intent.Health{HTTPS: &intent.HTTPSProbe{Port: port, Path: path, Insecure: insecure}}
	}

	for _, test := range []struct {
		name  string
		check intent.Health
		fails string
	}{
		{"an open port", intent.Health{TCP: port}, ""},
		{"no public address", intent.Health{TCP: port, Public: true}, "no such address"},
		{"no such interface", intent.Health{TCP: port, Interface: 1}, "no such address"},
		{"a page", https("/ready", true), ""},
		{"a redirect, which is not followed", https("/", true), ""},
		{"an error page", https("/booting", true), "status 503"},
		{"an unknown certificate", https("/ready", false), "certificate"},
		{"a command", shell(`test "$STANDPAT_FIREWALL $STANDPAT_INSTANCE $STANDPAT_PRIVATE_IPS,$STANDPAT_PUBLIC_IPS" = "fw-a fw-a-r2 127.0.0.1,"`), ""},
		{"a command that fails", shell("echo asking; echo not licensed >&2; exit 7"), "exit status 7: not licensed"},
	} {
		err := firewall("fw-a", test.check).Try(t.Context())
		if (err == nil) != (test.fails == "") || err != nil && !strings.Contains(err.Error(), test.fails) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.fails)
		}
	}

	server.Close()
	if firewall("fw-a", intent.Health{TCP: port}).Try(t.Context()) == nil {
		t.Error("a closed port passes")
	}
}

func TestOnlyExitCodeOneIsTheFirewallsAnswer(t *testing.T) {
	for script, want := range map[string]error{"exit 1": nil, "exit 7": ErrNoAnswer, "exit 255": ErrNoAnswer, "kill -9 $$": ErrNoAnswer, "exit 127": ErrBroken} {
		if err := firewall("fw-a", shell(script)).Try(t.Context()); err == nil || errors.Is(err, ErrNoAnswer) != errors.Is(want, ErrNoAnswer) || errors.Is(err, ErrBroken) != errors.Is(want, ErrBroken) {
			t.Errorf("%s: got %v, want %v", script, err, want)
		}
	}
}

func TestAwaitTrustsNoOldAnswer(t *testing.T) {
	t.Chdir(t.TempDir())
	check := shell(`echo $STANDPAT_FIREWALL >>asked; test $STANDPAT_FIREWALL = fw-a -o -e up`)
	err := Await(t.Context(), []Firewall{firewall("fw-a", check), firewall("fw-b", check)}, Firewall.Try, func(Firewall, error) {
		if err := os.WriteFile("up", nil, 0o600); err != nil {
			t.Error(err)
		}
	})
	if asked, _ := os.ReadFile("asked"); err != nil || string(asked) != "fw-a\nfw-b\nfw-a\nfw-b\n" {
		t.Errorf("asked %q, got %v", asked, err)
	}
}

func TestAwaitGivesUp(t *testing.T) {
	retried := func(Firewall, error) { t.Error("it was tried again") }
	missing := firewall("fw-a", intent.Health{Command: []string{filepath.Join(t.TempDir(), "absent")}})
	if err := Await(t.Context(), []Firewall{missing}, Firewall.Try, retried); !errors.Is(err, ErrBroken) {
		t.Errorf("a missing command: %v", err)
	}

	hanging := firewall("fw-a", shell("sleep 600; true"))
	hanging.Check.Timeout = 50 * time.Millisecond
	if err := Await(t.Context(), []Firewall{hanging}, Firewall.Try, retried); err == nil || !strings.Contains(err.Error(), "did not end in time") {
		t.Errorf("a command that hangs: %v", err)
	}
}

func TestAwaitOutlastsARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := Firewall{Check: intent.Health{Timeout: time.Hour, Interval: 10 * time.Second, StableFor: time.Minute}}
		started := time.Now()
		restarts := func(Firewall, context.Context) error {
			if up := time.Since(started); up >= 30*time.Second && up < 5*time.Minute {
				return ErrNoAnswer
			}
			return nil
		}
		if err := Await(t.Context(), []Firewall{f}, restarts, func(Firewall, error) {}); err != nil || time.Since(started) != 6*time.Minute {
			t.Errorf("it returned %v after %s, want nil after 6m", err, time.Since(started))
		}
	})
}
