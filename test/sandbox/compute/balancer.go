package compute

import (
	"cmp"
	"slices"
)

func (s *Sim) admitBackendService(doc document) error {
	link, scheme := doc.text("selfLink"), doc.text("loadBalancingScheme")
	doc.fill(document{"sessionAffinity": "NONE", "timeoutSec": 30, "protocol": "TCP"})
	var checks []any
	for _, check := range doc.texts("healthChecks") {
		if err := s.mustExist(selfLink(check)); err != nil {
			return err
		}
		if scheme == "EXTERNAL" && segment(link, "regions") != "" && segment(check, "regions") == "" {
			return invalid("An external passthrough load balancer needs a regional health check")
		}
		checks = append(checks, selfLink(check))
	}
	doc["healthChecks"] = checks
	if s.assumes(link) || segment(link, "regions") == "" {
		return nil
	}
	for _, backend := range doc.backends() {
		switch g := s.groups[backend.text("group")]; {
		case len(checks) == 0:
			return invalid("A backend service with instance groups needs a health check")
		case backend.text("balancingMode") != "CONNECTION":
			return invalid("Invalid value for field 'resource.backends.balancingMode': a passthrough load balancer needs CONNECTION")
		case regionOf(g.SelfLink) != regionOf(link):
			return invalid("The instance group '%s' is not in the region of the backend service", relative(g.SelfLink))
		case g.Network == "":
			return invalid("The instance group '%s' has no network", relative(g.SelfLink))
		default:
			for _, member := range g.members {
				if s.instances[member].reachedBy(doc) == nil {
					return invalid("The instance '%s' has no interface in the network of the backend service", relative(member))
				}
			}
		}
	}
	return nil
}

// reachedBy returns the interface to which a backend service delivers, or nil.
func (vm *instance) reachedBy(service document) *nic {
	network := service.text("network")
	if service.text("loadBalancingScheme") != "INTERNAL" || network == "" {
		return vm.NetworkInterfaces[0]
	}
	found, _ := find(vm.NetworkInterfaces, func(n *nic) bool { return n.Network == network })
	return found
}

// slot is that of a forwarding rule's address.
func (d document) slot() slot { return slot{d.text("subnetwork"), d.text("IPAddress")} }

func (s *Sim) admitForwardingRule(doc document) (err error) {
	link := doc.text("selfLink")
	doc.fill(document{"loadBalancingScheme": "EXTERNAL", "IPProtocol": "TCP", "networkTier": "PREMIUM"})
	doc["labelFingerprint"] = s.nextID()
	if a := s.addresses[selfLink(doc.text("IPAddress"))]; a != nil {
		doc["IPAddress"] = a.Address
	}
	if s.documents[link] != nil {
		return nil // What follows cannot be changed.
	}
	service, internal := s.documents[doc.text("backendService")], doc.text("loadBalancingScheme") == "INTERNAL"
	protocols := []string{doc.text("IPProtocol"), "UNSPECIFIED"}
	switch {
	case service == nil:
	case service.text("loadBalancingScheme") != doc.text("loadBalancingScheme") || !slices.Contains(protocols, service.text("protocol")):
		return invalid("The scheme and the protocol of '%s' must fit those of its backend service", relative(link))
	case len(doc.texts("ports")) > 5 || doc.text("IPProtocol") == "L3_DEFAULT" && doc["allPorts"] != true:
		return invalid("A forwarding rule takes at most five ports, and with L3_DEFAULT it must take all")
	}

	pool, ip := publicRange, doc.text("IPAddress")
	if internal {
		subnet := s.subnetwork(doc.text("subnetwork"))
		doc.fill(document{"network": subnet.network})
		if err := subnet.check(link, ip, false); err != nil {
			return err
		}
		if network := cmp.Or(service.text("network"), doc.text("network")); !subnet.assumed && network != subnet.network {
			return invalid("The subnetwork of '%s' is not in the network of its backend service", relative(link))
		}
		pool = subnet.pool
	}
	switch {
	case ip == "":
		doc["IPAddress"], err = s.allocateIPv4(pool, link, s.takenIn(doc.text("subnetwork")))
	case internal && s.holder(doc.slot()) != "":
		err = invalid("IP '%s' is already being used by another resource", ip)
	case !internal && s.reservation(doc.slot()) == nil:
		err = invalid("The specified external IP address '%s' was not found in the region", ip)
	}
	return err
}
