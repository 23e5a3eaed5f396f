package main

import (
	"fmt"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/story"
)

// A chapter starts from the config and the clouds as the one before left them.
type chapter struct {
	title, text string
	tell        func(*demo)
}

var chapters = []chapter{
	{
		"Deploy",
		"Two VM-Series firewalls, a OneFlow template with two services, and a policy of 11 rules.",
		func(d *demo) {
			story.Begin(d.sb)
			block(d.sb.Read(story.File))
			d.deploy()
			d.showFirewalls()
			d.showServices()
			d.showPolicy()
		},
	},
	{
		"Edit, and destroy nothing",
		"A new image and an edited template apply to what is created from now on. What runs is left alone.",
		func(d *demo) {
			d.edit(story.EditAndGrow)
			d.deploy()
			d.showFirewalls()
			d.showServices()
		},
	},
	{
		"Redeploy with one line",
		"A suffix rebuilds one firewall or service from the current config. The firewall keeps its\n" +
			"addresses and its group. The new service runs before the old one stops.",
		func(d *demo) {
			d.edit(story.Bump)
			log := d.deploy()
			d.showFirewalls()
			d.showServices()
			showServiceEvents(log)
		},
	},
	{
		"Change the rules in one step",
		"One rule is inserted, one moved, one edited and one removed. The firewall agent gets the new\n" +
			"list at once, and never a list in between.",
		func(d *demo) {
			mark := d.sb.Journal.Mark()
			d.edit(story.RewriteRules)
			d.deploy()
			d.showPolicy()
			fmt.Printf("\n  Pushes to the agent: %d\n", len(d.sb.Neutron.Pushes(mark)))
		},
	},
	{
		"See what a reorder does, before it is applied",
		"Swapping dns and ntp changes nothing. Moving https above block-lab lets the lab in.",
		func(d *demo) {
			for _, move := range []struct {
				rule, before string
				exit         int
			}{{"ntp", "dns", 0}, {"https", "block-lab", 2}} {
				d.edit(func(sb *sandbox.Sandbox) { story.MoveRule(sb, move.rule, move.before) })
				d.standpat(move.exit, "policy", "diff", previous, story.File)
				d.undo()
			}
		},
	},
	{
		"Refuse what was not asked for",
		"Terraform cannot hold back a new zone: it would destroy the firewall. The guard stops that.",
		func(d *demo) {
			d.edit(func(sb *sandbox.Sandbox) { sb.Edit(story.File, "us-east1-c", "us-east1-b") })
			log := d.standpat(3, "apply", "-f", story.File, "--stack", "vmseries", "--auto-approve")
			fmt.Printf("\n  API writes: %d\n", len(log.Writes()))
			d.undo()
		},
	},
	{
		"Upgrade a hub, and lose no connection",
		"A new project has two firewalls behind load balancers, and their PAN-OS is simulated too. Each is drained,\n" +
			"delicensed, replaced and found ready before it gets traffic again. Connections are opened all the while,\n" +
			"and each lasts as long as the drain, which is one second here.",
		(*demo).upgrade,
	},
}
