package oneflow

import (
	"maps"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/mermaid"
	"github.com/standpat/standpat/internal/text/prose"
)

// Draw puts an environment's services into a box, with their networks and the roles of their templates.
func Draw(box *mermaid.Node, env *config.Environment) {
	if env.OneFlow == nil {
		return
	}
	templates := map[string]*mermaid.Node{}
	for _, key := range slices.Sorted(maps.Keys(env.OneFlow.Templates)) {
		templates[key] = box.Box(address.Template.Named(key).String())
		drawRoles(templates[key], env.OneFlow.Templates[key].Roles)
	}
	networks := map[string]*mermaid.Node{}
	for _, key := range slices.Sorted(maps.Keys(env.OneFlow.Services)) {
		service := env.OneFlow.Services[key]
		node := box.Add(mermaid.Rectangle, address.Service.Named(key).String())
		template := templates[service.TemplateKey]
		if template == nil {
			template = box.Add(mermaid.Rectangle, "template "+service.TemplateID, "kept elsewhere")
		}
		node.Link(mermaid.Dotted, "starts from", template)
		for _, name := range slices.Sorted(maps.Keys(service.Networks)) {
			title, shared := networkTitle(service.Networks[name])
			if !shared || networks[title] == nil {
				networks[title] = box.Add(mermaid.Rounded, title)
			}
			node.Link(mermaid.Plain, "network "+name, networks[title])
		}
	}
}

func drawRoles(template *mermaid.Node, roles []oneflow.Role) {
	nodes := map[string]*mermaid.Node{}
	for _, role := range roles {
		size := ""
		if role.Cardinality != nil {
			size = prose.Count(*role.Cardinality, "VM")
		}
		nodes[role.Name] = template.Add(mermaid.Rectangle, "role "+role.Name, size)
	}
	for _, role := range roles {
		for _, parent := range role.Parents {
			nodes[parent].Link(mermaid.Arrow, "before", nodes[role.Name])
		}
	}
}

// networkTitle also reports whether services with the same title have the same network.
func networkTitle(network oneflow.Network) (title string, shared bool) {
	switch {
	case network.TemplateID != "":
		return "a network from template " + network.TemplateID, false
	case network.ReserveFrom != "":
		return "a reservation in network " + network.ReserveFrom, false
	default:
		return "network " + network.ID, true
	}
}
