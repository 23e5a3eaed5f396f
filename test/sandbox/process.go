package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// patience is far beyond any honest run. It turns a hang into a failure that shows the output.
const patience = 8 * time.Minute

// A Command is a program that is ready to run in a sandbox.
type Command struct {
	Dir   string    // the sandbox's folder, unless changed
	Env   []string  // laid over the sandbox's environment
	Stdin io.Reader // empty, unless set

	sb      *Sandbox
	program string
	args    []string
}

// Command prepares a program: standpat, terraform, cdktf, a path, or a name on the PATH.
func (sb *Sandbox) Command(program string, args ...string) *Command {
	return &Command{Dir: sb.Dir, sb: sb, program: sb.Program(program), args: args}
}

// Run starts the command and waits for it.
func (c *Command) Run() Result {
	c.sb.owner.Helper()
	return c.Start().Wait()
}

// Start runs the command in the background. It is killed if it outlives the sandbox's owner.
func (c *Command) Start() *Process {
	c.sb.owner.Helper()
	p := &Process{sb: c.sb, cmd: exec.Command(c.program, c.args...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = c.sb.Path(c.Dir), append(c.sb.Environ(), c.Env...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = c.Stdin, &p.stdout, &p.stderr
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.WaitDelay = 2 * time.Second // An orphan may keep the pipes open.

	mark, started := c.sb.Journal.Mark(), time.Now()
	c.sb.Watch.Begin(slices.Contains(c.args, "destroy") || slices.Contains(c.args, "-destroy"))
	c.sb.check(p.cmd.Start())
	c.sb.owner.Cleanup(p.Kill)
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // The exit code says the same.
		state := p.cmd.ProcessState
		p.result = Result{
			Code: state.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String(),
			Journal: c.sb.Journal.Since(mark), CPU: state.UserTime() + state.SystemTime(), PeakMB: PeakMB(state),
			wall: time.Since(started), command: p.String(), owner: c.sb.owner,
		}
		if c.sb.Watch.End(state.Success()) {
			c.sb.Compute.Idle()
		}
	}()
	return p
}

// A Process is a command that has started.
type Process struct {
	sb             *Sandbox
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
	result         Result // set once done is closed
}

func (p *Process) String() string {
	return strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args[1:]...), " ")
}

// Output returns what the process has printed so far: standard output, then standard error.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Wait returns once the process has ended, having caused no outage that the scenario did not name.
func (p *Process) Wait() Result {
	p.sb.owner.Helper()
	return p.WaitUpTo(patience)
}

// WaitUpTo is [Process.Wait] for a run that is known to take long.
func (p *Process) WaitUpTo(patience time.Duration) Result {
	p.sb.owner.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.sb.owner.Fatalf("%s still runs after %s:\n%s", p, patience, p.Output())
	}
	p.sb.owner.Logf("%s: exit %d, %.1f s CPU in %.1f s", p, p.result.Code, p.result.CPU.Seconds(), p.result.wall.Seconds())
	if err := p.sb.Watch.Err(); err != nil {
		p.sb.owner.Fatalf("%v\n%s", err, p.result)
	}
	return p.result
}

// WaitForFault returns once the fault has caught a call. The process must not end before that.
func (p *Process) WaitForFault(f *journal.Fault) {
	p.sb.owner.Helper()
	p.waitUntil("a call for the fault", func() bool { return closed(f.Caught()) })
}

// Meets returns true once the fault has caught a call, and false if the process ends without that.
func (p *Process) Meets(f *journal.Fault) bool {
	p.sb.owner.Helper()
	p.waitUntil("a call for the fault, and never ended", func() bool { return closed(f.Caught()) || closed(p.done) })
	return !closed(p.done)
}

// WaitForOutput returns once the process has printed text. It must not end before that.
func (p *Process) WaitForOutput(text string) {
	p.sb.owner.Helper()
	p.waitUntil(fmt.Sprintf("the output %q", text), func() bool { return strings.Contains(p.Output(), text) })
}

func (p *Process) waitUntil(what string, happened func() bool) {
	p.sb.owner.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		over := closed(p.done) || time.Now().After(deadline)
		if happened() {
			return
		}
		if over {
			p.sb.owner.Fatalf("%s never gave %s:\n%s", p, what, p.Output())
		}
	}
}

// Interrupt does what Ctrl-C does in a terminal: it signals the whole process group.
func (p *Process) Interrupt() {
	p.sb.owner.Helper()
	p.sb.check(syscall.Kill(-p.cmd.Process.Pid, syscall.SIGINT))
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(sig syscall.Signal) {
	p.sb.owner.Helper()
	p.sb.check(p.cmd.Process.Signal(sig))
}

// Kill ends the process and all that it started, as the loss of its machine would.
func (p *Process) Kill() {
	if closed(p.done) {
		return
	}
	// Terraform may lead a group of its own, and its providers outlive it.
	for _, pid := range append(descendants(p.cmd.Process.Pid), -p.cmd.Process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended meanwhile.
	}
	<-p.done
}

// descendants lists a process and those below it, parents first. Without ps that is the process alone.
func descendants(root int) []int {
	table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	children := map[int][]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// A Result is what a command did.
type Result struct {
	Code           int // -1 if a signal ended it
	Stdout, Stderr string
	Journal        journal.Entries // what the clouds recorded while it ran
	CPU            time.Duration   // of the process and those that it waited for
	PeakMB         float64         // the memory of the largest of them

	wall    time.Duration
	command string
	owner   Owner
}

// PeakMB returns the most memory that an ended process had, or any one that it waited for.
func PeakMB(ended *os.ProcessState) float64 {
	const kilobyte = 1024
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / kilobyte
	if runtime.GOOS == "darwin" { // it counts in bytes
		return peak / kilobyte
	}
	return peak
}

// Output returns standard output, then standard error.
func (r Result) Output() string { return r.Stdout + r.Stderr }

func (r Result) String() string {
	return fmt.Sprintf("%s: exit %d\n--- stdout\n%s--- stderr\n%s--- journal\n%s", r.command, r.Code, r.Stdout, r.Stderr, r.Journal)
}

// Want requires the exit code, and each text somewhere in the output. Runs of white
// space count as equal, because Terraform wraps its messages.
func (r Result) Want(code int, texts ...string) Result {
	r.owner.Helper()
	var problems []error
	if r.Code != code {
		problems = append(problems, fmt.Errorf("want exit %d", code))
	}
	unwrap := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for _, text := range texts {
		if !strings.Contains(unwrap(r.Output()), unwrap(text)) {
			problems = append(problems, fmt.Errorf("want %q in the output", text))
		}
	}
	if problems != nil {
		r.owner.Fatalf("%v\n%s", errors.Join(problems...), r)
	}
	return r
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
