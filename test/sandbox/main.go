package sandbox

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// Main is the main function of a program that works in a sandbox, as the demo does. However use
// ends, and on a signal too, it removes the sandbox and exits.
func Main(use func(*Sandbox, Owner)) {
	p := new(program)
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	select {
	case <-inBackground(func() { use(Open(p), p) }):
	case <-interrupted:
		p.fail("interrupted")
	}

	p.mu.Lock() // for good, so that nothing more is started
	for _, cleanup := range slices.Backward(p.cleanups) {
		<-inBackground(cleanup)
	}
	os.Exit(int(p.exitCode.Load()))
}

// inBackground runs f where Fatalf can end it, and returns a channel that is closed once it is over.
func inBackground(f func()) <-chan struct{} {
	over := make(chan struct{})
	go func() {
		defer close(over)
		f()
	}()
	return over
}

// A program owns a sandbox, as a test would.
type program struct {
	exitCode atomic.Int32

	mu       sync.Mutex
	cleanups []func()
}

func (*program) Helper()             {}
func (*program) Logf(string, ...any) {}

func (p *program) Fatalf(format string, args ...any) {
	p.fail(fmt.Sprintf(format, args...))
	runtime.Goexit()
}

// fail tells only the first reason to end, since the others follow from it.
func (p *program) fail(reason string) {
	if p.exitCode.Swap(1) == 0 {
		fmt.Fprintln(os.Stderr, "\n"+reason)
	}
}

func (p *program) Cleanup(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, f)
}
