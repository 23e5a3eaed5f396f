package oneflow

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A State is the state of a service, or up to Cooldown of a role.
type State int

// The states, with OneFlow's numbers.
const (
	Pending State = iota
	Deploying
	Running
	Undeploying
	Warning
	Done
	FailedUndeploying
	FailedDeploying
	Scaling
	FailedScaling
	Cooldown
	DeployingNets
	UndeployingNets
	FailedDeployingNets
	FailedUndeployingNets
	Hold

	roleOnHold State = 11
)

func (d *document) state() State    { return as[State](d.body["state"]) }
func (d *document) roles() []object { return objects(d.body["roles"]) }

// enter puts a service in a state. Unless then is nil, it runs a step later, if nothing else has happened.
func (s *Sim) enter(d *document, state State, then func()) {
	d.body["state"], d.next = state, nil
	if then == nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(s.stepTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if d.next == timer {
			then()
		}
	})
	d.next = timer
}

func (s *Sim) announce(d *document, event string) {
	s.journal.Event(Name, event, fmt.Sprintf("id=%d name=%s", d.id, d.name))
}

func (s *Sim) startDeploying(d *document) {
	fault := s.fault
	s.enter(d, Pending, func() {
		s.enter(d, DeployingNets, func() {
			if len(d.roles()) > 0 && len(d.ready()) == 0 && d.parentsExist() {
				return // Every role waits for another.
			}
			s.enter(d, Deploying, func() { s.deploy(d, fault) })
		})
	})
}

// ready returns the roles that can start now.
func (d *document) ready() []object {
	return slices.DeleteFunc(d.roles(), func(role object) bool {
		waits := slices.ContainsFunc(as[[]any](role["parents"]), func(parent any) bool {
			return named(d.roles(), parent)["state"] != Running
		})
		return role["state"] != Pending || waits && d.body["deployment"] == "straight"
	})
}

func (d *document) parentsExist() bool {
	return !slices.ContainsFunc(d.roles(), func(role object) bool {
		return slices.ContainsFunc(as[[]any](role["parents"]), func(parent any) bool { return named(d.roles(), parent) == nil })
	})
}

func (s *Sim) deploy(d *document, fault Fault) {
	if fault == DeploymentHangs {
		return
	}
	failed := fault == DeploymentFails && len(d.roles()) == 0
	for ready := d.ready(); len(ready) > 0 && !failed; ready = d.ready() {
		role := ready[0]
		switch cardinality := as[int](role["cardinality"]); {
		case fault == DeploymentFails || s.addressInUse(d, role) || !s.resize(d, role, cardinality):
			role["state"], failed = FailedDeploying, true
		case d.body["on_hold"] == true || role["on_hold"] == true:
			role["state"] = roleOnHold
		default:
			role["state"] = Running
		}
	}

	someRole := func(state State) bool {
		return slices.ContainsFunc(d.roles(), func(role object) bool { return role["state"] == state })
	}
	switch {
	case failed:
		s.enter(d, FailedDeploying, nil)
		s.announce(d, eventFailed)
	case someRole(roleOnHold):
		s.enter(d, Hold, nil)
	case !someRole(Pending):
		s.enter(d, Running, nil)
		s.announce(d, eventRunning)
	}
}

// fixedAddress finds the IP of a NIC in a role's contents, as the text of 6.10 or as 7.x's printed by fmt.
var fixedAddress = regexp.MustCompile(`\bIP(?:\s*=\s*"?|:)(\d+\.\d+\.\d+\.\d+)`)

func fixedAddresses(role object) (ips []string) {
	for _, match := range fixedAddress.FindAllStringSubmatch(fmt.Sprint(role[contents6], role[contents7]), -1) {
		ips = append(ips, match[1])
	}
	return ips
}

// addressInUse reports whether a VM of another service has leased an address that the role asks for.
func (s *Sim) addressInUse(d *document, role object) bool {
	var leased []string
	for _, other := range s.all(serviceType) {
		for _, theirs := range other.roles() {
			if other != d && len(as[[]any](theirs["nodes"])) > 0 {
				leased = append(leased, fixedAddresses(theirs)...)
			}
		}
	}
	return slices.ContainsFunc(fixedAddresses(role), func(ip string) bool { return slices.Contains(leased, ip) })
}

// fillRoles adds what the server writes into every role once it takes a service up.
func (s *Sim) fillRoles(d *document) {
	for _, role := range d.roles() {
		defaults := object{"nodes": []any{}, "on_hold": false, "last_vmname": 0}
		if !s.dialect().isRouter(role) {
			defaults["cooldown"] = 300
		}
		for key, value := range defaults {
			if absent(role[key]) {
				role[key] = value
			}
		}
	}
}

// resize adds VMs or removes the oldest, and reports whether the role's VM template allowed it.
func (s *Sim) resize(d *document, role object, cardinality int) bool {
	nodes := as[[]any](role["nodes"])
	role["cardinality"] = cardinality
	if id := as[int](role[s.dialect().vmTemplate]); len(nodes) < cardinality && (id < 0 || s.noVMs[id]) {
		return false
	}
	for len(nodes) < cardinality {
		n, vm := as[int](role["last_vmname"]), d.ownership()
		vm["ID"], vm["NAME"] = strconv.Itoa(s.nextVM), fmt.Sprintf("%s_%d_(service_%d)", role["name"], n, d.id)
		nodes = append(nodes, object{"deploy_id": s.nextVM, "vm_info": object{"VM": vm}})
		role["last_vmname"] = n + 1
		s.nextVM++
	}
	role["nodes"] = nodes[len(nodes)-cardinality:]
	return true
}

func (s *Sim) postScale(d *document, r *http.Request) (int, any, error) {
	var request struct {
		Role        string `json:"role_name"`
		Cardinality int    `json:"cardinality"`
		Force       bool   `json:"force"`
	}
	if err := decode(r.Body, &request); err != nil {
		return 0, nil, err
	}
	role, err := s.scalable(d, request.Role, request.Cardinality, request.Force)
	if err != nil {
		return 0, nil, err
	}
	role["state"] = Scaling
	s.enter(d, Scaling, func() {
		if !s.resize(d, role, request.Cardinality) {
			role["state"] = FailedScaling
			s.enter(d, FailedScaling, nil)
			return
		}
		role["state"] = Cooldown
		s.enter(d, Cooldown, func() { // One step stands in for the role's cooldown.
			role["state"] = Running
			s.enter(d, Running, nil)
		})
	})
	return http.StatusNoContent, nil, nil
}

func (s *Sim) scalable(d *document, name string, cardinality int, force bool) (object, error) {
	switch role := named(d.roles(), name); {
	case d.state() != Running:
		return nil, fmt.Errorf("a service cannot be scaled in state %d", d.state())
	case role == nil:
		return nil, fmt.Errorf("role %s not found", name)
	case s.dialect().isRouter(role):
		return nil, errors.New("a virtual router cannot be scaled")
	case cardinality == role["cardinality"]:
		return nil, fmt.Errorf("the cardinality of %s is already %d", name, cardinality)
	case cardinality < 0, !force && !withinLimits(role, cardinality):
		return nil, fmt.Errorf("a cardinality of %d is outside the limits of %s", cardinality, name)
	default:
		return role, nil
	}
}

func (s *Sim) deleteService(d *document, _ *http.Request) (int, any, error) {
	if !slices.Contains([]State{Pending, Running, Undeploying, Warning, Hold}, d.state()) {
		return 0, nil, fmt.Errorf("a service cannot be undeployed in state %d", d.state())
	}
	s.undeploy(d)
	return http.StatusNoContent, nil, nil
}

func (s *Sim) undeploy(d *document) {
	s.announce(d, eventStopping)
	for _, role := range d.roles() {
		role["state"] = Undeploying
	}
	s.enter(d, Undeploying, func() {
		s.enter(d, UndeployingNets, func() { s.remove(d) })
	})
}

func (s *Sim) remove(d *document) {
	s.enter(d, Done, nil)
	delete(s.documents, d.id)
	s.announce(d, eventGone)
}

func (s *Sim) serviceAction(d *document, r *http.Request) (int, any, error) {
	var request actionRequest
	if err := decode(r.Body, &request); err != nil {
		return 0, nil, err
	}
	if a := request.Action; a.Perform != "recover" || !a.Params.Delete {
		return http.StatusNoContent, nil, d.perform(a)
	}
	s.undeploy(d)
	return http.StatusNoContent, nil, nil
}
