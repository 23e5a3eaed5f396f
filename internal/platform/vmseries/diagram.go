package vmseries

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/mermaid"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Draw puts an environment's networks, load balancers and fleets into a box.
func Draw(box *mermaid.Node, env *config.Environment) {
	if env.VMSeries == nil {
		return
	}
	d := drawing{VMSeries: env.VMSeries, box: box, nodes: map[string]*mermaid.Node{}, networkOf: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(d.Networks)) {
		d.addNetwork(key)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Fleets)) {
		d.addFleet(name)
	}
	for _, key := range slices.Sorted(maps.Keys(d.LoadBalancers)) {
		d.addBalancer(key)
	}
	for _, key := range slices.Sorted(maps.Keys(d.Networks)) {
		d.linkNetwork(key)
	}
}

type drawing struct {
	*config.VMSeries
	box       *mermaid.Node
	nodes     map[string]*mermaid.Node // by the first line of their labels
	networkOf map[string]string        // the key of each declared subnetwork's network
}

// node returns the node with that title, and adds it if it is new.
func (d drawing) node(shape mermaid.Shape, title string, details ...string) *mermaid.Node {
	if d.nodes[title] == nil {
		d.nodes[title] = d.box.Add(shape, append([]string{title}, details...)...)
	}
	return d.nodes[title]
}

func (d drawing) object(kind address.Kind, key string) *mermaid.Node {
	return d.nodes[kind.Named(key).String()]
}

func (d drawing) internet() *mermaid.Node { return d.node(mermaid.Rounded, "internet") }

func (d drawing) addNetwork(key string) {
	network := d.Networks[key]
	ranges := []string{network.CIDR}
	if network.CIDR != "" {
		d.networkOf[key] = key
	}
	for _, name := range slices.Sorted(maps.Keys(network.Subnetworks)) {
		d.networkOf[name] = key
		ranges = append(ranges, name+" "+network.Subnetworks[name].CIDR)
	}
	if network.Existing {
		ranges = append(ranges, keptElsewhere)
	}
	d.node(mermaid.Rounded, address.Network.Named(key).String(), ranges...)
}

const keptElsewhere = "kept elsewhere"

func (d drawing) linkNetwork(key string) {
	network, node := d.Networks[key], d.object(address.Network, key)
	if network.Hub != "" {
		node.Link(mermaid.Arrow, "peering", d.object(address.Network, network.Hub))
	}
	for _, name := range slices.Sorted(maps.Keys(network.Routes)) {
		route := network.Routes[name]
		nextHop, text := d.object(address.LoadBalancer, route.Via), route.Destination
		if nextHop == nil {
			nextHop = d.node(mermaid.Hexagon, route.Via, keptElsewhere)
		}
		if len(route.Tags) > 0 {
			text += " for " + strings.Join(route.Tags, ", ")
		}
		node.Link(mermaid.Arrow, text, nextHop)
	}
	if network.Internet {
		node.Link(mermaid.Arrow, "", d.internet())
	}
}

func (d drawing) addBalancer(key string) {
	balancer := d.LoadBalancers[key]
	node := d.node(mermaid.Hexagon, address.LoadBalancer.Named(key).String(), string(balancer.Type), balancer.IP)
	if balancer.Type == hub.External {
		d.internet().Link(mermaid.Arrow, "", node)
	}
	node.Link(mermaid.Arrow, "", d.nodes["fleet/"+balancer.Fleet])
}

// A connection is a line from a firewall to something that it uses.
type connection struct {
	line mermaid.Line
	text string
	to   *mermaid.Node
}

// addFleet draws a connection that all its firewalls have only once, from the fleet's box.
func (d drawing) addFleet(name string) {
	firewalls := d.Fleets[name].Firewalls
	fleet := d.box.Box("fleet/" + name)
	d.nodes["fleet/"+name] = fleet
	users := map[connection]int{}
	keys := slices.Sorted(maps.Keys(firewalls))
	for _, key := range keys {
		for _, c := range d.connections(firewalls[key].Props) {
			users[c]++
		}
	}
	for i, key := range keys {
		node := fleet.Add(mermaid.Rectangle, address.Firewall.Named(key).String(), firewalls[key].Zone)
		for _, c := range d.connections(firewalls[key].Props) {
			if users[c] < len(keys) {
				node.Link(c.line, c.text, c.to)
			} else if i == 0 {
				fleet.Link(c.line, c.text, c.to)
			}
		}
	}
}

func (d drawing) connections(firewall vmseries.Props) []connection {
	var all []connection
	for i, nic := range firewall.NetworkInterfaces {
		text := fmt.Sprint("nic", i)
		if nic.CreatePublicIP || nic.CreatePublicIPv6 || cmp.Or(nic.PublicIP, nic.PublicIPv6) != "" {
			text += ", public"
		}
		all = append(all, connection{mermaid.Plain, text, d.networkAt(nic)})
	}
	if _, declared := d.ServiceAccounts[firewall.ServiceAccount]; declared {
		all = append(all, connection{mermaid.Dotted, "runs as", d.node(mermaid.Rectangle, address.ServiceAccount.Named(firewall.ServiceAccount).String())})
	}
	if firewall.Bootstrap != nil {
		all = append(all, connection{mermaid.Dotted, "boots from", d.node(mermaid.Cylinder, address.Bucket.Named(firewall.Bootstrap.Bucket).String())})
	}
	return all
}

// networkAt returns an interface's network or, if that is not declared, its subnetwork.
func (d drawing) networkAt(nic vmseries.NetworkInterface) *mermaid.Node {
	if declared := d.object(address.Network, cmp.Or(d.networkOf[nic.Subnetwork], nic.Network)); declared != nil {
		return declared
	}
	var name strings.Builder
	for _, part := range token.Split(nic.Subnetwork, false) {
		name.WriteString(tfplan.Relative(part.Text))
		if part.Secret != "" {
			name.WriteString("from the variable " + part.Secret)
		}
	}
	return d.node(mermaid.Rounded, "subnetwork "+name.String(), keptElsewhere)
}
