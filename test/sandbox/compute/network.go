package compute

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
)

// EmptyProject makes a project as a new one is: nothing in it exists until it is created.
func (s *Sim) EmptyProject(project string) { s.locked(func() { s.emptyProjects[project] = true }) }

// assumes reports whether something that nobody created counts as existing.
func (s *Sim) assumes(link string) bool {
	return !missing(link) && !s.emptyProjects[segment(link, "projects")]
}

func (s *Sim) mustExist(links ...string) error {
	for _, link := range links {
		if link != "" && s.documents[link] == nil && !s.assumes(link) {
			return notFound(link)
		}
	}
	return nil
}

// admit checks a document that is new or changed, and fills in what was left to the API.
func (s *Sim) admit(collection string, doc document) error {
	if err := s.mustExist(doc.text("network"), doc.text("subnetwork"), doc.text("backendService")); err != nil {
		return err
	}
	switch collection {
	case "networks":
		return s.admitNetwork(doc)
	case "subnetworks":
		return s.admitSubnetwork(doc)
	case "firewalls":
		doc.fill(document{"direction": "INGRESS", "priority": 1000.0})
	case "routes":
		return s.admitRoute(doc)
	case "healthChecks":
		doc.fill(document{"checkIntervalSec": 5, "timeoutSec": 5, "healthyThreshold": 2, "unhealthyThreshold": 2})
	case "backendServices":
		return s.admitBackendService(doc)
	case "forwardingRules":
		return s.admitForwardingRule(doc)
	}
	return nil
}

// defaultRoute describes the route that Google gives a new network, and deletes with it.
const defaultRoute = "Default route to the Internet."

func (s *Sim) admitNetwork(doc document) error {
	link := doc.text("selfLink")
	doc.fill(document{"mtu": 1460.0, "routingConfig": map[string]any{"routingMode": "REGIONAL"}, "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL"})
	if old := s.documents[link]; old != nil {
		for _, vm := range s.instances {
			attached := slices.ContainsFunc(vm.NetworkInterfaces, func(n *nic) bool { return n.Network == link })
			if attached && vm.Status == running && old["mtu"] != doc["mtu"] {
				return invalid("The MTU of '%s' cannot be changed while '%s' is running", relative(link), relative(vm.SelfLink))
			}
		}
		return nil
	}
	name, global := "default-route-"+s.nextID(), projectLink(link)+"/global"
	s.documents[global+"/routes/"+name] = document{
		"id": s.nextID(), "name": name, "selfLink": global + "/routes/" + name, "creationTimestamp": timestamp(), "description": defaultRoute,
		"network": link, "destRange": "0.0.0.0/0", "priority": 1000.0, "nextHopGateway": global + "/gateways/default-internet-gateway",
	}
	return nil
}

func (d document) prefix(key string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(d.text(key)) // An invalid range holds no address.
	return prefix
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// subnetworksOf returns those that were created in any of the networks.
func (s *Sim) subnetworksOf(networks ...string) []document {
	return slices.DeleteFunc(s.all("subnetworks"), func(d document) bool { return !slices.Contains(networks, d.text("network")) })
}

func (s *Sim) admitSubnetwork(doc document) error {
	link, wanted := doc.text("selfLink"), doc.prefix("ipCidrRange")
	if !wanted.IsValid() || wanted != wanted.Masked() || wanted.Bits() > 29 {
		return invalid("Invalid value for field 'resource.ipCidrRange': '%s'", doc.text("ipCidrRange"))
	}
	if old := s.documents[link]; old != nil && !covers(wanted, old.prefix("ipCidrRange")) {
		return invalid("The new range of '%s' must contain the old one", relative(link))
	}
	doc.fill(document{"stackType": "IPV4_ONLY", "purpose": "PRIVATE"})
	doc["gatewayAddress"] = wanted.Addr().Next().String()

	seen := s.reach(doc.text("network"))
	for _, peer := range seen {
		seen = append(seen, s.reach(peer)...)
	}
	return overlap([]document{doc}, s.subnetworksOf(seen...))
}

func overlap(some, others []document) error {
	for _, a := range some {
		for _, b := range others {
			if a.text("selfLink") != b.text("selfLink") && a.prefix("ipCidrRange").Overlaps(b.prefix("ipCidrRange")) {
				return invalid("An IP range in '%s' (%s) overlaps with an IP range in '%s' (%s)",
					relative(a.text("selfLink")), a.text("ipCidrRange"), relative(b.text("selfLink")), b.text("ipCidrRange"))
			}
		}
	}
	return nil
}

// half returns a network's side of its peering with another, or nil.
func (s *Sim) half(network, peer string) document {
	found, _ := find(s.documents[network].objects("peerings"), func(p document) bool { return p.text("network") == peer })
	return found
}

// reach returns a network, and those with which it has a peering whose halves both exist.
func (s *Sim) reach(network string) []string {
	networks := []string{network}
	for _, p := range s.documents[network].objects("peerings") {
		if s.half(p.text("network"), network) != nil {
			networks = append(networks, p.text("network"))
		}
	}
	return networks
}

// A busyNetwork has an operation that is not over.
type busyNetwork struct {
	network string
	what    string // route or peering
}

// serveRouting serves networks and routes, whose writes get in each other's way.
func (s *Sim) serveRouting(r *request) (any, error) {
	var body struct {
		Network, Name  string
		NetworkPeering document
	}
	_ = r.decode(&body) // Not every call has a body, and each handler reports a bad one.
	switch action := r.action(); {
	case action == "addPeering" || action == "updatePeering" || action == "removePeering":
		networks := append(s.reach(r.link()), selfLink(body.NetworkPeering.text("network")))
		return s.operate(r, "peering", networks, func() (any, error) { return nil, s.changePeering(r, body.Name, body.NetworkPeering) })
	case r.collection == "routes" && action != http.MethodGet:
		network := cmp.Or(s.documents[r.link()].text("network"), selfLink(body.Network))
		return s.operate(r, "route", s.reach(network), func() (any, error) { return s.serveDocument(r) })
	case r.collection == "networks" && action == http.MethodDelete:
		result, err := s.serveDocument(r)
		for _, route := range s.all("routes") {
			if err == nil && route.text("network") == r.link() {
				delete(s.documents, route.text("selfLink"))
			}
		}
		return result, err
	}
	return s.serveDocument(r)
}

// operate makes a write to the first of the networks, unless one of them is busy. Only routes can be written side by side.
func (s *Sim) operate(r *request, what string, networks []string, write func() (any, error)) (any, error) {
	for _, other := range s.busy {
		if slices.Contains(networks, other.network) && (what == "peering" || other.what == "peering") {
			return nil, invalid("There is a %s operation in progress on the local or peer network. Try again later.", other.what)
		}
	}
	if _, err := write(); err != nil {
		return nil, err
	}
	op := s.operation(r, nil)
	op["status"], s.busy[op.text("selfLink")] = "RUNNING", busyNetwork{networks[0], what}
	return op, nil
}

func (s *Sim) changePeering(r *request, name string, wanted document) error {
	network := s.documents[r.link()]
	if network == nil && !s.assumes(r.link()) {
		return notFound(r.link())
	}
	if network == nil {
		network = document{"name": r.name, "selfLink": r.link()}
	}
	peerings, _ := network["peerings"].([]any)
	name, peer := cmp.Or(wanted.text("name"), name), selfLink(wanted.text("network"))
	i := slices.IndexFunc(network.objects("peerings"), func(p document) bool { return p.text("name") == name })
	switch {
	case r.verb == "addPeering":
		if i >= 0 || s.half(r.link(), peer) != nil {
			return invalid("There is already a peering %s, or one with '%s'", name, relative(peer))
		}
		err := cmp.Or(s.mustExist(peer),
			overlap(s.subnetworksOf(peer), s.subnetworksOf(s.reach(r.link())...)), overlap(s.subnetworksOf(r.link()), s.subnetworksOf(s.reach(peer)...)))
		if err != nil {
			return err
		}
		wanted["network"] = peer
		peerings = append(peerings, map[string]any(wanted))
	case i < 0:
		return invalid("There is no peering %s in '%s'", name, relative(r.link()))
	case r.verb == "removePeering":
		peerings = slices.Delete(peerings, i, i+1)
	default:
		wanted["network"] = network.objects("peerings")[i]["network"]
		peerings[i] = map[string]any(wanted)
	}
	network["peerings"], s.documents[r.link()] = peerings, network
	s.settlePeerings()
	return nil
}

func (s *Sim) settlePeerings() {
	for _, network := range s.all("networks") {
		for _, p := range network.objects("peerings") {
			p["state"] = "INACTIVE"
			if s.half(p.text("network"), network.text("selfLink")) != nil {
				p["state"] = "ACTIVE"
			}
		}
	}
}

func (s *Sim) admitRoute(doc document) error {
	doc.fill(document{"priority": 1000.0})
	if gateway := doc.text("nextHopGateway"); gateway != "" {
		doc["nextHopGateway"] = selfLink(gateway)
	}
	network, hop := doc.text("network"), selfLink(doc.text("nextHopIlb"))
	visible := s.subnetworksOf(s.reach(network)...)
	for _, subnet := range visible {
		if covers(subnet.prefix("ipCidrRange"), doc.prefix("destRange")) {
			return invalid("%s hides the address space of the subnetwork '%s'", doc.text("destRange"), relative(subnet.text("selfLink")))
		}
	}
	if hop == "" {
		return nil
	}
	doc["nextHopIlb"] = hop
	ip, notIP := netip.ParseAddr(hop)
	switch rule := s.documents[hop]; {
	case notIP == nil:
		if !s.assumes(network) && !slices.ContainsFunc(visible, func(d document) bool { return d.prefix("ipCidrRange").Contains(ip) }) {
			return invalid("The next hop %s is in no subnetwork of '%s' or of its peers", ip, relative(network))
		}
	case rule == nil:
		return notFound(hop)
	case rule.text("loadBalancingScheme") != "INTERNAL" || rule.text("network") != network:
		return invalid("The next hop '%s' must be an internal load balancer in the route's network", relative(hop))
	}
	for _, other := range s.all("routes") {
		same := !slices.ContainsFunc([]string{"network", "destRange", "priority", "nextHopIlb"}, func(key string) bool { return other[key] != doc[key] })
		if same && len(doc.texts("tags")) == 0 && len(other.texts("tags")) == 0 {
			return invalid("The route '%s' has the same destination, priority and next hop", relative(other.text("selfLink")))
		}
	}
	return nil
}

// Names returns those of everything that was created in a collection, such as routes, sorted.
func (s *Sim) Names(collection string) (names []string) {
	s.locked(func() {
		for _, doc := range s.all(collection) {
			names = append(names, doc.text("name"))
		}
	})
	slices.Sort(names)
	return names
}

// Delete removes what has that name from a collection, whatever uses it, and reports whether there was any.
func (s *Sim) Delete(collection, name string) (found bool) {
	s.locked(func() {
		var doc document
		doc, found = find(s.all(collection), func(d document) bool { return d.text("name") == name })
		delete(s.documents, doc.text("selfLink"))
	})
	return found
}
