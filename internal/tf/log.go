package tf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	"time"
)

// quietFor is how long a command may run without news. Terraform has some every 10 seconds of an apply.
const quietFor = 20 * time.Second

// A log reads Terraform's machine-readable output. Unlike the text, that is never wrapped, so a
// secret in it stays in one piece and can be found.
type log struct {
	errors  []diagnostic
	partial []byte      // the start of a line
	writes  func(Write) // nil unless somebody follows them

	mu       sync.Mutex
	progress func(string) // nil once closed
	quiet    *time.Timer
}

// A Write is what Terraform says of one resource while it creates, updates or deletes it.
type Write struct {
	Resource string // its address
	Done     bool   // the write has succeeded; a replacement is two writes
	Line     string // in Terraform's own words
}

type diagnostic struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Address  string `json:"address"`
}

func newLog(command string, progress func(string)) *log {
	l := &log{progress: progress}
	started := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.quiet = time.AfterFunc(quietFor, func() {
		l.say(fmt.Sprintf("Terraform's %s is still running (%s)", command, time.Since(started).Round(time.Second)))
	})
	return l
}

func (l *log) say(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.progress != nil {
		l.progress(line)
		l.quiet.Reset(quietFor)
	}
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress = nil
	l.quiet.Stop()
}

// Write takes the output in pieces of any size.
func (l *log) Write(piece []byte) (int, error) {
	for part := range bytes.Lines(piece) {
		if l.partial = append(l.partial, part...); bytes.HasSuffix(part, []byte("\n")) {
			l.read(l.partial)
			l.partial = l.partial[:0]
		}
	}
	return len(piece), nil
}

func (l *log) read(line []byte) {
	var entry struct {
		Type       string     `json:"type"`
		Message    string     `json:"@message"`
		Diagnostic diagnostic `json:"diagnostic"`
		Hook       struct {
			Action   string `json:"action"`
			Resource struct {
				Address string `json:"addr"`
			} `json:"resource"`
		} `json:"hook"`
	}
	_ = json.Unmarshal(line, &entry) // a line of plain text has no type
	switch entry.Type {
	case "apply_start", "apply_progress", "apply_complete", "apply_errored":
		if entry.Hook.Action != "read" && l.writes != nil {
			l.quiet.Reset(quietFor)
			l.writes(Write{Resource: entry.Hook.Resource.Address, Done: entry.Type == "apply_complete", Line: entry.Message})
		}
	case "diagnostic":
		if entry.Diagnostic.Severity == "error" {
			l.errors = append(l.errors, entry.Diagnostic)
		} else if !ofTargeting[entry.Diagnostic.Summary] {
			l.say(entry.Message)
		}
	}
}

// ofTargeting has the warnings that only say that a plan is partial. Some steps are so on purpose, and the guard refuses any other.
var ofTargeting = map[string]bool{"Resource targeting is in effect": true, "Applied changes may be incomplete": true}
