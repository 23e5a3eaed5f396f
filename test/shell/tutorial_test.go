package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(console|diff)\n(.*?)^```")
	// What the sandbox itself adds to a command's output: an exit code that is not 0, or an outage.
	remark = regexp.MustCompile(`(?m)^\[(exit code|the sandbox saw).*`)
	// What differs from run to run: times, counts of progress, refusal IDs and public addresses.
	varying = regexp.MustCompile(`\b[\dm.]+s\b|\(\d+ of \d+\)|\b[0-9a-f]{12}\b|\b192\.0\.2\.\d+`)
)

// TestTutorial types the tutorial's commands into the shell of make sandbox, and makes its edits.
func TestTutorial(t *testing.T) {
	sb := sandbox.NewExtended(t)
	shell := openShell(t, sb)
	config := filepath.Join(strings.TrimSpace(shell.run("pwd")), "config/environments/dev.yaml")

	for _, block := range codeBlock.FindAllStringSubmatch(sb.Read(sb.Checkout("docs/tutorial.md")), -1) {
		if block[1] == "diff" {
			sb.Edit(config, sideOf(block[2], '-'), sideOf(block[2], '+'))
			continue
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			printed := shell.run(command)
			t.Logf("$ %s\n%s", command, printed)
			if got, want := remark.FindAllString(printed, -1), remark.FindAllString(shown, -1); !slices.Equal(got, want) {
				t.Fatalf("%s ended with %q, and the tutorial shows %q", command, got, want)
			}
			for line := range strings.Lines(shown) {
				if !slices.ContainsFunc(strings.Split(printed, "\n"), func(other string) bool { return resembles(other, line) }) {
					t.Errorf("%s prints nothing like: %s", command, line)
				}
			}
		}
	}
	if printed := shell.run("cdktf --version"); remark.MatchString(printed) {
		t.Errorf("cdktf does not run: %s", printed)
	}
	shell.exit()
}

// sideOf returns a diff's old text for '-' and its new text for '+'. In the file a comment may follow the last line.
func sideOf(diff string, sign byte) string {
	var text strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] == sign || line[0] == ' ' {
			text.WriteString(line[1:])
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// resembles lets a message be reworded a little. The printed line must have every name and number of
// the shown one, and three quarters of its words. An ellipsis stands for anything.
func resembles(printed, shown string) bool {
	has, wanted := wordsOf(printed), wordsOf(shown)
	missing := slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return slices.Contains(has, word) })
	return len(missing) <= len(wanted)/4 && !strings.ContainsAny(strings.Join(missing, ""), "/-0123456789")
}

func wordsOf(line string) []string {
	return strings.FieldsFunc(varying.ReplaceAllString(line, ""), func(r rune) bool { return strings.ContainsRune(" \n.,:;()", r) })
}

// A session is the running program, with pipes in place of a terminal.
type session struct {
	t       *testing.T
	program *exec.Cmd
	tmp     string // its TMPDIR
	keys    io.Writer
	screen  *bufio.Reader
}

func openShell(t *testing.T, sb *sandbox.Sandbox) *session {
	s := &session{t: t, program: exec.Command(sb.Build("test/shell")), tmp: sb.Path("../tmp")}
	s.program.Env = append(os.Environ(), "TMPDIR="+s.tmp, "TERM=dumb", "LC_ALL=C")
	s.program.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // or bash would take the terminal that the test runs in
	var err error
	if s.keys, err = s.program.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	screen, err := s.program.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	s.screen, s.program.Stderr = bufio.NewReader(screen), s.program.Stdout
	if err := s.program.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { // Both fail if it has exited.
		_ = s.program.Process.Signal(syscall.SIGTERM)
		_ = s.program.Wait()
	})
	s.untilPrompt()
	s.run("set +o emacs") // Line editing would echo each command.
	return s
}

// run types a command, and returns what it printed.
func (s *session) run(command string) string {
	if _, err := io.WriteString(s.keys, command+"\n"); err != nil {
		s.t.Fatal(err)
	}
	return s.untilPrompt()
}

func (s *session) untilPrompt() string {
	var printed strings.Builder
	for !strings.HasSuffix(printed.String(), prompt) {
		word, err := s.screen.ReadString(' ')
		if printed.WriteString(word); err != nil {
			s.t.Fatalf("the shell has ended:\n%s", &printed)
		}
	}
	return strings.TrimSuffix(printed.String(), prompt)
}

// exit leaves the shell while a job runs, which must leave nothing behind.
func (s *session) exit() {
	s.run("sleep 600 &")
	if _, err := io.WriteString(s.keys, "exit\n"); err != nil {
		s.t.Fatal(err)
	}
	last, _ := io.ReadAll(s.screen) // It ends once the job has.
	if err := s.program.Wait(); err != nil {
		s.t.Errorf("%v\n%s", err, last)
	}
	if left, err := os.ReadDir(s.tmp); err != nil || len(left) > 0 {
		s.t.Errorf("the sandbox left %v behind: %v", left, err)
	}
}
