package journal

import (
	"context"
	"sync"
)

// A Fault makes calls fail or hang until it is spent or cleared.
type Fault struct {
	selects  func(Entry) bool
	skip     int  // selected calls still to let through; guarded by the journal's mutex
	once     bool // spent by the first call that it catches
	spent    bool // guarded by the journal's mutex
	status   int  // what a failed call answers; 0 for a hold
	response bool // hold the response, not the request

	caught, cleared      chan struct{}
	catchOnce, clearOnce sync.Once
}

// Fail answers each call that m selects with status, until the fault is cleared.
// A failed call never reaches the simulator. Providers retry 429 and most 5xx
// statuses for minutes, so use 400 or 403 for a failure that must reach the user.
func (j *Journal) Fail(m Match, status int) *Fault {
	return j.inject(m, &Fault{status: status})
}

// FailNth is like Fail, for only the nth call from now that m selects, counting from 1.
func (j *Journal) FailNth(n int, m Match, status int) *Fault {
	return j.inject(m, &Fault{status: status, skip: n - 1, once: true})
}

// Hold keeps the next call that m selects from the simulator until the fault is
// cleared. If its client goes away first, the call never happened.
func (j *Journal) Hold(m Match) *Fault { return j.HoldNth(1, m) }

// HoldNth is like Hold, for the nth call from now that m selects.
func (j *Journal) HoldNth(n int, m Match) *Fault {
	return j.inject(m, &Fault{skip: n - 1, once: true})
}

// HoldResponse lets the next call that m selects take effect, and withholds its
// answer until the fault is cleared. A client killed meanwhile leaves an orphan.
func (j *Journal) HoldResponse(m Match) *Fault { return j.HoldNthResponse(1, m) }

// HoldNthResponse is like HoldResponse, for the nth call from now that m selects.
func (j *Journal) HoldNthResponse(n int, m Match) *Fault {
	return j.inject(m, &Fault{skip: n - 1, once: true, response: true})
}

// Caught is closed once the fault has failed or held a call.
func (f *Fault) Caught() <-chan struct{} { return f.caught }

// Clear ends the fault and releases the call that it holds.
func (f *Fault) Clear() { f.clearOnce.Do(func() { close(f.cleared) }) }

// ClearFaults clears every fault.
func (j *Journal) ClearFaults() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range j.faults {
		f.Clear()
	}
	j.faults = nil
}

func (j *Journal) inject(m Match, f *Fault) *Fault {
	f.selects, f.caught, f.cleared = m.compile(), make(chan struct{}), make(chan struct{})
	j.mu.Lock()
	defer j.mu.Unlock()
	j.faults = append(j.faults, f)
	return f
}

// faultFor returns the oldest fault that catches the call, or nil.
func (j *Journal) faultFor(e Entry) *Fault {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range j.faults {
		if f.spent || f.isCleared() || !f.selects(e) {
			continue
		}
		if f.skip > 0 {
			f.skip--
			continue
		}
		f.spent = f.once
		return f
	}
	return nil
}

func (f *Fault) isCleared() bool {
	select {
	case <-f.cleared:
		return true
	default:
		return false
	}
}

func (f *Fault) catch() { f.catchOnce.Do(func() { close(f.caught) }) }

// hold blocks until the fault is cleared, and reports whether the client waited for that.
func (f *Fault) hold(client context.Context) bool {
	f.catch()
	select {
	case <-f.cleared:
		return client.Err() == nil
	case <-client.Done():
		return false
	}
}
