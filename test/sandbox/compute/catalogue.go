package compute

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file holds what Google offers: a part of its zones, machine types, CPU platforms and disk types.

// zoneLetters lists the zones of each region. There is no us-east1-a, at Google either.
var zoneLetters = map[string]string{
	"asia-southeast1": "abc", "europe-west1": "bcd", "europe-west2": "abc", "europe-west3": "abc", "europe-west4": "abc",
	"us-central1": "abcf", "us-east1": "bcd", "us-east4": "abc", "us-west1": "abc", "us-west2": "abc",
}

// A series is a family of machine types, such as N2.
type series struct {
	sizes     []int    // the vCPUs of its standard, highmem and highcpu types
	custom    bool     // it also takes SERIES-custom-VCPUS-MEGABYTES
	platforms []string // what a minimum CPU platform may name
	diskTypes []string
}

var persistentDisks = []string{"pd-standard", "pd-balanced", "pd-ssd"}

var allSeries = map[string]series{
	"e2":  {[]int{2, 4, 8, 16}, true, nil, persistentDisks},
	"n1":  {[]int{2, 4, 8, 16, 32, 64, 96}, true, []string{"Intel Haswell", "Intel Broadwell", "Intel Skylake"}, persistentDisks},
	"n2":  {[]int{2, 4, 8, 16, 32, 48, 64, 80, 96}, true, []string{"Intel Cascade Lake", "Intel Ice Lake"}, persistentDisks},
	"n2d": {[]int{2, 4, 8, 16, 32, 48, 64, 80, 96}, true, []string{"AMD Rome", "AMD Milan"}, persistentDisks},
	"n4":  {[]int{2, 4, 8, 16, 32, 48, 64, 80}, true, []string{"Intel Emerald Rapids"}, []string{"hyperdisk-balanced"}},
	"c3":  {[]int{4, 8, 22, 44, 88, 176}, false, []string{"Intel Sapphire Rapids"}, []string{"pd-balanced", "pd-ssd", "hyperdisk-balanced"}},
}

var megabytesPerCPU = map[string]int{"standard": 4096, "highmem": 8192, "highcpu": 1024}

func zoneExists(link string) bool {
	letter := strings.TrimPrefix(path.Base(link), path.Base(regionOf(link))+"-")
	return len(letter) == 1 && strings.Contains(zoneLetters[path.Base(regionOf(link))], letter)
}

// serveScope describes a zone or a region.
func serveScope(link string) document {
	doc := document{"name": path.Base(link), "selfLink": link, "region": regionOf(link), "status": "UP"}
	if segment(link, "zones") != "" {
		doc["availableCpuPlatforms"] = cpuPlatforms()
	}
	return doc
}

func zones(project string) (all []document) {
	for region, letters := range zoneLetters {
		for _, letter := range letters {
			all = append(all, serveScope(fmt.Sprintf("%s/zones/%s-%c", project, region, letter)))
		}
	}
	return all
}

func cpuPlatforms() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(allSeries)) {
		all = append(all, allSeries[name].platforms...)
	}
	return all
}

// A machineType is a predefined or a custom one.
type machineType struct {
	series
	name            string
	cpus, megabytes int
}

// A custom type with no series in its name is an N1.
var customType = regexp.MustCompile(`^(?:(\w+)-)?custom-(\d+)-(\d+)(?:-ext)?$`)

func predefinedTypes() (all []machineType) {
	for name, s := range allSeries {
		for shape, megabytes := range megabytesPerCPU {
			for _, cpus := range s.sizes {
				all = append(all, machineType{s, fmt.Sprintf("%s-%s-%d", name, shape, cpus), cpus, cpus * megabytes})
			}
		}
	}
	return all
}

func findMachineType(link string) (machineType, error) {
	name := path.Base(link)
	if t, ok := find(predefinedTypes(), func(t machineType) bool { return t.name == name }); ok {
		return t, nil
	}
	if parts := customType.FindStringSubmatch(name); parts != nil {
		s := allSeries[parts[1]]
		if parts[1] == "" {
			s = allSeries["n1"]
		}
		cpus, _ := strconv.Atoi(parts[2]) // The pattern admits only digits.
		megabytes, _ := strconv.Atoi(parts[3])
		if s.custom && cpus > 0 && cpus%2 == 0 && megabytes%256 == 0 {
			return machineType{s, name, cpus, megabytes}, nil
		}
	}
	return machineType{}, invalid("Invalid value for field 'resource.machineType': '%s'. Machine type with name '%s' does not exist in zone '%s'.",
		relative(link), name, segment(link, "zones"))
}

// serveMachineType lists only the predefined types, as Google does, but describes a custom one too.
func serveMachineType(r *request) (any, error) {
	describe := func(t machineType) document {
		return document{"name": t.name, "selfLink": r.linkTo(t.name), "zone": path.Base(r.scope), "guestCpus": t.cpus, "memoryMb": t.megabytes}
	}
	if r.action() != http.MethodGet {
		return nil, unsupported(r)
	}
	if r.lists() {
		var all []document
		for _, t := range predefinedTypes() {
			all = append(all, describe(t))
		}
		return list(all, r.query.Get("filter"))
	}
	t, err := findMachineType(r.link())
	if err != nil {
		return nil, notFound(r.link())
	}
	return describe(t), nil
}

// checkHardware refuses a VM whose machine type, CPU platform and boot disk do not go together.
func checkHardware(vm *instance, diskType string) error {
	t, err := findMachineType(vm.MachineType)
	switch {
	case err != nil:
		return err
	case vm.MinCPUPlatform != "" && !slices.Contains(t.platforms, vm.MinCPUPlatform):
		return invalid("Invalid value for field 'resource.minCpuPlatform': '%s'. It is not supported by the machine type '%s'.", vm.MinCPUPlatform, t.name)
	case !slices.Contains(t.diskTypes, path.Base(diskType)):
		return invalid("%s disk type cannot be used by %s machine type.", path.Base(diskType), t.name)
	}
	return nil
}

// cpuPlatform returns the minimum as the API stores it, which for Automatic is none.
func cpuPlatform(requested string) string {
	if strings.EqualFold(requested, "automatic") {
		return ""
	}
	return requested
}
