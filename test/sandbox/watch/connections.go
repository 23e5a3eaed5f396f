package watch

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/standpat/standpat/test/sandbox/compute"
)

const betweenConnections = 25 * time.Millisecond

// Counts are what became of the connections.
type Counts struct {
	Opened int
	Failed int // found no firewall, or one that could not pass them
	Cut    int // lost their firewall before their time was up
}

// Traffic is connections that keep being opened, until Stop.
type Traffic struct {
	cloud    *compute.Sim
	lifetime time.Duration
	paths    []string

	mu       sync.Mutex
	open     map[flow][]time.Time // when each of its connections ends
	counts   Counts
	troubles []string
	stopped  bool
}

// A flow is the connections that one load balancer has sent to one VM.
type flow struct{ balancer, vm string }

// Connections opens a connection to every firewall that may get one, on each path that works now. It does so
// every 25 ms, and after each write and event of any cloud. Each lasts for lifetime, on the real clock.
func Connections(cloud *compute.Sim, lifetime time.Duration) *Traffic {
	t := &Traffic{cloud: cloud, lifetime: lifetime, open: map[flow][]time.Time{}}
	paths := cloud.Paths()
	t.paths = slices.DeleteFunc(slices.Sorted(maps.Keys(paths)), func(subject string) bool { return paths[subject].Trouble != "" })
	cloud.Journal().Observe(func(string, bool) { t.look() })
	go func() {
		for t.look() {
			time.Sleep(betweenConnections)
		}
	}()
	return t
}

// Stop returns the counts. Connections that are still open count as finished.
func (t *Traffic) Stop() Counts {
	t.look()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
	return t.counts
}

// Troubles says why connections failed or were cut, with each cause once.
func (t *Traffic) Troubles() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.troubles)
}

// look reads the clock on the side of each question that never blames the cloud for a slow machine.
func (t *Traffic) look() (running bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped {
		return false
	}
	carried := map[flow][]time.Time{}
	for f, ends := range t.open {
		carrier := flow{f.balancer, t.cloud.Carrier(f.balancer, f.vm)}
		switch ends = slices.DeleteFunc(ends, time.Now().After); {
		case len(ends) == 0:
		case carrier.vm == "":
			t.counts.Cut += len(ends)
			t.note(fmt.Sprintf("connections through %s and %s were cut", f.balancer, f.vm))
		default:
			carried[carrier] = append(carried[carrier], ends...)
		}
	}
	t.open = carried

	end := time.Now().Add(t.lifetime)
	paths := t.cloud.Paths()
	for _, subject := range t.paths {
		path := paths[subject]
		if len(path.Firewalls) == 0 {
			t.counts.Opened++
			t.counts.Failed++
			t.note(fmt.Sprintf("connections %s failed: %s", subject, path.Trouble))
		}
		for _, vm := range path.Firewalls {
			t.counts.Opened++
			t.open[flow{path.Balancer, vm}] = append(t.open[flow{path.Balancer, vm}], end)
		}
	}
	return true
}

func (t *Traffic) note(trouble string) {
	if !slices.Contains(t.troubles, trouble) {
		t.troubles = append(t.troubles, trouble)
	}
}
