package history

import "maps"

// A platform is what can happen on one cloud, and what must hold there.
type platform struct {
	name   string // of its stack and its section of the config, unless only standpat applies it
	config string // the environment at the start, unless prepare writes it

	requests changes // the edits that the platform is about, which are drawn most often
	edits    changes
	byHand   changes // what someone does in the cloud's console
	troubles changes // faults of the cloud, and mistakes in the config, which last until mend

	needGuard    []string // the changes whose harm plain Terraform cannot see
	onlyStandpat bool     // plain Terraform takes none of the steps that it is about
	otherRun     string   // the step that is drawn as often as apply
	writes       int      // about how many a busy run makes

	prepare func(*site) // makes what the config expects to find; may be nil
	mend    func(*site) // ends every trouble
	settle  func(*site) // waits until the cloud is at rest; may be nil

	// observe is called before each run. It returns the outages that the operator has asked for or
	// agreed to, and a check for when the run is over, which says what went wrong or returns "".
	observe func(*site, run) (allowed []string, check func() string)

	// amiss says in what the cloud does not do what the config says, or returns "".
	amiss func(*site) string
}

// changes are steps that run no command, by their names.
type changes map[string]func(*site)

var platforms = map[string]*platform{firewalls.name: &firewalls, hub.name: &hub, services.name: &services, policies.name: &policies}

func (p *platform) change(name string) (change func(*site), ok bool) {
	all := changes{}
	for _, some := range []changes{p.requests, p.edits, p.byHand, p.troubles} {
		maps.Copy(all, some)
	}
	change, ok = all[name]
	return change, ok
}
