package panos

import (
	"fmt"
	"time"
)

// A stage is a part of a boot.
type stage int

const (
	silent       stage = iota
	webOnly            // the login page answers, and the API does not
	starting           // the API answers, and the chassis is not ready
	committing         // the auto-commit runs
	up                 // probes pass
	justLicensed       // nothing shows that a restart is about to come
)

// repeats is how often a stage gives one answer before it ends. It is enough for a whole check to pass
// just before the restart, and too little for two.
func (st stage) repeats() int {
	switch st {
	case justLicensed:
		return 3
	case silent, webOnly:
		return 1
	}
	return 2
}

type firewall struct {
	name, address, version string
	panorama               string // the server that its metadata names

	expiredAuthKey, badConfig, neverBoots bool
	stopped                               bool
	silentUntil                           time.Time

	stages []stage        // the present one and those to come; the last one lasts
	asks   map[string]int // in the present stage

	getsLicense bool   // in its next boot, as bootstrapping happens only once
	serial      string // empty without a licence
	licenseKey  string

	keys          map[string]bool // of the API
	refusedLogins int

	ha       string
	syncAsks int    // until a passive member has its peer's connections
	succeeds string // the peer whose connections it had when it became active
}

func (f *firewall) stage() stage   { return f.stages[0] }
func (f *firewall) licensed() bool { return f.serial != "" }

func (f *firewall) ready() bool {
	return f.stage() == up && len(f.stages) == 1 && f.licensed() && !f.badConfig
}

func (s *Sim) restart(f *firewall) {
	switch {
	case f.stopped:
		f.stages = []stage{silent}
	case f.neverBoots:
		f.stages = []stage{silent, webOnly}
	case f.getsLicense:
		f.stages = []stage{silent, webOnly, starting, committing, up, justLicensed, silent, webOnly, committing, up}
	default:
		f.stages = []stage{silent, webOnly, starting, committing, up}
	}
	f.asks, f.keys, f.ha = map[string]int{}, map[string]bool{}, ""
	s.elect()
}

// asked is told of each question once it has been answered.
func (s *Sim) asked(f *firewall, question string) {
	if len(f.stages) == 1 || time.Now().Before(f.silentUntil) {
		return
	}
	if f.asks[question]++; f.asks[question] >= f.stage().repeats() {
		s.advance(f)
		s.elect()
	}
}

func (s *Sim) advance(f *firewall) {
	f.stages, f.asks = f.stages[1:], map[string]int{}
	switch {
	case f.stage() == justLicensed:
		s.counter++
		f.serial, f.getsLicense = fmt.Sprintf("0079540%08d", s.counter), false
		s.event(f, "licensed")
	case f.stage() == silent:
		clear(f.keys)
		s.event(f, "restarts")
	case f.ready():
		s.event(f, "ready")
	}
}

func (s *Sim) event(f *firewall, what string) { s.journal.Event(Service, f.name+"/"+what, "") }
