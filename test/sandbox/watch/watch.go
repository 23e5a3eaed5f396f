// Package watch judges a scenario by its traffic. It looks at the simulated clouds around every
// write and after every event, and reports each outage that the scenario has not named. It knows
// nothing of standpat, of its config or of Terraform's state.
//
// What it judges is a run: the time from a cloud's first write to the end of the commands that
// are then running. So what a scenario does by hand between commands is nobody's outage, and
// something that is already down when a run starts has to come up before it can go down.
package watch

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// A Watch is safe for concurrent use.
type Watch struct {
	journal *journal.Journal

	mu         sync.Mutex
	traces     []trace
	commands   int  // that are running
	destroying bool // one of this run's commands was asked to destroy
	expected   []string
	allowed    map[string]int
	unnamed    []error

	names names
}

// A trace is the states that one part of a cloud has been through in the present run.
type trace struct {
	service string
	look    func(startRun bool)
	judge   func(succeeded bool) []Outage
}

// An Outage is traffic that stopped, or passed where it should not.
type Outage struct {
	Subject string // what a scenario names, such as service/shop
	Why     string // continues a sentence that starts with the subject
	At      int    // the index of the first state that shows it

	after journal.Mark
}

// New returns a watch that has nothing to look at, until [Add] gives it something.
func New(j *journal.Journal) *Watch {
	w := &Watch{journal: j, allowed: map[string]int{}}
	j.Observe(func(service string, beforeWrite bool) {
		for _, t := range w.allTraces() {
			if t.service == service {
				t.look(beforeWrite)
			}
		}
	})
	return w
}

// Add has w call look whenever the cloud of that name in the journal may have changed. At the end
// of each run that wrote to it, judge gets the states in order, from the one before the first write.
// The function that Add returns takes a further look, for a change that the journal does not show.
func Add[S any](w *Watch, service string, look func() S, judge func(states []S, succeeded bool) []Outage) (lookNow func()) {
	var (
		mu     sync.Mutex
		states []S // empty between runs
		marks  []journal.Mark
	)
	t := trace{service: service}
	t.look = func(startRun bool) {
		mu.Lock()
		defer mu.Unlock()
		if len(states) == 0 && !startRun {
			return
		}
		if state := look(); len(states) == 0 || !reflect.DeepEqual(state, states[len(states)-1]) {
			states, marks = append(states, state), append(marks, w.journal.Mark())
		}
	}
	t.judge = func(succeeded bool) (outages []Outage) {
		t.look(false)
		mu.Lock()
		defer mu.Unlock()
		if len(states) > 0 {
			outages = judge(states, succeeded)
		}
		for i, o := range outages {
			outages[i].after = marks[o.At]
		}
		states, marks = nil, nil
		return outages
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.traces = append(w.traces, t)
	return func() { t.look(false) }
}

func (w *Watch) allTraces() []trace {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.traces)
}

// StaysUp is a judge for subjects that are either up or down. A state says of each subject why it
// is down, or has "" if it is up. One that a state leaves out is down too.
func StaysUp(states []map[string]string, _ bool) (outages []Outage) {
	for i := 1; i < len(states); i++ {
		for _, subject := range slices.Sorted(maps.Keys(states[i-1])) {
			why, exists := states[i][subject]
			if !exists {
				why = "nothing is left of it"
			}
			if states[i-1][subject] == "" && why != "" {
				outages = append(outages, Outage{Subject: subject, Why: "went down: " + why, At: i})
			}
		}
	}
	return outages
}

// Expect names outages that the scenario wants. Each must happen, and covers the next run in which it does.
func (w *Watch) Expect(subjects ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expected = append(w.expected, subjects...)
}

// Allow names outages that may happen any number of times, until withdraw is called.
func (w *Watch) Allow(subjects ...string) (withdraw func()) {
	add := func(n int) {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, subject := range subjects {
			w.allowed[subject] += n
		}
	}
	add(1)
	return func() { add(-1) }
}

// Begin is told that a command starts. One that is asked to destroy has named every outage.
func (w *Watch) Begin(destroys bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.commands++
	w.destroying = w.destroying || destroys
}

// End is told that a command has ended, and reports whether that ended the run.
func (w *Watch) End(succeeded bool) (idle bool) {
	w.mu.Lock()
	w.commands--
	idle = w.commands == 0
	w.mu.Unlock()
	if idle {
		w.judge(succeeded)
	}
	return idle
}

func (w *Watch) judge(succeeded bool) {
	var outages []Outage
	for _, t := range w.allTraces() {
		outages = append(outages, t.judge(succeeded)...)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	seen := map[string]bool{}
	for _, o := range outages {
		switch i := slices.Index(w.expected, o.Subject); {
		case seen[o.Subject]:
		case i >= 0:
			w.expected = slices.Delete(w.expected, i, i+1)
		case !w.destroying && w.allowed[o.Subject] == 0:
			before := w.journal.All()[:o.after]
			w.unnamed = append(w.unnamed, fmt.Errorf("outage: %s %s\nIf the scenario wants that, call sb.Watch.Expect(%q) first. It came after:\n%s",
				o.Subject, o.Why, o.Subject, before[max(0, len(before)-8):]))
		}
		seen[o.Subject] = true
	}
	w.destroying = false
}

// Err returns the outages that nobody named, each only once.
func (w *Watch) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := errors.Join(w.unnamed...)
	w.unnamed = nil
	return err
}

// Close ends the last run, and adds to Err the outages that were expected and never came.
func (w *Watch) Close() error {
	w.judge(false)
	err := w.Err()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, subject := range w.expected {
		err = errors.Join(err, fmt.Errorf("the scenario expected an outage of %s, and there was none", subject))
	}
	return err
}
