package platform

import (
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
	d.add(address.TypeRoute, shop, "default", object{"id": "route", "name": "shop-1", "dest_range": "0.0.0.0/0", "priority": 100, "next_hop_ilb": "10.0.2.10"})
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
		{name: "unknown sources", edit: update(address.TypeAllowRule, "web", object{"source_ranges": unknown{}}), refused: these("unknown-value network/shop")},
		{
			name:    "a route that is deleted first",
			edit:    func(d *draft) { d.find(address.TypeRoute, "default").replace(object{"name": "shop-2", "priority": 90}) },
			refused: these("route-gap network/shop"),
		},
	})
}
