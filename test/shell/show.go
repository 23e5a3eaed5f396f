package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// show reads the simulators, and neither the config nor the state.
func (c *console) show(string) error {
	c.showFirewalls()
	c.showPaths()
	c.showServices()
	c.showPolicies()
	c.showPorts()
	return nil
}

// table writes the rows under their heading, unless there are none.
func (c *console) table(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	c.row(heading)
	for _, cells := range rows {
		c.row(cells...)
	}
	c.row()
}

func (c *console) showFirewalls() {
	var rows [][]string
	for _, vm := range c.sb.Compute.Guests() {
		rows = append(rows, []string{vm.Name, vm.Zone, vm.Image, strings.Join(vm.PublicIPs, " "), cmp.Or(vm.Trouble, "is up")})
	}
	c.table("FIREWALL\tZONE\tIMAGE\tPUBLIC IPS\tSTATE", rows)
}

// showPaths follows a new connection by the routes and load balancers, as far as a firewall.
func (c *console) showPaths() {
	var rows [][]string
	paths := c.sb.Compute.Paths()
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if path := paths[name]; path.Balancer != "" {
			rows = append(rows, []string{strings.Replace(name, "/", " ", 1), path.Balancer, cmp.Or(path.Trouble, strings.Join(path.Firewalls, " "))})
		}
	}
	c.table("TRAFFIC\tLOAD BALANCER\tREACHES", rows)
}

func (c *console) showServices() {
	var rows [][]string
	for _, service := range c.sb.OneFlow.Services() {
		var roles []string
		for _, role := range service.Roles {
			roles = append(roles, fmt.Sprint(len(role.VMs), " ", role.Name))
		}
		state := "is running"
		if service.State != oneflow.Running {
			state = fmt.Sprint("is in OneFlow's state ", service.State)
		}
		rows = append(rows, []string{service.Name, fmt.Sprint(service.ID), strings.Join(roles, ", "), state})
	}
	c.table("SERVICE\tID\tVMS\tSTATE", rows)
}

func (c *console) showPolicies() {
	var rows [][]string
	for _, policy := range c.sb.Neutron.Policies() {
		for _, r := range policy.Rules {
			rows = append(rows, []string{policy.Name, r.Name, r.Action, orAny(r.Protocol), orAny(r.Source), orAny(r.Destination), orAny(r.DestinationPort)})
		}
	}
	c.table("POLICY\tRULE\tACTION\tPROTOCOL\tSOURCE\tDESTINATION\tPORT", rows)
}

func orAny(text string) string { return cmp.Or(text, "any") }

func (c *console) showPorts() {
	c.row("ROUTER PORT", "FILTERED BY")
	filters := c.sb.Neutron.Filters()
	for _, port := range slices.Sorted(maps.Keys(filters)) {
		c.row(port, cmp.Or(filters[port].Group, "nothing"))
	}
}
