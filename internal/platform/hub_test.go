package platform

import (
	"maps"
	"testing"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

const (
	shop   = "network_shop"
	toHub  = shop + address.PeeringToHub
	shopID = "projects/p/global/networks/shop"
)

func deployedSpoke() *draft {
	d := newDraft()
	d.intent.Version = intent.HubVersion
	d.intent.Networks["shop"] = intent.Network{Hub: "trust"}
	d.add(address.TypeNetwork, shop, "", object{"id": shopID, "name": "shop", "self_link": shopID, "routing_mode": "REGIONAL"})
	d.add(address.TypeRoute, shop, "default", object{"id": "route", "name": "shop-1", "network": shopID, "dest_range": "0.0.0.0/0", "priority": 100, "next_hop_ilb": "10.0.2.10"})
	d.add(address.TypeAllowRule, shop, "web", object{
		"id": "rule", "name": "shop-web", "network": shopID, "priority": 1000,
		"source_ranges": []any{"10.0.0.0/8"}, "allow": []any{object{"protocol": "tcp", "ports": []any{"443"}}},
	})
	d.add(address.TypePeering, toHub, "", object{"id": "up", "name": "shop-trust", "import_custom_routes": true})
	d.add(address.TypePeering, shop+address.PeeringFromHub, "", object{"id": "down", "name": "trust-shop"})
	return d
}

// No config makes most of these plans. They come from an override in Go, or from undoing a change by hand.
func TestNetwork(t *testing.T) {
	update := func(resourceType, name string, attributes object) func(*draft) {
		return func(d *draft) { d.find(resourceType, name).update(attributes) }
	}
	runStories(t, deployedSpoke, []story{
		{name: "nothing", edit: func(*draft) {}, does: these()},
		{name: "wider routing", edit: update(address.TypeNetwork, shop, object{"routing_mode": "GLOBAL"}), does: these("update network/shop")},
		{name: "an attribute with no class", edit: update(address.TypeNetwork, shop, object{"novelty": true}), refused: these("disruptive network/shop")},
		{name: "routes no longer imported", edit: update(address.TypePeering, toHub, object{"import_custom_routes": false}), refused: these("disruptive network/shop")},
		{name: "half a peering", edit: func(d *draft) { d.find(address.TypePeering, toHub).drop("delete") }, refused: these("half-peering network/shop")},
		{name: "a disabled rule", edit: update(address.TypeAllowRule, "web", object{"disabled": true}), refused: these("blocked-packets network/shop")},
		{name: "a new network names the new load balancer of its route", edit: func(d *draft) {
			d.intent.Networks["shop"] = intent.Network{Hub: "trust", Via: map[string]string{"default": "outbound"}}
			for _, c := range d.changes {
				c.create()
			}
			d.find(address.TypeRoute, "default").after["next_hop_ilb"] = unknown{}
		}, says: "0.0.0.0/0 via load-balancer/outbound at priority 100"},
		{name: "public sources", edit: update(address.TypeAllowRule, "web", object{"source_ranges": []any{"0.0.0.0/0"}}), says: "from [0.0.0.0/0] Public:true"},
		{name: "unknown sources", edit: update(address.TypeAllowRule, "web", object{"source_ranges": unknown{}}), refused: these("unknown-value network/shop")},
		{
			name:    "a route that is deleted first",
			edit:    func(d *draft) { d.find(address.TypeRoute, "default").replace(object{"name": "shop-2", "priority": 90}) },
			refused: these("route-gap network/shop"),
		},
		{name: "a route moves to another VPC", edit: func(d *draft) {
			d.find(address.TypeRoute, "default").replace(object{"name": "shop-2", "network": "other"}).actions = "create,delete"
		}, refused: these("replace network/shop")},
		{name: "a rule moves to another VPC", edit: func(d *draft) {
			d.find(address.TypeAllowRule, "web").replace(object{"name": "other-web", "network": "other"}).actions = "create,delete"
		}, refused: these("replace network/shop")},
	})
}

// twoWays has a route to the load balancer first, with the firewall a behind it, and second with b.
func twoWays() *draft {
	d := deployedSpoke()
	d.imageCheck("pass")
	for balancer, v := range map[string]struct{ ip, key string }{"first": {"10.0.2.10", "a"}, "second": {"10.0.2.11", "b"}} {
		d.addFirewall(v.key, balancer)
		group := d.find(address.TypeInstanceGroup, v.key)
		group.before["self_link"], group.before["instances"] = "groups/"+v.key, []any{"instances/" + v.key}
		group.after = maps.Clone(group.before)
		name := address.LoadBalancer.Named(balancer).Name()
		d.intent.LoadBalancers[balancer] = intent.LoadBalancer{Backends: []string{v.key}}
		d.add(address.TypeForwardingRule, name, "", object{"id": balancer, "name": balancer, "ip_address": v.ip})
		d.add(address.TypeBackendService, name, "", object{"id": balancer, "backend": []any{object{"group": "groups/" + v.key}}})
	}
	return d
}

func TestTrafficChangesItsWay(t *testing.T) {
	leadToSecond := func(d *draft, route string) {
		d.intent.Networks["shop"] = intent.Network{Hub: "trust", Via: map[string]string{route: "second"}}
	}
	editRoute := func(d *draft) {
		leadToSecond(d, "default")
		d.find(address.TypeRoute, "default").replace(object{"name": "shop-2", "next_hop_ilb": "10.0.2.11"}).actions = "create,delete"
	}
	addRoute := func(d *draft) {
		leadToSecond(d, "new")
		d.add(address.TypeRoute, shop, "new", object{"name": "shop-3", "dest_range": "0.0.0.0/0", "priority": 90, "next_hop_ilb": "10.0.2.11"}).create()
	}
	swapRoute := func(d *draft) { addRoute(d); d.find(address.TypeRoute, "default").drop("delete") }
	secondIsNew := func(d *draft) {
		for _, c := range d.parts("load-balancer_second") {
			c.create()
		}
	}
	bIsStopped := func(d *draft) {
		d.vm("b").before["current_status"], d.vm("b").after["current_status"] = "TERMINATED", "TERMINATED"
	}
	retireFirst := func(d *draft) {
		d.remove("a", "delete")
		d.remove("load-balancer_first", "delete")
		delete(d.intent.LoadBalancers, "first")
		d.retire(address.Firewall, "a")
		d.retire(address.LoadBalancer, "first")
	}
	bJoinsFirst := func(d *draft) {
		d.want("b", func(f *intent.Firewall) { f.Fleet = "first" })
		d.intent.LoadBalancers["first"] = intent.LoadBalancer{Backends: []string{"a", "b"}}
		d.find(address.TypeBackendService, "load-balancer_first").update(object{"backend": []any{object{"group": "groups/a"}, object{"group": "groups/b"}}})
	}
	both := func(one, other func(*draft)) func(*draft) { return func(d *draft) { one(d); other(d) } }
	runStories(t, twoWays, []story{
		{name: "to a load balancer that works", edit: editRoute, refused: these("route network/shop")},
		{name: "to a new one", edit: both(editRoute, secondIsNew), refused: these("no-backend network/shop")},
		{name: "to one whose firewall is stopped", edit: both(editRoute, bIsStopped), refused: these("no-backend network/shop")},
		{name: "by a route that outranks", edit: both(addRoute, secondIsNew), refused: these("no-backend network/shop")},
		{name: "by a route with another key", edit: both(swapRoute, secondIsNew), refused: these("part network/shop", "no-backend network/shop")},
		{name: "while the old firewalls are retired", edit: both(editRoute, retireFirst), refused: these("in-use network/shop")},
		{name: "a firewall joins", edit: bJoinsFirst, refused: these()},
		{name: "and the only one is redeployed", edit: both(bJoinsFirst, func(d *draft) { d.bump("a") }), refused: these("no-backend load-balancer/first")},
	})
}

func TestTagGoesBeforeItsRuleChanges(t *testing.T) {
	runStories(t, twoWays, []story{{name: "swapped", refused: these("blocked-packets firewall/a"), edit: func(d *draft) {
		vm, rule := d.vm("a"), d.find(address.TypeAllowRule, "web")
		vm.before["tags"], vm.before["network_interface"] = []any{"old"}, []any{object{"network": shopID}}
		vm.update(object{"tags": []any{"new"}, "network_interface": vm.before["network_interface"]})
		rule.before["target_tags"] = []any{"old"}
		rule.update(object{"target_tags": []any{"old", "new"}})
	}}})
}
