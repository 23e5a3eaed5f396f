package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// askConsole is the command clouds. It passes its arguments on to the sandbox, and returns its exit code.
func askConsole(address string, args []string) int {
	response, err := http.PostForm(address, url.Values{"arg": args})
	if err != nil {
		fmt.Fprintln(os.Stderr, "clouds: the sandbox is gone:", err)
		return 1
	}
	defer response.Body.Close()
	out, code := os.Stdout, 0
	if response.StatusCode != http.StatusOK {
		out, code = os.Stderr, 1
	}
	_, _ = io.Copy(out, response.Body)
	return code
}

// A console answers the command clouds. It shows what a cloud's own console would, and causes faults.
type console struct {
	sb *sandbox.Sandbox

	mu     sync.Mutex
	out    io.Writer    // of the command that is being answered
	logged journal.Mark // where the log was last read to
}

func newConsole(sb *sandbox.Sandbox) *console {
	sb.Compute.EmptyProject("my-project") // the one that standpat init writes
	sb.Neutron.CreatePort()
	sb.Watch.Begin(false)
	return &console{sb: sb}
}

// close forgets the outages of the last command, which are no failure of the sandbox.
func (c *console) close() { _ = c.sb.Watch.Close() }

// A command is what may follow the word clouds.
type command struct {
	name, operand, help string
	run                 func(c *console, operand string) error
}

var commands = []command{
	{"show", "", "show what the clouds hold, as clouds alone does", (*console).show},
	{"log", "", "list the API writes since you last asked", (*console).log},
	{"stop", "VM", "stop a firewall's VM by hand", onVM(func(sb *sandbox.Sandbox, vm string) bool { return sb.Compute.StopInstance(vm) })},
	{"start", "VM", "start it again", onVM(func(sb *sandbox.Sandbox, vm string) bool { return sb.Compute.StartInstance(vm) })},
	{"delete", "VM", "delete it by hand", onVM(func(sb *sandbox.Sandbox, vm string) bool { return sb.Compute.DeleteInstance(vm) })},
	{"hang", "VM", "keep it running, but make it pass no traffic", onVM(func(sb *sandbox.Sandbox, vm string) bool { return sb.Compute.SetSick(vm, true) })},
	{"fail", "TEXT", "refuse each API write whose path has that text, such as instances", (*console).failWrites},
	{"fail-services", "", "make new OneFlow services fail to deploy", (*console).failServices},
	{"fail-agent", "", "make Neutron's firewall agent fail", (*console).failAgent},
	{"heal", "", "end every hang and failure", (*console).heal},
}

func (c *console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var answer strings.Builder
	columns := tabwriter.NewWriter(&answer, 0, 0, 2, ' ', 0)
	c.out = columns
	err := r.ParseForm()
	if err == nil {
		err = c.answer(r.Form["arg"])
	}
	if err != nil {
		http.Error(w, "clouds: "+err.Error(), http.StatusBadRequest)
		return
	}
	columns.Flush()
	fmt.Fprint(w, answer.String())
}

func (c *console) answer(args []string) error {
	switch {
	case len(args) == 0:
		return c.show("")
	case slices.Contains([]string{"help", "--help", "-h"}, args[0]):
		for _, known := range commands {
			c.row("clouds "+known.name+" "+known.operand, known.help)
		}
		return nil
	case args[0] == "prompt" && len(args) == 2:
		c.beforePrompt(args[1])
		return nil
	}
	for _, known := range commands {
		switch {
		case known.name != args[0]:
		case len(args) != len(strings.Fields(known.name+" "+known.operand)):
			return fmt.Errorf("type it as: clouds %s %s", known.name, known.operand)
		default:
			return known.run(c, args[len(args)-1])
		}
	}
	return fmt.Errorf("%q is not a command; clouds help lists them", args[0])
}

// row writes a line, whose cells line up with those of the lines around it.
func (c *console) row(cells ...string) { fmt.Fprintln(c.out, strings.Join(cells, "\t")) }

// beforePrompt tells of the outages that the last command caused, and lets new VMs finish booting.
func (c *console) beforePrompt(exitCode string) {
	c.sb.Watch.End(exitCode == "0")
	c.sb.Compute.Idle()
	c.sb.Watch.Begin(false)
	if err := c.sb.Watch.Err(); err != nil {
		for line := range strings.Lines(err.Error()) {
			if strings.HasPrefix(line, "outage: ") { // the other lines are for a test's author
				c.row("[the sandbox saw an " + strings.TrimSpace(line) + "]")
			}
		}
	}
	if exitCode != "0" {
		c.row("[exit code " + exitCode + "]")
	}
}

func (c *console) log(string) error {
	entries := c.sb.Journal.Since(c.logged)
	c.logged += journal.Mark(len(entries))
	if len(entries) == 0 {
		c.row("No writes.")
	}
	fmt.Fprint(c.out, entries)
	return nil
}

func onVM(act func(sb *sandbox.Sandbox, vm string) bool) func(*console, string) error {
	return func(c *console, vm string) error {
		if !act(c.sb, vm) {
			return errors.New("that did not work on a VM named " + vm + "; run clouds to see the VMs and their states")
		}
		return nil
	}
}

func (c *console) failWrites(text string) error {
	c.sb.Journal.Fail(journal.Match{Path: regexp.QuoteMeta(text)}, http.StatusForbidden)
	return nil
}

func (c *console) failServices(string) error {
	c.sb.OneFlow.SetFault(oneflow.DeploymentFails)
	return nil
}

func (c *console) failAgent(string) error {
	c.sb.Neutron.SetAgentFailing(true)
	return nil
}

func (c *console) heal(string) error {
	c.sb.Journal.ClearFaults()
	c.sb.OneFlow.SetFault(oneflow.NoFault)
	c.sb.Neutron.SetAgentFailing(false)
	for _, vm := range c.sb.Compute.Instances() {
		c.sb.Compute.SetSick(vm.Name, false)
	}
	return nil
}
