package tf

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/standpat/standpat/internal/text/escape"
)

// maxErrors keeps one cause, such as a spent quota, from being repeated for a thousand rules.
const maxErrors = 5

var lockInfo = regexp.MustCompile(`(?m)^\s*(ID|Who|Created):[ \t]*(.*)$`)

// A Failure is the error of a Terraform command that standpat has no better words for.
type Failure struct {
	Command string
	Faults  []Fault
	message string
}

// A Fault is an error that Terraform blames on a resource.
type Fault struct {
	Resource string // its address
	Text     string
}

func (f *Failure) Error() string { return f.message }

// explain returns the error for a failed command. What it printed as text counts if its log has no errors.
func (d *Dir) explain(command string, diagnostics []diagnostic, printed string) error {
	failure := &Failure{Command: command}
	var said []string
	for _, diagnostic := range diagnostics {
		text := strings.TrimSpace(diagnostic.Summary + "\n" + diagnostic.Detail)
		if diagnostic.Address != "" {
			failure.Faults = append(failure.Faults, Fault{escape.Terminal(diagnostic.Address), d.secrets.redact(text)})
			text = diagnostic.Address + ": " + text
		}
		said = append(said, text)
	}
	if len(said) > maxErrors {
		said = append(said[:maxErrors], fmt.Sprintf("... and %d more errors", len(said)-maxErrors))
	}
	if len(said) == 0 {
		said = []string{printed}
	}
	text := d.secrets.redact(strings.Join(said, "\n"))

	switch {
	case strings.Contains(text, "Error acquiring the state lock"):
		return d.locked(text)
	case strings.Contains(text, "Saved plan is stale"), strings.Contains(text, "Saved plan does not match the given state"):
		return errors.New("the plan is stale, because another run has changed the state since it was made; plan again")
	}
	failure.message = fmt.Sprintf("Terraform's %s failed:\n%s", command, indent(text))
	return failure
}

// Command returns the start of a command line with which a user runs Terraform on the stack.
func (d *Dir) Command() string {
	program := d.tool.Binary
	if found, _ := exec.LookPath(filepath.Base(program)); found == program {
		program = filepath.Base(program)
	}
	return escape.Shell(program) + " -chdir=" + escape.Shell(d.stack)
}

func (d *Dir) locked(text string) error {
	info := map[string]string{}
	for _, match := range lockInfo.FindAllStringSubmatch(text, -1) {
		info[match[1]] = strings.TrimSpace(match[2])
	}
	const wait = "wait for it to end and run this again, or pass --lock-timeout"
	switch kind := d.Config.Backend().Type; {
	case strings.Contains(text, "already locked") && kind == "pg":
		// PostgreSQL does not know who holds a lock, and Terraform prints the asker's own details.
		return fmt.Errorf("another run holds the lock on %s; %s", d.Location(), wait)
	case info["ID"] == "":
		return fmt.Errorf("%s could not be locked; if another run holds it, %s:\n%s", d.Location(), wait, indent(text))
	case kind == "local":
		return fmt.Errorf("another run holds the lock on %s (%s, since %s); %s", d.Location(), info["Who"], info["Created"], wait)
	}
	return fmt.Errorf("another run holds the lock on %s (%s, since %s); %s. If that run is dead: %s force-unlock %s",
		d.Location(), info["Who"], info["Created"], wait, d.Command(), info["ID"])
}

func indent(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, "  "+line)
		}
	}
	return strings.Join(lines, "\n")
}

// A redactor takes secrets out of text. Terraform hides them in what it says itself, but a
// provider's error often quotes the request or the API's answer.
type redactor struct {
	mu    sync.Mutex
	forms []string // longest first, so that no secret is broken up by a shorter one inside it
}

// A shorter line of a secret, such as a brace, would hide more than itself.
const minSecretLine = 8

func (r *redactor) add(secret string) {
	if strings.TrimSpace(secret) == "" {
		return
	}
	forms := []string{secret, strings.TrimSpace(secret), url.QueryEscape(secret), url.PathEscape(secret)}
	for line := range strings.Lines(secret) { // a message may quote one line of a key or a script
		if line = strings.TrimSpace(line); len(line) >= minSecretLine {
			forms = append(forms, line)
		}
	}
	// A OneFlow request is JSON inside JSON, and an error may quote that once more.
	for range 3 {
		for _, form := range slices.Clone(forms) {
			forms = append(forms, quoted(form, true), quoted(form, false))
		}
		forms = slices.Compact(slices.Sorted(slices.Values(forms)))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forms = append(r.forms, forms...)
	slices.SortFunc(r.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.forms = slices.Compact(r.forms)
}

// quoted returns text as it stands between the quotes of a JSON string.
func quoted(text string, escapeHTML bool) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return b.String()[1 : b.Len()-2]
}

// redact also spells out the control characters with which a name could rewrite the terminal.
func (r *redactor) redact(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var pairs []string
	for _, form := range r.forms {
		pairs = append(pairs, form, "(sensitive)")
	}
	lines := strings.Split(strings.NewReplacer(append(pairs, "\t", " ", "\r", "")...).Replace(text), "\n")
	for i, line := range lines {
		lines[i] = escape.Terminal(line)
	}
	return strings.Join(lines, "\n")
}
