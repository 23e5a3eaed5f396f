package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/test/sandbox/compute"
)

const (
	fleet   = "vmseries.fleets.edge."
	members = fleet + "firewalls."
	nic0    = fleet + "network_interfaces.0."

	mistypedMachine, mistypedImage = "n2-standrd-4", "vmseries-flex-byol-mistyped"
)

var firewalls = platform{
	name: "vmseries",
	config: `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      image: ` + compute.OldImage + `
      create_instance_group: true
      health: {command: [firewall-health], timeout: 3s}
      lifecycle: {allow_restart: true}
      network_interfaces: [{network: untrust, subnetwork: untrust, create_public_ip: true}]
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c}
`,
	requests: changes{
		"bump fw-a":    bump(members + "fw-a"),
		"bump fw-b":    bump(members + "fw-b"),
		"bump all":     bump(members+"fw-a", members+"fw-b", members+"fw-c"),
		"machine type": cycle(fleet+"machine_type", "", "n2-standard-8"),
	},
	edits: changes{
		"image":               cycle(fleet+"image", compute.OldImage, compute.NewImage, compute.NewestImage),
		"labels":              cycle(fleet+"labels", "", "{team: net}", "{team: sec}"),
		"bootstrap options":   toggle(fleet+"bootstrap_options", "{type: dhcp-client}"),
		"account of fw-b":     toggle(members+"fw-b.service_account", "fw@acme-net.iam.gserviceaccount.com"),
		"allow restart":       toggle(fleet+"lifecycle.allow_restart", "true"),
		"on change":           toggle(fleet+"lifecycle.on_change", "redeploy"),
		"deletion protection": toggle(fleet+"deletion_protection", "true"),
		"ptr":                 cycle(nic0+"public_ptr_domain_name", "", "fw.example.com.", "edge.example.com."),
		"public ip":           toggle(nic0+"create_public_ip", "true"),
		"second interface":    secondInterface,
		"zone of fw-a":        cycle(members+"fw-a.zone", "us-east1-b", "us-east1-d"),
		"name of fw-a":        toggle(members+"fw-a.name", "fw-a-prod"),
		"fw-b":                object("firewall/fw-b", members+"fw-b", "{zone: us-east1-c}"),
		"fw-c":                object("firewall/fw-c", members+"fw-c", "{zone: us-east1-d}"),
	},
	byHand: changes{
		"stop fw-a":    func(s *site) { s.Compute.StopInstance(s.vm("fw-a")) },
		"stop fw-b":    func(s *site) { s.Compute.StopInstance(s.vm("fw-b")) },
		"delete fw-a":  func(s *site) { s.Compute.DeleteInstance(s.vm("fw-a")) },
		"delete fw-b":  func(s *site) { s.Compute.DeleteInstance(s.vm("fw-b")) },
		"ungroup fw-a": func(s *site) { s.Compute.RemoveFromGroup(s.vm("fw-a")) },
		"ungroup fw-b": func(s *site) { s.Compute.RemoveFromGroup(s.vm("fw-b")) },
		"label fw-a":   func(s *site) { s.Compute.SetLabel(s.vm("fw-a"), "team", "ops") },
	},
	troubles: changes{
		"sicken fw-a":     func(s *site) { s.Compute.SetSick(s.vm("fw-a"), true) },
		"sicken fw-b":     func(s *site) { s.Compute.SetSick(s.vm("fw-b"), true) },
		"boots hang":      func(s *site) { s.Compute.HoldBoots() },
		"stockout":        func(s *site) { s.setStockout(true) },
		"mistype machine": func(s *site) { s.put(fleet+"machine_type", mistypedMachine) },
		"mistype image":   func(s *site) { s.put(fleet+"image", mistypedImage) },
	},
	needGuard: []string{"sicken fw-a", "sicken fw-b", "boots hang", "mistype machine", "mistype image"},
	otherRun:  "roll",
	writes:    8,

	prepare: func(s *site) { s.Compute.SetBootProbes(2) },
	mend: func(s *site) {
		s.correct(fleet+"machine_type", mistypedMachine, "")
		s.correct(fleet+"image", mistypedImage, compute.NewImage)
		s.setStockout(false)
		s.Compute.FinishBoots()
		for _, vm := range s.Compute.Instances() {
			s.Compute.SetSick(vm.Name, false)
		}
	},
	observe: observeFirewalls,
	amiss:   firewallsAmiss,
}

func secondInterface(s *site) {
	nics := as[[]any](s.get(fleet + "network_interfaces"))
	s.put(fleet+"network_interfaces", append(nics, s.decode("{subnetwork: trust}"))[:3-len(nics)])
}

func (s *site) setStockout(out bool) {
	s.troubled = out
	s.Compute.SetStockout("n2-standard-4", out)
	s.Compute.SetStockout("n2-standard-8", out)
}

// vm returns the name of a firewall's VM, or "".
func (s *site) vm(key string) string {
	for _, vm := range s.Compute.Instances() {
		if strings.HasPrefix(vm.Name, key) {
			return vm.Name
		}
	}
	return ""
}

func (s *site) keys(path string) []string {
	return slices.Sorted(maps.Keys(as[map[string]any](s.get(strings.TrimSuffix(path, ".")))))
}

// fullName returns what the config calls the object at a path, with its suffix.
func (s *site) fullName(parent, key string) string {
	name := cmp.Or(as[string](s.get(parent+key+".name")), key)
	return strings.TrimSuffix(name+"-"+as[string](s.get(parent+key+".redeploy")), "-")
}

// observeFirewalls checks that a VM is deleted only if its successor can be made, unless the cloud itself fails.
func observeFirewalls(s *site, r run) (allowed []string, check func() string) {
	configured := s.keys(members)
	had := slices.DeleteFunc(slices.Clone(configured), func(key string) bool { return s.vm(key) == "" })
	if len(configured) == 1 && len(s.Compute.Instances()) == len(had) {
		allowed = []string{"fleet"} // It has no peer.
	}
	return allowed, func() string {
		for _, key := range had {
			if s.vm(key) == "" && r.mishap == "" && !s.troubled {
				return key + " lost its VM, though no call was made to fail"
			}
		}
		return ""
	}
}

func firewallsAmiss(s *site) string {
	for _, key := range s.keys(members) {
		name := s.fullName(members, key)
		switch vm, exists := s.Compute.Instance(name); {
		case !exists:
			return "there is no VM " + name
		case !vm.Running || len(vm.Groups) == 0:
			return name + " is stopped or out of its group"
		case vm.MachineType != cmp.Or(as[string](s.get(fleet+"machine_type")), "n2-standard-4"):
			return name + " is an " + vm.MachineType
		case (len(vm.PublicIPs) > 0) != (s.get(nic0+"create_public_ip") != nil):
			return fmt.Sprint(name, " has the public addresses ", vm.PublicIPs)
		}
	}
	return ""
}
