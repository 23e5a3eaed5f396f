package hub

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

func (c *checker) network(n *network) {
	at := n.at()
	if !c.object(at, n.object, n.Name) {
		return
	}
	c.project(at, n.Project)
	c.claim(at, claim{"name", n.Name, "networks of " + n.Project})
	if n.MTU != 0 && (n.MTU < 1300 || n.MTU > 8896) {
		c.errors.Add(at.At("mtu"), "%d is not an MTU that Google allows; use one from 1300 to 8896", n.MTU)
	}
	choice(c, at.At("routing_mode"), n.RoutingMode, Regional, Global)
	if n.Existing && (n.MTU != 0 || n.RoutingMode != "") {
		c.errors.Add(at.At("existing"), "mtu and routing_mode cannot be set on a VPC that is kept elsewhere; remove them, or use import in place of existing")
	}
	if n.Internet {
		c.name(at.At("internet"), n.Name+"-internet")
	}
	for _, s := range n.subnetworks {
		c.subnetwork(s)
	}
	for key, rule := range inOrder(n.Allow) {
		c.allowRule(n, key, rule)
	}
	for key := range inOrder(n.importEntry().Routes) {
		if _, ok := n.Routes[key]; !ok {
			c.errors.Add(at.At("import", "routes", key), "this network has no route %q; %s", key, suggest(key, n.Routes))
		}
	}
	if n.Hub != "" {
		c.spoke(n)
	} else if n.ExportRoutes {
		c.errors.Add(at.At("export_routes"), "only a spoke has a hub to give its routes to; set hub, or remove this key")
	}
}

func suggest[V any](key string, known map[string]V) string {
	return problem.Suggest(key, keysOf(known))
}

func keysOf[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// forbiddenRanges are those in which Google allows no subnetwork: the current network, loopback, link-local, Google's own APIs, multicast and broadcast.
var forbiddenRanges = []netip.Prefix{
	ipv4Range("0.0.0.0/8"), ipv4Range("127.0.0.0/8"), ipv4Range("169.254.0.0/16"),
	ipv4Range("199.36.153.4/30"), ipv4Range("199.36.153.8/30"), ipv4Range("224.0.0.0/4"), ipv4Range("255.255.255.255/32"),
}

func within(inner, outer netip.Prefix) bool {
	return outer.Contains(inner.Addr()) && outer.Bits() <= inner.Bits()
}

func (c *checker) subnetwork(s *subnetwork) {
	if first := c.subnetworks[s.key]; first != s {
		c.errors.Add(s.at, "%s has a subnetwork %q too, and such a key is unique in the hub; rename one", first.network.object, s.key)
		return
	}
	if c.name(s.at, s.key) && c.name(s.at.At("name"), s.Name) {
		c.claim(s.at, claim{"name", s.Name, "subnetworks of " + s.network.Project + "/" + s.Region})
	}
	switch {
	case s.Region == "":
		c.errors.Add(s.at.At("region"), "a subnetwork needs a region; set region for the whole hub, or for each entry under subnetworks")
	case !regionName.MatchString(s.Region):
		c.errors.Add(s.at.At("region"), "%q is not a region; write one such as us-east1", s.Region)
	}
	choice(c, s.at.At("stack_type"), s.StackType, vmseries.IPv4Only, vmseries.DualStack)
	choice(c, s.at.At("ipv6_access_type"), s.IPv6AccessType, InternalIPv6, ExternalIPv6)
	if s.IPv6AccessType != "" && s.ipv6Access() == "" {
		c.errors.Add(s.at.At("ipv6_access_type"), "this subnetwork has no IPv6; set stack_type to %s", vmseries.DualStack)
	}

	if !c.ipv4Range(s.at.At("cidr"), s.CIDR) {
		return
	}
	if bits := s.prefix.Bits(); bits < 4 || bits > 29 {
		c.errors.Add(s.at.At("cidr"), "Google allows no subnetwork of the size /%d; use /29 or a wider range, up to /4", bits)
	}
	for _, forbidden := range forbiddenRanges {
		if forbidden.Overlaps(s.prefix) {
			c.errors.Add(s.at.At("cidr"), "%s overlaps %s, where Google allows no subnetwork; use a private range, such as one in 10.0.0.0/8", s.prefix, forbidden)
			return
		}
	}
	// Only with those before it, so that each pair is reported once.
	for _, peer := range s.network.peers() {
		for _, other := range peer.subnetworks {
			if other == s {
				return
			}
			if other.prefix.Overlaps(s.prefix) {
				c.errors.Add(s.at.At("cidr"), "%s overlaps %s of the subnetwork %s, in the same network or one peered through the same hub; give each its own range", s.prefix, other.prefix, other.key)
				return
			}
		}
	}
}

func (c *checker) ipv4Range(at problem.Path, text string) bool {
	switch prefix, err := netip.ParsePrefix(text); {
	case text == "":
		c.errors.Add(at, "a range is needed here; write one such as 10.40.0.0/24")
	case err != nil || !prefix.Addr().Is4():
		c.errors.Add(at, "%q is not an IPv4 range; write one such as 10.40.0.0/24", text)
	case prefix != prefix.Masked():
		c.errors.Add(at, "%s does not start at the first address of its range; write %s", text, prefix.Masked())
	}
	return ipv4Range(text).IsValid()
}

// room checks a subnetwork's size, once all its addresses have been counted.
func (c *checker) room(s *subnetwork) {
	const keptByGoogle = 4
	if bits := s.prefix.Bits(); bits >= 4 && bits <= 29 && c.used[s] > 1<<(32-bits)-keptByGoogle {
		c.errors.Add(s.at.At("cidr"), "%s has room for %d addresses, and the firewalls and load balancers need %d; widen it", s.prefix, 1<<(32-bits)-keptByGoogle, c.used[s])
	}
}

// address checks an IP address that is to be reserved in a declared subnetwork, and counts it. The text is empty if Google picks it.
func (c *checker) address(at problem.Path, text string, s *subnetwork) {
	c.used[s]++
	ip, err := netip.ParseAddr(text)
	switch {
	case err != nil || !s.prefix.IsValid():
	case !s.prefix.Contains(ip):
		c.errors.Add(at, "%s is outside the subnetwork %s; choose an address in %s", ip, s.key, s.prefix)
	case !s.prefix.Contains(ip.Prev().Prev()) || !s.prefix.Contains(ip.Next().Next()):
		c.errors.Add(at, "Google keeps %s, as it does the first two and the last two addresses of %s; choose another", ip, s.prefix)
	}
}

// flow returns the packets that the rule lets in.
func (r AllowRule) flow() (policy.Flow, error) {
	var flow policy.Flow
	var problems problem.List
	if len(r.Source) == 0 {
		problems.Add(problem.At("source"), "a rule needs a source; list addresses or ranges, or write 0.0.0.0/0 for the whole internet")
	}
	for i, text := range r.Source {
		prefix, err := policy.ParsePrefix(text)
		if problems.Nest(problem.At("source", i), err); err != nil {
			continue
		}
		if flow.Sources = append(flow.Sources, prefix); prefix.Addr().Is4() != flow.Sources[0].Addr().Is4() {
			problems.Add(problem.At("source", i), "Google allows one IP version in a rule; give this source a rule of its own")
		}
	}
	var err error
	if r.Protocol != "" && !strings.EqualFold(r.Protocol, "all") {
		flow.Protocol, err = policy.ParseProtocol(r.Protocol)
		problems.Nest(problem.At("protocol"), err)
	}
	if flow.Protocol == policy.ICMP && len(flow.Sources) > 0 && flow.Sources[0].Addr().Is6() {
		flow.Protocol = policy.ProtocolNumber(58) // to Google, icmp is that of IPv4
	}
	switch {
	case r.Ports != nil && len(r.Ports) == 0:
		problems.Add(problem.At("ports"), "an empty list would open every port; list a port, or remove the key")
	case r.Ports != nil && err == nil && flow.Protocol != policy.TCP && flow.Protocol != policy.UDP:
		problems.Add(problem.At("ports"), "only TCP and UDP have ports; set protocol to tcp or udp")
	}
	for i, text := range r.Ports {
		ports, err := policy.ParsePortRange(text)
		problems.Nest(problem.At("ports", i), err)
		flow.DestinationPorts = append(flow.DestinationPorts, ports)
	}
	return flow, problems.Err()
}

func (c *checker) allowRule(n *network, key string, rule AllowRule) {
	at := n.at().At("allow", key)
	if c.name(at, key) && c.name(at.At("name"), n.ruleName(key)) {
		c.claim(at, claim{"name", n.ruleName(key), "rules of " + n.Project})
	}
	_, err := rule.flow()
	c.errors.Nest(at, err)
	c.tagsAndPriority(at, "target_tags", rule.TargetTags, rule.Priority)
}

func (c *checker) spoke(n *network) {
	at := n.at().At("hub")
	switch {
	case n.hub == nil:
		c.errors.Add(at, "there is no network %q; declare it, with existing: true if it is kept elsewhere, or %s", n.Hub, suggest(n.Hub, c.networks))
	case n.hub == n:
		c.errors.Add(at, "a network cannot be its own hub; name another, or remove the key")
	case n.hub.Hub != "":
		c.errors.Add(at, "%s is a spoke itself, and routes pass only one peering; name its hub, %s", n.hub.object, n.hub.Hub)
	case n.Internet:
		c.errors.Add(n.at().At("internet"), "a spoke's own default route beats the one from its hub, so its traffic would bypass the firewalls; remove internet")
	case isName(n.hub.Name):
		c.name(at, n.Name+"-"+n.hub.Name)
	}
}

func (c *checker) route(n *network, key string, r Route) {
	at := n.at().At("routes", key)
	c.name(at, key)
	c.tagsAndPriority(at, "tags", r.Tags, r.Priority)
	if c.ipv4Range(at.At("destination"), r.Destination) {
		c.destination(at.At("destination"), n, ipv4Range(r.Destination))
	}
	if len(r.Tags) == 0 {
		c.claim(at, claim{"destination", r.Destination, "routes " + strings.Join([]string{n.object.Key, r.Via, strconv.Itoa(r.priority())}, " ")})
	}
	if n.Internet && r.Destination == "0.0.0.0/0" && r.priority() >= internetPriority {
		c.errors.Add(at.At("priority"), "the route to the internet has priority %d, so traffic would bypass the firewalls; use a lower number, or remove internet", internetPriority)
	}

	ip, _ := netip.ParseAddr(r.Via)
	switch b := c.leadsTo(r); {
	case b != nil:
		c.nextHop(at.At("via"), n, r, b)
	case r.Via == "":
		c.errors.Add(at.At("via"), "a route needs a next hop; name an internal load balancer")
	case !ip.Is4():
		c.errors.Add(at.At("via"), "there is no load balancer %q; %s", r.Via, suggest(r.Via, c.balancers))
	}
}

// leadsTo returns the declared load balancer that a route names by its key or by its address, or nil.
func (l *layout) leadsTo(r Route) *balancer {
	for key, b := range inOrder(l.balancers) {
		if r.Via == key || r.Via != "" && r.Via == b.IP {
			return b
		}
	}
	return nil
}

func (c *checker) destination(at problem.Path, n *network, destination netip.Prefix) {
	visible := n.peers()
	if n.hub != nil {
		visible = []*network{n, n.hub}
	}
	for _, peer := range visible {
		for _, s := range peer.subnetworks {
			if within(destination, s.prefix) {
				c.errors.Add(at, "Google allows no route to the subnetwork %s (%s) or into it; use a wider range", s.key, s.prefix)
			}
		}
	}
}

// nextHop refuses a route to a load balancer that Google would accept, but whose packets it would then silently drop.
func (c *checker) nextHop(at problem.Path, n *network, r Route, b *balancer) {
	switch {
	case b.Type == External:
		c.errors.Add(at, "%s is external, and a route can lead only to an internal load balancer; name one", b.object)
		return
	case b.Protocol == AllProtocols:
		c.errors.Add(at, "%s has protocol: all, and as a next hop would drop every packet; remove its protocol, since a next hop takes them all anyway", b.object)
	}
	if len(b.firewalls) == 0 || c.reachedInterface(b, b.firewalls[0]) < 0 {
		return // that is reported
	}
	if vpc := c.vpcOf(b); vpc != n && vpc != n.hub {
		c.errors.Add(at, "%s is neither in this network nor in its hub; name one that is, or set hub", b.object)
		return
	}
	if b.GlobalAccess {
		return
	}
	if len(r.Tags) > 0 { // they pick the VMs, which may well be those of the right region
		if len(n.subnetworks) > 0 && !slices.ContainsFunc(n.subnetworks, func(s *subnetwork) bool { return s.Region == b.region() }) {
			c.errors.Add(at, "%s is in %s, where this network has no subnetwork, so it would drop every packet; set its global_access", b.object, b.region())
		}
		return
	}
	for _, user := range append([]*network{n}, n.spokes...) {
		for _, s := range user.subnetworks {
			if s.Region != b.region() && regionName.MatchString(s.Region) {
				c.errors.Add(at, "%s is in %s, and would drop the packets of the subnetwork %s in %s; set its global_access, or give each region a route with tags",
					b.object, b.region(), s.key, s.Region)
				return
			}
		}
	}
}
