package compute

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	running = "RUNNING"
	stopped = "TERMINATED"
)

type instance struct {
	identity
	labelSet
	Zone               string           `json:"zone"`
	Status             string           `json:"status"`
	Fingerprint        string           `json:"fingerprint"`
	Hostname           string           `json:"hostname,omitempty"`
	MachineType        string           `json:"machineType"`
	MinCPUPlatform     string           `json:"minCpuPlatform,omitempty"`
	CanIPForward       bool             `json:"canIpForward"`
	DeletionProtection bool             `json:"deletionProtection"`
	Metadata           metadata         `json:"metadata"`
	Tags               tags             `json:"tags"`
	ServiceAccounts    []serviceAccount `json:"serviceAccounts,omitempty"`
	ResourcePolicies   []string         `json:"resourcePolicies,omitempty"`
	NetworkInterfaces  []*nic           `json:"networkInterfaces"`
	Disks              []attachedDisk   `json:"disks"`
	Scheduling         document         `json:"scheduling"`
	Shielded           json.RawMessage  `json:"shieldedInstanceConfig,omitempty"`
}

type metadata struct {
	Fingerprint string `json:"fingerprint"`
	Items       []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	} `json:"items,omitempty"`
}

type tags struct {
	Fingerprint string   `json:"fingerprint"`
	Items       []string `json:"items,omitempty"`
}

type serviceAccount struct {
	Email  string   `json:"email"`
	Scopes []string `json:"scopes"`
}

// resolved names the project's default account, as the API does for "default" or no email.
func (a serviceAccount) resolved() serviceAccount {
	if a.Email == "" || a.Email == "default" {
		a.Email = "123456789012-compute@developer.gserviceaccount.com"
	}
	return a
}

func (s *Sim) serveInstance(r *request) (any, error) {
	if r.creates() {
		return nil, s.createInstance(r)
	}
	vm := s.instances[r.link()]
	if vm == nil {
		return nil, notFound(r.link())
	}
	switch r.action() {
	case http.MethodGet:
		return vm, nil
	case http.MethodDelete:
		if vm.DeletionProtection {
			return nil, invalid("Invalid resource usage: 'Resource cannot be deleted if it's protected against deletion.'")
		}
		s.deleteInstance(vm)
	case "stop":
		vm.Status = stopped
	case "start":
		vm.Status = running
	case "setDeletionProtection":
		vm.DeletionProtection = r.query.Get("deletionProtection") != "false"
	case "setLabels":
		return nil, s.setLabels(r, &vm.labelSet)
	case "addAccessConfig", "deleteAccessConfig", "updateAccessConfig", "updateNetworkInterface":
		return nil, s.changeNIC(r, vm)
	case "setMachineType", "setMinCpuPlatform", "setServiceAccount":
		return nil, changeStopped(r, vm)
	default:
		return nil, s.changeLive(r, vm)
	}
	return nil, nil
}

func (s *Sim) createInstance(r *request) error {
	vm := &instance{Scheduling: document{"automaticRestart": true, "onHostMaintenance": "MIGRATE", "provisioningModel": "STANDARD"}}
	if err := r.decode(vm); err != nil {
		return err
	}
	if err := cmp.Or(identify(s, r, &vm.identity, s.instances), vm.checkLabels()); err != nil {
		return err
	}
	if len(vm.NetworkInterfaces) == 0 || len(vm.Disks) != 1 {
		return invalid("The simulator needs an instance to have a network interface and exactly one disk")
	}
	vm.Zone, vm.Status, vm.MachineType = r.scope, running, selfLink(vm.MachineType)
	vm.Fingerprint, vm.LabelFingerprint, vm.Metadata.Fingerprint, vm.Tags.Fingerprint = vm.ID, vm.ID, vm.ID, vm.ID
	for i, account := range vm.ServiceAccounts {
		vm.ServiceAccounts[i] = account.resolved()
	}
	for i, policy := range vm.ResourcePolicies {
		vm.ResourcePolicies[i] = selfLink(policy)
	}
	for i, n := range vm.NetworkInterfaces {
		n.Name = fmt.Sprintf("nic%d", i)
		if err := s.connect(vm, n); err != nil {
			return err
		}
	}
	if err := s.createBootDisk(vm); err != nil {
		return err
	}
	s.instances[vm.SelfLink] = vm
	return nil
}

func (s *Sim) deleteInstance(vm *instance) {
	delete(s.instances, vm.SelfLink)
	delete(s.disks, vm.Disks[0].Source)
	for _, g := range s.groups {
		g.remove(vm.SelfLink)
	}
}

func mustBeStopped(vm *instance, change string) error {
	if vm.Status != stopped {
		return invalid("The instance '%s' must be stopped for %s", relative(vm.SelfLink), change)
	}
	return nil
}

func changeStopped(r *request, vm *instance) error {
	var body struct {
		serviceAccount
		MachineType, MinCPUPlatform string
	}
	if err := cmp.Or(mustBeStopped(vm, r.verb), r.decode(&body)); err != nil {
		return err
	}
	switch r.verb {
	case "setMachineType":
		vm.MachineType = selfLink(body.MachineType)
	case "setMinCpuPlatform":
		vm.MinCPUPlatform = body.MinCPUPlatform
		if strings.EqualFold(body.MinCPUPlatform, "automatic") {
			vm.MinCPUPlatform = ""
		}
	case "setServiceAccount":
		vm.ServiceAccounts = nil
		if body.Email != "" || len(body.Scopes) > 0 {
			vm.ServiceAccounts = []serviceAccount{body.resolved()}
		}
	}
	return nil
}

func (s *Sim) changeLive(r *request, vm *instance) error {
	switch r.action() {
	case "setMetadata":
		var next metadata
		if err := r.decode(&next); err != nil {
			return err
		}
		if err := checkFingerprint(next.Fingerprint, vm.Metadata.Fingerprint); err != nil {
			return err
		}
		vm.Metadata = metadata{s.nextID(), next.Items}
	case "setTags":
		var next tags
		if err := r.decode(&next); err != nil {
			return err
		}
		if err := checkFingerprint(next.Fingerprint, vm.Tags.Fingerprint); err != nil {
			return err
		}
		vm.Tags = tags{s.nextID(), next.Items}
	case "setScheduling":
		return r.decode(&vm.Scheduling)
	case "addResourcePolicies", "removeResourcePolicies":
		var body instance
		if err := r.decode(&body); err != nil {
			return err
		}
		for _, policy := range body.ResourcePolicies {
			vm.ResourcePolicies = slices.DeleteFunc(vm.ResourcePolicies, func(p string) bool { return p == selfLink(policy) })
			if r.verb == "addResourcePolicies" {
				vm.ResourcePolicies = append(vm.ResourcePolicies, selfLink(policy))
			}
		}
	case http.MethodPut:
		var body instance
		if err := r.decode(&body); err != nil {
			return err
		}
		vm.Description, vm.CanIPForward, vm.Fingerprint = body.Description, body.CanIPForward, s.nextID()
	default:
		return unsupported(r)
	}
	return nil
}
