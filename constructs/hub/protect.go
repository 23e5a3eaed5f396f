package hub

import (
	"slices"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// This file has the parts that a protected stack keeps; see [emit.Scope.Keep]. Their names and values
// stand in users' state, so they can never change. No value depends on an object's key, which may move.

// identity returns a resource's ID. A plan that replaces the resource does not know that, which is how the replacement is noticed.
func identity(resourceType string, of address.Object) emit.Expr {
	return resource(resourceType, of).Dot("id")
}

func (l *layout) keptParts(n *network) map[string]any {
	parts := map[string]any{"its VPC": n.id("networks", n.Name)}
	if !n.Existing {
		parts["its VPC"] = identity(address.TypeNetwork, n.object)
		for _, s := range n.subnetworks {
			parts["its subnetwork "+s.index()] = resource(address.TypeSubnetwork, n.object).Key(s.index()).Dot("id")
		}
	}
	for key := range n.Allow {
		parts["its allow rule "+key] = true
	}
	for key, r := range n.Routes {
		parts["its route "+key] = append([]string{r.Destination, l.viaName(r)}, slices.Sorted(slices.Values(r.Tags))...)
	}
	if n.Internet {
		parts["its route to the internet"] = true
	}
	if n.hub != nil {
		parts["its peering"] = n.hub.Name
	}
	return parts
}

func (b *balancer) keptParts() map[string]any {
	parts := map[string]any{"its forwarding rule": identity(address.TypeForwardingRule, b.object)}
	if b.reservesIP() {
		parts["its address"] = identity(address.TypeIP, b.object)
	}
	if !b.Probe.AllowedElsewhere {
		parts["its allow rule for probes"] = true
	}
	return parts
}

func (a *account) keptParts() map[string]any {
	parts := map[string]any{"its account": identity(address.TypeAccount, a.object)}
	for _, role := range a.roles() {
		parts["its role "+role] = true
	}
	return parts
}
