package vmseries

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/rollout"
)

// This file carries out the steps of a turn. Those for peers, pairs and licences have files of their own.

// take has some turns take one step.
func (r *roll) take(ctx context.Context, next step, turns []*turn) error {
	switch next {
	case checkPeers:
		return r.checkPeers(ctx, turns)
	case suspend:
		return r.suspend(ctx, guard.Where(turns, func(t *turn) bool { return t.active }))
	case drain:
		return r.drain(ctx, turns)
	case deactivate:
		return r.deactivate(ctx, turns)
	case applyChange:
		return r.applyChange(ctx, turns)
	case awaitReady:
		return r.sideBySide(ctx, turns, func(v visit, ctx context.Context) error { return v.awaitReady(ctx, "booting") })
	case runAfter:
		return r.sideBySide(ctx, turns, visit.runAfter)
	case join:
		return r.join(ctx, turns)
	default:
		return r.sideBySide(ctx, turns, visit.awaitBalancers)
	}
}

// A visit is the work on one turn between two applies. It may run beside the visits of other turns.
type visit struct {
	*turn
	site site
}

// own returns the way to reach and check the turn's own firewall.
func (v visit) own() (health.Firewall, error) { return v.site.firewall(v.firewall, v.wanted.Health) }

func (v visit) tell(phase, detail string) { v.site.tellTurn(v.turn, phase, detail) }

func (s stack) tellTurn(t *turn, phase, detail string) {
	if t.phased() {
		s.Tell(rollout.Turn{Object: t.firewall, Phase: phase, Detail: s.Dir.Redact(detail)})
	}
}

// await returns once the firewalls pass a test. If the turn has phases, the wait is shown as the given one.
func (v visit) await(ctx context.Context, phase string, firewalls []health.Firewall, try func(health.Firewall, context.Context) error) error {
	if !v.phased() {
		return v.site.awaitLocated(ctx, firewalls, try)
	}
	v.tell(phase, "")
	return health.Await(ctx, firewalls, try, func(f health.Firewall, cause error) {
		v.tell(phase, fmt.Sprintf("%s: %s", f.Instance, cause))
	})
}

func (r *roll) drain(ctx context.Context, turns []*turn) error {
	leave := func(t *turn) {
		r.tellTurn(t, "leaving its group", "")
		t.enter(draining)
		t.membership = keptOut
	}
	if err := r.write(turns, leave, func() error { return r.applyStep(ctx, turns) }); err != nil {
		return err
	}
	untilOneFails, endAll := context.WithCancel(ctx)
	defer endAll() // a firewall that must go back does not wait for the others
	return r.sideBySide(ctx, turns, func(v visit, _ context.Context) error {
		err := v.drain(untilOneFails)
		if err != nil {
			endAll()
		}
		return err
	})
}

// peerFailures is how many tries in a row the peers must fail to end a drain.
const peerFailures = 3

// drain waits for the whole time whatever the firewall says of its sessions, since probes keep those above zero.
// It ends early with an error if the peers keep failing while the firewall itself works, since it is then needed again.
func (v visit) drain(ctx context.Context) error {
	f, err := v.own()
	if err != nil {
		return err
	}
	peers, err := v.locatePeers()
	if err != nil {
		return err
	}
	v.tell("draining", "for "+v.drainTime().String())
	ctx, cancel := context.WithTimeout(ctx, v.drainTime())
	defer cancel()
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(f.Check.Interval):
		}
		if err := v.allServe(ctx, peers); err == nil {
			failures = 0
		} else if failures++; failures >= peerFailures && v.couldServeAgain(ctx, f) && ctx.Err() == nil {
			return err
		}
		if f.API == nil {
			continue
		}
		if sessions, err := f.API.Sessions(ctx); err == nil {
			v.tell("draining", fmt.Sprintf("for %s, with %d sessions left", v.drainTime(), sessions.Active))
		}
	}
}

// couldServeAgain reports whether a firewall that is out of its group would be of use if it were put back.
func (v visit) couldServeAgain(ctx context.Context, own health.Firewall) bool {
	return !v.unfit && works(own, ctx) == nil
}

func (r *roll) applyChange(ctx context.Context, turns []*turn) error {
	release := func(t *turn) {
		detail := ""
		if t.deletesVM {
			detail = t.record.oldVM()
		}
		r.tellTurn(t, t.change().doing, detail)
		switch {
		case t.retires && !t.recorded:
			t.enter(draining)
		case t.retires: // the record must outlast the VM, in case the deletion fails
		case t.goesDown, !t.resumed:
			t.enter(booting)
		}
		t.applied = true
		if t.leavesGroup() && (t.goesDown || !t.inGroup) {
			t.membership = keptOut
		}
	}
	if slices.ContainsFunc(turns, (*turn).comesBack) {
		return r.write(turns, release, func() error { return r.applyStep(ctx, turns) })
	}
	return r.write(turns, release, func() error { return r.stage(ctx) })
}

func (v visit) awaitReady(ctx context.Context, phase string) error {
	f, err := v.own()
	switch {
	case err != nil:
		return err
	case !v.running && !v.createsVM:
		return fmt.Errorf("%s is not running; start its VM %s", v.firewall, f.Instance)
	case v.wanted.Health == nil:
		return nil
	}
	f.NeedsPanorama = v.record.Panorama
	return v.await(ctx, phase, []health.Firewall{f}, v.isReady)
}

// isReady tries the firewall's check. It also requires a new VM to run its image's version, and a member of a pair to have rejoined it.
func (v visit) isReady(f health.Firewall, ctx context.Context) error {
	if err := f.Try(ctx); err != nil || f.API == nil {
		return err
	}
	if f.ID != v.record.VMID { // an older VM may have been upgraded from within
		system, err := f.API.System(ctx)
		if err != nil {
			return err
		}
		if err := system.Runs(f.Image); err != nil {
			return err
		}
	}
	if v.wanted.HA {
		return v.rejoinPair(ctx, f)
	}
	return nil
}

// runAfter waits for the firewall again, since the command may have begun a commit or a restart.
func (v visit) runAfter(ctx context.Context) error {
	if err := v.runCommand(ctx, "upgrade.after", v.wanted.Upgrade.After); err != nil {
		return err
	}
	return v.awaitReady(ctx, "running upgrade.after")
}

func (v visit) runCommand(ctx context.Context, key string, command []string) error {
	f, err := v.own()
	if err != nil {
		return err
	}
	v.tell("running "+key, "")
	bounded, cancel := context.WithTimeout(ctx, f.Check.Timeout)
	defer cancel()
	if err := f.Run(bounded, command, "STANDPAT_OLD_SERIAL="+v.record.Serial); err != nil {
		cause := err.Error()
		for _, ofACheck := range []error{health.ErrNoAnswer, health.ErrBroken} { // here every failure counts the same
			cause = strings.TrimPrefix(cause, ofACheck.Error()+": ")
		}
		return fmt.Errorf("%s: %s failed: %s", v.firewall, key, cause)
	}
	return nil
}

func (r *roll) join(ctx context.Context, turns []*turn) error {
	enter := func(t *turn) {
		r.tellTurn(t, "joining its group", "")
		t.enter(joining)
		t.membership, t.record.Delicensed = letIn, false
	}
	if err := r.write(turns, enter, func() error { return r.applyStep(ctx, turns) }); err != nil {
		return err
	}
	for _, t := range turns {
		t.membership = asConfigured
	}
	return nil
}

func (v visit) awaitBalancers(ctx context.Context) error {
	f, err := v.own()
	if err != nil {
		return err
	}
	return v.await(ctx, "waiting for the load balancers", []health.Firewall{f}, health.Firewall.Serving)
}

// takeBack undoes turns that have stopped before doing any harm. Each firewall that passes its check gets its traffic again.
func (r *roll) takeBack(ctx context.Context, turns []*turn) error {
	unfit := r.sideBySide(ctx, turns, visit.prepareToGoBack)
	turns = guard.Where(turns, func(t *turn) bool { return t.err == nil })
	if len(turns) == 0 {
		return unfit
	}
	undo := func(t *turn) {
		t.recorded = false
		if t.membership == keptOut && r.part(t.firewall, address.TypeInstanceGroup).Exists() {
			t.membership = putBack
		}
	}
	return errors.Join(unfit, r.write(turns, undo, func() error { return r.applyDetour(ctx) }))
}

func (v visit) prepareToGoBack(ctx context.Context) error {
	f, err := v.own()
	if err != nil {
		return err
	}
	v.tell("going back into service", "")
	if v.record.Suspended && f.API != nil {
		err = f.API.Resume(ctx)
	}
	if err == nil {
		err = works(f, ctx)
	}
	if err != nil {
		return fmt.Errorf("%s cannot go back into service: %w", v.firewall, err)
	}
	return nil
}
