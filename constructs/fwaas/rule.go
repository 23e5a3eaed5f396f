package fwaas

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// A Rule gives a verdict to the new connections that it matches and no earlier rule does. A rule
// with lists becomes one Neutron rule for each combination of their values. Nothing in a rule may
// be a secret or a reference.
type Rule struct {
	// Name is how reports, and Neutron, call the rule. It is required, and unique in its policy.
	Name string `yaml:"name"`

	// Description is kept with the rule in Neutron. Without it the rule has none.
	Description string `yaml:"description"`

	// Action is allow, deny or reject. Without it the rule denies.
	Action Action `yaml:"action"`

	// Protocol is tcp, udp, icmp or any; over IPv6, icmp is ICMPv6. Without it every protocol matches.
	Protocol Protocol `yaml:"protocol"`

	// Source has addresses, CIDRs and names of networks. Without it every source matches.
	Source []string `yaml:"source" standpat:"one"`

	// SourcePort has ports, such as 53, and ranges, such as 1024-65535. It needs tcp or udp.
	// Without it every source port matches.
	SourcePort []string `yaml:"source_port" standpat:"one"`

	// Destination has addresses, CIDRs and names of networks. Without it every destination matches.
	Destination []string `yaml:"destination" standpat:"one"`

	// DestinationPort has ports, such as 443, and ranges, such as 8000-8100. It needs tcp or udp.
	// Without it every destination port matches.
	DestinationPort []string `yaml:"destination_port" standpat:"one"`

	// IPVersion is 4, 6 or both. Without it the rule covers the IP families that its source and
	// destination share, and only IPv4 if it has neither.
	IPVersion IPVersion `yaml:"ip_version"`

	// Enabled set to false keeps the rule out of Neutron. Without it the rule is in force.
	Enabled *bool `yaml:"enabled"`

	// Shared lets other projects see and use the rule. Without it the rule is shared if its policy is.
	Shared bool `yaml:"shared"`

	// NeutronName is the name in Neutron, where names may repeat or be empty. Without it the rule
	// has the same name there as here.
	NeutronName *string `yaml:"neutron_name"`
}

// An Action is what a rule does with a connection.
type Action string

// The actions.
const (
	Allow  Action = "allow"
	Deny   Action = "deny"   // the sender times out
	Reject Action = "reject" // the sender is told
)

// A Protocol is what a rule matches above IP.
type Protocol string

// The protocols that the provider takes.
const (
	AnyProtocol Protocol = "any"
	TCP         Protocol = "tcp"
	UDP         Protocol = "udp"
	ICMP        Protocol = "icmp"
)

// An IPVersion limits a rule to IP families.
type IPVersion string

// The IP versions.
const (
	IPv4         IPVersion = "4"
	IPv6         IPVersion = "6"
	BothVersions IPVersion = "both"
)

func (r *Rule) enabled() bool { return r.Enabled == nil || *r.Enabled }

// A parsedRule is a rule whose values have been checked and normalised.
type parsedRule struct {
	*Rule
	verdict               policy.Verdict
	match                 policy.Flow
	sources, destinations endpoints
}

// parse reports every fault of the rule itself, and none that lies in a network which it names.
func (r *Rule) parse(networks map[string]endpoints) (parsedRule, error) {
	var problems problem.List
	if strings.TrimSpace(r.Name) == "" {
		problems.Add(problem.At("name"), "a rule needs a name, by which reports call it; add one")
	}
	problems.Nest(problem.At("name"), checkName(r.Name))
	problems.Nest(problem.At("description"), checkText(r.Description))
	if r.NeutronName != nil {
		problems.Nest(problem.At("neutron_name"), checkText(*r.NeutronName))
	}

	parsed := parsedRule{Rule: r}
	var err error
	parsed.verdict, err = policy.ParseVerdict(string(cmp.Or(r.Action, Deny)))
	problems.Nest(problem.At("action"), err)

	match := &parsed.match
	match.Protocol, err = r.Protocol.parse()
	problems.Nest(problem.At("protocol"), err)
	if err != nil {
		match.Protocol = policy.TCP // so that the ports are not blamed as well
	}
	match.SourcePorts, err = parsePorts(r.SourcePort, match.Protocol)
	problems.Nest(problem.At("source_port"), err)
	match.DestinationPorts, err = parsePorts(r.DestinationPort, match.Protocol)
	problems.Nest(problem.At("destination_port"), err)

	before := len(problems)
	match.Family, err = r.IPVersion.parse()
	problems.Nest(problem.At("ip_version"), err)
	parsed.sources, err = parseEndpoints(r.Source, networks)
	problems.Nest(problem.At("source"), err)
	parsed.destinations, err = parseEndpoints(r.Destination, networks)
	problems.Nest(problem.At("destination"), err)
	match.Sources, match.Destinations = parsed.sources.prefixes(), parsed.destinations.prefixes()

	if len(problems) == before && match.Families() == 0 {
		problems = append(problems, r.familyClash(*match))
	}
	return parsed, problems.Err()
}

// halfOfBoth warns of a rule that asks for both IP families while 0.0.0.0/0 or ::/0, which look like
// every address, keep it to one.
func (r *Rule) halfOfBoth() error {
	if !strings.EqualFold(string(r.IPVersion), string(BothVersions)) {
		return nil
	}
	for _, end := range [...][]string{r.Source, r.Destination} {
		if len(end) != 1 {
			continue
		}
		if prefix, err := policy.ParsePrefix(end[0]); err == nil && prefix.Bits() == 0 {
			return fmt.Errorf("ip_version is both, but %s keeps the rule to one IP family; remove that address to cover both", prefix)
		}
	}
	return nil
}

// familyClash explains why a rule matches no packet.
func (r *Rule) familyClash(match policy.Flow) problem.Problem {
	if match.Family = policy.BothFamilies; match.Families() == 0 {
		return problem.Problem{Path: problem.At("destination"),
			Message: "the source and the destination share no IP family, so no packet can match; give both IPv4 addresses, or both IPv6"}
	}
	return problem.Problem{Path: problem.At("ip_version"),
		Message: "ip_version is " + string(r.IPVersion) + " and the addresses are of the other IP family, so no packet can match; remove ip_version"}
}
