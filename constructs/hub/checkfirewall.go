package hub

import (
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
		if key := f.ServiceAccount; c.isUnknownAccountKey(key) {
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

// isUnknownAccountKey reports whether a service_account looks like a key under service_accounts, and is none.
func (c *checker) isUnknownAccountKey(text string) bool {
	looksLikeKey := isName(text) && text != "default"
	return looksLikeKey && len(c.accounts) > 0 && c.accounts[text] == nil
}

// attachment checks a firewall's interface against the subnetwork that it is in, if that is declared.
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
