package vmseries

import (
	"fmt"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file decides what a rolling run does to each firewall. It asks nobody and changes nothing.

// A turn is all that a rolling run does to one firewall.
type turn struct {
	firewall address.Object
	wanted   intent.Firewall
	peers    []address.Object // those that must carry its traffic meanwhile

	// What the plan does to it.
	goesDown, deletesVM, createsVM, retires bool

	// How it stood when the run began.
	running, hasGroup, inGroup bool
	balanced                   bool // it is behind one of the hub's load balancers
	resumed                    bool // an earlier run left its upgrade under way

	standing

	// What the run has found out.
	active      bool  // it is the member of its pair that has the traffic
	unfit       bool  // it is out of its group, and has no licence or has never served; it could not help its peers, so it does not wait for them
	unreachable bool  // the user has accepted that its VM does not answer
	err         error // what stopped it
}

// A standing is the part of a turn that decides what the next apply is given.
type standing struct {
	record     upgrade
	recorded   bool // the state is to have the record
	applied    bool // the plan's change to it is no longer held back
	membership membership
}

// A membership says how a step departs from what the config says of a VM's place in its group.
type membership int

const (
	asConfigured membership = iota
	keptOut                 // the VM is not in its group, though the config has it there
	letIn                   // the step may put the VM in its group, though the approved plan does not
	putBack                 // the old VM is in its group again, though the config names its successor
)

// turns returns one for each firewall that a rolling run would take down, bring up or carry on with.
func (s stack) turns() []*turn {
	underWay := recordedUpgrades(s.Plan.Plan, s.Intent)
	var turns []*turn
	for _, o := range s.Result.Objects {
		if o.Object.Kind != address.Firewall {
			continue
		}
		record, resumed := underWay[o.Object]
		t := s.newTurn(o, record, resumed)
		staysAndHasTurn := o.Stays() && (o.GoesDown || arrives(o) || resumed)
		retiresInPhases := t.retires && t.goesDown && t.phased()
		if staysAndHasTurn || retiresInPhases {
			turns = append(turns, t)
		}
	}
	return turns
}

func (s stack) newTurn(o guard.Object, record upgrade, resumed bool) *turn {
	vm, group := s.vm(o.Object), s.part(o.Object, address.TypeInstanceGroup)
	t := &turn{
		firewall: o.Object, wanted: upgradeSettings(s.Plan.Plan, s.Intent, o.Object), peers: o.Peers,
		goesDown: o.GoesDown, deletesVM: vm.Destroyed(), createsVM: vm.Made(), retires: !o.Stays(),
		running: running(vm), hasGroup: group.Stays(), inGroup: hasMember(group.Before(), vm.Before()),
		balanced: len(s.Intent.BalancersOf(o.Object.Key)) > 0, resumed: resumed,
	}
	if t.retires {
		t.hasGroup, t.peers = group.Exists(), s.up(o.Peers)
	}
	t.begin(record, vm.Before(), group.Exists())
	return t
}

// begin takes up the record of an earlier run, or starts one that is written with the first step.
func (t *turn) begin(record upgrade, vm tfplan.Value, groupExists bool) {
	id := vm.At("instance_id").Text()
	if t.resumed {
		record = record.caughtUp(id)
	}
	if (t.goesDown || !t.resumed) && record.VMID != id {
		record.VM, record.VMID, record.Image, record.Serial = vm.At("name").Text(), id, bootDisk(vm).At("image").Short(), ""
	}
	if !t.resumed || record.Phase == joining {
		record.InService = t.running && (t.inGroup || !groupExists)
	}
	record.AsksPANOS = record.AsksPANOS || asksPANOS(t.wanted)
	t.record, t.recorded = record, t.resumed

	isOut := t.leavesGroup() && !t.inGroup
	if isOut && t.resumed {
		t.membership, t.unfit = keptOut, !record.InService
	}
}

// phased reports whether the turn has phases, and so a record. Without them it is one apply.
func (t *turn) phased() bool {
	return t.resumed || asksForSteps(t.wanted) || t.wanted.Upgrade.Drain > 0 || t.balanced
}

// leavesGroup reports whether the firewall is out of its instance group while its VM changes. A member of
// a pair never is, since it must get traffic whenever it becomes active.
func (t *turn) leavesGroup() bool { return t.phased() && t.hasGroup && !t.wanted.HA }

// drained reports whether an earlier run has waited out the drain, and nothing has put the firewall back since.
func (t *turn) drained() bool {
	return t.resumed && !t.inGroup && (t.record.Phase == deactivating || t.record.Phase == booting)
}

// lostItsCheck reports whether health.panos has left the config while a new VM has yet to pass it.
func (t *turn) lostItsCheck() bool {
	awaitsNewVM := !t.retires && t.record.Phase != joining && (t.deletesVM || !t.record.InService)
	return awaitsNewVM && t.record.AsksPANOS && !asksPANOS(t.wanted)
}

// held reports whether a step must leave the firewall's VM as it is.
func (t *turn) held() bool { return t.goesDown && !t.applied }

// comesBack reports whether the firewall goes down and returns, as in a redeploy or a restart.
func (t *turn) comesBack() bool { return t.goesDown && !t.retires }

func (t *turn) hasLicenseKey() bool { return t.wanted.Upgrade.LicenseKeySecret != "" }

// A step is one part of a turn.
type step int

// The steps, in the order in which they are taken.
const (
	checkPeers step = iota
	suspend
	drain
	deactivate // after upgrade.before
	applyChange
	awaitReady
	runAfter
	join
	awaitBalancers
)

// steps returns those that the turn has to take. Call it before the first.
func (t *turn) steps() []step {
	stays := !t.retires
	boots := t.goesDown || !t.resumed || t.record.Phase == booting
	taken := [...]bool{
		checkPeers:     t.goesDown,
		suspend:        t.goesDown && t.running && t.wanted.HA,
		drain:          t.goesDown && t.running && t.leavesGroup() && !t.drained(),
		deactivate:     t.deletesVM && (len(t.wanted.Upgrade.Before) > 0 || t.hasLicenseKey()),
		applyChange:    true, // even if the firewall has no change: the plan's others may mend what stopped the last run
		awaitReady:     stays,
		runAfter:       stays && boots && len(t.wanted.Upgrade.After) > 0,
		join:           stays && t.leavesGroup() && (t.goesDown || !t.inGroup),
		awaitBalancers: stays && t.leavesGroup() && t.balanced,
	}
	var steps []step
	for i, isTaken := range taken {
		if isTaken {
			steps = append(steps, step(i))
		}
	}
	return steps
}

// drainTime is upgrade.drain, plus the time by which Google may overrun the draining timeout, which is up to a minute.
func (t *turn) drainTime() time.Duration {
	return t.wanted.Upgrade.Drain + min(t.wanted.Upgrade.Drain, time.Minute)
}

// inWords returns the steps as a plan lists them.
func (t *turn) inWords() (words []string) {
	say := func(applies bool, text string) {
		if applies {
			words = append(words, text)
		}
	}
	for _, next := range t.steps() {
		switch next {
		case checkPeers:
			say(len(t.peers) > 0, "check its peers")
		case suspend:
			say(true, "suspend it if it is active")
		case drain:
			say(true, fmt.Sprintf("take it out of its group and wait %s", t.drainTime()))
		case deactivate:
			say(len(t.wanted.Upgrade.Before) > 0, "run upgrade.before")
			say(t.hasLicenseKey(), "deactivate its licence")
		case applyChange:
			say(t.goesDown || t.createsVM, t.change().verb+" its VM")
		case awaitReady:
			say(t.wanted.Health != nil, "wait until it is ready")
		case runAfter:
			say(true, "run upgrade.after")
		case join:
			say(true, "put it in its group")
		case awaitBalancers:
			say(true, "wait until the load balancers find it healthy")
		}
	}
	return words
}

// change says what the plan does to the firewall's VM.
func (t *turn) change() (words struct{ verb, doing string }) {
	switch {
	case t.retires:
		words.verb, words.doing = "delete", "deleting"
	case t.deletesVM:
		words.verb, words.doing = "replace", "replacing"
	case t.createsVM:
		words.verb, words.doing = "create", "creating"
	case t.goesDown:
		words.verb, words.doing = "update", "updating"
	default:
		words.verb, words.doing = "keep", "resuming"
	}
	return words
}

// A course is what becomes of a turn once it has failed, or another that is taken with it has.
type course int

const (
	stayPut course = iota // it is left as it is, for a person or the next run
	goBack                // it is unharmed, and gets its traffic again
	carryOn               // the only way back into service is forward
)

// isUnharmed reports whether a turn that has begun could be undone: the VM that had the traffic is unchanged, and has its licence.
func (t *turn) isUnharmed() bool {
	return t.held() && t.recorded && t.record.InService && !t.record.Delicensed
}

// courseAfterFailure takes the last step that the turn's round has tried.
func (t *turn) courseAfterFailure(done step) course {
	switch {
	case t.isUnharmed():
		return goBack
	case t.err != nil, t.retires && !t.applied:
		return stayPut
	case t.applied, t.record.Delicensed && done >= deactivate:
		return carryOn
	default:
		return stayPut
	}
}

// takeTogether returns the first turns of a queue, up to a limit, of which no two are peers.
func takeTogether(queue []*turn, limit int) []*turn {
	var together []*turn
	for i, next := range queue {
		// A firewall does not overtake a peer, even one that has to wait itself.
		followsPeer := slices.ContainsFunc(queue[:i], func(earlier *turn) bool { return slices.Contains(next.peers, earlier.firewall) })
		if len(together) < limit && !followsPeer {
			together = append(together, next)
		}
	}
	return together
}

func firewallsOf(turns []*turn) []address.Object {
	firewalls := make([]address.Object, len(turns))
	for i, t := range turns {
		firewalls[i] = t.firewall
	}
	return firewalls
}
