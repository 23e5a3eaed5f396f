package policy_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/policy"
)

var names = policy.Names{
	Networks: map[string][]netip.Prefix{
		"office": parseAll(netip.MustParsePrefix, "198.51.100.0/25 198.51.100.128/25 2001:db8:10::/48"),
		"dmz":    parseAll(netip.MustParsePrefix, "10.0.1.0/24"),
		"none":   nil,
	},
	Services: map[string][]policy.Flow{
		"web": {{Protocol: policy.TCP, DestinationPorts: []policy.PortRange{{443, 443}, {80, 80}}}},
		"vpn": {{Protocol: policy.TCP, DestinationPorts: []policy.PortRange{{443, 443}}}, {Protocol: policy.ICMP}},
	},
}

func TestParseExceptionsAndServices(t *testing.T) {
	for text, want := range map[string]string{
		"tcp any except office, dmz -> any:22":                        "tcp any -> any:22, except tcp office,dmz -> any",
		"tcp any -> any:22 except dmz":                                "tcp any -> any:22, except tcp any -> dmz",
		"tcp any -> any EXCEPT dmz:80,443 and 10.0.0.9":               "tcp any -> any, except tcp any -> dmz:web and tcp any -> 10.0.0.9",
		"any any -> any, except any any -> dmz:web and 47 dmz -> any": "any any -> any, except tcp any -> dmz:web and 47 dmz -> any",
		"any office -> dmz:vpn":                                       "tcp office -> dmz:443 and icmp office -> dmz",
		"tcp 198.51.100.0/24 -> any:22,80,443":                        "tcp 198.51.100.0/24 -> any:web,22",
		"tcp none, dmz -> any except none":                            "tcp dmz -> any",
		"tcp none -> any":                                             "",
		"udp any -> any:web":                                          "error: the service web has no udp",
		"tcp any except -> any":                                       "error: neither an address nor a network",
		"tcp any except offce -> any":                                 `error: in the exception "tcp offce -> any"`,
		"tcp any -> any except dmz except 10.0.1.5":                   "error: a second except",
		"tcp none -> offce":                                           "error: neither an address nor a network",
		"except -> any":                                               "error: write PROTOCOL SOURCE",
	} {
		traffic, err := names.Parse(text)
		if message, refused := strings.CutPrefix(want, "error: "); refused {
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got %v, want %s", text, err, want)
			}
		} else if got := names.Formatter()(traffic); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func holds(traffic policy.Traffic, p *policy.Packet) bool {
	has := func(f policy.Flow) bool { return matches(&f, p) }
	return slices.ContainsFunc(traffic.Flows, has) && !slices.ContainsFunc(traffic.Except, has)
}

// Each answer is also read back from its text, with random names in it.
func TestTraceWithExceptionsAgainstBruteForce(t *testing.T) {
	seen := tally(t, "exact", "except", "partial", "named")
	for seed := range uint64(seeds / 2) {
		g := newGenerator(seed)
		rules := g.rules()
		asked := policy.Traffic{Flows: []policy.Flow{g.flow(), g.flow()}[:1+g.IntN(2)], Except: []policy.Flow{g.flow(), g.flow()}}
		names := policy.Names{
			Networks: map[string][]netip.Prefix{"NetA": g.prefixes(), "NetB": asked.Flows[0].Sources, "NetC": asked.Flows[0].Destinations},
			Services: map[string][]policy.Flow{"NetS": {{Protocol: policy.TCP, DestinationPorts: g.ports(destinationPortPool)}}},
		}
		fail := func(problem any) { t.Fatalf("seed %d: trace %v: %v\n%s", seed, asked, problem, show(rules)) }

		want := group(func(p *policy.Packet) (policy.Decision, bool) { return decide(rules, p), holds(asked, p) })
		traced, err := policy.TraceTraffic(rules, asked, 0)
		if err != nil || len(traced) != len(want) {
			fail(err)
		}
		for _, m := range traced {
			if !holds(asked, &m.Packet) || decide(rules, &m.Packet) != m.Decision {
				fail(m)
			}
			if err := checkTraffic(m.Traffic, want[m.Decision], seen); err != nil {
				fail(err)
			}
			for _, flow := range m.Traffic.Flows {
				text := names.Formatter()(policy.Traffic{Flows: []policy.Flow{flow}})
				if !strings.Contains(text, "Net") {
					continue
				}
				seen["named"]++
				read, err := names.Parse(text)
				if err != nil || !everyPacket(func(p *policy.Packet) bool { return holds(read, p) == matches(&flow, p) }) {
					fail(text + " is not " + flow.String())
				}
			}
		}
	}
}

func TestExamplesAreForwardedWherePossible(t *testing.T) {
	forwarded := func(p *policy.Packet) bool {
		public := func(a netip.Addr) bool {
			return a.IsGlobalUnicast() && (a.Is4() && a.As4()[0] > 0 && a.As4()[0] < 224 || netip.MustParsePrefix("2000::/3").Contains(a) || a.IsPrivate())
		}
		return public(p.Source) && public(p.Destination)
	}
	seen := tally(t, "forwarded", "none is")
	for seed := range uint64(seeds / 2) {
		g := newGenerator(seed)
		// This rule takes the addresses that examples prefer.
		rules := append([]policy.Rule{{Name: "first", Match: policy.Flow{Sources: parseAll(netip.MustParsePrefix, "2001:db8:a::/48 198.51.100.0/24")}}}, g.rules()...)
		possible := group(func(p *policy.Packet) (policy.Decision, bool) { return decide(rules, p), forwarded(p) })
		traced, err := policy.Trace(rules, policy.Flow{Family: policy.BothFamilies}, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range traced {
			switch {
			case forwarded(&m.Packet):
				seen["forwarded"]++
			case possible[m.Decision] == nil:
				seen["none is"]++
			default:
				t.Fatalf("seed %d: the example for %v is %v\n%s", seed, m.Decision, m.Packet, show(rules))
			}
		}
	}
}
