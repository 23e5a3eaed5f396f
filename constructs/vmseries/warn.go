package vmseries

import (
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/model/machine"
	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

const (
	useSecret     = "use {secret: NAME}, or secret.Variable in Go"
	licenceInText = "this text has a licence or auth key in clear; " + useSecret
)

// Warnings reports what is unwise, or what Google refuses today and may allow tomorrow.
func (p Props) Warnings() []error {
	var found problem.List
	p.warnOfMachine(&found)
	p.warnOfBootstrap(&found)
	p.warnOfBootstrapFiles(&found)
	p.warnOfInterfaces(&found)
	p.warnOfLabels(&found)
	warnOfMetadata(&found, "bootstrap_options", p.BootstrapOptions)
	warnOfMetadata(&found, "metadata", p.Metadata)
	if script := p.MetadataStartupScript; token.Known(script) && sensitive.SetsBootstrapKey(script) {
		found.Add(problem.At("metadata_startup_script"), licenceInText)
	}
	if p.CustomImage != "" && p.Image != "" {
		found.Add(problem.At("image"), "image has no effect, as custom_image wins; keep one, and remove the other with null if it is inherited")
	}
	if len(p.NamedPorts) > 0 && !p.CreateInstanceGroup {
		found.Add(problem.At("named_ports"), "named ports have no effect without an instance group; set create_instance_group")
	}
	if p.Import != nil && !p.adopting() {
		found.Add(problem.At("import"), "this import is for another redeploy suffix and is not used; "+
			"remove it, or set import.redeploy to %q if the firewall is yet to be taken over", p.Lifecycle.Redeploy)
	}
	warnings := make([]error, len(found))
	for i, warning := range found {
		warnings[i] = warning
	}
	return warnings
}

// machineSettings leaves out what is secret or a reference.
func (p Props) machineSettings() machine.Settings {
	full := p.withDefaults()
	settings := machine.Settings{
		MachineType: plain(full.MachineType), MinCPUPlatform: plain(full.MinCPUPlatform), DiskType: plain(full.DiskType),
		Tags: len(p.Tags), Labels: len(p.Labels) + 1, ResourcePolicies: len(p.ResourcePolicies), // the provider adds a label
		MetadataSizes: map[string]int{startupScriptKey: len(p.MetadataStartupScript)},
	}
	for _, nic := range p.NetworkInterfaces {
		settings.HasPTR = append(settings.HasPTR, nic.PublicPTRDomainName != "")
	}
	for key, value := range p.metadata() {
		if token.Known(key) {
			settings.MetadataSizes[key] = len(value)
		}
	}
	return settings
}

// warnOfMachine matters most before a redeploy, which deletes the VM before Google judges the new one.
func (p Props) warnOfMachine(found *problem.List) {
	for _, fault := range p.machineSettings().Faults() {
		if key, ok := fault.Path[len(fault.Path)-1].(string); ok && fault.Path[0] == "metadata" && p.BootstrapOptions[key] != "" {
			fault.Path = problem.At("bootstrap_options", key)
		}
		*found = append(*found, fault)
	}
}

func (p Props) warnOfLabels(found *problem.List) {
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		switch value := p.Labels[key]; {
		case value == "":
			found.Add(problem.At("labels", key), "the Google provider shows a label with no value as a change in every plan; give it a value")
		case token.Hidden(value):
			found.Add(problem.At("labels", key), "the Google provider copies labels to where Terraform's own plan shows them; keep a real secret in metadata")
		}
	}
}

func (p Props) warnOfInterfaces(found *problem.List) {
	first := map[string]int{}
	for i := range p.NetworkInterfaces {
		subnetwork, _ := p.subnetwork(i)
		for _, link := range []string{subnetwork, p.network(i)} {
			if other, shared := first[link]; shared && link != "" && other != i {
				found.Add(problem.At("network_interfaces", i), "interfaces %d and %d are in one VPC, which Google allows only in some cases; give each its own", other, i)
				break
			}
			first[link] = i
		}
	}

	if p.CreateInstanceGroup && p.Import == nil && len(p.NetworkInterfaces) > 0 && p.NetworkInterfaces[0].Network == "" {
		found.Add(problem.At("network_interfaces", 0), "the instance group has no network until the VM has joined it, "+
			"so a load balancer made in the same run may refuse it; set this interface's network")
	}
}

// warnOfMetadata never quotes a value, which may be a secret.
func warnOfMetadata(found *problem.List, field string, metadata map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		switch value := metadata[key]; {
		case value == "" || !token.Known(value):
		case sensitive.BootstrapKey(key):
			found.Add(problem.At(field, key), "%s is a secret and is written in clear; %s", key, useSecret)
		case sensitive.SetsBootstrapKey(value):
			found.Add(problem.At(field, key), licenceInText)
		case key == "secret":
			found.Add(problem.At(field, key), "this sets a metadata key called secret, as %s cannot be a secret as a whole; write KEY: {secret: NAME} for each value", field)
		}
	}
}
