package fwaas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// A Rule gives a verdict to the new connections that it matches and no earlier rule does. A rule
// with lists becomes one Neutron rule for each combination of their values. Nothing in a rule may
// be a secret or a reference. An item with only Include or only File stands for other rules.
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

	// Service has names of services, and entries such as tcp/443. It stands for Protocol and
	// DestinationPort together. Without it those two decide.
	Service []string `yaml:"service" standpat:"one"`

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

	// Owner says who answers for the rule. It never reaches Neutron. Without it reports name nobody.
	Owner string `yaml:"owner"`

	// Ticket says where the rule was asked for. It never reaches Neutron. Without it reports name none.
	Ticket string `yaml:"ticket"`

	// Expires is the last day on which the rule is wanted, such as 2031-03-31. After it lint reports
	// the rule, which stays in force until it is removed. Without it the rule is wanted for good.
	Expires string `yaml:"expires"`

	// Include names a rule set, whose rules stand here. The item can have no other key.
	// Without it or File the item is one rule.
	Include string `yaml:"include"`

	// File names a CSV file, whose rules stand here. In a config it is relative to the file that
	// names it. The item can have no other key. Without it or Include the item is one rule.
	File string `yaml:"file"`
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

// parse returns the rule once for each of its protocols, or not at all if an empty network leaves it
// no packet. It reports every fault of the rule itself, and none in a network or service that it names.
func (r *Rule) parse(known names) ([]parsedRule, error) {
	var problems problem.List
	problems.Nest(nil, r.checkTexts())
	verdict, err := policy.ParseVerdict(string(cmp.Or(r.Action, Deny)))
	problems.Nest(problem.At("action"), err)
	flows, err := r.parseProtocols(known.services)
	problems.Nest(nil, err)

	before := len(problems)
	family, err := r.IPVersion.parse()
	problems.Nest(problem.At("ip_version"), err)
	sources, err := parseEndpoints(r.Source, known.networks)
	problems.Nest(problem.At("source"), err)
	destinations, err := parseEndpoints(r.Destination, known.networks)
	problems.Nest(problem.At("destination"), err)
	ends := policy.Flow{Family: family, Sources: sources.prefixes(), Destinations: destinations.prefixes()}

	switch {
	case len(problems) > before:
	case isEmptied(r.Source, sources) || isEmptied(r.Destination, destinations):
		flows = nil
	case ends.Families() == 0 && r.emptyNetwork(known) != "":
		flows = nil // the empty network may be the one that has the missing IP family in other environments
	case ends.Families() == 0:
		problems = append(problems, r.familyClash(ends))
	}
	parsed := make([]parsedRule, len(flows))
	for i, match := range flows {
		match.Family, match.Sources, match.Destinations = family, ends.Sources, ends.Destinations
		parsed[i] = parsedRule{r, verdict, match, sources, destinations}
	}
	return parsed, problems.Err()
}

// isEmptied reports whether an end of a rule names only empty networks. The rule must then be left
// out, because an end without addresses would match them all.
func isEmptied(written []string, parsed endpoints) bool {
	return len(written) > 0 && len(parsed) == 0
}

func (r *Rule) checkTexts() error {
	var problems problem.List
	if strings.TrimSpace(r.Name) == "" {
		problems.Add(problem.At("name"), "a rule needs a name, by which reports call it; add one")
	}
	problems.Nest(problem.At("name"), checkName(r.Name))
	problems.Nest(problem.At("description"), checkText(r.Description))
	problems.Nest(problem.At("neutron_name"), checkText(nameOr(r.NeutronName, "")))
	problems.Nest(problem.At("owner"), checkNote(r.Owner))
	problems.Nest(problem.At("ticket"), checkNote(r.Ticket))
	_, err := parseDate(r.Expires)
	problems.Nest(problem.At("expires"), err)
	return problems.Err()
}

// parseProtocols returns a flow, with its ports, for each of the rule's protocols.
func (r *Rule) parseProtocols(services map[string][]protocolPort) (flows []policy.Flow, err error) {
	var problems problem.List
	switch {
	case r.Service == nil:
		var flow policy.Flow
		if flow.Protocol, err = r.Protocol.parse(); err != nil {
			problems.Nest(problem.At("protocol"), err)
			flow.Protocol = policy.TCP // so that the ports are not blamed as well
		}
		flow.DestinationPorts, err = parsePorts(r.DestinationPort, flow.Protocol)
		problems.Nest(problem.At("destination_port"), err)
		flows = []policy.Flow{flow}
	case r.Protocol != "":
		problems.Add(problem.At("service"), "service and protocol both say which protocol matches; remove one")
	case r.DestinationPort != nil:
		problems.Add(problem.At("service"), "service and destination_port both say which ports match; remove destination_port, and list a further port under service, as in tcp/8443")
	default:
		service, err := parseServices(r.Service, services)
		problems.Nest(problem.At("service"), err)
		flows = flowsOf(service)
	}
	for i := range flows {
		if flows[i].SourcePorts, err = parsePorts(r.SourcePort, flows[i].Protocol); err != nil {
			problems.Nest(problem.At("source_port"), err)
			break
		}
	}
	return flows, problems.Err()
}

// emptyNetwork returns the first empty network that the rule names, or "".
func (r *Rule) emptyNetwork(known names) string {
	for _, name := range slices.Concat(r.Source, r.Destination) {
		if network, named := known.networks[name]; named && len(network) == 0 {
			return name
		}
	}
	return ""
}

// warnings returns what is doubtful in a valid rule.
func (r *Rule) warnings(known names) error {
	var warnings problem.List
	warnings.Nest(problem.At("ip_version"), r.halfOfBoth())
	warnings.Nest(problem.At("source"), hostBitWarnings(r.Source))
	warnings.Nest(problem.At("destination"), hostBitWarnings(r.Destination))
	if empty := r.emptyNetwork(known); empty != "" && r.enabled() {
		if parsed, _ := r.parse(known); len(parsed) == 0 {
			warnings.Add(nil, "the network %s is empty, so the rule %q matches nothing and is left out", empty, r.Name)
		}
	}
	return warnings.Err()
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
