package hub

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/bootfiles"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

func (f *firewall) at() problem.Path { return problem.At("firewalls", f.key) }

// privateIP returns the address that an interface asks for, if any, and where it is written.
func (f *firewall) privateIP(nic int) (string, problem.Path) {
	if nic < len(f.PrivateIPs) && f.PrivateIPs[nic] != "" {
		return f.PrivateIPs[nic], f.at().At("private_ips", nic)
	}
	return f.NetworkInterfaces[nic].PrivateIP, f.at().At("network_interfaces", nic, "private_ip")
}

// management returns the position of the interface on which PAN-OS is managed.
func (f *firewall) management() int {
	for _, settings := range []map[string]string{f.Metadata, f.BootstrapOptions} {
		if settings["mgmt-interface-swap"] == "enable" || strings.Contains(settings["op-command-modes"], "mgmt-interface-swap") {
			return 1
		}
	}
	return 0
}

func (c *checker) allFirewalls() {
	connected := map[string]vmseries.Props{}
	for key, f := range inOrder(c.firewalls) {
		if len(c.errors) > problem.Enough {
			return
		}
		props := c.connect(f)
		connected[key] = props
		props.Module = nil // its faults are the same for every firewall, and it is read when the first is made
		if key := f.ServiceAccount; len(c.accounts) > 0 && c.accounts[key] == nil && isName(key) && key != "default" {
			c.errors.Add(f.at().At("service_account"), "there is no service account %q; write an email address, or %s", key, suggest(key, c.accounts))
			props.ServiceAccount = ""
		}
		c.errors.Nest(f.at(), props.Validate())
		for i := range f.NetworkInterfaces {
			c.attachment(f, i)
		}
		c.bootstrap(f)
	}
	c.errors.Nest(problem.At("firewalls"), vmseries.Conflicts(connected))
}

func (c *checker) attachment(f *firewall, i int) {
	nic, at := f.NetworkInterfaces[i], f.at().At("network_interfaces", i)
	s := c.subnetworks[nic.Subnetwork]
	if s == nil {
		if n := c.networks[nic.Subnetwork]; n != nil && !n.Existing {
			c.errors.Add(at.At("subnetwork"), "%s has no subnetwork with its own key; give it a cidr, or name one of its subnetworks", n.object)
		}
		return
	}
	if regionName.MatchString(s.Region) && regionName.MatchString(f.region()) && s.Region != f.region() {
		c.errors.Add(at.At("subnetwork"), "%s is in %s, but the zone %s is in %s; a VM can only use its own region's", s.key, s.Region, f.Zone, f.region())
	}
	if other := c.networks[nic.Network]; other != nil && other != s.network {
		c.errors.Add(at.At("network"), "the subnetwork %s is in %s; remove this key", s.key, s.network.object)
	}
	if nic.StackType == vmseries.DualStack && s.ipv6Access() == "" && !s.network.Existing {
		c.errors.Add(at.At("stack_type"), "the subnetwork %s has no IPv6; give it the same stack_type", s.key)
	}
	ip, ipAt := f.privateIP(i)
	c.address(ipAt, ip, s)
	for j, alias := range nic.AliasIPRanges {
		c.aliasRange(at.At("alias_ip_ranges", j), alias, s)
	}
	for _, earlier := range f.NetworkInterfaces[:i] {
		if other := c.subnetworks[earlier.Subnetwork]; other != nil && other.network != s.network && other.prefix.Overlaps(s.prefix) {
			c.errors.Add(s.at.At("cidr"), "%s overlaps %s of the subnetwork %s, and a firewall has an interface in both; give each its own range", s.prefix, other.prefix, other.key)
		}
	}
}

func (c *checker) aliasRange(at problem.Path, alias vmseries.AliasIPRange, s *subnetwork) {
	wanted, err := policy.ParsePrefix(alias.IPCIDRRange)
	if err == nil && alias.SubnetworkRangeName == "" && s.prefix.IsValid() && !within(wanted, s.prefix) {
		c.errors.Add(at.At("ip_cidr_range"), "%s is outside the subnetwork %s; choose a range in %s", wanted, s.key, s.prefix)
	}
}

func (c *checker) bootstrap(f *firewall) {
	if f.Bootstrap == nil {
		return
	}
	at, b := f.at().At("bootstrap"), c.buckets[f.Bootstrap.Bucket]
	if b.project != f.Project || b.location != f.location {
		c.errors.Add(at.At("bucket"), "another firewall has this bucket in the project %s and the location %s; set one location for both, or give each its own bucket", b.project, b.location)
	}
	if !token.Known(f.Project) {
		c.errors.Add(f.at().At("project"), "the grant on a bucket is named after the project, so that cannot be a reference; use plain text")
	}
	if account := f.ServiceAccount; account == "" || account == "default" || !token.Known(account) {
		c.errors.Add(at, "a firewall reads its files as its service account; set service_account to a key under service_accounts, or to an email address in plain text")
	}
	if f.Scopes != nil && !slices.ContainsFunc(f.Scopes, readsStorage) {
		c.errors.Add(f.at().At("scopes"), "with these scopes the firewall cannot read its files; add https://www.googleapis.com/auth/devstorage.read_only")
	}
	c.claim(f.at().At("name"), claim{"folder", f.Name, "bucket " + b.object.Key})
}

func readsStorage(scope string) bool {
	return strings.Contains(scope, "storage") || strings.Contains(scope, "cloud-platform") || !token.Known(scope)
}

// maxFileBytes bounds a plan and the state, in which each firewall has its own copy of its files.
const maxFileBytes = 64 << 20

func (l *layout) checkFileSizes() error {
	var problems problem.List
	var total int64
	for _, f := range inOrder(l.firewalls) {
		if f.Bootstrap == nil || f.Bootstrap.Files == "" {
			continue
		}
		files, _ := bootfiles.List(f.Bootstrap.Files) // the firewall's own check reports the error
		for _, file := range files {
			total += file.Size
		}
		if total > maxFileBytes {
			problems.Add(f.at().At("bootstrap", "files"), "each firewall has its own copy of its bootstrap files, and with firewall/%s they pass the limit of %d MiB together; "+
				"boot from a small config and let Panorama push the rest, or split the firewalls over several environments", f.key, maxFileBytes>>20)
			break
		}
	}
	return problems.Err()
}

func (c *checker) balancer(b *balancer) {
	at := b.at()
	named := c.object(at, b.object, b.Name) && c.name(at.At("name"), b.probeRuleName())
	c.frontend(b)
	if len(b.firewalls) == 0 {
		fleets := map[string]bool{}
		for _, f := range c.firewalls {
			fleets[f.Fleet] = true
		}
		c.errors.Add(at.At("fleet"), "a load balancer needs a fleet with a firewall, and %q is none; %s", b.Fleet, suggest(b.Fleet, fleets))
		return
	}
	if b.Type != External && (b.Type != Internal || b.Subnetwork == "") || !c.backends(b) {
		return
	}
	if named {
		c.claim(at, claim{"name", b.Name, "load balancers of " + b.project() + "/" + b.region()})
	}
	if named && !b.Probe.AllowedElsewhere {
		c.claim(at, claim{"name", b.probeRuleName(), "rules of " + c.vpcOf(b).Project})
	}
}

// frontend checks what does not depend on the fleet.
func (c *checker) frontend(b *balancer) {
	at := b.at()
	choice(c, at.At("type"), b.Type, Internal, External)
	choice(c, at.At("protocol"), b.Protocol, TCP, UDP, AllProtocols)
	choice(c, at.At("session_affinity"), b.SessionAffinity, NoAffinity, ClientIP, ClientIPProto, ClientIPPortProto)
	switch {
	case b.Type == "":
		c.errors.Add(at.At("type"), "a load balancer needs a type; choose %s or %s", Internal, External)
	case b.Type == Internal && b.Subnetwork == "":
		c.errors.Add(at.At("subnetwork"), "an internal load balancer needs a subnetwork; name the one that its address is in")
	case b.Type == External && b.Subnetwork != "":
		c.errors.Add(at.At("subnetwork"), "an external load balancer has a public address and always reaches nic0; remove this key")
	case b.Type == External && b.Probe.Global:
		c.errors.Add(at.At("probe", "global"), "Google allows an external load balancer only a regional health check; remove this key")
	case b.found().ReserveIP && (b.Type != Internal || b.IP == ""):
		c.errors.Add(at.At("import", "reserve_ip"), "this reserves the ip of an internal load balancer; set that to the address that it has, or remove this key")
	case b.Type == External && b.GlobalAccess:
		c.errors.Add(at.At("global_access"), "an external load balancer is reached from everywhere; remove this key")
	}

	switch {
	case b.Ports != nil && (len(b.Ports) == 0 || len(b.Ports) > 5):
		c.errors.Add(at.At("ports"), "Google takes one to five ports; list those, or remove the key to forward all")
	case b.Ports != nil && b.Protocol == AllProtocols:
		c.errors.Add(at.At("ports"), "only TCP and UDP have ports; set protocol to tcp or udp")
	}
	for i, port := range b.Ports {
		c.port(at.At("ports", i), port)
	}
	c.port(at.At("probe", "port"), b.Probe.Port)
	if path := b.Probe.Path; path != "" && (path[0] != '/' || strings.ContainsAny(path, " \t\r\n")) {
		c.errors.Add(at.At("probe", "path"), "the path must start with / and have no spaces; write one such as /php/login.php")
	}

	if b.subnetwork != nil {
		c.address(at.At("ip"), b.IP, b.subnetwork)
	}
	if b.IP == "" {
		return
	}
	if ip, _ := netip.ParseAddr(b.IP); !ip.Is4() {
		c.errors.Add(at.At("ip"), "%q is not an IPv4 address; write one such as 10.40.2.10, with no prefix length", b.IP)
	} else if b.Type == Internal {
		c.claim(at.At("ip"), claim{"address", b.IP, b.Subnetwork})
	}
	for _, f := range inOrder(c.firewalls) {
		for i, nic := range f.NetworkInterfaces {
			if ip, _ := f.privateIP(i); ip == b.IP && nic.Subnetwork == b.Subnetwork {
				c.errors.Add(at.At("ip"), "the address %s is already used by firewall/%s; choose another", ip, f.key)
			}
		}
	}
}

func (c *checker) port(at problem.Path, port int) {
	if port < 1 || port > 65535 {
		c.errors.Add(at, "%d is not a port; use one from 1 to 65535", port)
	}
}

// backends reports whether the load balancer can reach every firewall of its fleet.
func (c *checker) backends(b *balancer) bool {
	at := b.at()
	for _, f := range b.firewalls {
		nic := c.reached(b, f)
		switch {
		case len(f.NetworkInterfaces) == 0 || !regionName.MatchString(f.region()): // the firewall's own fault
		case f.Project != b.project() || f.region() != b.region():
			c.errors.Add(at.At("fleet"), "a load balancer is in one project and region, and firewall/%s is not where firewall/%s is; give each its own fleet and load balancer", f.key, b.firewalls[0].key)
		case nic < 0:
			c.errors.Add(at.At("subnetwork"), "firewall/%s has no interface in the network of %s; add one to the fleet, or name a subnetwork that it is in", f.key, b.Subnetwork)
		case b.subnetwork != nil && b.subnetwork.Region != f.region():
			c.errors.Add(at.At("subnetwork"), "%s is in %s, and the fleet has no interface there, as it is in %s; name a subnetwork of that region", b.Subnetwork, b.subnetwork.Region, f.region())
		case !c.hasNetwork(f, 0) || !c.hasNetwork(f, nic):
		default:
			continue
		}
		return false
	}
	return true
}

// hasNetwork demands an interface's VPC, since a look-up that Terraform defers would replace the load balancer.
func (c *checker) hasNetwork(f *firewall, i int) bool {
	nic := f.NetworkInterfaces[i]
	if c.networkOf(nic) != nil || nic.Network != "" {
		return true
	}
	c.errors.Add(f.at().At("network_interfaces", i), "a load balancer must know this interface's VPC; set its network, or declare its subnetwork under networks")
	return false
}
