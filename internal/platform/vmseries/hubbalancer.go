package vmseries

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/machine"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

// loadBalancer judges a load balancer. It reads the firewalls' reports, which are done since firewalls come first in the table of kinds.
func (j *judge) loadBalancer(s *guard.Subject) {
	rule, service, ip := s.Main(), s.One(address.TypeBackendService), s.One(address.TypeIP)
	j.balancerCondition(s, service)
	j.noteLostParts(s)
	// Replacing one of these replaces those after it too, so only the first is the cause.
	for _, r := range []*tfplan.Resource{ip, service, rule} {
		if r.Replaced() {
			j.refuseRebuilding(s, r, "To have another, add a second load balancer, move the routes or clients over, and retire this one.")
			return
		}
	}
	if ip.Is(tfplan.Delete) {
		j.Refuse(s.Refusal(stillInUse, fmt.Sprintf("would release its address %s, on which it forwards", ip.Before().At("address")),
			"The ip of an external load balancer names an address that is reserved elsewhere. This one keeps its own without that, so remove it."), ip.Identity())
		return
	}
	if regional, global := s.One(address.TypeHealthCheck), s.One(address.TypeGlobalHealthCheck); regional != nil && global != nil {
		j.Refuse(s.Refusal(stillInUse, "would lose the health check that its backend service uses, because probe.global changes",
			"To keep it, put probe.global back as it was."), service.Identity(), "global")
		return
	}
	if ip.Is(tfplan.Create) && rule.Exists() && ip.After().At("address").Text() == rule.Before().At("ip_address").Text() {
		s.MayCreate = append(s.MayCreate, ip)
		s.Note("Its address %s is reserved as %s, and stays on it.", ip.After().At("address"), ip.After().At("name"))
	}

	for _, r := range guard.Where(s.Resources, (*tfplan.Resource).IsPart) {
		switch r.Type {
		case address.TypeAllowRule:
			j.showPart(s, r, describeRule)
			if r.Dropped() {
				j.keepPart(s, r, "Unless another rule lets the probes in, every firewall behind it would count as unhealthy.")
			}
		case address.TypeHealthCheck, address.TypeGlobalHealthCheck:
			j.showPart(s, r, describeProbe)
			j.keepPart(s, r, "")
			j.refuseDisruption(s, r, "All its firewalls are probed in the new way at once, and get no traffic unless they answer.")
		default:
			j.showPart(s, r, byAttribute("name"))
			j.keepPart(s, r, "")
			j.refuseDisruption(s, r, "Connections may be dropped, or go to another firewall than the one that knows them.")
		}
	}
	if service.Is(tfplan.Update) {
		j.backends(s, service)
	}
	j.keepProbes(s, service)
}

func describeProbe(check tfplan.Value) string {
	if http := check.At("http_health_check", 0); !http.Empty() {
		return fmt.Sprintf("GET %s on port %s", http.At("request_path"), http.At("port"))
	}
	return "TCP port " + probePort(check)
}

func probePort(check tfplan.Value) string {
	return cmp.Or(check.At("http_health_check", 0, "port").Text(), check.At("tcp_health_check", 0, "port").Text(), tfplan.NotKnown)
}

// A backend is one instance group of a backend service.
type backend struct {
	name     string         // of its firewall, or else its own
	firewall *guard.Subject // nil if no firewall of the stack has it
}

func (b backend) String() string { return b.name }

// serves reports whether a backend carries traffic now. A group that belongs to no firewall is taken to.
func (b backend) serves() bool { return b.firewall == nil || serves(b.firewall) }

// stays reports whether a backend still has a VM after the plan.
func (b backend) stays() bool { return b.firewall == nil || !b.firewall.Main().Is(tfplan.Delete) }

// serves reports whether a firewall's VM is running and in its group now.
func serves(firewall *guard.Subject) bool {
	return running(firewall.Main()) && hasMember(firewall.One(address.TypeInstanceGroup).Before(), firewall.Main().Before())
}

func (j *judge) liveBackends(service *tfplan.Resource) (backends []backend) {
	firewalls := j.subjectsOf(address.Firewall)
	for _, entry := range service.Before().At("backend").List() {
		b := backend{name: entry.At("group").Short()}
		for _, firewall := range firewalls {
			if sameLink(entry.At("group"), firewall.One(address.TypeInstanceGroup).Before().At("self_link")) {
				b = backend{firewall.String(), firewall}
			}
		}
		backends = append(backends, b)
	}
	slices.SortFunc(backends, func(a, b backend) int { return strings.Compare(a.name, b.name) })
	return backends
}

// carriers returns the backends that carry a load balancer's traffic now.
func (j *judge) carriers(balancer *guard.Subject) []backend {
	return guard.Where(j.liveBackends(balancer.One(address.TypeBackendService)), backend.serves)
}

// wantedBackends reads the intent, as one new group makes all of them unknown in the plan.
func (j *judge) wantedBackends(s *guard.Subject) (wanted []backend) {
	for _, key := range j.Intent.LoadBalancers[s.Report.Object.Key].Backends {
		firewall := address.Firewall.Named(key)
		wanted = append(wanted, backend{firewall.String(), j.subject(firewall)})
	}
	return wanted
}

func (j *judge) backends(s *guard.Subject, service *tfplan.Resource) {
	live, wanted := j.liveBackends(service), j.wantedBackends(s)
	s.Report.Changes = guard.Where(s.Report.Changes, func(c guard.Change) bool { return !strings.HasPrefix(c.Attribute, "backend") })
	if !slices.Equal(live, wanted) {
		s.Report.Changes = append(s.Report.Changes, guard.Change{Attribute: "firewalls", Before: listOf(live), After: listOf(wanted)})
	} else if !service.After().At("backend").Known() {
		s.Note("A firewall behind it gets a new instance group.")
	}

	dropped := guard.Where(live, func(b backend) bool { return !slices.Contains(wanted, b) })
	if slices.ContainsFunc(dropped, backend.serves) && !slices.ContainsFunc(wanted, backend.serves) {
		j.Refuse(s.Refusal(noBackend, fmt.Sprintf("would drop %s, and be left with no firewall that is running and in its instance group", prose.And(dropped)),
			"Keep its firewalls until an earlier apply has brought up the others, with "+j.Result.InWords("create_instance_group: true.", "CreateInstanceGroup.")), service.Identity())
		return
	}
	j.keepLastCarrier(s, service, guard.Where(wanted, func(b backend) bool { return b.serves() && !slices.Contains(live, b) }))
	if unasked := guard.Where(dropped, func(b backend) bool { return b.firewall == nil || !b.firewall.Retired }); len(unasked) > 0 {
		j.Refuse(s.Refusal(backendDropped, fmt.Sprintf("would stop sending traffic to %s", prose.And(unasked)),
			"Make sure that its other firewalls can carry the traffic, or undo the edit."), service.Identity(), listOf(unasked))
	}
}

// keepLastCarrier keeps a fleet from counting on firewalls that run, but that this apply has yet to put behind the load balancer.
func (j *judge) keepLastCarrier(s *guard.Subject, service *tfplan.Resource, joining []backend) {
	carriers := j.carriers(s)
	staying := guard.Where(carriers, backend.stays)
	// Several that go down at once are refused with their fleet, or taken in turn.
	oneIsUp := len(staying) > 1 || len(staying) == 1 && (staying[0].firewall == nil || !staying[0].firewall.Report.GoesDown)
	if len(carriers) > 0 && len(joining) > 0 && !oneIsUp {
		j.Refuse(s.Refusal(noBackend, fmt.Sprintf("would be without %s before it sends any traffic to %s", prose.And(carriers), prose.And(joining)),
			fmt.Sprintf("Leave %s as before until an earlier apply has put %s behind it.", prose.And(carriers), prose.And(joining))), service.Identity())
	}
}

func listOf(backends []backend) string {
	var names []string
	for _, b := range backends {
		names = append(names, b.name)
	}
	return cmp.Or(strings.Join(names, ", "), tfplan.Absent)
}

func (j *judge) balancerCondition(s *guard.Subject, service *tfplan.Resource) {
	rule := s.Main()
	if !rule.Exists() {
		return
	}
	live := j.liveBackends(service)
	up := guard.Where(live, backend.serves)
	s.Report.Condition = fmt.Sprintf("%s at %s, with %d of %s running", strings.ToLower(rule.Before().At("load_balancing_scheme").String()),
		rule.Before().At("ip_address"), len(up), prose.Count(len(live), "firewall"))
	if len(up) == 0 {
		s.Report.Down, s.Report.Outage = true, "has no firewall that is running and in its instance group"
	}
}

// keepProbes refuses a change of any rule in the plan that would make a firewall miss its probes.
func (j *judge) keepProbes(s *guard.Subject, service *tfplan.Resource) {
	if s.One(address.TypeAllowRule).Dropped() {
		return // the user says that a rule which is kept elsewhere lets them in, and has been asked to confirm that
	}
	check := cmp.Or(s.One(address.TypeHealthCheck), s.One(address.TypeGlobalHealthCheck))
	for _, b := range j.liveBackends(service) {
		if b.firewall == nil || !b.firewall.Main().Stays() {
			continue
		}
		vm := b.firewall.Main()
		network := service.Before().At("network")
		if network.Empty() {
			network = vm.Before().At("network_interface", 0, "network")
		}
		admitted := func(side func(*tfplan.Resource) tfplan.Value) (admitted, known bool) {
			rules, errRules := inForce(j.rulesIn(network), side, tagsOf(side(vm)))
			probes, errProbes := probesOf(s.Main().Before(), probePort(side(check)))
			blocked, err := policy.Check(rules, probes, policy.Allow, 0)
			return len(blocked) == 0, cmp.Or(errRules, errProbes, err) == nil
		}
		before, knownBefore := admitted((*tfplan.Resource).Before)
		after, knownAfter := admitted((*tfplan.Resource).After)
		if newlyShutOut := before && !after; newlyShutOut && knownBefore && knownAfter {
			j.Refuse(s.Refusal(probesBlocked, fmt.Sprintf("would find %s unhealthy, because the rules of %s would no longer let its probes in", b, network.Short()),
				"Keep a rule that lets them in on TCP port "+probePort(check.After())+"."), service.Identity())
			return
		}
	}
}

// probesOf returns the probes of a forwarding rule's backends, which are addressed to the rule.
func probesOf(rule tfplan.Value, port string) (policy.Flow, error) {
	sources := strings.Join(machine.ProbeSources(rule.At("load_balancing_scheme").Text()), ",")
	return policy.ParseFlow(fmt.Sprintf("tcp %s -> %s:%s", sources, rule.At("ip_address").Text(), port), nil)
}
