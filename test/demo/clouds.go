package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// The tables are read from the simulators, not from the config or from state.

func (d *demo) showFirewalls() {
	rows := []string{"FIREWALL\tIMAGE\tPRIVATE IPS\tPUBLIC IP\tGROUP\t"}
	for _, vm := range d.sb.Compute.Instances() {
		rows = append(rows, row(vm.Name, vm.Image, strings.Join(vm.PrivateIPs, " "), strings.Join(vm.PublicIPs, " "),
			strings.Join(vm.Groups, " "), d.novelty("vm", vm.ID)))
	}
	section("Compute Engine", rows)
}

func (d *demo) showServices() {
	rows := []string{"KIND\tNAME\tID\tROLES\t"}
	add := func(kind string, doc oneflow.Document) {
		var roles []string
		for _, r := range doc.Roles {
			roles = append(roles, fmt.Sprintf("%d %s", r.Cardinality, r.Name))
		}
		rows = append(rows, row(kind, doc.Name, fmt.Sprint(doc.ID), strings.Join(roles, ", "), d.novelty(kind, fmt.Sprint(doc.ID))))
	}
	for _, template := range d.sb.OneFlow.Templates() {
		add("template", template)
	}
	for _, service := range d.sb.OneFlow.Services() {
		add("service", service.Document)
	}
	section("OneFlow", rows)
}

func (d *demo) showPolicy() {
	rows := []string{"\tRULE\tACTION\tPROTOCOL\tSOURCE\tDESTINATION\tPORT\t"}
	for i, r := range d.sb.Neutron.Policy("ingress").Rules {
		rows = append(rows, row(fmt.Sprint(i+1), r.Name, r.Action, cmp.Or(r.Protocol, "any"), cmp.Or(r.Source, "any"),
			cmp.Or(r.Destination, "any"), cmp.Or(r.DestinationPort, "any"), d.novelty("rule", r.ID)))
	}
	section("Neutron", rows)
}

// novelty says whether an object was in an earlier table.
func (d *demo) novelty(kind, id string) string {
	if d.shown[kind+id] {
		return "kept"
	}
	d.shown[kind+id] = true
	return paint(green, "new")
}

func showServiceEvents(log journal.Entries) {
	var rows []string
	for _, e := range log.Filter(journal.Match{Service: oneflow.Name, Method: journal.Event}) {
		rows = append(rows, row(e.Path, e.Body))
	}
	section("What OneFlow did, in order", rows)
}
