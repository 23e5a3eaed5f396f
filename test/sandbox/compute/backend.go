package compute

import (
	"net/netip"
	"slices"
	"strconv"
	"time"
)

// This file is what a load balancer makes of its backends: their health, and the connections that they still have.

// Each kind of load balancer probes from all of these.
var probers = map[string][]string{
	"INTERNAL": {"35.191.0.1", "130.211.0.1"},
	"EXTERNAL": {"35.191.0.1", "209.85.152.1", "209.85.204.1"},
}

// membersBehind returns the VMs to which a backend service can deliver.
func (s *Sim) membersBehind(service document) (vms []*instance) {
	for _, backend := range service.backends() {
		for _, member := range s.groups[backend.text("group")].members {
			if vm := s.instances[member]; vm.reachedBy(service) != nil {
				vms = append(vms, vm)
			}
		}
	}
	return vms
}

// shutOut reports whether the rules of a VM's network keep some probes of a forwarding rule from it.
func (s *Sim) shutOut(vm *instance, rule document) bool {
	service := s.documents[rule.text("backendService")]
	ip, _ := netip.ParseAddr(rule.text("IPAddress")) // It was checked, or allocated.
	return slices.ContainsFunc(probers[rule.text("loadBalancingScheme")], func(prober string) bool {
		return !s.admits(vm, vm.reachedBy(service), netip.MustParseAddr(prober), ip, s.probePort(service))
	})
}

// healthy reports whether a forwarding rule sends a member new connections.
func (s *Sim) healthy(vm *instance, rule document) bool {
	noticed := vm.guest.noticedBy == nil || vm.guest.noticedBy[rule.text("backendService")]
	return noticed && s.condition(vm).AnswersProbes && !s.shutOut(vm, rule)
}

// getHealth has an entry for each member of the group and each forwarding rule. Each call stands for a round of probes.
func (s *Sim) getHealth(r *request, service document) (any, error) {
	var body struct{ Group string }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	group := selfLink(body.Group)
	if !slices.ContainsFunc(service.backends(), func(backend document) bool { return backend.text("group") == group }) {
		return nil, invalid("Invalid value for field 'resource.group': '%s'. It is not a backend of '%s'", body.Group, relative(r.link()))
	}
	var entries []document
	for _, vm := range s.membersBehind(service) {
		if !slices.Contains(s.groups[group].members, vm.SelfLink) {
			continue
		}
		s.probe(vm)
		for _, rule := range s.all("forwardingRules") {
			if rule.text("backendService") != r.link() {
				continue
			}
			state := "UNHEALTHY"
			if s.healthy(vm, rule) {
				state = "HEALTHY"
			}
			entries = append(entries, document{
				"instance": vm.SelfLink, "ipAddress": vm.reachedBy(service).NetworkIP, "port": s.probePort(service),
				"forwardingRule": rule.text("selfLink"), "forwardingRuleIp": rule.text("IPAddress"), "healthState": state,
			})
		}
		if vm.guest.noticedBy != nil && s.condition(vm).AnswersProbes {
			vm.guest.noticedBy[r.link()] = true
		}
	}
	reply := document{"kind": "compute#backendServiceGroupHealth"}
	if entries != nil {
		reply["healthStatus"] = entries
	}
	return reply, nil
}

// Carrier returns the VM that now passes the connections which the load balancer of that name has sent to
// a VM, or "" if they are cut. They outlast the VM's leaving its group by the draining timeout, on the real clock.
// They move to a peer that has taken them over only if the backend service lets go of unhealthy backends.
func (s *Sim) Carrier(balancer, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	rule, found := find(s.all("forwardingRules"), func(rule document) bool { return rule.text("name") == balancer })
	if !found {
		return ""
	}
	service := s.documents[rule.text("backendService")]
	members := s.membersBehind(service)
	for _, vm := range s.instances {
		if vm.Name == name && s.trouble(vm) == "" && (slices.Contains(members, vm) || vm.drainsFrom(service)) {
			return name
		}
	}
	if service.at("connectionTrackingPolicy.connectionPersistenceOnUnhealthyBackends") == "NEVER_PERSIST" {
		for _, peer := range members {
			if now := s.condition(peer); now.Succeeds == name && now.Trouble == "" && s.healthy(peer, rule) {
				return peer.Name
			}
		}
	}
	return ""
}

// drainsFrom is false for a VM whose group has left the service, as that drains nothing.
func (vm *instance) drainsFrom(service document) bool {
	seconds, _ := strconv.Atoi(service.at("connectionDraining.drainingTimeoutSec")) // By default there is none.
	return time.Since(vm.guest.leftAt) <= time.Duration(seconds)*time.Second &&
		slices.ContainsFunc(service.backends(), func(backend document) bool { return backend.text("group") == vm.guest.left })
}
