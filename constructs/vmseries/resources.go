package vmseries

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
)

// emitResources makes the VM and its addresses as plain resources.
func (p Props) emitResources(s *emit.Scope) vmParts {
	key := s.Object.Key
	m := vmParts{addresses: map[slot]emit.Reference{}}
	for _, r := range p.reservations() {
		m.addresses[r.slot] = s.Resource(emit.Resource{
			ID:         fmt.Sprintf("%d_%s", r.nic, r.role),
			Type:       address.TypeIP,
			Name:       address.IPName(key, r.nic, string(r.role)),
			Attributes: p.addressBlock(s, r),
		}).Reference()
	}

	nics := make([]emit.Block, len(p.NetworkInterfaces))
	for i := range nics {
		nics[i] = p.interfaceBlock(s, i, m)
	}
	var dependsOn []string
	if len(p.Dependencies) > 0 {
		// depends_on takes no attributes, but it does take a local value that holds them.
		dependsOn = []string{string(s.Local("dependencies_"+key, p.Dependencies))}
	}
	m.vm = s.Resource(emit.Resource{
		ID:   "instance",
		Type: address.TypeInstance,
		Name: key,
		Attributes: emit.Block{
			"name":                      p.vmName(),
			"description":               p.record(s),
			"project":                   p.Project,
			"zone":                      p.Zone,
			"machine_type":              p.MachineType,
			"min_cpu_platform":          p.MinCPUPlatform,
			"can_ip_forward":            true,
			"allow_stopping_for_update": p.Lifecycle.AllowRestart,
			"deletion_protection":       p.DeletionProtection,
			"labels":                    p.Labels,
			"tags":                      p.Tags,
			"resource_policies":         p.ResourcePolicies,
			"metadata":                  p.metadata(),
			"metadata_startup_script":   p.MetadataStartupScript,
			"service_account":           emit.Block{"email": p.ServiceAccount, "scopes": p.scopes()},
			"boot_disk":                 emit.Block{"initialize_params": emit.Block{"image": p.imageValue(s), "type": p.DiskType}},
			"network_interface":         nics,
		},
		DependsOn: dependsOn,
		Lifecycle: p.vmLifecycle(),
	}).Reference()
	return m
}

// scopes spells out an empty list, which would otherwise be left unset.
func (p Props) scopes() any {
	if len(p.Scopes) == 0 {
		return emit.Expr("[]")
	}
	return p.Scopes
}

func (p Props) addressBlock(s *emit.Scope, r reservation) emit.Block {
	subnetwork := p.subnetworkValue(s, r.nic)
	block := emit.Block{"name": r.name, "project": p.Project, "region": p.region()}
	switch r.role {
	case privateIPv4:
		block["address_type"], block["subnetwork"] = "INTERNAL", subnetwork
		block["address"], _ = p.privateIP(r.nic)
	case publicIPv4:
		block["address_type"], block["address"] = "EXTERNAL", p.ephemeralIP(r.slot)
	case privateIPv6:
		block["address_type"], block["subnetwork"], block["ip_version"] = "INTERNAL", subnetwork, "IPV6"
	case publicIPv6:
		block["address_type"], block["subnetwork"], block["ip_version"] = "EXTERNAL", subnetwork, "IPV6"
		block["ipv6_endpoint_type"] = "VM"
	}
	return block
}

func (p Props) interfaceBlock(s *emit.Scope, i int, m vmParts) emit.Block {
	nic := p.NetworkInterfaces[i]
	reserved := func(r role, attribute string, otherwise any) any {
		if ip, ok := m.addresses[slot{i, r}]; ok {
			return ip.At(attribute).Expr()
		}
		return otherwise
	}
	block := emit.Block{
		"subnetwork":     p.subnetworkValue(s, i),
		"stack_type":     string(cmp.Or(nic.StackType, IPv4Only)),
		"network_ip":     reserved(privateIPv4, "address", nil),
		"ipv6_address":   reserved(privateIPv6, "address", nil),
		"alias_ip_range": nic.aliasBlocks(),
	}
	if nic.hasPublicIPv4() {
		block["access_config"] = []emit.Block{{
			"nat_ip":                 reserved(publicIPv4, "address", nic.PublicIP),
			"public_ptr_domain_name": nic.PublicPTRDomainName,
		}}
	}
	if nic.hasPublicIPv6() {
		ip, length := splitRange(s, i, nic.PublicIPv6)
		block["ipv6_access_config"] = []emit.Block{{
			"external_ipv6":               reserved(publicIPv6, "address", ip),
			"external_ipv6_prefix_length": reserved(publicIPv6, "prefix_length", length),
			"network_tier":                "PREMIUM",
			"public_ptr_domain_name":      nic.PublicIPv6PTRDomainName,
		}}
	}
	return block
}

// splitRange cuts an interface's IPv6 range at its slash, or has Terraform do so.
func splitRange(s *emit.Scope, nic int, text string) (ip, length any) {
	if token.Known(text) {
		ip, length, _ := strings.Cut(text, "/")
		return ip, length
	}
	parts := `split("/", ` + s.Local(fmt.Sprintf("public_ipv6_%d_%s", nic, s.Object.Key), text) + ")"
	return parts + "[0]", parts + "[1]"
}

func (n NetworkInterface) aliasBlocks() []emit.Block {
	blocks := make([]emit.Block, len(n.AliasIPRanges))
	for i, alias := range n.AliasIPRanges {
		blocks[i] = emit.Block{"ip_cidr_range": alias.IPCIDRRange, "subnetwork_range_name": alias.SubnetworkRangeName}
	}
	return blocks
}
