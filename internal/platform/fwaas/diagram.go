package fwaas

import (
	"maps"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/mermaid"
	"github.com/standpat/standpat/internal/text/prose"
)

// Draw puts an environment's groups into a box, with their ports and policies.
func Draw(box *mermaid.Node, env *config.Environment) {
	if env.FWaaS == nil {
		return
	}
	policies := map[string]*mermaid.Node{}
	for _, key := range slices.Sorted(maps.Keys(env.FWaaS.Policies)) {
		rules, _ := env.FWaaS.Policies[key].FlatRules() // loading has reported its error
		policies[key] = box.Add(mermaid.Rectangle, address.Policy.Named(key).String(), prose.Count(len(rules), "rule"))
	}
	for _, key := range slices.Sorted(maps.Keys(env.FWaaS.Groups)) {
		group := env.FWaaS.Groups[key]
		node := box.Add(mermaid.Hexagon, address.Group.Named(key).String())
		for _, port := range group.Props.Ports {
			box.Add(mermaid.Rounded, "port "+port).Link(mermaid.Plain, "", node)
		}
		link := func(direction, key, id string) {
			if id != "" {
				node.Link(mermaid.Arrow, direction, box.Add(mermaid.Rectangle, "policy "+id, "kept elsewhere"))
			} else if key != "" {
				node.Link(mermaid.Arrow, direction, policies[key])
			}
		}
		link("ingress", group.Ingress, group.Props.IngressID)
		link("egress", group.Egress, group.Props.EgressID)
	}
}
