package policy

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Names are the words that may stand for addresses and ports in the text of a flow.
type Names struct {
	Networks map[string][]netip.Prefix

	// Services stand where ports do. Each has a flow for each of its protocols,
	// of which only Protocol and DestinationPorts count.
	Services map[string][]Flow
}

// Formatter returns a function like [Traffic.String] that uses the names where
// they fit. Its text stands for exactly the same packets.
func (n Names) Formatter() func(Traffic) string {
	f := formatter{networks: map[Family][]word[host]{}, services: map[Protocol][]word[PortRange]{}}
	for _, name := range slices.Sorted(maps.Keys(n.Networks)) {
		f.addNetwork(name, n.Networks[name])
	}
	for _, name := range slices.Sorted(maps.Keys(n.Services)) {
		f.addService(name, n.Services[name])
	}
	for _, words := range f.networks {
		longestFirst(words)
	}
	for _, words := range f.services {
		longestFirst(words)
	}
	return func(t Traffic) string { return t.format(f.flow) }
}

// A formatter has what each name stands for in a flow of some families, or of
// some protocol. The values are joined as an analysis joins those of its answers.
type formatter struct {
	networks map[Family][]word[host]
	services map[Protocol][]word[PortRange]
}

// A word is the name of a network or a service, with what it stands for.
type word[T any] struct {
	name     string
	values   []T
	families Family // of the whole network
}

func longestFirst[T any](words []word[T]) {
	slices.SortStableFunc(words, func(a, b word[T]) int { return cmp.Compare(len(b.values), len(a.values)) })
}

func (f formatter) addNetwork(name string, prefixes []netip.Prefix) {
	if len(prefixes) == 0 {
		return
	}
	joined := joinPrefixes(prefixes)
	for families := IPv4; families <= BothFamilies; families++ {
		if values := hosts(joined, families); len(values) > 0 {
			f.networks[families] = append(f.networks[families], word[host]{name, values, familiesOf(joined)})
		}
	}
}

// joinPrefixes returns the fewest prefixes that hold the same addresses.
func joinPrefixes(prefixes []netip.Prefix) []netip.Prefix {
	if len(prefixes) < 2 {
		return prefixes
	}
	s := newSpace([]Rule{{Match: Flow{Sources: prefixes}}})
	return slices.Concat(s.prefixes(s.appendCells(nil, prefixes, IPv4)...), s.prefixes(s.appendCells(nil, prefixes, IPv6)...))
}

// addService leaves out a service whose protocols have different ports: tcp/443
// alone is not to be called vpn for being one way into it.
func (f formatter) addService(name string, flows []Flow) {
	joined := func(flow Flow) []PortRange { return portRanges(appendPorts(nil, flow.DestinationPorts)) }
	for _, flow := range flows {
		if ports := joined(flow); len(ports) == 0 || !slices.Equal(ports, joined(flows[0])) {
			return
		}
	}
	for _, flow := range flows {
		f.services[flow.Protocol] = append(f.services[flow.Protocol], word[PortRange]{name: name, values: joined(flow)})
	}
}

func (f formatter) flow(flow Flow) string {
	families := flow.Families()
	from, to := flow.ends()
	// end returns the text of one end, and the families that this text covers.
	end := func(text string, prefixes []netip.Prefix, other Family) (string, Family) {
		if text == "any" {
			return text, BothFamilies
		}
		// A network may have a family that the flow lacks, as long as the
		// other end lacks it too: addresses are only paired within a family.
		addsNoPacket := func(w word[host]) bool {
			extra := w.families &^ families
			return extra&other == 0
		}
		text, named := spell(hosts(joinPrefixes(prefixes), families), f.networks[families], addsNoPacket)
		return text, families | named
	}
	toFamilies := families
	if to == "any" {
		toFamilies = BothFamilies
	}
	from, fromFamilies := end(from, flow.Sources, toFamilies)
	to, _ = end(to, flow.Destinations, fromFamilies)
	ports, _ := spell(flow.DestinationPorts, f.services[flow.Protocol], func(word[PortRange]) bool { return true })
	return flow.format(from, to, ports)
}

// spell lists values. Where all the values of a word that fits are among them,
// it writes the word instead. It also returns the families of the words it used.
func spell[T interface {
	comparable
	String() string
}](values []T, words []word[T], fits func(word[T]) bool) (text string, families Family) {
	left := make(map[T]bool, len(values))
	for _, v := range values {
		left[v] = true
	}
	var texts []string
	for _, w := range words {
		if slices.ContainsFunc(w.values, func(v T) bool { return !left[v] }) || !fits(w) {
			continue
		}
		texts, families = append(texts, w.name), families|w.families
		for _, v := range w.values {
			delete(left, v)
		}
	}
	for _, v := range values {
		if left[v] {
			texts = append(texts, v.String())
		}
	}
	return strings.Join(texts, ","), families
}
