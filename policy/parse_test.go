package policy_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/standpat/standpat/policy"
)

// A parseCase wants a value's text, or, after "!", part of an error.
type parseCase struct{ in, want string }

func testParser[T any](t *testing.T, parse func(string) (T, error), cases []parseCase) {
	t.Helper()
	for _, c := range cases {
		value, err := parse(c.in)
		if cause, refused := strings.CutPrefix(c.want, "!"); refused {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q: got %v, %v; want an error with %q", c.in, value, err, cause)
			}
		} else if err != nil || fmt.Sprint(value) != c.want {
			t.Errorf("%q: got %v, %v; want %s", c.in, value, err, c.want)
		}
	}
}

func TestParseVerdict(t *testing.T) {
	testParser(t, policy.ParseVerdict, []parseCase{
		{"ALLOW", "allow"}, {" Deny ", "deny"}, {"reject", "reject"},
		{"permit", "!write allow"}, {"drop", "!write deny"}, {"", "!allow, deny or reject"},
	})
}

func TestParseProtocol(t *testing.T) {
	testParser(t, policy.ParseProtocol, []parseCase{
		{"TCP", "tcp"}, {"udp", "udp"}, {"Icmp", "icmp"}, {"any", "any"},
		{"6", "tcp"}, {"0", "0"}, {"1", "1"}, {"255", "255"},
		{"256", "!end at 255"}, {"-1", "!not a protocol"}, {"icmpv6", "!write icmp"}, {"", "!not a protocol"},
	})
}

var portCases = []parseCase{
	{"443", "443"}, {"80-90", "80-90"}, {"80:90", "80-90"}, {" 80 - 90 ", "80-90"}, {"80:80", "80"},
	{"080", "80"}, {"010", "10"}, {"0:65535", "0-65535"},
	{"90:80", "!write 80-90"}, {"65536", "!end at 65535"}, {"1-99999999999999999999", "!end at 65535"},
	{"80,443", "!as a list"}, {"http", "!not a port"}, {"-1", "!not a port"}, {"80-", "!not a port"},
	{"+80", "!not a port"}, {"0x50", "!not a port"}, {"1-2-3", "!not a port"}, {"8 0", "!not a port"}, {"", "!not a port"},
}

func TestParsePortRange(t *testing.T) { testParser(t, policy.ParsePortRange, portCases) }

var prefixCases = []parseCase{
	{"10.0.0.1", "10.0.0.1/32"}, {"10.0.0.1/24", "10.0.0.0/24"}, {" 0.0.0.0/0 ", "0.0.0.0/0"},
	{"2001:DB8::1", "2001:db8::1/128"}, {"2001:db8::1/32", "2001:db8::/32"}, {"::/0", "::/0"},
	{"::ffff:10.0.0.1", "!write it as IPv4 (10.0.0.1)"}, {"::ffff:a00:0/120", "!IPv4-mapped"},
	{"fe80::1%eth0", "!zone"}, {"fe80::%eth0/64", "!zone"}, {"010.0.0.1", "!leading zero"},
	{"10.0.0.0/33", "!0 to 32"}, {"::/129", "!0 to 128"}, {"10.0.0.0/255.0.0.0", "!0 to 32"}, {"10.0.0.0/", "!0 to 32"},
	{"10.0.0.1-10.0.0.9", "!range"}, {"10.0.0.1:80", "!with a port"}, {"10.0.0.1,10.0.0.2", "!as a list"},
	{"10.0.0", "!not an IP address"}, {"example.com", "!not an IP address"}, {"", "!not an IP address"},
}

func TestParsePrefix(t *testing.T) { testParser(t, policy.ParsePrefix, prefixCases) }

var networks = map[string][]netip.Prefix{
	"office": parseAll(netip.MustParsePrefix, "198.51.100.0/24 2001:db8:10::/48"),
	"db":     parseAll(netip.MustParsePrefix, "10.0.2.0/24"), // also a group of an IPv6 address
	"empty":  nil,
}

var flowCases = []parseCase{
	{"tcp 203.0.113.9 -> 10.0.1.5:443", "tcp 203.0.113.9 -> 10.0.1.5:443"},
	{"  TCP\t10.0.0.1:1024-2000->10.0.1.7/24:80:90 ", "tcp 10.0.0.1:1024-2000 -> 10.0.1.0/24:80-90"},
	{"tcp office -> 10.0.1.0/24:8080", "tcp 198.51.100.0/24 -> 10.0.1.0/24:8080"},
	{"tcp office -> any:80, 443", "tcp [198.51.100.0/24,2001:db8:10::/48] -> any:80,443"},
	{"tcp any -> db:80:90", "tcp any -> 10.0.2.0/24:80-90"},
	{"tcp any:any -> db,10.0.0.1:22", "tcp any -> [10.0.2.0/24,10.0.0.1]:22"},
	{"udp [2001:db8::9]:53 -> [2001:db8:1::/48]", "udp [2001:db8::9]:53 -> [2001:db8:1::/48]"},
	{"udp 2001:db8::9:1 -> 2001:db8:1::/48:53", "udp [2001:db8::9:1] -> [2001:db8:1::/48]:53"},
	{"icmp ::1 -> 2001:db8::1:443", "icmp ::1 -> 2001:db8::1:443"},
	{"any any -> any", "any any -> any"},
	{"47 any -> 0.0.0.0/0", "47 0.0.0.0/0 -> any"},
	{"tcp ::1 -> 2001:db8::1:443", "!write [2001:db8::1]:443, or [2001:db8::1:443]"},
	{"tcp 2001:db8::1:50000 -> ::1", "!needs brackets"},
	{"tcp ::1 -> 2001:db8::1:80,443", "!brackets"},
	{"tcp 2001:db8::1:1234 -> [::1]:80", "tcp [2001:db8::1:1234] -> [::1]:80"},
	{"tcp ::1 -> [::2", "!misplaced brackets"},
	{"tcp ::1 -> [::2]80", "!misplaced brackets"},
	{"tcp 10.0.0.1 -> [::1]:80", "!share no IP family"},
	{"icmp any -> 10.0.0.1:80", "!has no ports"},
	{"any any -> any:80", "!has no ports"},
	{"tcp ofice -> any", "!the networks are db, empty, office"},
	{"tcp empty -> any", "!is empty"},
	{"tcp any -> any:", "!not a port"},
	{"tcp any -> :80", "!not an IP address"},
	{"tcp any -> [::ffff:10.0.0.1]:80", "!IPv4-mapped"},
	{"10.0.0.1 -> 10.0.0.2", "!PROTOCOL SOURCE -> DESTINATION"},
	{"tcp any -> any -> any", "!PROTOCOL SOURCE -> DESTINATION"},
	{"tcp any any", "!PROTOCOL SOURCE -> DESTINATION"},
	{"", "!PROTOCOL SOURCE -> DESTINATION"},
}

func parseFlow(s string) (policy.Flow, error) { return policy.ParseFlow(s, networks) }

func TestParseFlow(t *testing.T) { testParser(t, parseFlow, flowCases) }

func seed(f *testing.F, cases []parseCase) {
	for _, c := range cases {
		f.Add(c.in)
	}
}

func FuzzParsePortRange(f *testing.F) {
	seed(f, portCases)
	f.Fuzz(func(t *testing.T, s string) {
		r, err := policy.ParsePortRange(s)
		if err != nil {
			return
		}
		if again, err := policy.ParsePortRange(r.String()); err != nil || again != r || r.First > r.Last {
			t.Errorf("%q is %v, which reads back as %v, %v", s, r, again, err)
		}
	})
}

func FuzzParsePrefix(f *testing.F) {
	seed(f, prefixCases)
	f.Fuzz(func(t *testing.T, s string) {
		p, err := policy.ParsePrefix(s)
		if std, stdErr := netip.ParsePrefix(s); stdErr == nil && !std.Addr().Is4In6() && p != std.Masked() {
			t.Errorf("%q is %v, %v; netip says %v", s, p, err, std)
		}
		if err != nil {
			return
		}
		if again, err := policy.ParsePrefix(p.String()); err != nil || again != p || p != p.Masked() {
			t.Errorf("%q is %v, which reads back as %v, %v", s, p, again, err)
		}
	})
}

func FuzzParseFlow(f *testing.F) {
	seed(f, flowCases)
	f.Fuzz(func(t *testing.T, s string) {
		flow, err := parseFlow(s)
		if err != nil {
			return
		}
		again, err := parseFlow(flow.String())
		if err != nil {
			t.Fatalf("%q is %v, which does not read back: %v", s, flow, err)
		}
		allow := func(f policy.Flow) []policy.Rule { return []policy.Rule{{Name: "r", Verdict: policy.Allow, Match: f}} }
		if changes, err := policy.Diff(allow(flow), allow(again), 0); err != nil || len(changes) > 0 {
			t.Errorf("%q is %v, which reads back as other packets: %v, %v", s, flow, changes, err)
		}
	})
}
