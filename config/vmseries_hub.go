package config

import (
	"cmp"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/text/problem"
)

// Hub returns the whole section as the props of one construct.
func (v *VMSeries) Hub() hub.Props {
	firewalls := map[string]vmseries.Props{}
	for key, firewall := range v.Firewalls() {
		firewall.Props.Health = cmp.Or(firewall.Health, firewall.Props.Health)
		firewalls[key] = firewall.Props
	}
	return hub.Props{
		Project: v.Project, Region: v.Region,
		Networks: v.Networks, LoadBalancers: v.LoadBalancers, ServiceAccounts: v.ServiceAccounts, Firewalls: firewalls,
	}
}

// checkHub reports the hub's errors and warnings where they stand in the file. The section is at at, and
// firewalls has the place of each firewall that could be decoded.
func (v *VMSeries) checkHub(at document.Value, firewalls map[string]document.Value) {
	props := v.Hub()
	locate := func(found []error, report func(document.Value, error)) {
		var problems problem.List
		for _, err := range found {
			problems.Nest(nil, err)
		}
		for _, p := range problems {
			if len(p.Path) < 2 || p.Path[0] != "firewalls" {
				report(at, p)
				continue
			}
			if place, decoded := firewalls[p.Path[1].(string)]; decoded {
				p.Path = p.Path[2:]
				report(place, p)
			}
		}
	}
	locate([]error{props.Validate()}, document.Value.Report)
	locate(props.Warnings(), func(at document.Value, warning error) { at.Warn(warning) })
}
