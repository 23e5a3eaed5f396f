package machine

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A series is what Google documents for one series of machine types. Google adds to these lists,
// so a fault that rests on them is never final.
type series struct {
	vCPUs     []int    // of its standard types
	platforms []string // the choices for a minimum CPU platform
	bootDisks []string
}

var (
	persistentDisks = []string{"pd-standard", "pd-balanced", "pd-ssd"}
	fastDisks       = []string{"pd-balanced", "pd-ssd", "hyperdisk-balanced"}
	hyperdisks      = []string{"hyperdisk-balanced"}
	bootDisks       = []string{"pd-standard", "pd-balanced", "pd-ssd", "pd-extreme", "hyperdisk-balanced"}
)

var knownSeries = map[string]series{
	"e2": {[]int{2, 4, 8, 16, 32}, nil, persistentDisks},
	"n1": {[]int{1, 2, 4, 8, 16, 32, 64, 96},
		[]string{"Intel Sandy Bridge", "Intel Ivy Bridge", "Intel Haswell", "Intel Broadwell", "Intel Skylake"}, persistentDisks},
	"n2":  {[]int{2, 4, 8, 16, 32, 48, 64, 80, 96, 128}, []string{"Intel Cascade Lake", "Intel Ice Lake"}, bootDisks},
	"n2d": {[]int{2, 4, 8, 16, 32, 48, 64, 80, 96, 128, 224}, []string{"AMD Rome", "AMD Milan"}, persistentDisks},
	"t2d": {[]int{1, 2, 4, 8, 16, 32, 48, 60}, []string{"AMD Milan"}, persistentDisks},
	"c2":  {[]int{4, 8, 16, 30, 60}, []string{"Intel Cascade Lake"}, persistentDisks},
	"c2d": {[]int{2, 4, 8, 16, 32, 56, 112}, []string{"AMD Milan"}, persistentDisks},
	"c3":  {[]int{4, 8, 22, 44, 88, 176}, []string{"Intel Sapphire Rapids"}, fastDisks},
	"c3d": {[]int{4, 8, 16, 30, 60, 90, 180, 360}, []string{"AMD Genoa"}, fastDisks},
	"n4":  {[]int{2, 4, 8, 16, 32, 48, 64, 80}, []string{"Intel Emerald Rapids"}, hyperdisks},
	"c4":  {[]int{2, 4, 8, 16, 24, 32, 48, 96, 144, 192, 288}, []string{"Intel Emerald Rapids", "Intel Granite Rapids"}, hyperdisks},
}

// cascadeLakeSeries are the others that run on the default platform.
var cascadeLakeSeries = []string{"m2", "a2", "g2"}

var (
	predefined = regexp.MustCompile(`^[a-z]\d[a-z]?-(?:standard|highcpu|highmem|megamem|ultramem|hypermem)-(\d+)(?:-[a-z]+)?$`)
	custom     = regexp.MustCompile(`^(?:[a-z]\d[a-z]?-)?custom-(\d+|micro|small|medium)-\d+(?:-ext)?$`)
	sharedCore = regexp.MustCompile(`^[a-z]\d-(micro|small|medium)$`)
	withGPUs   = regexp.MustCompile(`^[a-z]\d[a-z]?-[a-z]+gpu-\d+g`)
)

// IsCustom reports whether a machine type is a custom one, which no list of Google's has.
func IsCustom(machineType string) bool { return custom.MatchString(machineType) }

// IsKnownType reports whether a machine type is known to exist, though perhaps not in every zone.
func IsKnownType(machineType string) bool {
	name, _, _ := strings.Cut(machineType, "-")
	s, known := knownSeries[name]
	match := predefined.FindStringSubmatch(machineType)
	if match == nil {
		return sharedCore.MatchString(machineType) && name == "e2"
	}
	count, _ := strconv.Atoi(match[1])
	return known && slices.Contains(s.vCPUs, count)
}

// seriesOf returns the name of a machine type's series.
func seriesOf(machineType string) string {
	if name, _, _ := strings.Cut(machineType, "-"); name != "custom" {
		return name
	}
	return "n1"
}

// vCPUsOf returns 0 for a shared core, and false if the name does not tell.
func vCPUsOf(machineType string) (int, bool) {
	for _, form := range []*regexp.Regexp{predefined, custom, sharedCore} {
		if match := form.FindStringSubmatch(machineType); match != nil {
			count, _ := strconv.Atoi(match[1]) // the largest int on overflow
			return count, true
		}
	}
	return 0, false
}
