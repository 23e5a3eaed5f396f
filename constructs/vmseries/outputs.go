package vmseries

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
)

// Name returns the VM's name, with its redeploy suffix. It is plain text.
func (f *Firewall) Name() string { return f.props.vmName() }

// SelfLink returns a reference to the VM's self link, which changes with a redeploy.
func (f *Firewall) SelfLink() string { return f.Instance("self_link") }

// Instance returns a reference to an attribute of the google_compute_instance, such as instance_id.
func (f *Firewall) Instance(attribute string) string { return f.parts.vm.At(attribute).Token() }

// InstanceGroupSelfLink returns a reference for a backend service, which a redeploy leaves
// unchanged, or "" if the firewall has no group.
func (f *Firewall) InstanceGroupSelfLink() string { return f.InstanceGroup("self_link") }

// InstanceGroup returns a reference to an attribute of the google_compute_instance_group, such as
// name, or "" if the firewall has no group.
func (f *Firewall) InstanceGroup(attribute string) string {
	if f.group == nil {
		return ""
	}
	return f.group.Reference().At(attribute).Token()
}

// PrivateIPs returns a reference to each interface's private IPv4 address, by the interface's position.
func (f *Firewall) PrivateIPs() map[int]string { return f.tokens(privateIPv4) }

// PublicIPs returns references to the public IPv4 addresses, by the positions of the interfaces that have one.
func (f *Firewall) PublicIPs() map[int]string { return f.tokens(publicIPv4) }

// IPv6PrivateIPs returns references to the private IPv6 addresses, by the positions of the interfaces that have one.
func (f *Firewall) IPv6PrivateIPs() map[int]string { return f.tokens(privateIPv6) }

// IPv6PublicIPs returns references to the public IPv6 ranges, each as ADDRESS/LENGTH, by the
// positions of the interfaces that have one.
func (f *Firewall) IPv6PublicIPs() map[int]string { return f.tokens(publicIPv6) }

func (f *Firewall) tokens(r role) map[int]string {
	tokens := map[int]string{}
	for i := range f.props.NetworkInterfaces {
		var parts []string
		for _, part := range f.ip(slot{i, r}) {
			parts = append(parts, part.Token())
		}
		if parts != nil {
			tokens[i] = strings.Join(parts, "/")
		}
	}
	return tokens
}

// ip returns the address in a slot and, for a range, its length; or nil if there is none. It prefers
// the reservation to the VM, so that what uses the address is left alone by a redeploy.
func (f *Firewall) ip(s slot) []emit.Reference {
	if reserved, ok := f.parts.addresses[s]; ok {
		if s.role == publicIPv6 {
			return []emit.Reference{reserved.At("address"), reserved.At("prefix_length")}
		}
		return []emit.Reference{reserved.At("address")}
	}
	nic, live := f.props.NetworkInterfaces[s.nic], f.parts.vm.At(fmt.Sprintf("network_interface[%d]", s.nic))
	switch {
	case s.role == publicIPv4 && nic.hasPublicIPv4():
		return []emit.Reference{live.At("access_config[0].nat_ip")}
	case s.role == publicIPv6 && nic.hasPublicIPv6():
		return []emit.Reference{live.At("ipv6_access_config[0].external_ipv6"), live.At("ipv6_access_config[0].external_ipv6_prefix_length")}
	case s.role == privateIPv6 && nic.StackType == DualStack && !nic.hasPublicIPv6():
		return []emit.Reference{live.At("ipv6_address")}
	}
	return nil
}

// output returns the vendor module's outputs as one value. Of the VM it has only what identifies
// it, since the metadata may hold secrets.
func (f *Firewall) output() map[string]any {
	output := map[string]any{
		"fleet":                    emit.Text(f.props.Fleet), // the guard reads the old one from state
		"name":                     f.parts.vm.At("name").Expr(),
		"self_link":                f.parts.vm.At("self_link").Expr(),
		"instance":                 attributes(f.parts.vm, "id", "instance_id", "name", "project", "self_link", "zone"),
		"instance_group":           nil,
		"instance_group_self_link": nil,
		"private_ips":              f.expressions(privateIPv4),
		"public_ips":               f.expressions(publicIPv4),
		"ipv6_private_ips":         f.expressions(privateIPv6),
		"ipv6_public_ips":          f.expressions(publicIPv6),
	}
	if f.group != nil {
		output["instance_group"] = attributes(f.group.Reference(), "id", "name", "project", "self_link", "zone")
		output["instance_group_self_link"] = f.group.Address().Dot("self_link")
	}
	return output
}

func attributes(of emit.Reference, names ...string) map[string]any {
	values := map[string]any{}
	for _, name := range names {
		values[name] = of.At(name).Expr()
	}
	return values
}

// expressions tolerates an address that the running VM lacks, which ignore_changes can bring about.
func (f *Firewall) expressions(r role) map[string]any {
	expressions := map[string]any{}
	for i := range f.props.NetworkInterfaces {
		switch parts := f.ip(slot{i, r}); len(parts) {
		case 1:
			expressions[strconv.Itoa(i)] = "try(" + parts[0].Expr() + ", null)"
		case 2:
			expressions[strconv.Itoa(i)] = `try(format("%s/%s", ` + parts[0].Expr() + ", " + parts[1].Expr() + "), null)"
		}
	}
	return expressions
}
