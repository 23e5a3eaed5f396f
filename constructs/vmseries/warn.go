package vmseries

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

var (
	vCPUs       = regexp.MustCompile(`(?:^|-)(?:standard|highcpu|highmem|custom)-(\d+)|-(?:micro|small|medium)`)
	metadataKey = regexp.MustCompile(`^[\w-]{1,128}$`)

	cascadeLakeSeries = []string{"n2", "c2", "m2", "a2", "g2"}
	bootDiskTypes     = []string{"pd-standard", "pd-balanced", "pd-ssd", "pd-extreme", "hyperdisk-balanced"}
)

const (
	useSecret     = "use {secret: NAME}, or secret.Variable in Go"
	licenceInText = "this text has a licence or auth key in clear; " + useSecret
)

// Warnings reports what is unwise, or what Google refuses today and may allow tomorrow.
func (p Props) Warnings() []error {
	var found problem.List
	p.warnOfHardware(&found)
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

// warnOfHardware matters most before a redeploy, which deletes the VM before Google judges the new one.
func (p Props) warnOfHardware(found *problem.List) {
	full := p.withDefaults()
	series, _, _ := strings.Cut(full.MachineType, "-")
	if p.MinCPUPlatform == "" && token.Known(full.MachineType) && !slices.Contains(cascadeLakeSeries, series) {
		found.Add(problem.At("machine_type"), "Google may refuse %s on %s, which is the default; set min_cpu_platform, to Automatic for any",
			full.MachineType, defaultMinCPUPlatform)
	}
	if token.Known(full.DiskType) && !slices.Contains(bootDiskTypes, full.DiskType) {
		found.Add(problem.At("disk_type"), "%s is no known type of boot disk, and a VM cannot be made on a wrong one; %s",
			full.DiskType, problem.Suggest(full.DiskType, bootDiskTypes))
	}
	if len(p.ResourcePolicies) > 1 {
		found.Add(problem.At("resource_policies"), "the Google provider supports only one resource policy on a VM; keep one")
	}
}

func (p Props) warnOfLabels(found *problem.List) {
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		switch value := p.Labels[key]; {
		case value == "":
			found.Add(problem.At("labels", key), "the Google provider shows a label with no value as a change in every plan; give it a value")
		case token.HasSecret(value):
			found.Add(problem.At("labels", key), "the Google provider copies labels to where Terraform's own plan shows them; keep a real secret in metadata")
		}
	}
}

func (p Props) warnOfInterfaces(found *problem.List) {
	machine := p.withDefaults().MachineType
	if match := vCPUs.FindStringSubmatch(machine); match != nil {
		cpus, _ := strconv.Atoi(match[1]) // 0 for a shared core, and the largest int on overflow
		if limit := min(max(cpus, 2), 10); len(p.NetworkInterfaces) > limit {
			found.Add(problem.At("network_interfaces"), "%s allows about %d interfaces and this firewall has %d; choose a machine_type with more vCPUs",
				machine, limit, len(p.NetworkInterfaces))
		}
	}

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
		if token.Known(key) && !metadataKey.MatchString(key) {
			found.Add(problem.At(field, key), "Google documents only letters, digits, _ and - for a metadata key, and may refuse %q; rename it", key)
		}
	}
}
