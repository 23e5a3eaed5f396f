package hub

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/machine"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// Rules, routes and gateways can also be kept elsewhere. So where traffic seems to have no way, or a
// way round the firewalls, that is a warning and not an error.

// warn gathers the warnings of the hub itself. A firewall's own are those of its props.
func (l *layout) warn() {
	for _, n := range inOrder(l.networks) {
		l.warnOfRoutes(n)
		if n.hub != nil {
			l.warnOfSpoke(n)
		}
	}
	for _, b := range inOrder(l.balancers) {
		l.warnOfBalancer(b)
	}
	for _, f := range inOrder(l.firewalls) {
		if len(l.warnings) > problem.Enough {
			return
		}
		l.warnOfInterfaces(f)
		if f.management() < len(f.NetworkInterfaces) {
			l.warnOfManagement(f)
		}
	}
}

// warnOnce adds a warning unless its path has one already, as many firewalls may give cause for the same.
func (l *layout) warnOnce(at problem.Path, format string, args ...any) {
	if !slices.ContainsFunc(l.warnings, func(earlier problem.Problem) bool { return slices.Equal(earlier.Path, at) }) {
		l.warnings.Add(at, format, args...)
	}
}

func (l *layout) warnOfRoutes(n *network) {
	coversAll := func(r Route) bool { return r.Destination == "0.0.0.0/0" && len(r.Tags) == 0 }
	for key, r := range inOrder(n.Routes) {
		at := n.at().At("routes", key)
		switch {
		case n.hub != nil && r.Via != "" && l.leadsTo(r) == nil:
			l.warnings.Add(at.At("via"), "%s is no load balancer of this hub, so this spoke's traffic to %s bypasses the firewalls; name one that is, unless that is meant", r.Via, r.Destination)
		case len(r.Tags) == 0:
		case len(n.spokes) > 0:
			l.warnings.Add(at.At("tags"), "a route with tags does not reach the spokes; write it in each spoke that needs it")
		case n.Internet && r.Destination == "0.0.0.0/0" && !n.hasRoute(coversAll):
			l.warnings.Add(at.At("tags"), "a VM without these tags takes the route to the internet, and bypasses the firewalls; remove internet or the tags, unless that is meant")
		}
		if b := l.leadsTo(r); b != nil && b.subnetwork != nil {
			l.warnOfBlockedSenders(n, r, b)
		}
	}
}

func (n *network) hasRoute(is func(Route) bool) bool {
	for _, r := range n.Routes {
		if is(r) {
			return true
		}
	}
	return false
}

// warnOfBlockedSenders finds the subnetworks whose traffic a route brings to firewalls that Google does not let it reach.
func (l *layout) warnOfBlockedSenders(n *network, r Route, b *balancer) {
	vpc, users := b.subnetwork.network, []*network{n}
	if len(r.Tags) == 0 && len(n.spokes) > 0 {
		users = n.spokes // the hub's own subnetworks mostly hold the firewalls alone
	}
	var senders []*subnetwork
	for _, user := range users {
		senders = append(senders, user.subnetworks...)
	}
	for _, s := range senders {
		mayHoldOnlyFirewalls := s.network == vpc && len(senders) > 1
		if vpc.Existing || !s.prefix.IsValid() || mayHoldOnlyFirewalls {
			continue
		}
		rules := vpc.rulesFrom(s.prefix)
		if len(rules) == 0 {
			l.warnOnce(s.at.At("cidr"), "no allow rule of %s lets %s in, so Google drops its traffic before the firewalls see it; add one there", vpc.object, s.prefix)
		}
		for _, f := range b.firewalls {
			l.warnOfMissingTags(b, vpc, rules, f)
		}
	}
}

// rulesFrom returns the rules that let in some of a range.
func (n *network) rulesFrom(sources netip.Prefix) (rules []AllowRule) {
	for _, rule := range n.Allow {
		if flow, _ := rule.flow(); slices.ContainsFunc(flow.Sources, sources.Overlaps) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// warnOfMissingTags finds a firewall that none of the rules for a load balancer's traffic covers. Probes need no tag.
func (l *layout) warnOfMissingTags(b *balancer, vpc *network, rules []AllowRule, f *firewall) {
	if len(rules) > 0 && !slices.ContainsFunc(rules, func(rule AllowRule) bool { return rule.covers(f) }) {
		l.warnOnce(f.at().At("tags"), "the allow rules of %s name tags that this firewall lacks, so it would pass the probes of %s "+
			"and Google would drop its share of the traffic; give it one of their target_tags", vpc.object, b.object)
	}
}

func (l *layout) warnOfSpoke(n *network) {
	at := n.at().At("hub")
	if n.Existing || n.Import != nil {
		l.warnings.Add(at, "if this VPC still has Google's default route, its traffic bypasses the firewalls; see that it is deleted")
	}
	if len(n.Routes) == 0 && !n.hub.Existing && !n.hub.hasRoute(func(r Route) bool { return len(r.Tags) == 0 }) {
		l.warnings.Add(at, "%s has no route that this spoke would take, so none of its traffic passes the firewalls; give it a route via an internal load balancer", n.hub.object)
	}
}

func (l *layout) warnOfBalancer(b *balancer) {
	for _, f := range b.firewalls {
		l.warnOfAddressRace(b, f)
		switch nic := l.reachedInterface(b, f); {
		case nic < 0:
		case nic == f.management():
			l.warnOnce(b.at().At("fleet"), "this reaches nic%d, on which the firewalls are managed and pass no traffic; "+
				"check the order of their interfaces, and the bootstrap option mgmt-interface-swap", nic)
		case b.Probe.AllowedElsewhere && l.shutsOutProbes(b, f.NetworkInterfaces[nic]):
			l.warnOnce(b.at().At("probe", "allowed_elsewhere"), "no allow rule here lets the probes in, so unless one that is kept elsewhere does, every firewall counts as unhealthy; remove this key")
		case b.Type == External:
			l.warnOfClients(b, l.networkOf(f.NetworkInterfaces[nic]), f)
		}
	}
}

// warnOfAddressRace is for a load balancer, which cannot wait for a firewall's address: a route's
// create_before_destroy would spread to that.
func (l *layout) warnOfAddressRace(b *balancer, f *firewall) {
	for i, nic := range f.NetworkInterfaces {
		if ip, _ := f.privateIP(i); ip != "" && b.IP == "" && nic.Subnetwork == b.Subnetwork {
			l.warnOnce(b.at().At("ip"), "Google picks this address, and could pick %s before firewall/%s has reserved it; set ip too, to the one that it has if it exists", ip, f.key)
		}
	}
}

func (l *layout) warnOfClients(b *balancer, vpc *network, f *firewall) {
	switch {
	case vpc == nil || vpc.Existing:
	case len(vpc.Allow) == 0:
		l.warnOnce(b.at(), "%s has no allow rule, so Google drops every client's packets; add one there for your clients", vpc.object)
	default:
		l.warnOfMissingTags(b, vpc, slices.Collect(maps.Values(vpc.Allow)), f)
	}
}

// shutsOutProbes reports whether an interface is in a VPC that is kept here, and has no rule for some of the probes.
func (l *layout) shutsOutProbes(b *balancer, nic vmseries.NetworkInterface) bool {
	vpc := l.networkOf(nic)
	return vpc != nil && !vpc.Existing &&
		slices.ContainsFunc(machine.ProbeSources(b.scheme()), func(source string) bool { return len(vpc.rulesFrom(ipv4Range(source))) == 0 })
}

func (l *layout) warnOfInterfaces(f *firewall) {
	var behind []*subnetwork // those that the firewall reaches by its earlier interfaces
	for i, nic := range f.NetworkInterfaces {
		s := l.subnetworks[nic.Subnetwork]
		if s == nil {
			if meant := problem.Misspelt(nic.Subnetwork, keysOf(l.subnetworks)); meant != "" {
				l.warnings.Add(f.at().At("network_interfaces", i, "subnetwork"), "%q is not declared, so it must exist already; did you mean %q?", nic.Subnetwork, meant)
			}
			continue
		}
		if i == f.management() { // it has a routing table of its own
			continue
		}
		earlier := behind
		for _, n := range append([]*network{s.network}, s.network.spokes...) {
			behind = append(behind, n.subnetworks...)
		}
		for _, one := range behind[len(earlier):] {
			for _, other := range earlier {
				if one != other && one.prefix.Overlaps(other.prefix) {
					l.warnOnce(one.at.At("cidr"), "%s overlaps %s of the subnetwork %s, and the firewalls reach the two by different interfaces; give each its own range",
						one.prefix, other.prefix, other.key)
				}
			}
		}
	}
}

func (l *layout) warnOfManagement(f *firewall) {
	nic := f.NetworkInterfaces[f.management()]
	n := l.networkOf(nic)
	if n == nil {
		return
	}
	for key, rule := range inOrder(n.Allow) {
		flow, err := rule.flow()
		open := slices.IndexFunc(flow.Sources, isInternet)
		if err == nil && open >= 0 && rule.covers(f) && (admitsTCP(flow, 22) || admitsTCP(flow, 443)) {
			l.warnOnce(n.at().At("allow", key, "source", open), "this opens the firewalls' management interface to the internet; list only the addresses of your administrators")
		}
	}
	reachesInternet := n.Internet && (nic.CreatePublicIP || nic.PublicIP != "")
	if f.Bootstrap != nil && !reachesInternet && !n.Existing && n.Import == nil {
		l.warnings.Add(f.at().At("network_interfaces", f.management()), "PAN-OS fetches its bootstrap files by this interface, and boots without them if it cannot reach Google's APIs; "+
			"give %s internet: true, and the interface a public IP or a Cloud NAT of your own", n.object)
	}
}

// isInternet counts any public range of /8 or wider as the internet, since 0.0.0.0/1 is no safer than /0.
func isInternet(p netip.Prefix) bool {
	return p.Bits() <= 8 && !within(p, ipv4Range("10.0.0.0/8")) && !within(p, netip.MustParsePrefix("fc00::/7"))
}

func (r AllowRule) covers(f *firewall) bool {
	return len(r.TargetTags) == 0 || slices.ContainsFunc(r.TargetTags, func(tag string) bool { return slices.Contains(f.Tags, tag) })
}

func admitsTCP(flow policy.Flow, port uint16) bool {
	return (flow.Protocol == policy.Any || flow.Protocol == policy.TCP) && (len(flow.DestinationPorts) == 0 ||
		slices.ContainsFunc(flow.DestinationPorts, func(r policy.PortRange) bool { return r.First <= port && port <= r.Last }))
}
