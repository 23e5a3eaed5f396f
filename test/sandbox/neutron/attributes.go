package neutron

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An object is a JSON object. The simulator keeps its resources in this form,
// because Neutron tells null from "" and an absent key from both.
type object map[string]any

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

func (o object) ids(key string) []string {
	ids, _ := o[key].([]string)
	return ids
}

// An attribute is a field that a client may write.
type attribute struct {
	fallback any                    // its value when a create leaves it out
	convert  func(any) (any, error) // from what was sent to what is stored
}

// A kind is one of the three FWaaS resources, or ports, which can only be listed.
type kind struct {
	singular, plural string
	title            string // as in the names of Neutron's errors
	attributes       map[string]attribute
}

var (
	ruleKind = newKind("firewall_rule", "firewall_rules", "FirewallRule", map[string]attribute{
		"action":                 {"deny", action},
		"protocol":               {nil, nullable(protocol)},
		"ip_version":             {4, ipVersion},
		"source_ip_address":      {nil, nullable(address)},
		"destination_ip_address": {nil, nullable(address)},
		"source_port":            {nil, nullable(portRange)},
		"destination_port":       {nil, nullable(portRange)},
		"enabled":                {true, boolean},
	})
	policyKind = newKind("firewall_policy", "firewall_policies", "FirewallPolicy", map[string]attribute{
		"firewall_rules": {[]string{}, uuidList},
		"audited":        {false, boolean},
	})
	groupKind = newKind("firewall_group", "firewall_groups", "FirewallGroup", map[string]attribute{
		ingressPolicy:    {nil, nullable(uuid)},
		egressPolicy:     {nil, nullable(uuid)},
		"ports":          {[]string{}, uuidList},
		"admin_state_up": {true, boolean},
	})
	portKind = &kind{singular: "port", plural: "ports", title: "Port"}
)

const (
	routerInterface = "network:router_interface"

	ingressPolicy = "ingress_firewall_policy_id"
	egressPolicy  = "egress_firewall_policy_id"
)

func newKind(singular, plural, title string, attributes map[string]attribute) *kind {
	attributes["name"] = attribute{"", shortText}
	attributes["description"] = attribute{"", shortText}
	attributes["shared"] = attribute{false, boolean}
	return &kind{singular, plural, title, attributes}
}

// convert checks the fields of a request, and returns them as they are stored.
func (k *kind) convert(sent object) (object, error) {
	fields := object{}
	for key, value := range sent {
		attr, ok := k.attributes[key]
		if !ok {
			return nil, refuse(http.StatusBadRequest, "HTTPBadRequest", "Unrecognized or read-only attribute '%s'", key)
		}
		stored, err := attr.convert(value)
		if err != nil {
			return nil, refuse(http.StatusBadRequest, "HTTPBadRequest", "Invalid input for %s. Reason: '%v' %v.", key, value, err)
		}
		fields[key] = stored
	}
	return fields, nil
}

func nullable(convert func(any) (any, error)) func(any) (any, error) {
	return func(v any) (any, error) {
		if v == nil {
			return nil, nil
		}
		return convert(v)
	}
}

func shortText(v any) (any, error) {
	if s, ok := v.(string); !ok || utf8.RuneCountInString(s) > 255 {
		return nil, errors.New("is not a string of at most 255 characters")
	}
	return v, nil
}

func boolean(v any) (any, error) {
	return strconv.ParseBool(fmt.Sprint(v))
}

func action(v any) (any, error) {
	return oneOf(strings.ToLower(fmt.Sprint(v)), "allow", "deny", "reject")
}

// protocol knows fewer names than Neutron, but more than the provider lets through.
func protocol(v any) (any, error) {
	return oneOf(fmt.Sprint(v), "tcp", "udp", "icmp", "ipv6-icmp", "sctp", "gre", "esp", "ah", "vrrp")
}

func ipVersion(v any) (any, error) {
	n, _ := strconv.Atoi(fmt.Sprint(v))
	return oneOf(n, 4, 6)
}

func oneOf[T comparable](v T, valid ...T) (any, error) {
	if !slices.Contains(valid, v) {
		return nil, fmt.Errorf("is not in %v", valid)
	}
	return v, nil
}

func address(v any) (any, error) {
	if family(fmt.Sprint(v)) == 0 {
		return nil, errors.New("is neither a valid IP address nor a valid IP subnet")
	}
	return v, nil
}

// family returns 4 or 6 for an address or a prefix, and 0 for anything else.
func family(s string) int {
	addr, err := netip.ParseAddr(s)
	if err != nil {
		prefix, _ := netip.ParsePrefix(s)
		addr = prefix.Addr()
	}
	switch {
	case addr.Is4():
		return 4
	case addr.Is6():
		return 6
	}
	return 0
}

// portRange stores two numbers, as Neutron does, so their spelling is lost.
func portRange(v any) (any, error) {
	first, last, isRange := strings.Cut(fmt.Sprint(v), ":")
	if !isRange {
		last = first
	}
	low, errLow := strconv.ParseUint(first, 10, 16)
	high, errHigh := strconv.ParseUint(last, 10, 16)
	if errLow != nil || errHigh != nil || low > high {
		return nil, errors.New("is not a port, or two rising ports separated by a colon")
	}
	return ports{low, high}, nil
}

type ports struct{ low, high uint64 }

// MarshalJSON takes a range that starts at 0 for no range at all, as Neutron
// does in its replies and in what it tells the agent.
func (p ports) MarshalJSON() ([]byte, error) {
	switch p.low {
	case 0:
		return []byte("null"), nil
	case p.high:
		return fmt.Appendf(nil, `"%d"`, p.low), nil
	}
	return fmt.Appendf(nil, `"%d:%d"`, p.low, p.high), nil
}

var uuidPattern = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)

func uuid(v any) (any, error) {
	if s, _ := v.(string); !uuidPattern.MatchString(s) {
		return nil, errors.New("is not a valid UUID")
	}
	return v, nil
}

func uuidList(v any) (any, error) {
	items, ok := v.([]any)
	if !ok && v != nil {
		return nil, errors.New("is not a list")
	}
	ids := []string{}
	for _, item := range items {
		id, _ := item.(string)
		if !uuidPattern.MatchString(id) || slices.Contains(ids, id) {
			return nil, errors.New("is not a list of distinct UUIDs")
		}
		ids = append(ids, id)
	}
	return ids, nil
}
