// Package machine tells which settings Compute Engine would refuse only once it is asked for the VM.
// By then a redeploy has deleted the old one, so validate warns of them and the guard refuses them.
//
// It asks no API, and knows neither props nor plans.
package machine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/text/prose"
)

// Google's limits.
const (
	maxTags          = 64
	maxLabels        = 64
	maxMetadataValue = 256 << 10
	maxMetadata      = 512 << 10
)

var metadataKey = regexp.MustCompile(`^[\w-]{1,128}$`)

// Settings are those of one VM. A text that is not known, or is secret, is left empty.
type Settings struct {
	MachineType, MinCPUPlatform, DiskType string

	HasPTR        []bool         // for each interface, whether its public IPv4 address has a PTR name
	MetadataSizes map[string]int // the bytes of each value

	Tags, Labels, ResourcePolicies int
}

// Faults returns what Google is expected to refuse. Each path starts with a firewall's config key.
func (s Settings) Faults() problem.List {
	var faults problem.List
	s.checkMachineType(&faults)
	s.checkPlatform(&faults)
	s.checkDisk(&faults)
	s.checkInterfaces(&faults)
	s.checkMetadata(&faults)
	if s.Tags > maxTags {
		faults.Add(problem.At("tags"), "Google allows %d tags and this firewall has %d; remove some", maxTags, s.Tags)
	}
	if s.Labels > maxLabels {
		faults.Add(problem.At("labels"), "Google allows %d labels and this firewall has %d, with the provider's own; remove some", maxLabels, s.Labels)
	}
	if s.ResourcePolicies > 1 {
		faults.Add(problem.At("resource_policies"), "the Google provider supports only one resource policy on a VM; keep one")
	}
	return faults
}

func (s Settings) checkMachineType(faults *problem.List) {
	if _, wellFormed := vCPUsOf(s.MachineType); s.MachineType != "" && !wellFormed && !withGPUs.MatchString(s.MachineType) {
		faults.Add(problem.At("machine_type"), "%s does not have the form of a machine type; write one such as n2-standard-4", s.MachineType)
	}
}

func (s Settings) checkPlatform(faults *problem.List) {
	if s.MachineType == "" || s.MinCPUPlatform == "" || s.MinCPUPlatform == "Automatic" || s.MinCPUPlatform == "automatic" {
		return
	}
	name := seriesOf(s.MachineType)
	series, known := knownSeries[name]
	remedy := "set min_cpu_platform to Automatic"
	if len(series.platforms) > 0 {
		remedy += fmt.Sprintf(", or to one of its series, which has %s", prose.And(series.platforms))
	}
	onDefault := s.MinCPUPlatform == "Intel Cascade Lake"
	if known && !slices.Contains(series.platforms, s.MinCPUPlatform) || !known && onDefault && !slices.Contains(cascadeLakeSeries, name) {
		at := problem.At("min_cpu_platform")
		if onDefault {
			at = problem.At("machine_type")
		}
		faults.Add(at, "Google may refuse %s on %s; %s", s.MachineType, s.MinCPUPlatform, remedy)
	}
}

func (s Settings) checkDisk(faults *problem.List) {
	switch series, known := knownSeries[seriesOf(s.MachineType)]; {
	case s.DiskType == "":
	case !slices.Contains(bootDisks, s.DiskType):
		faults.Add(problem.At("disk_type"), "%s is no known type of boot disk, and a VM cannot be made on a wrong one; %s",
			s.DiskType, problem.Suggest(s.DiskType, bootDisks))
	case known && !slices.Contains(series.bootDisks, s.DiskType):
		faults.Add(problem.At("disk_type"), "%s cannot boot from %s; set disk_type to %s", s.MachineType, s.DiskType, series.bootDisks[0])
	}
}

func (s Settings) checkInterfaces(faults *problem.List) {
	if vCPUs, known := vCPUsOf(s.MachineType); known {
		if limit := min(max(vCPUs, 2), 10); len(s.HasPTR) > limit {
			faults.Add(problem.At("network_interfaces"), "%s allows about %d interfaces and this firewall has %d; choose a machine_type with more vCPUs",
				s.MachineType, limit, len(s.HasPTR))
		}
	}
	for i, named := range s.HasPTR {
		if named && i > 0 {
			faults.Add(problem.At("network_interfaces", i, "public_ptr_domain_name"), "Google allows a PTR name on the first interface only; remove this one")
		}
	}
}

func (s Settings) checkMetadata(faults *problem.List) {
	total := 0
	for _, key := range slices.Sorted(maps.Keys(s.MetadataSizes)) {
		total += len(key) + s.MetadataSizes[key]
		if s.MetadataSizes[key] > maxMetadataValue {
			faults.Add(problem.At("metadata", key), "Google allows %d KB for a metadata value; shorten it, or put it in a bootstrap bucket", maxMetadataValue>>10)
		}
		if !metadataKey.MatchString(key) {
			faults.Add(problem.At("metadata", key), "Google documents only letters, digits, _ and - for a metadata key, and may refuse %q; rename it", key)
		}
	}
	if total > maxMetadata {
		faults.Add(problem.At("metadata"), "Google allows %d KB of metadata in all; put the rest in a bootstrap bucket", maxMetadata>>10)
	}
}
