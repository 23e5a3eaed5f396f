// Demo deploys, edits and redeploys an environment on simulated clouds, and shows
// what they hold after each step. `make demo` runs it.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/standpat/standpat/test/sandbox"
)

func main() {
	o := new(owner)
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupted
		o.exit(130, "interrupted")
	}()

	sb := sandbox.Open(o)
	version, _, _ := strings.Cut(sb.Command("terraform", "version").Run().Want(0).Stdout, "\n")
	heading("standpat on simulated clouds")
	fmt.Printf("Real:      the cdktf CLI, %s, and the Google and OpenStack providers\n", version)
	fmt.Println("Simulated: the Compute Engine, OneFlow and Neutron APIs, on this machine")
	if sb.UsesStandIn() {
		fmt.Println("Stand-in:  the OpenNebula provider (docs/testing.md says how to use the real one)")
	}

	d := &demo{sb: sb, shown: map[string]bool{}}
	for i, c := range chapters {
		heading(fmt.Sprintf("%d. %s", i+1, c.title))
		fmt.Println(c.text)
		c.tell(d)
	}
	fmt.Println("\nNext: describe your own environment in config/environments/dev.yaml.")
	o.exit(0, "")
}

// owner ends the sandbox, as a test would.
type owner struct {
	mu       sync.Mutex
	cleanups []func()
}

func (*owner) Helper()             {}
func (*owner) Logf(string, ...any) {}

func (o *owner) Fatalf(format string, args ...any) { o.exit(1, fmt.Sprintf(format, args...)) }

func (o *owner) Cleanup(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cleanups = append(o.cleanups, f)
}

// exit keeps the lock, so that only the first reason to end is told.
func (o *owner) exit(code int, reason string) {
	o.mu.Lock()
	if reason != "" {
		fmt.Fprintln(os.Stderr, "\ndemo:", reason)
	}
	for _, cleanup := range slices.Backward(o.cleanups) {
		cleanup()
	}
	os.Exit(code)
}
