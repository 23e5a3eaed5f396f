package compute

import (
	"fmt"
	"net/http"
	"path"
	"time"
)

// A VM is RUNNING long before PAN-OS has booted on it. No clock measures that time here, so
// that it costs nothing and does not depend on the machine's load. A boot lasts until the VM
// has been probed often enough, or until Idle says that time has passed.

// ProbePath, followed by a VM's name, answers 200 if [Sim.Probe] passes and 503 if not.
const ProbePath = "/probe/"

// A guest is the software on a VM, of which the API shows nothing.
type guest struct {
	probesLeft int // until it has booted
	sick       bool

	files        map[string]string // those that it read from its bucket at its first boot
	unconfigured string            // why it could not

	software Software // nil unless it runs on this VM

	// noticedBy has the backend services that have probed a VM with software since it joined its group. It is nil once all have.
	noticedBy map[string]bool

	left   string // the link of the group that it was last taken out of
	leftAt time.Time
}

// boot starts a VM, unless Google has no machine for it.
func (s *Sim) boot(vm *instance) error {
	if s.stockouts[path.Base(vm.MachineType)] {
		return &operationError{"ZONE_RESOURCE_POOL_EXHAUSTED",
			fmt.Sprintf("The zone '%s' does not have enough resources available to fulfill the request.", relative(vm.Zone))}
	}
	vm.Status, vm.LastStart, vm.guest.probesLeft = running, timestamp(), s.bootProbes
	if vm.guest.software != nil {
		vm.guest.probesLeft = 0
		vm.guest.software.Power(vm.Name, true)
	}
	return nil
}

// machineTrouble says why a VM passes no traffic whatever its software does.
func (s *Sim) machineTrouble(vm *instance) string {
	switch {
	case vm.Status != running:
		return "is stopped"
	case vm.guest.sick:
		return "is unhealthy"
	case s.brokenImages[base(s.disks[vm.Disks[0].Source].SourceImage)]:
		return "has an image that never boots"
	case vm.guest.unconfigured != "":
		return "booted without its configuration, as " + vm.guest.unconfigured
	case vm.guest.probesLeft > 0:
		return "is still booting"
	}
	return ""
}

// Probe is a health check of the VM of that name. Each one stands for a part of its boot time.
func (s *Sim) Probe(name string) (healthy bool) {
	s.byHand(name, func(vm *instance) {
		s.probe(vm)
		healthy = s.trouble(vm) == ""
	})
	return healthy
}

func (s *Sim) probe(vm *instance) {
	if s.bootsHeld {
		return
	}
	vm.guest.probesLeft = max(0, vm.guest.probesLeft-1)
	if vm.guest.software != nil {
		vm.guest.software.Probed(vm.Name)
	}
}

func (s *Sim) serveProbe(w http.ResponseWriter, r *http.Request) {
	if !s.Probe(path.Base(r.URL.Path)) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

// SetBootProbes makes each later boot end with the nth probe of its VM. By default that is the first.
func (s *Sim) SetBootProbes(n int) { s.locked(func() { s.bootProbes = n }) }

// HoldBoots keeps every boot from ending, until FinishBoots.
func (s *Sim) HoldBoots() { s.locked(func() { s.bootsHeld = true }) }

// FinishBoots ends every boot now, and lifts HoldBoots.
func (s *Sim) FinishBoots() {
	s.locked(func() { s.bootsHeld = false })
	s.Idle()
}

// Idle lets enough time pass for every VM to boot, unless boots are held. A sandbox calls it between commands.
func (s *Sim) Idle() {
	s.locked(func() {
		clear(s.busy)
		if s.bootsHeld {
			return
		}
		for _, vm := range s.instances {
			vm.guest.probesLeft, vm.guest.noticedBy = 0, nil
		}
		if s.software != nil {
			s.software.Idle()
		}
	})
}

// BreakImage makes an image one that Google starts, and on which PAN-OS never comes up.
func (s *Sim) BreakImage(name string) { s.locked(func() { s.brokenImages[name] = true }) }

// SetSick makes the VM of that name pass no traffic although it runs, or mends it. It reports whether there was one.
func (s *Sim) SetSick(name string, sick bool) bool {
	return s.byHand(name, func(vm *instance) { vm.guest.sick = sick })
}

// SetStockout makes every create and start of a machine type fail, as when a zone has none left, or ends that.
func (s *Sim) SetStockout(machineType string, out bool) {
	s.locked(func() { s.stockouts[machineType] = out })
}

// A Guest is a VM together with what the API does not show.
type Guest struct {
	Instance
	Trouble string // why it passes no traffic, such as "is still booting"; empty if it does
}

// Guests returns every VM, sorted by name. Looking is no probe.
func (s *Sim) Guests() []Guest {
	return copies(s, s.instances, func(vm *instance) Guest { return Guest{s.copyInstance(vm), s.trouble(vm)} })
}

func (s *Sim) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}
