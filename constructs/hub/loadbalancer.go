package hub

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/machine"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// A LoadBalancer spreads connections over the firewalls of one fleet.
//
// Its children are "rule", "service" and "check", and if it has them "address" and "probes".
type LoadBalancer struct {
	constructs.Construct

	rule emit.Reference
}

// IPAddress returns a reference to the load balancer's address.
func (b *LoadBalancer) IPAddress() string { return b.rule.At("ip_address").Token() }

// SelfLink returns a reference to the self link of its forwarding rule, which a route can have as its next hop.
func (b *LoadBalancer) SelfLink() string { return b.rule.At("self_link").Token() }

func (b *balancer) at() problem.Path { return problem.At("load_balancers", b.object.Key) }
func (b *balancer) project() string  { return b.firewalls[0].Project }
func (b *balancer) region() string   { return b.firewalls[0].region() }
func (b *balancer) scheme() string   { return strings.ToUpper(string(b.Type)) }
func (b *balancer) reservesIP() bool { return b.Type == Internal || b.IP == "" }

// ip returns the load balancer's address, or a reference to its reservation. It never refers to the forwarding rule,
// because a firewall's bootstrap files may use it, and would then have to wait for that firewall's own instance group.
func (b *balancer) ip() string {
	if !b.reservesIP() {
		return b.IP
	}
	return reference(resource(address.TypeIP, b.object).Dot("address"))
}

func (b *balancer) subnetworkLink() string {
	switch text := b.Subnetwork; {
	case b.subnetwork != nil:
		return b.subnetwork.link()
	case text == "" || !token.Known(text) || strings.Contains(text, "/"):
		return text
	default:
		return apiRoot + "projects/" + b.project() + "/regions/" + b.region() + "/subnetworks/" + text
	}
}

func (l *layout) addLoadBalancer(scope constructs.Construct, b *balancer) (*LoadBalancer, error) {
	made := &LoadBalancer{}
	return made, addObject(made, scope, b.object, l.warningsUnder(b.at()), func(s *emit.Scope) {
		vpc := l.vpcOf(b)
		b.emitAddress(s)
		service := b.emitPart(s, "service", address.TypeBackendService, b.region(), b.serviceBlock(vpc, b.emitCheck(s)))
		b.importAs(s, service, "backendServices", b.importEntry().BackendService)
		made.rule = b.emitRule(s, vpc, service, b.emitProbeRule(s, vpc)).Reference()

		s.Output(map[string]any{"ip_address": made.rule.At("ip_address").Expr(), "self_link": made.rule.At("self_link").Expr()})
		s.Keep(b.keptParts())
		var wanted intent.LoadBalancer
		for _, f := range b.firewalls {
			wanted.Backends = append(wanted.Backends, f.key)
		}
		s.Intent.LoadBalancers[b.object.Key] = wanted
	})
}

// importEntry returns what an import finds of the load balancer's parts.
func (b *balancer) importEntry() LoadBalancerImport { return *cmp.Or(b.Import, &LoadBalancerImport{}) }

func (b *balancer) emitAddress(s *emit.Scope) {
	if !b.reservesIP() {
		return
	}
	ip := b.emitPart(s, "address", address.TypeIP, b.region(), emit.Block{"address_type": b.scheme(), "address": b.IP, "subnetwork": b.subnetworkLink()})
	if !b.importEntry().ReserveIP {
		b.importAs(s, ip, "addresses", b.importEntry().Address)
	}
}

func (b *balancer) emitCheck(s *emit.Scope) emit.Expr {
	var ignored []string
	if b.Probe.Path != "" {
		ignored = []string{"http_health_check[0].host"} // an imported check keeps its Host header
	}
	if !b.Probe.Global {
		check := b.emitPart(s, "check", address.TypeHealthCheck, b.region(), b.Probe.block(), ignored...)
		b.importAs(s, check, "healthChecks", b.importEntry().HealthCheck)
		return check
	}
	check := b.emitPart(s, "check", address.TypeGlobalHealthCheck, "", b.Probe.block(), ignored...)
	if b.Import != nil {
		s.Import(check, "projects/"+b.project()+"/global/healthChecks/"+cmp.Or(b.Import.HealthCheck, b.Name))
	}
	return check
}

// emitPart makes a resource that keeps the name under which it was made or found.
func (b *balancer) emitPart(s *emit.Scope, id, resourceType, region string, attributes emit.Block, ignored ...string) emit.Expr {
	attributes["name"], attributes["project"], attributes["region"] = b.Name, b.project(), region
	return s.Resource(emit.Resource{
		ID: id, Type: resourceType, Name: b.object.Name(), Attributes: attributes,
		Lifecycle: emit.Lifecycle{IgnoreChanges: append([]string{"name", "description"}, ignored...)},
	}).Address()
}

// importAs takes over a regional part, which has the load balancer's name unless it was found under another.
func (b *balancer) importAs(s *emit.Scope, to emit.Expr, collection, found string) {
	if b.Import != nil {
		s.Import(to, "projects/"+b.project()+"/regions/"+b.region()+"/"+collection+"/"+cmp.Or(found, b.Name))
	}
}

func (p Probe) block() emit.Block {
	if p.Path == "" {
		return emit.Block{"tcp_health_check": emit.Block{"port": p.Port}}
	}
	return emit.Block{"http_health_check": emit.Block{"port": p.Port, "request_path": p.Path}}
}

func (b *balancer) serviceBlock(vpc *network, check emit.Expr) emit.Block {
	// A route has create_before_destroy, and Terraform passes that on to all that the route refers to. So this refers
	// to the groups, and never to a membership or a VM: a new VM cannot be created before the old one has gone.
	backends := make([]emit.Block, len(b.firewalls))
	for i, f := range b.firewalls {
		backends[i] = emit.Block{"group": emit.Expr(address.TypeInstanceGroup).Dot(f.key).Dot("self_link"), "balancing_mode": "CONNECTION"}
	}
	block := emit.Block{
		"load_balancing_scheme": b.scheme(),
		"protocol":              b.protocol("UNSPECIFIED"),
		"session_affinity":      string(cmp.Or(b.SessionAffinity, NoAffinity)),
		"health_checks":         []emit.Expr{check.Dot("self_link")},
		"backend":               backends,
	}
	if b.Type == Internal {
		block["network"] = vpc.link() // it chooses the interface
	}
	b.addUpgradeSettings(block)
	return block
}

// protocol returns the API's word for the load balancer's protocol. The caller gives the word for all protocols,
// since a forwarding rule and a backend service have different ones.
func (b *balancer) protocol(all string) string {
	if b.Protocol == AllProtocols {
		return all
	}
	return strings.ToUpper(string(b.Protocol))
}

func (b *balancer) probeRuleName() string { return b.Name + "-probes" }

// emitProbeRule lets the probes in, and returns the rule's Terraform address if it makes one. The rule covers
// only packets to the load balancer's own IP, so it opens the port on no other VM.
func (b *balancer) emitProbeRule(s *emit.Scope, vpc *network) (addresses []string) {
	if b.Probe.AllowedElsewhere {
		return nil
	}
	rule := s.Resource(emit.Resource{
		ID: "probes", Type: address.TypeAllowRule, Name: b.object.Name(),
		Attributes: emit.Block{
			"name": b.probeRuleName(), "project": vpc.Project, "network": vpc.link(), "direction": "INGRESS",
			"source_ranges": machine.ProbeSources(b.scheme()), "destination_ranges": []string{b.ip() + "/32"},
			"allow": []emit.Block{{"protocol": "tcp", "ports": []string{strconv.Itoa(b.Probe.Port)}}},
		},
	}).Address()
	if b.Import != nil {
		s.Import(rule, vpc.id("firewalls", b.probeRuleName()))
	}
	return []string{string(rule)}
}

func (b *balancer) emitRule(s *emit.Scope, vpc *network, service emit.Expr, dependsOn []string) *emit.Emitted {
	ports := make([]string, len(b.Ports))
	for i, port := range b.Ports {
		ports[i] = strconv.Itoa(port)
	}
	attributes := emit.Block{
		"name": b.Name, "project": b.project(), "region": b.region(),
		"load_balancing_scheme": b.scheme(), "backend_service": service.Dot("self_link"),
		"ip_address": b.ip(), "ip_protocol": b.protocol("L3_DEFAULT"), "ports": ports,
	}
	if len(ports) == 0 {
		attributes["all_ports"] = true
	}
	if b.Type == Internal {
		attributes["network"], attributes["subnetwork"], attributes["allow_global_access"] = vpc.link(), b.subnetworkLink(), b.GlobalAccess
	}
	rule := s.Resource(emit.Resource{
		ID: "rule", Type: address.TypeForwardingRule, Name: b.object.Name(), Attributes: attributes, DependsOn: dependsOn,
		Lifecycle: emit.Lifecycle{IgnoreChanges: []string{"description"}},
	})
	b.importAs(s, rule.Address(), "forwardingRules", b.Name)
	return rule
}
