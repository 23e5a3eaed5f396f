package oneflow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A state is that of a service.
type state int

// The states, with OneFlow's numbers.
const (
	unknownState state = iota - 1
	pending
	deploying
	running
	undeploying
	warning
	done
	failedUndeploying
	failedDeploying
	scaling
	failedScaling
	cooldown
	deployingNets
	undeployingNets
	failedDeployingNets
	failedUndeployingNets
	hold
)

var stateNames = []string{
	"PENDING", "DEPLOYING", "RUNNING", "UNDEPLOYING", "WARNING", "DONE", "FAILED_UNDEPLOYING", "FAILED_DEPLOYING", "SCALING",
	"FAILED_SCALING", "COOLDOWN", "DEPLOYING_NETS", "UNDEPLOYING_NETS", "FAILED_DEPLOYING_NETS", "FAILED_UNDEPLOYING_NETS", "HOLD",
}

// stateOf returns the state in a service's attributes or body.
func stateOf(v tfplan.Value) state {
	number, err := strconv.Atoi(v.At("state").Text())
	if err != nil {
		return unknownState
	}
	return state(number)
}

func (s state) String() string {
	if s < 0 || int(s) >= len(stateNames) {
		return "UNKNOWN"
	}
	return stateNames[s]
}

func (s state) is(states ...state) bool { return slices.Contains(states, s) }

// sound reports whether the service runs as it should.
func (s state) sound() bool { return s.is(running, scaling, cooldown) }

// starting reports whether the service has never run: it is on its way, or failed on its way.
func (s state) starting() bool {
	return s.is(pending, deployingNets, deploying, hold, failedDeployingNets, failedDeploying)
}

// ending reports whether the service will never run again.
func (s state) ending() bool {
	return s.is(undeploying, undeployingNets, failedUndeploying, failedUndeployingNets, done)
}

// mayServe reports whether deleting the service could cut off its users. A state that is not known could.
func (s state) mayServe() bool { return !s.starting() && !s.ending() }

// A service is one copy of a service, as OneFlow has it.
type service struct {
	id, name string
	state    state
	roles    []role

	undescribed []int // the VMs whose vm_info is null; a plan never has one
}

type role struct {
	name string
	vms  []int // oldest first
}

// refreshed returns r as the plan found it.
func refreshed(r *tfplan.Resource) service {
	before := r.Before()
	s := service{id: before.At("id").Text(), name: before.At("name").String(), state: stateOf(before)}
	for _, given := range before.At("roles").List() {
		s.roles = append(s.roles, role{name: given.At("name").Text(), vms: numbers(given.At("nodes"))})
	}
	return s
}

func (s service) String() string { return fmt.Sprintf("%s (ID %s)", s.name, s.id) }

func (s service) role(name string) (role, bool) {
	i := slices.IndexFunc(s.roles, func(r role) bool { return r.name == name })
	if i < 0 {
		return role{}, false
	}
	return s.roles[i], true
}

func (s service) hasVMs() bool {
	return slices.ContainsFunc(s.roles, func(r role) bool { return len(r.vms) > 0 })
}

// condition gives the state and the sizes, as in "RUNNING: db 1, web 2".
func (s service) condition() string {
	var sizes []string
	for _, r := range s.roles {
		sizes = append(sizes, fmt.Sprintf("%s %d", r.name, len(r.vms)))
	}
	return strings.TrimSuffix(s.state.String()+": "+strings.Join(sizes, ", "), ": ")
}

// outage says why the service is down, as in "has no VMs". It is empty if the service runs.
func (s service) outage(mayBeEmpty bool) string {
	switch {
	case !s.state.sound():
		return "is in the state " + s.state.String()
	case !s.hasVMs() && !mayBeEmpty:
		return "has no VMs"
	}
	return ""
}

// wayBack says how to bring up a service that is down.
func (s service) wayBack() string {
	switch {
	case s.state.sound():
		return "To give a role VMs again, set its size under the service's scale."
	case s.state == warning:
		return fmt.Sprintf("One of its VMs does not run. Resume it, or terminate it; to see which, run: oneflow show %s", s.id)
	case s.state.is(failedScaling, failedDeploying, failedDeployingNets):
		return fmt.Sprintf("Mend the cause, which oneflow show %s prints, and then run: oneflow recover %[1]s", s.id)
	}
	return fmt.Sprintf("If it stays so, redeploy it. To see its log, run: oneflow show %s", s.id)
}

// surplus returns the VMs that scaling to size removes, which are the oldest.
func (r role) surplus(size int) []int { return r.vms[:max(0, len(r.vms)-size)] }
