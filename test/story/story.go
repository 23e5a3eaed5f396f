// Package story holds one environment and the edits that are made to it. The demo
// tells the story and a scenario checks it, so that the two cannot drift apart.
package story

import (
	_ "embed"
	"strings"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

// File is the name of the environment in the sandbox.
const File = "dev.yaml"

//go:embed dev.yaml
var config string

// Begin writes two firewalls, a template with two services, and a policy of 11 rules on a router's port.
func Begin(sb *sandbox.Sandbox) {
	sb.Write(File, strings.Replace(config, "ROUTER_PORT", sb.Neutron.CreatePort(), 1))
}

// EditAndGrow changes the image, edits the template and adds a third firewall.
func EditAndGrow(sb *sandbox.Sandbox) {
	const last = "        fw-b: {zone: us-east1-c}\n"
	sb.Edit(File,
		compute.OldImage, compute.NewImage,
		"cardinality: 2", "cardinality: 3",
		last, last+"        fw-c: {zone: us-east1-d}\n",
	)
}

// Bump asks for a redeploy of fw-a and shop-eu.
func Bump(sb *sandbox.Sandbox) {
	sb.Edit(File,
		"fw-a: {zone: us-east1-b}", "fw-a: {zone: us-east1-b, redeploy: r2}",
		"shop-eu: {template: shop}", "shop-eu: {template: shop, redeploy: r2}",
	)
}

// RewriteRules inserts no-smb, moves ping, edits ssh and removes ftp.
func RewriteRules(sb *sandbox.Sandbox) {
	telnet := ruleLine(sb, "no-telnet")
	sb.Edit(File,
		telnet, telnet+"        - {name: no-smb, action: deny, protocol: tcp, destination_port: 445}\n",
		"198.51.100.0/24", "198.51.100.0/25",
		ruleLine(sb, "ftp"), "",
	)
	MoveRule(sb, "ping", "https")
}

// MoveRule puts a rule directly before another.
func MoveRule(sb *sandbox.Sandbox, name, before string) {
	moved, anchor := ruleLine(sb, name), ruleLine(sb, before)
	sb.Edit(File, moved, "", anchor, moved+anchor)
}

func ruleLine(sb *sandbox.Sandbox, name string) string {
	for line := range strings.Lines(sb.Read(File)) {
		if strings.Contains(line, "{name: "+name+", action:") {
			return line
		}
	}
	panic("the story has no rule " + name)
}
