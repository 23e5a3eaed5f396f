package vmseries

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
)

const globalBackendService = "google_compute_backend_service"

type storedForwardingRule struct {
	stored
	Subnetwork   link
	Ports        []string
	Service      link   `json:"backend_service"`
	Scheme       string `json:"load_balancing_scheme"`
	IP           string `json:"ip_address"`
	Protocol     string `json:"ip_protocol"`
	Tier         string `json:"network_tier"`
	AllPorts     bool   `json:"all_ports"`
	GlobalAccess bool   `json:"allow_global_access"`
}

type storedBackendService struct {
	stored
	Protocol string
	Backends []struct{ Group link } `json:"backend"`
	Checks   []link                 `json:"health_checks"`
	Affinity hub.SessionAffinity    `json:"session_affinity"`
	Drain    int                    `json:"connection_draining_timeout_sec"`
}

type storedHealthCheck struct {
	stored
	Interval  int           `json:"check_interval_sec"`
	Timeout   int           `json:"timeout_sec"`
	Healthy   int           `json:"healthy_threshold"`
	Unhealthy int           `json:"unhealthy_threshold"`
	TCP       []storedProbe `json:"tcp_health_check"`
	HTTP      []storedProbe `json:"http_health_check"`
}

type storedProbe struct {
	Port  int
	Path  string `json:"request_path"`
	Proxy string `json:"proxy_header"`
}

func (s storedBackendService) groups() (groups []link) {
	for _, backend := range s.Backends {
		groups = append(groups, backend.Group)
	}
	slices.Sort(groups)
	return groups
}

// backendGroups returns the instance groups of each backend service, also of those that stay in the old root.
func backendGroups(a *adopt.Adoption) (all [][]link) {
	for _, r := range append(a.OfType(address.TypeBackendService), a.OfType(globalBackendService)...) {
		all = append(all, adopt.Peek[storedBackendService](r).groups())
	}
	return all
}

// An oldBalancer is a forwarding rule and the parts that have been found for it.
type oldBalancer struct {
	*oldHub
	rule    storedForwardingRule
	service storedBackendService
	peers   []*oldFirewall

	resources []*adopt.Resource
	balancer  hub.LoadBalancerProps
}

func (h *oldHub) readBalancer(r *adopt.Resource, rule storedForwardingRule) error {
	b := &oldBalancer{oldHub: h, rule: rule, resources: []*adopt.Resource{r}}
	b.balancer.Import = &hub.LoadBalancerImport{}
	for _, step := range []func() error{b.readService, b.readRule, b.readCheck, b.readAddress, b.readDrain} {
		if err := step(); err != nil {
			for _, part := range b.resources[1:] {
				h.leave(part, fmt.Errorf("its load balancer is left, as %w", err))
			}
			return err
		}
	}
	object := address.LoadBalancer.Named(h.newKey("load balancers", rule.Name))
	b.balancer.Name = adopt.UnlessDefault(rule.Name, object.Key)
	h.add(object, nil, b.resources...)
	h.keys[rule.Self], h.props.LoadBalancers[object.Key] = object.Key, b.balancer
	return nil
}

// matching returns the resources of the given types that pass a test.
func matching[T any](h *oldHub, is func(T) bool, types ...string) (found []*adopt.Resource) {
	for _, resourceType := range types {
		found = append(found, slices.DeleteFunc(h.OfType(resourceType), func(r *adopt.Resource) bool { return !is(adopt.Peek[T](r)) })...)
	}
	return found
}

// readOwnPart reads the first of the resources found, as a part of the load balancer. It fails if any other load balancer uses that part.
func readOwnPart[T any](b *oldBalancer, noun string, found, users []*adopt.Resource) (live T, err error) {
	switch {
	case len(found) == 0:
		return live, fmt.Errorf("its %s is not in this state", noun)
	case len(users) > 1:
		return live, fmt.Errorf("it shares its %s with another load balancer", noun)
	}
	if live, err = readPart[T](b.oldHub, found[0]); err != nil {
		b.leave(found[0], err)
		return live, fmt.Errorf("its %s is not taken over", noun)
	}
	b.resources = append(b.resources, found[0])
	return live, nil
}

func (b *oldBalancer) readService() (err error) {
	found := matching(b.oldHub, func(s stored) bool { return s.Self == b.rule.Service }, address.TypeBackendService)
	users := matching(b.oldHub, func(other storedForwardingRule) bool { return other.Service == b.rule.Service }, address.TypeForwardingRule)
	if len(found) > 0 && b.fleetBehind(adopt.Peek[storedBackendService](found[0])) == nil {
		return errors.New("its backends are not the firewalls of one fleet")
	}
	if b.service, err = readOwnPart[storedBackendService](b, "backend service", found, users); err != nil {
		return err
	}
	b.peers = b.fleetBehind(b.service)
	b.balancer.Fleet, b.balancer.SessionAffinity = b.peers[0].props.Fleet, adopt.UnlessDefault(b.service.Affinity, hub.NoAffinity)
	b.balancer.Import.BackendService = adopt.UnlessDefault(b.service.Name, b.rule.Name)
	return nil
}

// fleetBehind returns the fleet whose instance groups are exactly a service's backends, or nil.
func (h *oldHub) fleetBehind(service storedBackendService) []*oldFirewall {
	groups := service.groups()
	isBehind := func(f *oldFirewall) bool { return slices.Contains(groups, f.group) }
	first := slices.IndexFunc(h.firewalls, isBehind)
	if first < 0 {
		return nil
	}
	peers := slices.DeleteFunc(slices.Clone(h.firewalls), func(f *oldFirewall) bool { return f.props.Fleet != h.firewalls[first].props.Fleet })
	if len(peers) != len(groups) || slices.ContainsFunc(peers, func(f *oldFirewall) bool { return !isBehind(f) }) {
		return nil
	}
	return peers
}

func (b *oldBalancer) readRule() error {
	rule, p := b.rule, &b.balancer
	p.Type, p.Protocol, p.GlobalAccess = hub.LoadBalancerType(strings.ToLower(rule.Scheme)), hub.Protocol(strings.ToLower(rule.Protocol)), rule.GlobalAccess
	serviceProtocol := rule.Protocol
	if rule.Protocol == "L3_DEFAULT" {
		p.Protocol, serviceProtocol = hub.AllProtocols, "UNSPECIFIED"
	}
	for _, text := range rule.Ports {
		port, _ := strconv.Atoi(text) // the props' own check turns down 0
		p.Ports = append(p.Ports, port)
	}
	switch {
	case strings.Contains(rule.IP, ":"):
		return cannotSet("ip_version")
	case rule.Tier == "STANDARD":
		return cannotSet("network_tier")
	case b.service.Protocol != serviceProtocol:
		return errors.New("a config gives a forwarding rule and its backend service one protocol")
	case rule.AllPorts == (len(rule.Ports) > 0):
		return cannotSet("ports")
	case p.Type != hub.Internal:
		p.Protocol = adopt.UnlessDefault(p.Protocol, hub.AllProtocols)
		return nil
	case b.service.Network != rule.Network:
		return errors.New("a config always gives the backend service of an internal load balancer its network")
	}
	p.Protocol, p.Subnetwork = adopt.UnlessDefault(p.Protocol, hub.TCP), cmp.Or(b.keys[rule.Subnetwork], string(rule.Subnetwork))
	if nic := slices.Index(b.peers[0].subnetworks, rule.Subnetwork); nic >= 0 {
		p.Subnetwork = b.subnetworkOf(b.peers[0], nic)
	}
	return nil
}

func (h *oldHub) isBalancedIn(subnetwork string) bool {
	for _, balancer := range h.props.LoadBalancers {
		if balancer.Subnetwork == subnetwork {
			return true
		}
	}
	return false
}

func (b *oldBalancer) readCheck() error {
	isIt := func(check link) bool { return slices.Contains(b.service.Checks, check) }
	found := matching(b.oldHub, func(s stored) bool { return isIt(s.Self) }, address.TypeHealthCheck, address.TypeGlobalHealthCheck)
	users := matching(b.oldHub, func(other storedBackendService) bool { return slices.ContainsFunc(other.Checks, isIt) },
		address.TypeBackendService, globalBackendService)
	check, err := readOwnPart[storedHealthCheck](b, "health check", found, users)
	probes := append(check.TCP, check.HTTP...)
	switch {
	case err != nil:
		return err
	case len(probes) != 1 || probes[0].Proxy == "PROXY_V1":
		return cannotSet("kind of probe")
	case [...]int{check.Interval, check.Timeout, check.Healthy, check.Unhealthy} != [...]int{5, 5, 2, 2}:
		return errors.New("a config probes only with Google's default times and thresholds")
	}
	b.balancer.Probe = hub.Probe{
		Port: adopt.UnlessDefault(probes[0].Port, 80), Path: probes[0].Path, Global: found[0].Type == address.TypeGlobalHealthCheck,
		AllowedElsewhere: true, // by whatever lets them in now
	}
	b.balancer.Import.HealthCheck = adopt.UnlessDefault(check.Name, b.rule.Name)
	return nil
}

func (b *oldBalancer) readAddress() error {
	type reservation struct {
		stored
		Address    string
		Subnetwork link
	}
	rule, internal := b.rule, b.balancer.Type == hub.Internal
	found := matching(b.oldHub, func(ip reservation) bool { return ip.Address == rule.IP && ip.Subnetwork == rule.Subnetwork }, address.TypeIP)
	users := matching(b.oldHub, func(other storedForwardingRule) bool {
		return other.IP == rule.IP && other.Subnetwork == rule.Subnetwork
	}, address.TypeForwardingRule)
	b.balancer.IP = rule.IP
	switch {
	case internal && len(found) == 0 && len(users) == 1:
		b.balancer.Import.ReserveIP = true
		return nil
	case !internal && (len(found) == 0 || len(users) > 1 || b.left[found[0]] != nil):
		return nil // an external one may use an address that is reserved elsewhere
	case !internal:
		b.balancer.IP = ""
	}
	ip, err := readOwnPart[reservation](b, "address", found, users)
	b.balancer.Import.Address = adopt.UnlessDefault(ip.Name, rule.Name)
	return err
}

// readDrain gives the fleet the draining timeout of its load balancers.
func (b *oldBalancer) readDrain() error {
	const defaultDrain = vmseries.Drain(5 * time.Minute)
	drain := vmseries.Drain(time.Duration(b.service.Drain) * time.Second)
	if earlier, known := b.drains[b.balancer.Fleet]; known && earlier != drain {
		return errors.New("a config gives all load balancers of a fleet one draining timeout")
	}
	b.drains[b.balancer.Fleet] = drain
	for _, f := range b.peers {
		if p := b.props.Firewalls[f.key]; drain != defaultDrain {
			p.Upgrade = &vmseries.Upgrade{Drain: &drain}
			b.props.Firewalls[f.key] = p
		}
	}
	return nil
}
