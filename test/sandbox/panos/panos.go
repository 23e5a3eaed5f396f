// Package panos simulates PAN-OS on the VMs of the Compute Engine simulator: its boot, its licence, an
// active/passive pair, and the XML API over TLS. Its replies follow the vendor's API guide and the
// fixtures of public clients. None was recorded from a firewall, and the order of a boot is inferred.
//
// A new VM's web page answers before its API does, and its probes pass before it has a licence. Once
// licensed it looks ready for a moment, and then restarts. No clock measures a boot: each stage lasts
// until the firewall has been asked the same thing a few times, or until the command ends.
//
// A call is in the journal as VM/OPERATION. The writes are set-license-key, deactivate, suspend and
// functional. The reads are keygen, and commands such as "show system info".
package panos

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// Service is the simulator's name in the journal.
const Service = "panos"

// The administrator of every firewall, and the support portal's licensing API key. The password has what a
// form must escape.
const (
	User       = "standpat"
	Password   = "pw-Zq7&x=+%41 <k>"
	LicenseKey = "licensing-key-9f3a61c07be2"
)

// A Fault is something that goes wrong for as long as it is set.
type Fault int

const (
	WrongPassword       Fault = iota // every login is refused
	UnclearDeactivation              // the licence is deactivated, and the connection drops without a reply
	LostDeactivation                 // the connection drops, and the licence stays
	RefusedDeactivation              // the reply is an error, and the licence stays
	Preemption                       // the members of a pair say that preemption is on
	BrokenSync                       // the members of a pair do not share their connections

	// These stay with each VM that is made while they are set.
	ExpiredAuthKey // it never connects to Panorama, and gets no licence unless its metadata has authcodes
	FailedCommit   // it gets its licence and passes probes, with no policy
	NeverBoots     // its web page answers, and nothing else
)

// Credits are counted in licences.
type Credits struct {
	InUse int
	Lost  int // with VMs that were deleted while licensed
}

// A State is what a test can see of one firewall.
type State struct {
	Serial, Version string
	HA              string // empty outside a pair
	Licensed        bool
	Ready           bool // it has a policy and a licence, and no restart ahead
	RefusedLogins   int
}

// A Sim is a [compute.Software], and safe for concurrent use.
type Sim struct {
	journal *journal.Journal

	mu        sync.Mutex
	firewalls map[string]*firewall // by the name of the VM
	pairs     [][2]string
	leaders   map[[2]string]string // the VM of each pair that was last active
	faults    map[Fault]bool
	bootTime  time.Duration
	lost      int
	counter   int // of serials and keys

	addresses []string
	server    *http.Server
}

// New returns a simulator that runs on no VM until [Sim.Listen].
func New(j *journal.Journal) *Sim {
	return &Sim{journal: j, firewalls: map[string]*firewall{}, leaders: map[[2]string]string{}, faults: map[Fault]bool{}}
}

// SetFault starts or ends a fault.
func (s *Sim) SetFault(f Fault, on bool) { s.locked(func() { s.faults[f] = on }) }

// SetBootTime keeps each later VM silent for that long on the real clock, unless the command ends first.
func (s *Sim) SetBootTime(d time.Duration) { s.locked(func() { s.bootTime = d }) }

// Credits counts the licences.
func (s *Sim) Credits() (c Credits) {
	s.locked(func() {
		c.Lost = s.lost
		for _, f := range s.firewalls {
			if f.licensed() {
				c.InUse++
			}
		}
	})
	return c
}

// Firewall returns the state of the VM of that name, which is zero if PAN-OS does not run on one.
func (s *Sim) Firewall(vm string) (state State) {
	s.locked(func() {
		if f := s.firewalls[vm]; f != nil {
			state = State{Serial: f.serial, Version: f.version, HA: f.ha, Licensed: f.licensed(), Ready: f.ready(), RefusedLogins: f.refusedLogins}
		}
	})
	return state
}

// Install takes a VM that has one of the addresses on which the simulator listens.
func (s *Sim) Install(vm compute.Guest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(vm.PrivateIPs, func(ip string) bool { return slices.Contains(s.addresses, ip) })
	if i < 0 {
		return false
	}
	f := &firewall{
		name: vm.Name, address: vm.PrivateIPs[i], version: versionOf(vm.Image),
		panorama: vm.Metadata["panorama-server"], expiredAuthKey: s.faults[ExpiredAuthKey], badConfig: s.faults[FailedCommit],
		neverBoots: s.faults[NeverBoots] || vm.Trouble != "", silentUntil: time.Now().Add(s.bootTime),
	}
	f.getsLicense = !f.expiredAuthKey || vm.Metadata["authcodes"] != ""
	s.firewalls[vm.Name] = f
	s.restart(f)
	return true
}

var imageVersion = regexp.MustCompile(`-(1\d|\d)(\d)(\d+)(h\d+)?$`)

// versionOf reads 10.2.10-h9 from an image that ends in 10210h9.
func versionOf(image string) string {
	parts := imageVersion.FindStringSubmatch(image)
	if parts == nil {
		return "11.1.0"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s.%s.%s-%s", parts[1], parts[2], parts[3], parts[4]), "-")
}

// Power starts or stops a VM, which keeps its licence.
func (s *Sim) Power(vm string, on bool) {
	s.locked(func() {
		f := s.firewalls[vm]
		f.stopped = !on
		s.restart(f)
	})
}

// Delete loses the credits of a VM that still has its licence.
func (s *Sim) Delete(vm string) {
	s.locked(func() {
		if s.firewalls[vm].licensed() {
			s.lost++
		}
		delete(s.firewalls, vm)
		s.elect()
	})
}

// Probed lets a part of a boot pass.
func (s *Sim) Probed(vm string) { s.locked(func() { s.asked(s.firewalls[vm], "probe") }) }

// Idle lets every boot end.
func (s *Sim) Idle() {
	s.locked(func() {
		for _, f := range s.firewalls {
			for f.silentUntil = (time.Time{}); len(f.stages) > 1; {
				s.advance(f)
			}
			f.syncAsks = 0
		}
		s.elect()
	})
}

// Condition says what a firewall does with packets.
func (s *Sim) Condition(vm string) compute.Condition {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f := s.firewalls[vm]; {
	case f.stage() < up:
		return compute.Condition{Trouble: "is still booting"}
	case f.ha != "" && f.ha != active:
		return compute.Condition{Trouble: "is " + f.ha + " in its pair"}
	case f.badConfig:
		return compute.Condition{Trouble: "has no policy", AnswersProbes: true}
	case !f.licensed():
		return compute.Condition{Trouble: "has no licence", AnswersProbes: true}
	default:
		return compute.Condition{AnswersProbes: true, Succeeds: f.succeeds}
	}
}

func (s *Sim) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}
