package main

import (
	"encoding/json"
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
	"github.com/standpat/standpat/test/story"
)

// upgrade moves to clouds of its own, whose firewalls run the simulated PAN-OS.
func (d *demo) upgrade() {
	d.sb = sandbox.Open(d.owner)
	hub := story.NewUpgrade(skipper{d.owner}, d.sb, story.UpgradeOptions{})
	d.file = hub.File
	block(d.sb.Read(d.file))
	prompt("standpat apply -f " + d.file + " --auto-approve")
	d.sb.Standpat("apply", "-f", d.file, "--auto-approve").Want(0)
	d.showPANOS()

	traffic := watch.Connections(d.sb.Compute, story.Drain)
	d.edit(func(*sandbox.Sandbox) { hub.SetImage(story.NextImage) })
	d.standpat(0, "redeploy", "-f", d.file, "fleet/edge")
	showUpgradeSteps(d.standpat(0, "apply", "-f", d.file, "--rolling", "--auto-approve"))
	d.showPANOS()

	counts, lost := traffic.Stop(), d.sb.PANOS.Credits().Lost
	section("What the upgrade cost", []string{
		row("Connections opened", fmt.Sprint(counts.Opened)),
		row("Connections failed", fmt.Sprint(counts.Failed)),
		row("Connections cut", fmt.Sprint(counts.Cut)),
		row("Credits lost", fmt.Sprint(lost)),
	})
	if counts.Failed+counts.Cut+lost > 0 {
		d.owner.Fatalf("the upgrade did harm: %s", strings.Join(traffic.Troubles(), "; "))
	}
}

// A skipper ends the demo early, and in good order, on a machine that cannot simulate PAN-OS.
type skipper struct{ sandbox.Owner }

func (skipper) Skip(why ...any) {
	block("This chapter is left out: " + fmt.Sprint(why...))
	runtime.Goexit()
}

func (d *demo) showPANOS() {
	rows := []string{"FIREWALL\tPAN-OS\tSERIAL\tPRIVATE IPS\tGROUP"}
	for _, vm := range d.sb.Compute.Instances() {
		state := d.sb.PANOS.Firewall(vm.Name)
		rows = append(rows, row(vm.Name, state.Version, state.Serial, strings.Join(vm.PrivateIPs, " "), strings.Join(vm.Groups, " ")))
	}
	section("Compute Engine and PAN-OS", rows)
}

// upgradeSteps has the words for the last part of a path in the journal.
var upgradeSteps = map[string]string{
	"removeInstances": "leaves its group, and drains",
	"deactivate":      "gives its licence back",
	"instances":       "is created",
	"licensed":        "gets a licence",
	"restarts":        "restarts",
	"ready":           "is ready",
	"addInstances":    "joins its group",
}

func showUpgradeSteps(log journal.Entries) {
	var rows []string
	for _, e := range log {
		var body struct {
			Name      string
			Instances []struct{ Instance string }
		}
		_ = json.Unmarshal([]byte(e.Body), &body) // Only Google's calls have one.
		vm, step := body.Name, upgradeSteps[path.Base(e.Path)]
		switch {
		case e.Service == panos.Service:
			vm = path.Dir(e.Path)
		case len(body.Instances) > 0:
			vm = path.Base(body.Instances[0].Instance)
		case e.Method == "DELETE":
			vm, step = path.Base(e.Path), "is deleted"
		}
		if step != "" {
			rows = append(rows, row(vm, step))
		}
	}
	section("What the simulators saw, in order", rows)
}
