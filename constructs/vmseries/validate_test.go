package vmseries_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/constructs/vmseries"
)

type (
	props = vmseries.Props
	nic   = vmseries.NetworkInterface
)

const reference = "${TfToken[TOKEN.1]}"

func valid(edit func(*props, *nic)) props {
	p := props{Name: "fw-a", Project: "acme-net", Zone: "us-east1-b", NetworkInterfaces: []nic{{Subnetwork: "untrust"}, {Subnetwork: "mgmt"}}}
	if edit != nil {
		edit(&p, &p.NetworkInterfaces[0])
	}
	return p
}

// wantOne requires one line that starts with want, or no error if want is empty.
func wantOne(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case want == "" && err != nil:
		t.Errorf("got %q, want nothing", err)
	case want != "" && (err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n")):
		t.Errorf("got %q, want only %q", err, want)
	}
}

func TestValidate(t *testing.T) {
	long := func(n int) string { return strings.Repeat("a", n) }
	ignoring := func(path string) func(*props, *nic) {
		return func(p *props, _ *nic) { p.Lifecycle.IgnoreChanges = []string{path} }
	}
	for _, c := range []struct {
		want string
		edit func(*props, *nic)
	}{
		{"", nil},
		{"", func(p *props, _ *nic) { p.Name = long(53) }},
		{"", func(p *props, n *nic) {
			p.Project, p.Image, p.Tags = reference, reference, []string{reference}
			*n = nic{Subnetwork: reference, Network: reference, PrivateIP: reference, PublicIP: reference, StackType: vmseries.DualStack, PublicIPv6: reference}
		}},
		{"", ignoring(`network_interface.1.access_config`)},
		{"", ignoring(`advanced_machine_features[0].threads_per_core`)},
		{`lifecycle.ignore_changes[0]: "all" cannot be ignored: a redeploy`, ignoring("all")},
		{"project: a firewall needs", func(p *props, _ *nic) { p.Project = "" }},
		{`project: "Acme Net" is not`, func(p *props, _ *nic) { p.Project = "Acme Net" }},
		{`project: "123456789012" is not`, func(p *props, _ *nic) { p.Project = "123456789012" }},
		{"", func(p *props, _ *nic) {
			p.Project, p.ServiceAccount, p.DiskType = "1example.com:net", "default", "zones/us-east1-b/diskTypes/pd-ssd"
		}},
		{`machine_type: "N2 Standard" is not`, func(p *props, _ *nic) { p.MachineType = "N2 Standard" }},
		{`disk_type: "SSD" is not`, func(p *props, _ *nic) { p.DiskType = "SSD" }},
		{`service_account: "sa-01" is not`, func(p *props, _ *nic) { p.ServiceAccount = "sa-01" }},
		{"project: this cannot be a secret", func(p *props, _ *nic) { p.Project = secret.Variable("project") }},
		{"network_interfaces[0].public_ip: this cannot be a secret", func(_ *props, n *nic) { n.PublicIP = secret.Variable("ip") }},
		{`zone: "us-east1" is not a zone`, func(p *props, _ *nic) { p.Zone = "us-east1" }},
		{"zone: names and regions derive", func(p *props, _ *nic) { p.Zone = reference }},
		{"name: other names derive", func(p *props, _ *nic) { p.Name = reference }},
		{`name: "FW" cannot be a name`, func(p *props, _ *nic) { p.Name = "FW" }},
		{`name: the derived name "` + long(54) + `-0-private"`, func(p *props, _ *nic) { p.Name = long(54) }},
		{`name: the derived name "` + long(53) + `-us-east1-b"`, func(p *props, _ *nic) { p.Name, p.CreateInstanceGroup = long(53), true }},
		{`name: the derived name "` + long(49) + `-0-private-ipv6"`, func(p *props, n *nic) { p.Name, n.StackType = long(49), vmseries.DualStack }},
		{"redeploy: the derived name", func(p *props, _ *nic) { p.Lifecycle.Redeploy = long(59) }},
		{`import.redeploy: "R2"`, func(p *props, _ *nic) { p.Import = &vmseries.Import{Redeploy: "R2"} }},
		{`image: "PAN-OS 11" is not an image`, func(p *props, _ *nic) { p.Image = "PAN-OS 11" }},
		{"vmseries_image: image and vmseries_image", func(p *props, _ *nic) { p.Image, p.VMSeriesImage = "a", "b" }},
		{"image: with on_change: redeploy", func(p *props, _ *nic) { p.Image, p.Lifecycle.OnChange = "family/golden", lifecycle.Redeploy }},
		{"network_interfaces: a firewall needs", func(p *props, _ *nic) { p.NetworkInterfaces = nil }},
		{"private_ips: private_ips has 1", func(p *props, _ *nic) { p.PrivateIPs = []string{"10.0.0.2"} }},
		{`private_ips[1]: "10.0.1.2/24" is not`, func(p *props, _ *nic) { p.PrivateIPs = []string{"", "10.0.1.2/24"} }},
		{"private_ips[0]: private_ips and the private_ip", func(p *props, n *nic) { p.PrivateIPs, n.PrivateIP = []string{"10.0.0.2", ""}, "10.0.0.3" }},
		{"network_interfaces[0].subnetwork: an interface needs", func(_ *props, n *nic) { n.Subnetwork = "" }},
		{"network_interfaces[0].subnetwork: this is in us-west1", func(_ *props, n *nic) { n.Subnetwork = "projects/p/regions/us-west1/subnetworks/a" }},
		{`network_interfaces[0].subnetwork: "10.0.0.0/24" is not`, func(_ *props, n *nic) { n.Subnetwork = "10.0.0.0/24" }},
		{`network_interfaces[0].network: "a/b" is not`, func(_ *props, n *nic) { n.Network = "a/b" }},
		{"network_interfaces[0].public_ip_region: this is in us-west1", func(_ *props, n *nic) { n.PublicIPRegion = "us-west1" }},
		{`network_interfaces[0].private_ip_name: "A"`, func(_ *props, n *nic) { n.PrivateIPName = "A" }},
		{`network_interfaces[0].public_ip: "::1"`, func(_ *props, n *nic) { n.PublicIP = "::1" }},
		{"network_interfaces[0].public_ptr_domain_name: this interface has no", func(_ *props, n *nic) { n.PublicPTRDomainName = "a.example.com." }},
		{"network_interfaces[0].public_ipv6_ptr_domain_name: this", func(_ *props, n *nic) { n.PublicIPv6PTRDomainName = "a.example.com." }},
		{`network_interfaces[0].stack_type: "IPV6_ONLY"`, func(_ *props, n *nic) { n.StackType = "IPV6_ONLY" }},
		{"network_interfaces[0].stack_type: a public IPv6", func(_ *props, n *nic) { n.CreatePublicIPv6 = true }},
		{`network_interfaces[0].public_ipv6: "2001:db8::"`, func(_ *props, n *nic) { n.StackType, n.PublicIPv6 = vmseries.DualStack, "2001:db8::" }},
		{`network_interfaces[0].alias_ip_ranges[1].ip_cidr_range: "/33"`, func(_ *props, n *nic) {
			n.AliasIPRanges = []vmseries.AliasIPRange{{IPCIDRRange: "/28"}, {IPCIDRRange: "/33"}}
		}},
		{`tags[0]: "Edge"`, func(p *props, _ *nic) { p.Tags = []string{"Edge"} }},
		{`labels.Team: "Team" cannot be a label's key`, func(p *props, _ *nic) { p.Labels = map[string]string{"Team": "a"} }},
		{`labels.team: "a b" cannot be a label's value`, func(p *props, _ *nic) { p.Labels = map[string]string{"team": "a b"} }},
		{"named_ports[0].port: 0 is not a port", func(p *props, _ *nic) { p.NamedPorts = []vmseries.NamedPort{{Name: "http"}} }},
		{"metadata.%a: the Google provider would silently drop", func(p *props, _ *nic) { p.Metadata = map[string]string{"%a": "b"} }},
		{"metadata_startup_script: metadata_startup_script and", func(p *props, _ *nic) {
			p.MetadataStartupScript, p.Metadata = "a", map[string]string{"startup-script": "b"}
		}},
		{"ssh_keys: this is a private key", func(p *props, _ *nic) { p.SSHKeys = "-----BEGIN OPENSSH PRIVATE KEY-----" }},
		{`lifecycle.ignore_changes[0]: "boot_disk[1]" cannot be ignored`, ignoring("boot_disk[1]")},
		{`lifecycle.ignore_changes[0]: "network_interface[2]" cannot be ignored`, ignoring("network_interface[2]")},
		{`lifecycle.ignore_changes[0]: "name" cannot be ignored: a redeploy`, ignoring("name")},
	} {
		wantOne(t, valid(c.edit).Validate(), c.want)
	}
}

func TestWarnings(t *testing.T) {
	three := []nic{{Subnetwork: "a"}, {Subnetwork: "b"}, {Subnetwork: "c"}}
	for _, c := range []struct {
		want string
		edit func(*props, *nic)
	}{
		{"", nil},
		{"", func(p *props, _ *nic) { p.NetworkInterfaces = three }},
		{"", func(p *props, _ *nic) { p.Metadata = map[string]string{"authcodes": secret.Variable("codes")} }},
		{"network_interfaces: n2-standard-2 allows about 2", func(p *props, _ *nic) { p.MachineType, p.NetworkInterfaces = "n2-standard-2", three }},
		{"network_interfaces: n2-custom-2-8192 allows", func(p *props, _ *nic) { p.MachineType, p.NetworkInterfaces = "n2-custom-2-8192", three }},
		{"network_interfaces[1]: interfaces 0 and 1 are in one VPC", func(_ *props, n *nic) { n.Subnetwork = "mgmt" }},
		{"network_interfaces[0]: the instance group has no network", func(p *props, _ *nic) { p.CreateInstanceGroup = true }},
		{"bootstrap_options.authcodes: authcodes is a secret", func(p *props, _ *nic) { p.BootstrapOptions = map[string]string{"authcodes": "hush"} }},
		{"metadata.vm_auth_key: vm_auth_key is a secret", func(p *props, _ *nic) { p.Metadata = map[string]string{"vm_auth_key": "hush"} }},
		{"metadata.init-cfg: this text has a licence", func(p *props, _ *nic) { p.Metadata = map[string]string{"init-cfg": "type=static\nvm-auth-key=hush"} }},
		{"metadata_startup_script: this text has a licence", func(p *props, _ *nic) { p.MetadataStartupScript = `{"authcodes": "hush"}` }},
		{"", func(p *props, _ *nic) { p.MetadataStartupScript = "authcodes=$(fetch)\nauth-key=\ntype=static" }},
		{"metadata.secret: this sets a metadata key called secret", func(p *props, _ *nic) { p.Metadata = map[string]string{"secret": "hush"} }},
		{"labels.a: the Google provider copies labels", func(p *props, _ *nic) { p.Labels = map[string]string{"a": secret.Variable("a")} }},
		{"", func(_ *props, n *nic) { n.Network, n.Subnetwork = reference, reference }},
		{"metadata.a/b: Google documents only", func(p *props, _ *nic) { p.Metadata = map[string]string{"a/b": "c"} }},
		{"import: this import is for another redeploy suffix", func(p *props, _ *nic) { p.Import, p.Lifecycle.Redeploy = &vmseries.Import{}, "r2" }},
		{"network_interfaces: e2-medium allows about 2", func(p *props, _ *nic) {
			p.MachineType, p.MinCPUPlatform, p.NetworkInterfaces = "e2-medium", "Automatic", three
		}},
		{"machine_type: Google may refuse n2d-standard-4 on Intel", func(p *props, _ *nic) { p.MachineType = "n2d-standard-4" }},
		{"machine_type: n2-standrd-4 does not have the form", func(p *props, _ *nic) { p.MachineType = "n2-standrd-4" }},
		{"min_cpu_platform: Google may refuse n2-standard-4 on Intel Icelake", func(p *props, _ *nic) { p.MinCPUPlatform = "Intel Icelake" }},
		{"disk_type: n4-standard-4 cannot boot from pd-standard", func(p *props, _ *nic) { p.MachineType, p.MinCPUPlatform = "n4-standard-4", "Automatic" }},
		{"tags: Google allows 64", func(p *props, _ *nic) { p.Tags = make([]string, 65) }},
		{"bootstrap_options.big: Google allows 256 KB", func(p *props, _ *nic) { p.BootstrapOptions = map[string]string{"big": strings.Repeat("hush", 70_000)} }},
		{"network_interfaces[1].public_ptr_domain_name: Google allows a PTR name on the first", func(p *props, _ *nic) { p.NetworkInterfaces[1].PublicPTRDomainName = "a." }},
		{`bootstrap_options.tplnmae: PAN-OS would ignore the key "tplnmae"; did you mean "tplname"?`, func(p *props, _ *nic) { p.BootstrapOptions = map[string]string{"tplnmae": "a"} }},
		{"", func(p *props, _ *nic) {
			p.BootstrapOptions = map[string]string{"a-later-key": "a", "mgmt-interface-swap": "enable"}
		}},
		{"bootstrap_options.mgmt-interface-swap: PAN-OS would ignore this value", func(p *props, _ *nic) { p.BootstrapOptions = map[string]string{"mgmt-interface-swap": "true"} }},
		{"ssh_keys: an SSH key has no user", func(p *props, _ *nic) { p.SSHKeys = "admin:ssh-rsa hush\nssh-rsa hush me@host:22\n" }},
		{"", func(p *props, _ *nic) { p.SSHKeys = "admin:ssh-rsa hush\n\n" }},
		{"disk_type: pd-sdd is no known type", func(p *props, _ *nic) { p.DiskType = "pd-sdd" }},
		{"resource_policies: the Google provider supports only one", func(p *props, _ *nic) { p.ResourcePolicies = []string{"a", "b"} }},
		{"labels.prod: the Google provider shows a label with no value", func(p *props, _ *nic) { p.Labels = map[string]string{"prod": ""} }},
		{"image: image has no effect", func(p *props, _ *nic) { p.Image, p.CustomImage = "a", "b" }},
		{"named_ports: named ports have no effect", func(p *props, _ *nic) { p.NamedPorts = []vmseries.NamedPort{{Name: "http", Port: 80}} }},
	} {
		warnings := errors.Join(valid(c.edit).Warnings()...)
		wantOne(t, warnings, c.want)
		if warnings != nil && strings.Contains(warnings.Error(), "hush") {
			t.Errorf("a warning shows a secret: %v", warnings)
		}
	}
}

func TestConflicts(t *testing.T) {
	alias := func(text string) func(*props, *nic) {
		return func(_ *props, n *nic) { n.AliasIPRanges = []vmseries.AliasIPRange{{IPCIDRRange: text}} }
	}
	a := valid(func(p *props, n *nic) {
		p.Lifecycle.Redeploy, n.PrivateIP, n.PublicIP = "r2", "10.0.0.2", "192.0.2.7"
		n.AliasIPRanges = []vmseries.AliasIPRange{{IPCIDRRange: "10.0.0.16/28"}, {IPCIDRRange: "/28"}}
	})
	for _, c := range []struct {
		want string
		edit func(*props, *nic)
	}{
		{"", func(*props, *nic) {}},
		{"", func(p *props, _ *nic) { p.Name, p.Project = "fw-a", "another" }},
		{"", func(p *props, _ *nic) { p.Name, p.Zone = "fw-a", "europe-west1-b" }},
		{"b.network_interfaces[0].private_ip_name: the address name fw-a-0-private", func(p *props, _ *nic) {
			p.Name, p.Zone, p.NetworkInterfaces = "fw-a", "us-east1-d", p.NetworkInterfaces[:1]
		}},
		{"", func(_ *props, n *nic) { n.Subnetwork, n.PrivateIP = "in-another-vpc", "10.0.0.2" }},
		{"", func(p *props, _ *nic) { p.Name, p.Zone, p.Lifecycle.Redeploy = "fw-a", "us-west1-b", "r2" }},
		{"b.name: the name fw-a-r2 is already used", func(p *props, _ *nic) { p.Name, p.Zone = "fw-a-r2", "us-east1-c" }},
		{"b.redeploy: the name fw-a is already used", func(p *props, _ *nic) { p.Name, p.Zone, p.Lifecycle.Redeploy = "fw", "us-east1-c", "a" }},
		{"", alias("/28")},
		{"b.network_interfaces[0].alias_ip_ranges[0].ip_cidr_range: the range 10.0.0.16/28 is already used by firewall/a", alias("10.0.0.16/28")},
		{"b.network_interfaces[0].alias_ip_ranges[0].ip_cidr_range: the address 10.0.0.2 is already used by firewall/a", alias("10.0.0.2/32")},
		{"b.name: the name fw-a is already used by firewall/a", func(p *props, _ *nic) { p.Name = "fw-a" }},
		{"b.name: the name fw-a-r2 is already used by firewall/a", func(p *props, _ *nic) { p.Name = "fw-a-r2" }},
		{"b.redeploy: the name fw-a is already used", func(p *props, _ *nic) { p.Name, p.Lifecycle.Redeploy = "fw", "a" }},
		{"b.network_interfaces[0].private_ip_name: the address name fw-a-1-private", func(_ *props, n *nic) { n.PrivateIPName = "fw-a-1-private" }},
		{"b.network_interfaces[0].public_ip: the public address", func(_ *props, n *nic) { n.PublicIP = "192.0.2.7" }},
		{"b.private_ips[1]: the address 10.0.0.3 is already used by firewall/b", func(p *props, _ *nic) { p.PrivateIPs = []string{"10.0.0.3", "10.0.0.3"} }},
		{"b.network_interfaces[0].private_ip: the address 10.0.0.2 is already used by firewall/a", func(_ *props, n *nic) {
			n.Subnetwork, n.PrivateIP = "projects/acme-net/regions/us-east1/subnetworks/untrust", "10.0.0.2"
		}},
	} {
		b := valid(func(p *props, n *nic) { p.Name = ""; c.edit(p, n) })
		wantOne(t, vmseries.Conflicts(map[string]props{"a": a, "b": b}), c.want)
	}
}
