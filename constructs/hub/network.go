package hub

import (
	"cmp"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/policy"
)

// A Network is a VPC with its subnetworks, allow rules, routes and its peering with its hub.
//
// Its children are those of "network", "subnetworks", "allow", "routes", "internet", "to_hub" and "from_hub" that it needs.
type Network struct {
	constructs.Construct

	settings         *network
	vpc, subnetworks *emit.Emitted // nil if they are kept elsewhere
}

// SelfLink returns a reference to the VPC's self link.
func (n *Network) SelfLink() string {
	if n.vpc == nil {
		return n.settings.link()
	}
	return n.vpc.Reference().At("self_link").Token()
}

// SubnetworkSelfLink returns a reference to the self link of the subnetwork with that key, or "" if the network has none.
func (n *Network) SubnetworkSelfLink(key string) string {
	switch i := slices.IndexFunc(n.settings.subnetworks, func(s *subnetwork) bool { return s.key == key }); {
	case i < 0:
		return ""
	case n.subnetworks == nil:
		return n.settings.subnetworks[i].link()
	default:
		return n.subnetworks.InstanceToken(n.settings.subnetworks[i].index(), "self_link")
	}
}

func (l *layout) addNetwork(scope constructs.Construct, n *network) (*Network, error) {
	made := &Network{settings: n}
	return made, addObject(made, scope, n.object, l.warningsUnder(n.at()), func(s *emit.Scope) {
		if n.Existing {
			// Without a resource of its own, a plan would seem to leave the network out.
			s.Resource(emit.Resource{ID: "existing", Type: address.TypeData, Name: n.object.Name()})
			// If the stack has had them until now, they are handed over and not deleted.
			s.LetGo(resource(address.TypeNetwork, n.object), resource(address.TypeSubnetwork, n.object))
		} else {
			made.vpc, made.subnetworks = n.emitVPC(s), n.emitSubnetworks(s)
		}
		n.emitAllowRules(s)
		l.emitRoutes(s, n)
		n.emitInternetRoute(s)
		n.emitPeering(s)

		links := map[string]string{}
		for _, subnetwork := range n.subnetworks {
			links[subnetwork.key] = subnetwork.link()
		}
		s.Output(map[string]any{"self_link": n.link(), "subnetworks": links})
		s.Keep(l.keptParts(n))
		s.Intent.Networks[n.object.Key] = intent.Network{Existing: n.Existing, Hub: n.Hub, Via: l.balancersOf(n)}
	})
}

// importAs takes over one of the network's resources, if the network is being imported.
func (n *network) importAs(s *emit.Scope, to emit.Expr, id string) {
	if n.Import != nil {
		s.Import(to, id)
	}
}

// importEntry returns the names under which an import finds the network's parts.
func (n *network) importEntry() NetworkImport { return *cmp.Or(n.Import, &NetworkImport{}) }

func (n *network) emitVPC(s *emit.Scope) *emit.Emitted {
	attributes := emit.Block{
		"name":                            n.Name,
		"project":                         n.Project,
		"auto_create_subnetworks":         false,
		"delete_default_routes_on_create": true,
		"mtu":                             cmp.Or(n.MTU, 1460),
		"routing_mode":                    string(cmp.Or(n.RoutingMode, Regional)),
	}
	if slices.ContainsFunc(n.subnetworks, func(s *subnetwork) bool { return s.ipv6Access() == InternalIPv6 }) {
		attributes["enable_ula_internal_ipv6"] = true
	}
	vpc := s.Resource(emit.Resource{
		ID: "network", Type: address.TypeNetwork, Name: n.object.Name(), Attributes: attributes,
		// An imported VPC may differ in these, and a new description would replace it.
		Lifecycle: emit.Lifecycle{IgnoreChanges: []string{"description", "delete_default_routes_on_create"}},
	})
	n.importAs(s, vpc.Address(), n.id("networks", n.Name))
	return vpc
}

// ipv6Access returns "" for a subnetwork that has IPv4 only.
func (s *subnetwork) ipv6Access() IPv6AccessType {
	if s.StackType != vmseries.DualStack {
		return ""
	}
	return cmp.Or(s.IPv6AccessType, InternalIPv6)
}

func (n *network) emitSubnetworks(s *emit.Scope) *emit.Emitted {
	if len(n.subnetworks) == 0 {
		return nil
	}
	instances := map[string]any{}
	for _, sub := range n.subnetworks {
		values := map[string]any{
			"name": sub.Name, "region": sub.Region, "ip_cidr_range": sub.CIDR,
			"stack_type": string(cmp.Or(sub.StackType, vmseries.IPv4Only)), "ipv6_access_type": nil,
		}
		if access := sub.ipv6Access(); access != "" {
			values["ipv6_access_type"] = string(access)
		}
		instances[sub.index()] = values
		n.importAs(s, resource(address.TypeSubnetwork, n.object).Key(sub.index()), sub.id())
	}
	return s.Resource(emit.Resource{
		ID: "subnetworks", Type: address.TypeSubnetwork, Name: n.object.Name(), ForEach: instances,
		Attributes: each(emit.Block{"project": n.Project, "network": n.link()}, "name", "region", "ip_cidr_range", "stack_type", "ipv6_access_type"),
		Lifecycle:  emit.Lifecycle{IgnoreChanges: []string{"description"}},
	})
}

func (n *network) ruleName(key string) string { return cmp.Or(n.Allow[key].Name, n.Name+"-"+key) }

func (n *network) emitAllowRules(s *emit.Scope) {
	if len(n.Allow) == 0 {
		return
	}
	instances := map[string]any{}
	for key, rule := range inOrder(n.Allow) {
		flow, _ := rule.flow() // check has reported its error
		protocol := flow.Protocol.String()
		if flow.Protocol == policy.Any {
			protocol = "all"
		}
		instances[key] = map[string]any{
			"name": n.ruleName(key), "source_ranges": texts(flow.Sources), "target_tags": rule.TargetTags,
			"priority": *cmp.Or(rule.Priority, new(1000)), "protocol": protocol, "ports": texts(flow.DestinationPorts),
		}
		n.importAs(s, resource(address.TypeAllowRule, n.object).Key(key), n.id("firewalls", n.ruleName(key)))
	}
	s.Resource(emit.Resource{
		ID: "allow", Type: address.TypeAllowRule, Name: n.object.Name(), ForEach: instances,
		Attributes: each(emit.Block{
			"project": n.Project, "network": n.link(), "direction": "INGRESS",
			"allow": []emit.Block{each(emit.Block{}, "protocol", "ports")},
		}, "name", "source_ranges", "target_tags", "priority"),
		Lifecycle: emit.Lifecycle{CreateBeforeDestroy: true, IgnoreChanges: []string{"description"}},
	})
}

func texts[T interface{ String() string }](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = value.String()
	}
	return all
}
