package vmseries

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// A link is a reference to a resource of Google's, from projects/ on.
type link string

func (l *link) UnmarshalText(text []byte) error {
	*l = link(fromProjectsOn(string(text)))
	return nil
}

func (l link) name() string { return path.Base(string(l)) }

func (l link) project() string {
	project, _, _ := strings.Cut(strings.TrimPrefix(string(l), "projects/"), "/")
	return project
}

// stored has what many of Google's resources have.
type stored struct {
	Name, Region string
	Self         link `json:"self_link"`
	Network      link
}

type storedNetwork struct {
	stored
	MTU          int
	RoutingMode  hub.RoutingMode `json:"routing_mode"`
	InternalIPv6 bool            `json:"enable_ula_internal_ipv6"`
	PolicyOrder  string          `json:"network_firewall_policy_enforcement_order"`
}

type storedSubnetwork struct {
	stored
	Purpose    string
	CIDR       string             `json:"ip_cidr_range"`
	StackType  vmseries.StackType `json:"stack_type"`
	IPv6Access hub.IPv6AccessType `json:"ipv6_access_type"`
}

type storedRule struct {
	stored
	Direction  string
	Priority   int
	Sources    []string `json:"source_ranges"`
	TargetTags []string `json:"target_tags"`
	Allow      []struct {
		Protocol string
		Ports    []string
	}
}

type storedRoute struct {
	stored
	Priority    int
	Tags        []string
	Destination string `json:"dest_range"`
	Balancer    link   `json:"next_hop_ilb"` // or its address
	Gateway     link   `json:"next_hop_gateway"`
}

type storedPeering struct {
	stored
	Peer      link               `json:"peer_network"`
	Exports   bool               `json:"export_custom_routes"`
	Imports   bool               `json:"import_custom_routes"`
	StackType vmseries.StackType `json:"stack_type"`
}

func (h *oldHub) readNetworks() {
	near := h.nearNetworks()
	readEach(h, h.withSiblings(address.TypeNetwork, func(r *adopt.Resource) bool { return near[adopt.Peek[stored](r).Self] }), h.readNetwork)
	readEach(h, h.inNearNetworks(address.TypeSubnetwork), h.readSubnetwork)
	readEach(h, h.inNearNetworks(address.TypeAllowRule), h.readAllowRule)
	readEach(h, h.inNearNetworks(address.TypePeering), h.readPeering)
}

func (h *oldHub) hasFirewall(network link) bool {
	return slices.ContainsFunc(h.firewalls, func(f *oldFirewall) bool { return slices.Contains(f.networks, network) })
}

// nearNetworks returns the networks that the firewalls are in, and those that are peered with one of them.
func (h *oldHub) nearNetworks() map[link]bool {
	near := map[link]bool{}
	for _, f := range h.firewalls {
		for _, network := range f.networks {
			near[network] = true
		}
	}
	for _, r := range h.OfType(address.TypePeering) {
		if half := adopt.Peek[storedPeering](r); h.hasFirewall(half.Peer) {
			near[half.Network] = true
		}
	}
	return near
}

// inNearNetworks returns the resources of a type that are in one of those networks, or in another that is taken over.
func (h *oldHub) inNearNetworks(resourceType string) []*adopt.Resource {
	near := h.nearNetworks()
	return slices.DeleteFunc(h.OfType(resourceType), func(r *adopt.Resource) bool {
		network := adopt.Peek[stored](r).Network
		return !near[network] && h.keys[network] == ""
	})
}

// editNetwork changes the props of a network, which is declared as kept elsewhere if it has none yet.
func (h *oldHub) editNetwork(network link, edit func(address.Object, *hub.NetworkProps)) {
	key := h.keys[network]
	if key == "" {
		key = h.newKey("networks", network.name())
		h.keys[network], h.props.Networks[key] = key, hub.NetworkProps{
			Name: adopt.UnlessDefault(network.name(), key), Project: adopt.UnlessDefault(network.project(), h.props.Project), Existing: true,
			Subnetworks: map[string]hub.Subnetwork{}, Allow: map[string]hub.AllowRule{}, Routes: map[string]hub.Route{},
			Import: &hub.NetworkImport{Routes: map[string]string{}},
		}
	}
	props := h.props.Networks[key]
	edit(address.Network.Named(key), &props)
	h.props.Networks[key] = props
}

func (h *oldHub) readNetwork(r *adopt.Resource, live storedNetwork) error {
	// A config switches this on for a subnetwork that needs it, and for nothing else.
	needsInternalIPv6 := slices.ContainsFunc(h.OfType(address.TypeSubnetwork), func(r *adopt.Resource) bool {
		subnetwork := adopt.Peek[storedSubnetwork](r)
		return subnetwork.Network == live.Self && subnetwork.IPv6Access == hub.InternalIPv6 && h.left[r] == nil
	})
	switch {
	case live.InternalIPv6 != needsInternalIPv6:
		return cannotSet("enable_ula_internal_ipv6")
	case live.PolicyOrder == "BEFORE_CLASSIC_FIREWALL":
		return cannotSet("network_firewall_policy_enforcement_order")
	}
	h.editNetwork(live.Self, func(object address.Object, n *hub.NetworkProps) {
		h.add(object, nil, r)
		n.Existing, n.MTU, n.RoutingMode = false, adopt.UnlessDefault(live.MTU, 1460), adopt.UnlessDefault(live.RoutingMode, hub.Regional)
	})
	return nil
}

func (h *oldHub) readSubnetwork(r *adopt.Resource, live storedSubnetwork) error {
	switch n, declared := h.props.Networks[h.keys[live.Network]]; {
	case !declared || n.Existing:
		return errors.New("its VPC is not taken over")
	case !slices.Contains([]string{"", "PRIVATE", "PRIVATE_RFC_1918"}, live.Purpose):
		return cannotSet("purpose")
	}
	h.props.Region = cmp.Or(h.props.Region, live.Region)
	h.editNetwork(live.Network, func(object address.Object, n *hub.NetworkProps) {
		key := h.newKey("subnetworks", live.Name)
		h.add(object, problem.At("subnetworks", key), r)
		h.keys[live.Self], n.Subnetworks[key] = key, hub.Subnetwork{
			Name: adopt.UnlessDefault(live.Name, key), CIDR: live.CIDR, Region: adopt.UnlessDefault(live.Region, h.props.Region),
			StackType: adopt.UnlessDefault(live.StackType, vmseries.IPv4Only), IPv6AccessType: adopt.UnlessDefault(live.IPv6Access, hub.InternalIPv6),
		}
	})
	return nil
}

func (h *oldHub) readAllowRule(r *adopt.Resource, live storedRule) error {
	switch {
	case live.Direction != "INGRESS":
		return cannotSet("direction")
	case len(live.Allow) != 1:
		return errors.New("a config gives a rule one protocol")
	}
	protocol, ports := adopt.UnlessDefault(live.Allow[0].Protocol, "all"), live.Allow[0].Ports
	err := cmp.Or(checkSpelling(policy.ParsePrefix, live.Sources...), checkSpelling(policy.ParsePortRange, ports...), checkSpelling(policy.ParseProtocol, protocol))
	if err != nil {
		return err
	}
	h.editNetwork(live.Network, func(object address.Object, n *hub.NetworkProps) {
		key := h.newKey("rules of "+object.Key, shortName(live.stored))
		h.add(object, problem.At("allow", key), r)
		n.Allow[key] = hub.AllowRule{
			Name: adopt.UnlessDefault(live.Name, live.Network.name()+"-"+key), Source: live.Sources, Protocol: protocol, Ports: nilIfEmpty(ports),
			TargetTags: nilIfEmpty(live.TargetTags), Priority: adopt.UnlessEqual(live.Priority, 1000),
		}
	})
	return nil
}

// checkSpelling fails if a config would send one of the texts in another form, which is a write.
func checkSpelling[T fmt.Stringer](parse func(string) (T, error), texts ...string) error {
	for _, text := range texts {
		if parsed, err := parse(text); text != "" && (err != nil || parsed.String() != text) {
			return fmt.Errorf("a config cannot send %q as it is written", text)
		}
	}
	return nil
}

// shortName returns the name of a rule or a route without that of its network, if the rest can be a key.
func shortName(live stored) string {
	if rest := strings.TrimPrefix(live.Name, live.Network.name()+"-"); rest != "" && rest[0] >= 'a' {
		return rest
	}
	return live.Name
}

// nilIfEmpty is for a key that a config does not allow to be an empty list.
func nilIfEmpty[T any](items []T) []T { return append([]T(nil), items...) }

// readPeering describes both halves when it is given the spoke's. The hub is the network that has the firewalls.
func (h *oldHub) readPeering(r *adopt.Resource, toHub storedPeering) error {
	if h.hasFirewall(toHub.Network) == h.hasFirewall(toHub.Peer) {
		return errors.New("a config peers only a network that has the firewalls with one that has none")
	}
	halves := h.OfType(address.TypePeering)
	i := slices.IndexFunc(halves, func(r *adopt.Resource) bool {
		other := adopt.Peek[storedPeering](r)
		return other.Network == toHub.Peer && other.Peer == toHub.Network
	})
	if i < 0 {
		return errors.New("its other half is not in this state")
	}
	fromHub, err := readPart[storedPeering](h, halves[i])
	switch {
	case err != nil:
		return errors.New("its other half is not taken over")
	case toHub.StackType == vmseries.DualStack:
		return cannotSet("stack_type")
	case h.hasFirewall(toHub.Network):
		return nil
	case !fromHub.Exports || !toHub.Imports || toHub.Exports != fromHub.Imports:
		return errors.New("a config cannot express how its halves export and import routes")
	case h.props.Networks[h.keys[toHub.Network]].Hub != "":
		return errors.New("a config gives a spoke one hub")
	}
	h.editNetwork(toHub.Peer, func(address.Object, *hub.NetworkProps) {})
	h.editNetwork(toHub.Network, func(object address.Object, n *hub.NetworkProps) {
		h.add(object, problem.At("hub"), r, halves[i])
		n.Hub, n.ExportRoutes = h.keys[toHub.Peer], toHub.Exports
		n.Import.ToHub = adopt.UnlessDefault(toHub.Name, toHub.Network.name()+"-"+toHub.Peer.name())
		n.Import.FromHub = adopt.UnlessDefault(fromHub.Name, toHub.Peer.name()+"-"+toHub.Network.name())
	})
	return nil
}

func (h *oldHub) readRoute(r *adopt.Resource, live storedRoute) error {
	isInternet := live.Gateway != "" && live.Destination == "0.0.0.0/0" && live.Priority == 1000 && len(live.Tags) == 0
	if isInternet && !h.props.Networks[h.keys[live.Network]].Internet {
		h.editNetwork(live.Network, func(object address.Object, n *hub.NetworkProps) {
			h.add(object, problem.At("internet"), r)
			n.Internet, n.Import.Internet = true, adopt.UnlessDefault(live.Name, live.Network.name()+"-internet")
		})
		return nil
	}
	via, err := h.via(live)
	if err != nil {
		return err
	}
	h.editNetwork(live.Network, func(object address.Object, n *hub.NetworkProps) {
		key := h.newKey("routes of "+object.Key, shortName(live.stored))
		h.add(object, problem.At("routes", key), r)
		n.Import.Routes[key] = live.Name
		n.Routes[key] = hub.Route{Destination: live.Destination, Via: via, Priority: adopt.UnlessEqual(live.Priority, 100), Tags: nilIfEmpty(live.Tags)}
	})
	return nil
}

// via returns the value of via that keeps a route's next hop exactly as it is. The construct turns a load
// balancer's key into its link for a route in the same network, and into its address for a route in a spoke.
func (h *oldHub) via(route storedRoute) (string, error) {
	switch hop := string(route.Balancer); {
	case hop == "":
		return "", errors.New("a config's routes lead to a load balancer, apart from the default one to the internet")
	case strings.Contains(hop, "/") && h.keys[route.Balancer] == "":
		return "", errors.New("its load balancer is not taken over")
	case strings.Contains(hop, "/"):
		return h.keys[route.Balancer], nil
	}
	hubKey := h.props.Networks[h.keys[route.Network]].Hub
	for _, r := range h.OfType(address.TypeForwardingRule) {
		rule := adopt.Peek[storedForwardingRule](r)
		if inHub := hubKey != "" && h.keys[rule.Network] == hubKey; inHub && rule.IP == string(route.Balancer) {
			return cmp.Or(h.keys[rule.Self], rule.IP), nil
		}
	}
	return string(route.Balancer), nil
}
