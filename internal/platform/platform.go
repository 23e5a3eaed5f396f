// Package platform is the one list of platforms. The engines are handed it, and know no cloud themselves.
package platform

import (
	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/fwaas"
	"github.com/standpat/standpat/internal/platform/oneflow"
	"github.com/standpat/standpat/internal/platform/vmseries"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/mermaid"
)

var all = []struct {
	name  address.Platform
	rules guard.Rules
	steps rollout.Steps
	adopt adopt.Platform
	draw  func(*mermaid.Node, *config.Environment)
}{
	{address.VMSeries, vmseries.Rules, vmseries.Steps, vmseries.Adopt, vmseries.Draw},
	{address.OneFlow, oneflow.Rules, oneflow.Steps, oneflow.Adopt, oneflow.Draw},
	{address.FWaaS, fwaas.Rules, fwaas.Steps, fwaas.Adopt, fwaas.Draw},
}

// Rules returns what the guard needs of each platform.
func Rules() map[address.Platform]guard.Rules {
	rules := map[address.Platform]guard.Rules{}
	for _, p := range all {
		rules[p.name] = p.rules
	}
	return rules
}

// Steps returns what a rollout needs of each platform.
func Steps() []rollout.Steps {
	var steps []rollout.Steps
	for _, p := range all {
		steps = append(steps, p.steps)
	}
	return steps
}

// Adopters returns what an adoption needs of each platform.
func Adopters() []adopt.Platform {
	var adopters []adopt.Platform
	for _, p := range all {
		adopters = append(adopters, p.adopt)
	}
	return adopters
}

// Diagram returns an environment as a Mermaid graph, with a box for each stack.
func Diagram(env *config.Environment) string {
	chart := mermaid.NewChart()
	for _, p := range all {
		p.draw(chart.Box(p.name.Stack(env.Name)), env)
	}
	return chart.String()
}
