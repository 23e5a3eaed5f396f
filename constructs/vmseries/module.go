package vmseries

import (
	"cmp"
	"fmt"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf/tfmodule"
)

func (m Module) source() tfmodule.Source {
	return tfmodule.Source{Address: m.Source, Version: m.Version}
}

// Validate reports why m cannot be used. It looks into a folder, but fetches nothing.
func (m Module) Validate() error {
	if err := m.source().Validate(); err != nil || !m.source().IsFolder() {
		return err
	}
	loaded, err := m.source().Load("")
	if err == nil {
		err = require(loaded, essentialBlocks)
	}
	var problems problem.List
	problems.Nest(problem.At("source"), err)
	return problems.Err()
}

// modules has those that a stack has read, so that its firewalls all get one version.
type modules map[tfmodule.Source]*tfmodule.Module

// copyModule writes the firewall's private copy of the module, with the overlay beside it. Each has
// its own, since a lifecycle block takes no variables.
func (p Props) copyModule(stack *emit.Stack, key string) (err error) {
	source, read := p.Module.source(), emit.Shared[modules](stack)
	loaded := read[source]
	if loaded == nil {
		if loaded, err = source.Load(stack.Terraform()); err != nil {
			return err
		}
		read[source] = loaded
	}
	overlay, err := p.overlay(loaded)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if err := loaded.Write(stack.ModuleDir(key), overlay); err != nil {
		return fmt.Errorf("copying the module into the stack: %w", err)
	}
	return nil
}

// emitModule has the module make the VM and its addresses.
func (p Props) emitModule(s *emit.Scope) vmParts {
	inputs := p.moduleInputs()
	inputs["custom_image"] = p.imageValue(s) // the module would look an official one up, and fail once it is withdrawn
	inputs["network_interfaces"] = p.moduleInterfaces(s)
	inputs[vmNameInput], inputs[regionInput], inputs[allowRestartInput] = p.vmName(), p.region(), p.Lifecycle.AllowRestart
	inputs[recordInput] = p.record(s)
	call := s.Module(s.Object.Key, inputs)

	m := vmParts{vm: call.At(vmOutput), addresses: map[slot]emit.Reference{}}
	for _, r := range p.reservations() {
		m.addresses[r.slot] = call.At(r.output())
	}
	return m
}

func (p Props) moduleInterfaces(s *emit.Scope) []emit.Block {
	nics := make([]emit.Block, len(p.NetworkInterfaces))
	for i, nic := range p.NetworkInterfaces {
		privateIP, _ := p.privateIP(i)
		nics[i] = emit.Block{
			"subnetwork":                  p.subnetworkValue(s, i),
			"stack_type":                  string(cmp.Or(nic.StackType, IPv4Only)),
			"private_ip":                  privateIP,
			"public_ip":                   nic.PublicIP,
			"public_ipv6":                 nic.PublicIPv6,
			"public_ptr_domain_name":      nic.PublicPTRDomainName,
			"public_ipv6_ptr_domain_name": nic.PublicIPv6PTRDomainName,
			"alias_ip_ranges":             nic.aliasBlocks(),
			"create_private_ipv6":         false,
		}
	}
	for _, r := range p.reservations() {
		nics[r.nic][r.nameKey] = r.name
		if key, optional := createKeys[r.role]; optional {
			nics[r.nic][key] = true
		}
	}
	return nics
}

// moduleInputs returns the values of the vendor's variables, but for those that need a scope. It spells
// out the defaults, so that another version of the module cannot change them under a running firewall.
func (p Props) moduleInputs() emit.Block {
	return emit.Block{
		"name":                    p.Name,
		"project":                 p.Project,
		"zone":                    p.Zone,
		"machine_type":            p.MachineType,
		"min_cpu_platform":        p.MinCPUPlatform,
		"disk_type":               p.DiskType,
		"service_account":         p.ServiceAccount,
		"scopes":                  p.scopes(),
		"ssh_keys":                p.SSHKeys,
		"bootstrap_options":       p.bootOptions(),
		"metadata":                p.Metadata,
		"metadata_startup_script": p.MetadataStartupScript,
		"labels":                  p.Labels,
		"tags":                    p.Tags,
		"resource_policies":       p.ResourcePolicies,
		"deletion_protection":     p.DeletionProtection,
		"dependencies":            p.Dependencies,
		"create_instance_group":   false, // see emitGroup
	}
}

var createKeys = map[role]string{publicIPv4: "create_public_ip", privateIPv6: "create_private_ipv6", publicIPv6: "create_public_ipv6"}
