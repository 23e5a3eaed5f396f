package vmseries

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// A redeploy deletes the VM before Google sees the new one's settings, so whatever Google is known
// to refuse is refused here.

const maxName = 63

var (
	resourceName = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	zoneName     = regexp.MustCompile(`^[a-z]+(-[a-z]+)+\d+-[a-z0-9]+$`)
	projectID    = regexp.MustCompile(`^([-a-z0-9.]+:)?[a-z][-a-z0-9]*$`)
	labelKey     = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]*$`)
	labelValue   = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]*$`)
	aliasSize    = regexp.MustCompile(`^/([12]?\d|3[0-2])$`)
)

// Validate reports every fault that shows without Terraform or Node. It can check the names that
// derive from Name only if that is set; [New] sets it first.
func (p Props) Validate() error {
	c := &checker{Props: p}
	c.Nest(nil, p.Lifecycle.Validate())
	c.projectAndZone()
	c.names()
	c.image()
	c.hardware()
	c.interfaces()
	c.tagsLabelsAndPorts()
	c.bootstrap()
	c.bootstrapFiles()
	c.secrets()
	c.health()
	c.upgrade()
	_, err := p.ignoreChanges()
	c.Nest(nil, err)
	if p.Import != nil {
		c.importEntry()
	}
	if p.Module != nil {
		c.Nest(problem.At("module"), p.Module.Validate())
	}
	return c.Err()
}

type checker struct {
	Props
	problem.List
}

func (c *checker) importEntry() {
	c.Nest(problem.At("import"), lifecycle.Options{Redeploy: c.Import.Redeploy}.Validate())
	for i, ip := range c.Import.reserveIPs() {
		switch at := problem.At("import", "reserve_ips", i); {
		case ip == "":
		case !isIPv4(ip):
			c.Add(at, "this is not an IPv4 address; write the one that the VM has, in plain text")
		case c.Module != nil:
			c.Add(at, "the vendor's module cannot reserve a given address; import the firewall without module, and add that afterwards")
		case !slices.ContainsFunc(c.reservations(), func(r reservation) bool { return r.slot == slot{i, publicIPv4} }):
			c.Add(at, "interface %d reserves no public address; give it create_public_ip and no public_ip", i)
		}
	}
}

func (c *checker) projectAndZone() {
	switch {
	case c.Project == "":
		c.Add(problem.At("project"), "a firewall needs a project; set it to the project's ID")
	case token.Known(c.Project) && !projectID.MatchString(c.Project):
		c.Add(problem.At("project"), "%q is not a project's ID; use the ID, such as acme-net, and not the number or the display name", c.Project)
	}
	switch {
	case c.Zone == "":
		c.Add(problem.At("zone"), "a firewall needs a zone; set it to one such as us-east1-b")
	case !token.Known(c.Zone):
		c.Add(problem.At("zone"), "names and regions derive from the zone, so it cannot be a reference; use plain text")
	case !zoneName.MatchString(c.Zone):
		c.Add(problem.At("zone"), "%q is not a zone; write one such as us-east1-b", c.Zone)
	}
}

// name checks a name that was written at path.
func (c *checker) name(path problem.Path, name string) bool {
	switch {
	case !token.Known(name):
	case !resourceName.MatchString(name):
		c.Add(path, "%q cannot be a name in Compute Engine; use lower-case letters, digits and -, with a letter first and no - last", name)
		return false
	case len(name) > maxName:
		c.Add(path, "%q has %d characters and Compute Engine allows %d; shorten it", name, len(name), maxName)
		return false
	}
	return true
}

func (c *checker) names() {
	var longest, remedy string
	for _, r := range c.reservations() {
		if !r.derived {
			c.name(problem.At("network_interfaces", r.nic, r.nameKey), r.name)
		} else if len(r.name) > len(longest) {
			longest, remedy = r.name, "shorten the firewall's name, or set "+r.nameKey
		}
	}
	if !token.Known(c.Name) {
		c.Add(problem.At("name"), "other names derive from the name, so it cannot be a reference; use plain text")
		return
	}
	if c.Name == "" || !c.name(problem.At("name"), c.Name) {
		return
	}
	if c.CreateInstanceGroup && len(c.groupName()) > len(longest) {
		longest, remedy = c.groupName(), "shorten the firewall's name"
	}
	const tooLong = "the derived name %q has %d characters and Compute Engine allows %d; %s"
	if len(longest) > maxName {
		c.Add(problem.At("name"), tooLong, longest, len(longest), maxName, remedy)
	}
	if name := c.vmName(); len(name) > maxName {
		c.Add(problem.At("redeploy"), tooLong, name, len(name), maxName, "shorten the suffix")
	}
}

func (c *checker) image() {
	if c.Image != "" && c.VMSeriesImage != "" {
		c.Add(problem.At("vmseries_image"), "image and vmseries_image are both set; keep one, and remove the other with null if it is inherited")
	}
	text, key, project := c.bootImage()
	if !token.Known(text) {
		return
	}
	switch ref, ok := image.Parse(text, project); {
	case !ok:
		c.Add(problem.At(key), "%q is not an image; write a name such as %s, or a URL that ends in projects/PROJECT/global/images/NAME", text, defaultImage)
	case ref.Family && c.Lifecycle.OnChange == lifecycle.Redeploy:
		c.Add(problem.At(key), "with on_change: redeploy, an image family could replace the firewall without any edit; name one image")
	}
}

func (c *checker) hardware() {
	p := c.withDefaults()
	if token.Known(p.MachineType) && !resourceName.MatchString(p.MachineType) {
		c.Add(problem.At("machine_type"), "%q is not a machine type; write one such as %s", c.MachineType, defaultMachineType)
	}
	if token.Known(p.DiskType) && !resourceName.MatchString(p.DiskType) {
		c.Add(problem.At("disk_type"), "%q is not a disk type; write one such as %s", c.DiskType, defaultDiskType)
	}
	if account := p.ServiceAccount; account != "" && token.Known(account) && !strings.Contains(account, "@") {
		c.Add(problem.At("service_account"), "%q is not an account's email address; write NAME@PROJECT.iam.gserviceaccount.com", account)
	}
}

func (c *checker) interfaces() {
	count := len(c.NetworkInterfaces)
	if count == 0 {
		c.Add(problem.At("network_interfaces"), "a firewall needs an interface; list at least one, with its subnetwork")
	} else if len(c.PrivateIPs) > 0 && len(c.PrivateIPs) != count {
		c.Add(problem.At("private_ips"), `private_ips has %d and network_interfaces has %d; give each interface one address, or "" to have one picked`,
			len(c.PrivateIPs), count)
	}
	for i, nic := range c.NetworkInterfaces {
		at := problem.At("network_interfaces", i)
		c.attachment(at, nic)
		c.ipv6(at, nic)

		ip, path := c.privateIP(i)
		c.ipv4(path, ip)
		if nic.PrivateIP != "" && nic.PrivateIP != ip {
			c.Add(path, "private_ips and the private_ip of interface %d differ; keep one", i)
		}
		c.ipv4(at.At("public_ip"), nic.PublicIP)
		if nic.PublicPTRDomainName != "" && !nic.hasPublicIPv4() {
			c.Add(at.At("public_ptr_domain_name"), "this interface has no public IPv4 address to name; set create_public_ip or public_ip")
		}
		for j, alias := range nic.AliasIPRanges {
			if text := alias.IPCIDRRange; token.Known(text) && !alias.prefix().IsValid() && !aliasSize.MatchString(text) {
				c.Add(at.At("alias_ip_ranges", j, "ip_cidr_range"), "%q is not an IPv4 range; write one such as 10.1.2.0/28, 10.1.2.3 or /28", text)
			}
		}
	}
}

// prefix returns the range, or the zero value if it is a size, a reference or wrong.
func (a AliasIPRange) prefix() netip.Prefix {
	text := a.IPCIDRRange
	if isIPv4(text) {
		text += "/32"
	}
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
		return prefix.Masked()
	}
	return netip.Prefix{}
}

func isIPv4(text string) bool {
	ip, err := netip.ParseAddr(text)
	return err == nil && ip.Is4()
}

func (c *checker) ipv4(path problem.Path, text string) {
	if text != "" && token.Known(text) && !isIPv4(text) {
		c.Add(path, "%q is not an IPv4 address; write one such as 10.10.0.2, with no prefix length", text)
	}
}

func (c *checker) attachment(at problem.Path, nic NetworkInterface) {
	inRegion := func(key, region string) {
		if region != "" && token.Known(region) && zoneName.MatchString(c.Zone) && region != c.region() {
			c.Add(at.At(key), "this is in %s, but the zone %s is in %s; a VM can only use its own region's", region, c.Zone, c.region())
		}
	}
	inRegion("public_ip_region", nic.PublicIPRegion)

	switch match := subnetworkLink.FindStringSubmatch(nic.Subnetwork); {
	case nic.Subnetwork == "":
		c.Add(at.At("subnetwork"), "an interface needs a subnetwork; give its name or self link")
	case match != nil:
		inRegion("subnetwork", match[2])
		c.name(at.At("subnetwork"), match[3])
	case token.Known(nic.Subnetwork):
		c.Add(at.At("subnetwork"), "%q is not a subnetwork; give its name, or projects/PROJECT/regions/REGION/subnetworks/NAME", nic.Subnetwork)
	}

	if match := networkLink.FindStringSubmatch(nic.Network); match != nil {
		c.name(at.At("network"), match[2])
	} else if nic.Network != "" && token.Known(nic.Network) {
		c.Add(at.At("network"), "%q is not a network; give its name, or projects/PROJECT/global/networks/NAME", nic.Network)
	}
}

func (c *checker) ipv6(at problem.Path, nic NetworkInterface) {
	switch {
	case nic.StackType != "" && nic.StackType != IPv4Only && nic.StackType != DualStack:
		c.Add(at.At("stack_type"), "%q is not a stack type; choose %s or %s", nic.StackType, IPv4Only, DualStack)
	case nic.StackType != DualStack && nic.hasPublicIPv6():
		c.Add(at.At("stack_type"), "a public IPv6 address needs a dual-stack interface; set stack_type to %s", DualStack)
	}
	if text := nic.PublicIPv6; text != "" && token.Known(text) {
		if prefix, err := netip.ParsePrefix(text); err != nil || !prefix.Addr().Is6() {
			c.Add(at.At("public_ipv6"), "%q is not an IPv6 range; write it with its length, such as 2001:db8:0:1::/96", text)
		}
	}
	if nic.PublicIPv6PTRDomainName != "" && !nic.hasPublicIPv6() {
		c.Add(at.At("public_ipv6_ptr_domain_name"), "this interface has no public IPv6 address to name; set create_public_ipv6 or public_ipv6")
	}
}

func (c *checker) tagsLabelsAndPorts() {
	for i, tag := range c.Tags {
		c.name(problem.At("tags", i), tag)
	}
	const labelForm = "use at most 63 lower-case letters, digits, _ and -"
	for _, key := range slices.Sorted(maps.Keys(c.Labels)) {
		if token.Known(key) && !isLabel(labelKey, key) {
			c.Add(problem.At("labels", key), "%q cannot be a label's key; %s, with a letter first", key, labelForm)
		}
		if value := c.Labels[key]; token.Known(value) && !isLabel(labelValue, value) {
			c.Add(problem.At("labels", key), "%q cannot be a label's value; %s", value, labelForm)
		}
	}
	for i, port := range c.NamedPorts {
		c.name(problem.At("named_ports", i, "name"), port.Name)
		if port.Port < 1 || port.Port > 65535 {
			c.Add(problem.At("named_ports", i, "port"), "%d is not a port; use one from 1 to 65535", port.Port)
		}
	}
}

func (c *checker) metadataKeys(field string, metadata map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		// Inside the provider, these stand for the size of a map.
		if key == "" || key == "#" || key[0] == '%' {
			c.Add(problem.At(field, key), "the Google provider would silently drop the key %q; start it with a letter", key)
		}
	}
}

func (c *checker) bootstrap() {
	c.metadataKeys("bootstrap_options", c.BootstrapOptions)
	c.metadataKeys("metadata", c.Metadata)
	if _, both := c.metadata()[startupScriptKey]; both && c.MetadataStartupScript != "" {
		c.Add(problem.At("metadata_startup_script"), "metadata_startup_script and the metadata key %s are both set; keep one", startupScriptKey)
	}
	if strings.Contains(c.SSHKeys, "PRIVATE KEY-----") {
		c.Add(problem.At("ssh_keys"), "this is a private key, which must not leave your machine; give USER:PUBLIC-KEY")
	}
}

// secrets refuses those that could not be kept.
func (c *checker) secrets() {
	public := func(path problem.Path, text string) {
		if token.HasSecret(text) {
			c.Add(path, "this cannot be a secret, as it stands in IDs and outputs that Terraform prints; write the value itself")
		}
	}
	public(problem.At("project"), c.Project)
	for _, r := range c.reservations() {
		if !r.derived {
			public(problem.At("network_interfaces", r.nic, r.nameKey), r.name)
		}
	}
	for i, nic := range c.NetworkInterfaces {
		ip, path := c.privateIP(i)
		public(path, ip)
		public(problem.At("network_interfaces", i, "public_ip"), nic.PublicIP)
		public(problem.At("network_interfaces", i, "public_ipv6"), nic.PublicIPv6)
	}
}

// isLabel counts the length apart: as part of the pattern, it would take 8 MB at every start of the program.
func isLabel(form *regexp.Regexp, text string) bool {
	return utf8.RuneCountInString(text) <= 63 && form.MatchString(text)
}
