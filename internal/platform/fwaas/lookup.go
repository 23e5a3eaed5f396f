package fwaas

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/fwaas/wiring"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// The names of the look-ups that go with a plan. They also appear in messages.
const (
	foundPorts = "the routers of the ports" // each port, by its ID
	foundRules = "the rules added by hand"  // each rule that is in a policy and not in the state, by its ID
)

const portSource = "openstack_networking_port_v2"

// insideOwners are the owners of the router ports that the L3 agent puts a firewall on.
var insideOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

// queries returns what the rules need to know and the plan does not show. Most plans need nothing.
func queries(s *rollout.Stack) map[string]tf.Query {
	plan, config := s.Plan.Plan, s.Dir.Config
	all := map[string]tf.Query{}
	if groups := ofType(plan, address.TypeGroup); routersMatter(plan, groups) {
		all[foundPorts] = portsQuery(groups, providerOf(config, groups[0]))
	}
	if ids, holder := outsideIDs(plan); len(ids) > 0 {
		all[foundRules] = eachByID(address.TypeRule, "rule_id", ids, providerOf(config, holder))
	}
	return all
}

func ofType(plan *tfplan.Plan, resourceType string) []*tfplan.Resource {
	return slices.DeleteFunc(slices.Clone(plan.Resources), func(r *tfplan.Resource) bool { return r.Type != resourceType })
}

// providerOf returns the provider that a resource names, or nil for the default one.
func providerOf(config tf.Block, r *tfplan.Resource) any {
	return config.At("resource", r.Type, r.Name)["provider"]
}

// routersMatter reports whether a live group changes or has been changed, or two groups may meet on a router.
func routersMatter(plan *tfplan.Plan, groups []*tfplan.Resource) bool {
	withPorts, staying := 0, false
	for _, g := range groups {
		before, after := g.Before().At("ports"), g.After().At("ports")
		if !before.Empty() && (g.Is(tfplan.Update) || isRewired(plan.DriftOf(g))) {
			return true
		}
		if !before.Empty() || !after.Empty() {
			withPorts++
		}
		staying = staying || !after.Empty()
	}
	return staying && withPorts > 1
}

// isRewired reports whether a change is to a group's ports or policies.
func isRewired(group *tfplan.Resource) bool {
	return group.Is(tfplan.Update) && slices.ContainsFunc(group.Differences(), func(d tfplan.Difference) bool {
		return d.Under("ports", "ingress_firewall_policy_id", "egress_firewall_policy_id")
	})
}

// outsideIDs returns the rules that a policy lists and the state lacks, and one policy that lists some.
func outsideIDs(plan *tfplan.Plan) (ids []string, holder *tfplan.Resource) {
	inState := map[string]bool{}
	for _, r := range ofType(plan, address.TypeRule) {
		inState[r.Before().At("id").Text()] = true
	}
	for _, p := range ofType(plan, address.TypePolicy) {
		for _, id := range p.Before().At("rules").Texts() {
			if !inState[id] && p.Stays() {
				ids, holder = append(ids, id), p
			}
		}
	}
	return ids, holder
}

// setOf returns texts as a for_each takes them.
func setOf(texts []string) any {
	set := map[string]any{}
	for _, text := range texts {
		set[text] = text
	}
	return tf.Literal(set)
}

// eachByID reads one data source for each ID, and answers with all of them by their IDs.
func eachByID(source, idAttribute string, ids []string, provider any) tf.Query {
	each := tf.Block{"for_each": setOf(ids), idAttribute: "${each.key}"}.With(provider, "provider")
	return tf.Query{Data: tf.Block{}.With(each, source, "each"), Result: "${data." + source + ".each}"}
}

// portsQuery reads the groups' ports, and the inside ports of all the routers of their project.
func portsQuery(groups []*tfplan.Resource, provider any) tf.Query {
	const port, list = portSource, "openstack_networking_port_ids_v2"
	var (
		ids     []string
		project string
	)
	for _, g := range groups {
		ids = slices.Concat(ids, g.Before().At("ports").Texts(), g.After().At("ports").Texts())
		if g.Exists() {
			project = g.Before().At("project_id").Text()
		}
	}
	query := eachByID(port, "port_id", ids, provider)
	if project == "" { // no group exists, and a new one is put on its own ports alone
		return query
	}
	inside := tf.Block{"for_each": setOf(insideOwners), "device_owner": "${each.key}", "project_id": tf.Literal(project)}.With(provider, "provider")
	query.Data = query.Data.With(inside, list, "inside").With(tf.Block{
		"for_each": fmt.Sprintf("${toset(flatten([values(data.%s.inside)[*].ids, keys(data.%s.each)]))}", list, port),
		"port_id":  "${each.key}",
	}.With(provider, "provider"), port, "all")
	query.Result = "${data." + port + ".all}"
	return query
}

// routers returns nil unless Neutron was asked and has answered.
func (j *judge) routers() wiring.Routers {
	found := j.Plan.Found(foundPorts)
	if found.Data == nil {
		return nil
	}
	routers := wiring.Routers{}
	for _, port := range found.List() {
		if slices.Contains(insideOwners, port.At("device_owner").Text()) {
			routers[port.At("id").Text()] = port.At("device_id").Text()
		}
	}
	return routers
}

// portNames returns ports as a reader knows them.
func (j *judge) portNames(ids []string) []string {
	found := j.Plan.Found(foundPorts)
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = j.Plan.Value(id).String()
		if name := found.At(id, "name").Shown(); name != "" {
			names[i] += " (" + name + ")"
		}
	}
	return names
}
