package compute

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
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
	LastStart          string           `json:"lastStartTimestamp"`
	guest              guest
}

type metadata struct {
	Fingerprint string `json:"fingerprint"`
	Items       []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	} `json:"items,omitempty"`
}

func (m metadata) check() error {
	total := 0
	for _, item := range m.Items {
		total += len(item.Key) + len(item.Value)
		if len(item.Key) > 128 || len(item.Value) > 256<<10 || total > 512<<10 {
			return &apiError{http.StatusRequestEntityTooLarge, "fieldSizeTooLarge", fmt.Sprintf("Metadata is too large at the key '%s'", item.Key)}
		}
	}
	return nil
}

type tags struct {
	Fingerprint string   `json:"fingerprint"`
	Items       []string `json:"items,omitempty"`
}

func (t tags) check() error {
	if len(t.Items) > 64 || slices.ContainsFunc(t.Items, func(tag string) bool { return !validName.MatchString(tag) }) {
		return invalid("Invalid value for field 'resource.tags.items': at most 64 tags, each a match of regex '%s'", validName)
	}
	return nil
}

type serviceAccount struct {
	Email  string   `json:"email"`
	Scopes []string `json:"scopes"`
}

func (s *Sim) checkAccount(a serviceAccount) error {
	if !s.hasAccount(a.Email) {
		return &operationError{"SERVICE_ACCOUNT_ACCESS_DENIED", fmt.Sprintf("The user does not have access to service account '%s'.", a.Email)}
	}
	return nil
}

// resolved names the project's default account, as the API does for "default" or no email.
func (a serviceAccount) resolved() serviceAccount {
	if a.Email == "" || a.Email == "default" {
		a.Email = defaultAccount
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
		s.stop(vm)
	case "start":
		return nil, s.start(vm)
	case "setDeletionProtection":
		vm.DeletionProtection = r.query.Get("deletionProtection") != "false"
	case "setLabels":
		return nil, s.setLabels(r, &vm.labelSet)
	case "addAccessConfig", "deleteAccessConfig", "updateAccessConfig", "updateNetworkInterface":
		return nil, s.changeNIC(r, vm)
	case "setMachineType", "setMinCpuPlatform", "setServiceAccount":
		return nil, s.changeStopped(r, vm)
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
	if err := cmp.Or(identify(s, r, &vm.identity, s.instances), vm.checkLabels(), vm.Metadata.check(), vm.Tags.check()); err != nil {
		return err
	}
	if len(vm.NetworkInterfaces) == 0 || len(vm.Disks) != 1 {
		return invalid("The simulator needs an instance to have a network interface and exactly one disk")
	}
	vm.Zone, vm.MachineType, vm.MinCPUPlatform = r.scope, selfLink(vm.MachineType), cpuPlatform(vm.MinCPUPlatform)
	vm.Fingerprint, vm.LabelFingerprint, vm.Metadata.Fingerprint, vm.Tags.Fingerprint = vm.ID, vm.ID, vm.ID, vm.ID
	for i, account := range vm.ServiceAccounts {
		if err := s.checkAccount(account); err != nil {
			return err
		}
		vm.ServiceAccounts[i] = account.resolved()
	}
	for i, policy := range vm.ResourcePolicies {
		if missing(policy) {
			return notFound(selfLink(policy))
		}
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
	if err := s.boot(vm); err != nil {
		delete(s.disks, vm.Disks[0].Source)
		return err
	}
	vm.guest.files, vm.guest.unconfigured = s.fetchFiles(vm)
	s.instances[vm.SelfLink] = vm
	s.install(vm)
	return nil
}

// stop also releases the public addresses that nobody has reserved.
func (s *Sim) stop(vm *instance) {
	vm.Status = stopped
	if vm.guest.software != nil {
		vm.guest.software.Power(vm.Name, false)
	}
	for _, n := range vm.NetworkInterfaces {
		for i, c := range n.AccessConfigs {
			if s.reservation(slot{ip: c.NatIP}) == nil {
				n.AccessConfigs[i].NatIP = ""
			}
		}
	}
}

func (s *Sim) start(vm *instance) error {
	if vm.Status == running {
		return nil
	}
	if err := checkHardware(vm, s.disks[vm.Disks[0].Source].Type); err != nil {
		return err
	}
	if err := s.boot(vm); err != nil {
		return err
	}
	for _, n := range vm.NetworkInterfaces {
		if err := s.assignIPv4(n, s.subnetwork(n.Subnetwork), vm.SelfLink+"/"+n.Name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sim) deleteInstance(vm *instance) {
	delete(s.instances, vm.SelfLink)
	delete(s.disks, vm.Disks[0].Source)
	s.leaveGroups(vm)
	if vm.guest.software != nil {
		vm.guest.software.Delete(vm.Name)
	}
}

func (s *Sim) leaveGroups(vm *instance) {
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

func (s *Sim) changeStopped(r *request, vm *instance) error {
	var body struct {
		serviceAccount
		MachineType, MinCPUPlatform string
	}
	if err := cmp.Or(mustBeStopped(vm, r.verb), r.decode(&body)); err != nil {
		return err
	}
	switch r.verb {
	case "setMachineType":
		if _, err := findMachineType(selfLink(body.MachineType)); err != nil {
			return err
		}
		vm.MachineType = selfLink(body.MachineType)
	case "setMinCpuPlatform":
		platform := cpuPlatform(body.MinCPUPlatform)
		if platform != "" && !slices.Contains(cpuPlatforms(), platform) {
			return invalid("Invalid value for field 'minCpuPlatform': '%s'", platform)
		}
		vm.MinCPUPlatform = platform
	case "setServiceAccount":
		if err := s.checkAccount(body.serviceAccount); err != nil {
			return err
		}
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
		if err := cmp.Or(checkFingerprint(next.Fingerprint, vm.Metadata.Fingerprint), next.check()); err != nil {
			return err
		}
		vm.Metadata = metadata{s.nextID(), next.Items}
	case "setTags":
		var next tags
		if err := r.decode(&next); err != nil {
			return err
		}
		if err := cmp.Or(checkFingerprint(next.Fingerprint, vm.Tags.Fingerprint), next.check()); err != nil {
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
			if missing(policy) {
				return notFound(selfLink(policy))
			}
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
