package hub

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// Google refuses a peering while a route of either network is being written, and the provider does not
// try it again. So the writes have an order: the hub's routes, then each peering, then the spokes'
// routes, whose next hop is not in reach before.

const internetPriority = 1000

func (r Route) priority() int { return *cmp.Or(r.Priority, new(100)) }

// routeName ends in a digest of the route. Google cannot edit a route, so an edit makes a second
// one first, which needs another name.
func (l *layout) routeName(n *network, key string) string {
	r := n.Routes[key]
	sum := sha256.Sum256(fmt.Append(nil, []string{n.Name, key, r.Destination, l.viaName(r)}, r.priority(), slices.Sorted(slices.Values(r.Tags))))
	return fmt.Sprintf("%s-%x", shortened(n.Name+"-"+key, maxName-9), sum[:4])
}

// viaName returns the name of a route's load balancer, which that keeps under a new key, or else its address.
func (l *layout) viaName(r Route) string {
	if b := l.balancers[r.Via]; b != nil {
		return b.Name
	}
	return r.Via
}

// balancersOf returns the key of each route's load balancer, if that is declared.
func (l *layout) balancersOf(n *network) map[string]string {
	keys := map[string]string{}
	for key, r := range n.Routes {
		if b := l.leadsTo(r); b != nil {
			keys[key] = b.object.Key
		}
	}
	return keys
}

func shortened(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], "-")
}

// nextHop names a load balancer by its address unless it is in the route's own network, as Google demands.
func (l *layout) nextHop(n *network, r Route) string {
	switch b := l.balancers[r.Via]; {
	case b == nil:
		return r.Via
	case l.vpcOf(b) == n:
		return reference(resource(address.TypeForwardingRule, b.object).Dot("self_link"))
	default:
		return reference(resource(address.TypeForwardingRule, b.object).Dot("ip_address"))
	}
}

// An imported route keeps its name and description until an edit replaces it.
var routeLifecycle = emit.Lifecycle{CreateBeforeDestroy: true, IgnoreChanges: []string{"name", "description"}}

func (l *layout) emitRoutes(s *emit.Scope, n *network) {
	if len(n.Routes) == 0 {
		return
	}
	instances := map[string]any{}
	for key, r := range inOrder(n.Routes) {
		name := l.routeName(n, key)
		instances[key] = map[string]any{"name": name, "dest_range": r.Destination, "priority": r.priority(), "tags": r.Tags, "next_hop_ilb": l.nextHop(n, r)}
		n.importAs(s, resource(address.TypeRoute, n.object).Key(key), n.id("routes", cmp.Or(n.importEntry().Routes[key], name)))
	}
	dependsOn := n.subnetworkBlocks()
	if n.hub != nil {
		for _, spoke := range n.hub.spokes {
			dependsOn = append(dependsOn, string(resource(address.TypePeering, spoke.object))+address.PeeringToHub)
		}
	}
	s.Resource(emit.Resource{
		ID: "routes", Type: address.TypeRoute, Name: n.object.Name(), ForEach: instances, DependsOn: dependsOn, Lifecycle: routeLifecycle,
		Attributes: each(emit.Block{"project": n.Project, "network": n.link()}, "name", "dest_range", "priority", "tags", "next_hop_ilb"),
	})
}

func (n *network) internetRoute() emit.Expr {
	return resource(address.TypeRoute, n.object) + address.InternetRoute
}

func (n *network) emitInternetRoute(s *emit.Scope) {
	if !n.Internet {
		return
	}
	name := n.Name + "-internet"
	s.Resource(emit.Resource{
		ID: "internet", Type: address.TypeRoute, Name: n.object.Name() + address.InternetRoute, Lifecycle: routeLifecycle,
		Attributes: emit.Block{
			"name": name, "project": n.Project, "network": n.link(),
			"dest_range": "0.0.0.0/0", "priority": internetPriority, "next_hop_gateway": "default-internet-gateway",
		},
	})
	n.importAs(s, n.internetRoute(), n.id("routes", cmp.Or(n.importEntry().Internet, name)))
}

func (n *network) subnetworkBlocks() []string {
	if n.Existing || len(n.subnetworks) == 0 {
		return nil
	}
	return []string{string(resource(address.TypeSubnetwork, n.object))}
}

func (n *network) emitPeering(s *emit.Scope) {
	if n.hub == nil {
		return
	}
	before := slices.Concat(n.subnetworkBlocks(), n.hub.subnetworkBlocks())
	if len(n.hub.Routes) > 0 {
		before = append(before, string(resource(address.TypeRoute, n.hub.object)))
	}
	if n.hub.Internet {
		before = append(before, string(n.hub.internetRoute()))
	}
	half := func(ending, found string, local, peer *network, dependsOn []string) string {
		name := local.Name + "-" + peer.Name
		made := s.Resource(emit.Resource{
			ID: ending[1:], Type: address.TypePeering, Name: n.object.Name() + ending, DependsOn: dependsOn,
			Attributes: emit.Block{
				"name": name, "network": local.link(), "peer_network": peer.link(),
				"export_custom_routes": local == n.hub || n.ExportRoutes, "import_custom_routes": local == n || n.ExportRoutes,
			},
			// An imported half may differ in these, and a change of any would replace it.
			Lifecycle: emit.Lifecycle{IgnoreChanges: []string{"name", "export_subnet_routes_with_public_ip", "import_subnet_routes_with_public_ip"}},
		})
		n.importAs(s, made.Address(), local.Project+"/"+local.Name+"/"+cmp.Or(found, name))
		return string(made.Address())
	}
	fromHub := half(address.PeeringFromHub, n.importEntry().FromHub, n.hub, n, before)
	half(address.PeeringToHub, n.importEntry().ToHub, n, n.hub, []string{fromHub})
}
