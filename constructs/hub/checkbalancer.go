package hub

import (
	"net/netip"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
)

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
	isPlaced := b.Type == External || b.Type == Internal && b.Subnetwork != "" // frontend has reported it if not
	if !isPlaced || !c.backends(b) {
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
	case b.importEntry().ReserveIP && (b.Type != Internal || b.IP == ""):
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
		nic := c.reachedInterface(b, f)
		switch {
		case len(f.NetworkInterfaces) == 0 || !regionName.MatchString(f.region()): // the firewall's own fault
		case f.Project != b.project() || f.region() != b.region():
			c.errors.Add(at.At("fleet"), "a load balancer is in one project and region, and firewall/%s is not where firewall/%s is; give each its own fleet and load balancer", f.key, b.firewalls[0].key)
		case nic < 0:
			c.errors.Add(at.At("subnetwork"), "firewall/%s has no interface in the network of %s; add one to the fleet, or name a subnetwork that it is in", f.key, b.Subnetwork)
		case b.subnetwork != nil && b.subnetwork.Region != f.region():
			c.errors.Add(at.At("subnetwork"), "%s is in %s, and the fleet has no interface there, as it is in %s; name a subnetwork of that region", b.Subnetwork, b.subnetwork.Region, f.region())
		case !c.hasNetwork(f, 0) || !c.hasNetwork(f, nic): // it has added the error
		default:
			continue
		}
		return false
	}
	return true
}

// hasNetwork reports whether the props say which VPC an interface is in, and adds an error if not. It cannot be
// looked up, since Terraform would replace the load balancer whenever it deferred the look-up.
func (c *checker) hasNetwork(f *firewall, i int) bool {
	nic := f.NetworkInterfaces[i]
	if c.networkOf(nic) != nil || nic.Network != "" {
		return true
	}
	c.errors.Add(f.at().At("network_interfaces", i), "a load balancer must know this interface's VPC; set its network, or declare its subnetwork under networks")
	return false
}
