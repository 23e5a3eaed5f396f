// Package journal records, in one order, what every simulator of a sandbox was
// asked to write, and makes chosen calls fail or hang. It knows no cloud's API.
package journal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Event is the Method of an entry that a simulator added itself.
const Event = "EVENT"

// An Entry is one API call, or one event inside a simulator.
type Entry struct {
	Service string
	Method  string // the HTTP method, or Event
	Path    string // the URL's path, or what the event was
	Query   string
	Body    string // the request's body, or the event's detail
	Status  int    // 0 for an event, and while a call is being served
	Read    bool   // the call changes nothing, so it is not recorded
}

func (e Entry) String() string {
	if e.Method == Event {
		return strings.TrimSpace(fmt.Sprintf("%s: %s %s", e.Service, e.Path, e.Body))
	}
	return fmt.Sprintf("%s %s %s -> %d", e.Service, e.Method, e.Path, e.Status)
}

// A Match selects entries. An empty field selects anything, except that events
// are selected only by Method: Event, and reads only by Read.
type Match struct {
	Service string
	Method  string
	Path    string // a regular expression, unanchored
	Body    string // a substring
	Read    bool   // select reads instead of writes; only a fault ever sees one
}

func (m Match) compile() func(Entry) bool {
	path := regexp.MustCompile(m.Path)
	return func(e Entry) bool {
		return (m.Service == "" || m.Service == e.Service) &&
			(m.Method == e.Method || m.Method == "" && e.Method != Event) &&
			m.Read == e.Read &&
			path.MatchString(e.Path) &&
			strings.Contains(e.Body, m.Body)
	}
}

// Entries is a stretch of a journal, oldest first.
type Entries []Entry

// Filter returns the entries that m selects.
func (es Entries) Filter(m Match) Entries {
	selects := m.compile()
	return slices.DeleteFunc(slices.Clone(es), func(e Entry) bool { return !selects(e) })
}

// Index returns the position of the first entry that m selects, or -1.
func (es Entries) Index(m Match) int { return slices.IndexFunc(es, m.compile()) }

// Writes returns the calls without the events.
func (es Entries) Writes() Entries { return es.Filter(Match{}) }

// InOrder reports whether each match selects an entry, and the first entry of
// each comes after the first entry of the match before it.
func (es Entries) InOrder(ms ...Match) bool {
	last := -1
	for _, m := range ms {
		i := es.Index(m)
		if i <= last {
			return false
		}
		last = i
	}
	return true
}

// String lists the entries one to a line.
func (es Entries) String() string {
	var b strings.Builder
	for _, e := range es {
		fmt.Fprintln(&b, e)
	}
	return b.String()
}

// A Mark is a position in a journal. The zero Mark is its start.
type Mark int

// A Journal is safe for concurrent use. Its zero value is empty and ready.
type Journal struct {
	mu      sync.Mutex
	entries Entries
	faults  []*Fault

	turn      sync.Mutex // held while a write is served and observed
	observers []func(service string, beforeWrite bool)
}

// Observe has f called before and after each write, with no other write under way, and soon after each event.
func (j *Journal) Observe(f func(service string, beforeWrite bool)) {
	j.turn.Lock()
	defer j.turn.Unlock()
	j.observers = append(j.observers, f)
}

func (j *Journal) notify(service string, beforeWrite bool) {
	for _, f := range j.observers {
		f(service, beforeWrite)
	}
}

// Event records something that happened inside a simulator, such as a push to an agent.
func (j *Journal) Event(service, what, detail string) {
	j.add(Entry{Service: service, Method: Event, Path: what, Body: detail})
	go func() { // The simulator is still locked, and an observer will look at it.
		j.turn.Lock()
		defer j.turn.Unlock()
		j.notify(service, false)
	}()
}

// Mark returns the present position.
func (j *Journal) Mark() Mark {
	j.mu.Lock()
	defer j.mu.Unlock()
	return Mark(len(j.entries))
}

// Since returns what was recorded after m.
func (j *Journal) Since(m Mark) Entries {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.entries[m:])
}

// All returns everything that was recorded.
func (j *Journal) All() Entries { return j.Since(0) }

func (j *Journal) add(e Entry) (index int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, e)
	return len(j.entries) - 1
}

func (j *Journal) setStatus(index, status int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries[index].Status = status
}
