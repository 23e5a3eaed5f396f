package compute

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A Path is the way of a new connection to TCP port 443, as far as a firewall.
type Path struct {
	Balancer  string   // the forwarding rule that it meets, if any
	Firewalls []string // the VMs that may get it, sorted; none if there is trouble
	Trouble   string   // why no firewall passes it
}

// The far ends of the paths, in ranges that are reserved for documentation.
var (
	Client = netip.MustParseAddr("203.0.113.7")
	server = netip.MustParseAddr("198.51.100.200")
)

const servicePort = 443

// Paths follows a connection to the internet from each subnetwork that was created, as from/NAME, and from
// its VMs with each tag that a route of its network has, as from/NAME/TAG. It follows one from [Client] to each
// external load balancer, as to/NAME. Where two regions have one name, the later has @REGION after it.
func (s *Sim) Paths() map[string]Path {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths := map[string]Path{}
	subject := func(start string, doc document) string {
		name := start + doc.text("name")
		if _, taken := paths[name]; taken {
			name += "@" + base(doc.text("region"))
		}
		return name
	}
	routes := s.all("routes")
	for _, subnet := range s.all("subnetworks") {
		name := subject("from/", subnet)
		paths[name] = s.outbound(subnet, "", routes)
		for _, route := range routes {
			for _, tag := range route.texts("tags") {
				if route.text("network") == subnet.text("network") {
					paths[name+"/"+tag] = s.outbound(subnet, tag, routes)
				}
			}
		}
	}
	for _, rule := range s.all("forwardingRules") {
		if rule.text("loadBalancingScheme") == "EXTERNAL" {
			ip, _ := netip.ParseAddr(rule.text("IPAddress")) // It was checked, or allocated.
			paths[subject("to/", rule)] = s.balance(rule, Client, ip)
		}
	}
	return paths
}

func (s *Sim) outbound(subnet document, tag string, routes []document) Path {
	network := subnet.text("network")
	usable := slices.DeleteFunc(slices.Clone(routes), func(route document) bool {
		return !route.prefix("destRange").Contains(server) || !s.applies(route, network, tag)
	})
	if len(usable) == 0 {
		return Path{Trouble: "its network has no route, of its own or from a peer"}
	}
	// The narrowest destination wins, then a network's own route, and then the lowest priority.
	rank := func(route document) []float64 {
		imported := 1.0
		if route.text("network") == network {
			imported = 0
		}
		priority, _ := route["priority"].(float64)
		return []float64{-float64(route.prefix("destRange").Bits()), imported, priority}
	}
	route := slices.MinFunc(usable, func(a, b document) int { return slices.Compare(rank(a), rank(b)) })

	hop := route.text("nextHopIlb")
	rule, found := find(s.all("forwardingRules"), func(rule document) bool {
		return rule.text("selfLink") == hop || rule.text("IPAddress") == hop && slices.Contains(s.reach(network), rule.text("network"))
	})
	switch {
	case hop == "":
		return Path{Trouble: "the route " + route.text("name") + " bypasses the firewalls"}
	case !found:
		return Path{Trouble: "the route " + route.text("name") + " leads to no load balancer"}
	case rule.text("IPProtocol") == "L3_DEFAULT":
		return Path{Balancer: rule.text("name"), Trouble: "a next hop with L3_DEFAULT drops it"}
	case base(rule.text("region")) != base(subnet.text("region")) && rule["allowGlobalAccess"] != true:
		return Path{Balancer: rule.text("name"), Trouble: "the load balancer is in another region, and has no global access"}
	}
	return s.balance(rule, subnet.prefix("ipCidrRange").Addr().Next().Next(), server)
}

// applies reports whether a VM has a route. A peering carries none that has tags or leads to the internet gateway.
func (s *Sim) applies(route document, network, tag string) bool {
	owner, tags := route.text("network"), route.texts("tags")
	if owner == network {
		return len(tags) == 0 || slices.Contains(tags, tag)
	}
	return len(tags) == 0 && route.text("nextHopGateway") == "" &&
		s.half(owner, network)["exportCustomRoutes"] == true && s.half(network, owner)["importCustomRoutes"] == true
}

// balance follows a connection from a forwarding rule on. Every backend that passes its probes may get
// it. If none does, Google sends it to any, which counts as lost.
func (s *Sim) balance(rule document, source, destination netip.Addr) Path {
	path, service := Path{Balancer: rule.text("name")}, s.documents[rule.text("backendService")]
	all := s.membersBehind(service)
	var healthy []*instance
	for _, vm := range all {
		if s.healthy(vm, rule) {
			healthy = append(healthy, vm)
		} else if s.shutOut(vm, rule) {
			path.Trouble = "no allow rule lets the probes reach " + vm.Name
		}
	}
	if len(healthy) == 0 {
		path.Trouble = cmp.Or(path.Trouble, fmt.Sprintf("none of the %d firewalls behind %s is healthy", len(all), path.Balancer))
		return path
	}
	for _, vm := range healthy {
		switch {
		case !s.admits(vm, vm.reachedBy(service), source, destination, servicePort):
			return Path{Balancer: path.Balancer, Trouble: fmt.Sprintf("no allow rule lets %s reach %s", source, vm.Name)}
		case s.trouble(vm) != "":
			return Path{Balancer: path.Balancer, Trouble: vm.Name + " passes its probes, and " + s.trouble(vm)}
		case !vm.CanIPForward:
			return Path{Balancer: path.Balancer, Trouble: vm.Name + " may not forward packets"}
		}
		path.Firewalls = append(path.Firewalls, vm.Name)
	}
	slices.Sort(path.Firewalls)
	return Path{Balancer: path.Balancer, Firewalls: path.Firewalls}
}

func (s *Sim) probePort(service document) int {
	for _, link := range service.texts("healthChecks") {
		for _, kind := range []string{"tcpHealthCheck", "httpHealthCheck", "httpsHealthCheck"} {
			if port, err := strconv.Atoi(s.documents[link].at(kind + ".port")); err == nil {
				return port
			}
		}
	}
	return 80
}

// admits reports whether the rules of an interface's network let a TCP connection in. The lowest priority
// decides, and at the same priority a rule that denies.
func (s *Sim) admits(vm *instance, n *nic, source, destination netip.Addr, port int) bool {
	allowed, best := false, 65536.0
	for _, rule := range s.all("firewalls") {
		tags, destinations := rule.texts("targetTags"), rule.texts("destinationRanges")
		priority, _ := rule["priority"].(float64)
		switch {
		case rule.text("network") != n.Network, rule.text("direction") != "INGRESS", rule["disabled"] == true:
		case len(tags) > 0 && !slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(vm.Tags.Items, tag) }):
		case !within(source, rule.texts("sourceRanges")), len(destinations) > 0 && !within(destination, destinations):
		case matchesTCP(rule.objects("denied"), port) && priority <= best:
			allowed, best = false, priority
		case matchesTCP(rule.objects("allowed"), port) && priority < best:
			allowed, best = true, priority
		}
	}
	return allowed
}

// Admits reports whether the rules of its network let a TCP connection reach an interface of the VM of that name.
func (s *Sim) Admits(name string, nic int, source string, port int) (admits bool) {
	s.byHand(name, func(vm *instance) {
		n := vm.NetworkInterfaces[nic]
		admits = s.admits(vm, n, netip.MustParseAddr(source), netip.MustParseAddr(n.NetworkIP), port)
	})
	return admits
}

func within(ip netip.Addr, ranges []string) bool {
	return slices.ContainsFunc(ranges, func(text string) bool {
		prefix, _ := netip.ParsePrefix(text)
		return prefix.Contains(ip) || text == ip.String()
	})
}

func matchesTCP(entries []document, port int) bool {
	return slices.ContainsFunc(entries, func(entry document) bool {
		ports := entry.texts("ports")
		return slices.Contains([]string{"all", "tcp", "6"}, entry.text("IPProtocol")) && (len(ports) == 0 || slices.ContainsFunc(ports, func(text string) bool {
			from, to, _ := strings.Cut(text, "-")
			first, _ := strconv.Atoi(from)
			last, _ := strconv.Atoi(cmp.Or(to, from))
			return first <= port && port <= last
		}))
	})
}
