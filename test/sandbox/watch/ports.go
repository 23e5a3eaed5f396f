package watch

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/standpat/standpat/test/sandbox/neutron"
)

type filters = map[string]neutron.Filter

// Ports requires each port to filter each direction by the rules that it had before a run or by
// those that it has after it, and never to lose its filter. The subject is port/ID.
func (w *Watch) Ports(cloud *neutron.Cloud) {
	// The cloud is locked while it reports a commit, so the watch looks at a copy.
	var latest atomic.Value
	latest.Store(cloud.Filters())
	lookNow := Add(w, neutron.Service, func() filters { return latest.Load().(filters) }, judgePorts)
	cloud.OnFilter(func(now filters) {
		latest.Store(now)
		lookNow()
	})
}

func judgePorts(states []filters, _ bool) (outages []Outage) {
	first, last := states[0], states[len(states)-1]
	for i, now := range states {
		for _, port := range slices.Sorted(maps.Keys(now)) {
			for _, direction := range []string{"ingress", "egress"} {
				was, is, will := listOf(first[port], direction), listOf(now[port], direction), listOf(last[port], direction)
				switch {
				case len(was) > 0 && len(is) == 0:
					outages = append(outages, Outage{Subject: "port/" + port, At: i, Why: "lets all " + direction + " pass"})
				case !slices.Equal(is, was) && !slices.Equal(is, will):
					outages = append(outages, Outage{Subject: "port/" + port, At: i, Why: fmt.Sprintf(
						"filters its %s by\n  %q, which is neither the old\n  %q nor the new\n  %q", direction, is, was, will)})
				}
			}
		}
	}
	return outages
}

// listOf describes what decides a packet's fate in one direction, which leaves out names, IDs
// and a default deny that no packet reaches.
func listOf(f neutron.Filter, direction string) (list []string) {
	rules := f.Ingress
	if direction == "egress" {
		rules = f.Egress
	}
	for _, r := range rules {
		list = append(list, fmt.Sprintf("%s IPv%d %s %s:%s -> %s:%s", r.Action, r.IPVersion, r.Protocol, r.Source, r.SourcePort, r.Destination, r.DestinationPort))
	}
	spelledOut := slices.Contains(list, "deny IPv4  : -> :") && slices.Contains(list, "deny IPv6  : -> :")
	if f.DefaultDeny && !spelledOut {
		list = append(list, "deny the rest")
	}
	return list
}
