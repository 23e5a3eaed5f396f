package vmseries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
	"github.com/standpat/standpat/internal/tf"
)

// answers reports whether the VM that the firewall had when the run began is there to be asked.
func (t *turn) answers(own health.Firewall) bool {
	return own.API != nil && t.running && !t.unreachable
}

// learnOfOldVM records the VM's serial and whether it is connected to Panorama, which cannot be asked once it
// has gone. It also installs the licensing key, now that a failure still costs nothing. A VM that does not
// answer stops the turn only if its licence is to be deactivated.
func (v visit) learnOfOldVM(ctx context.Context, own health.Firewall) error {
	if !v.answers(own) {
		return nil
	}
	deactivates := v.deletesVM && v.hasLicenseKey()
	system, err := own.API.System(ctx)
	if err != nil && deactivates {
		system, err = v.awaitSystem(ctx, checking, own, func(xmlapi.System) error { return nil })
		if err != nil {
			return fmt.Errorf("cannot tell whether %s has a licence: %w. If it will not answer again, stop its VM, and the next run offers to go on without that", v.firewall, err)
		}
	}
	if err != nil {
		return nil
	}
	if !system.Licensed {
		v.unfit = v.leavesGroup() && !v.inGroup
		return nil
	}
	v.record.Serial = system.Serial
	connected, err := own.API.PanoramaConnected(ctx)
	v.record.Panorama = v.record.Panorama || connected
	if err == nil && deactivates {
		err = v.installLicenseKey(ctx, own)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", v.firewall, err)
	}
	return nil
}

func (v visit) installLicenseKey(ctx context.Context, own health.Firewall) error {
	key, err := v.site.Options.Tool.Secret(v.wanted.Upgrade.LicenseKeySecret)
	if err == nil {
		err = own.API.SetLicenseKey(ctx, key)
	}
	if err != nil {
		return fmt.Errorf("the licensing key was not installed: %w", err)
	}
	return nil
}

// awaitSystem asks PAN-OS about itself until the answer passes a test, which may take a restart. At the timeout it returns the last failure.
func (v visit) awaitSystem(ctx context.Context, phase string, own health.Firewall, test func(xmlapi.System) error) (system xmlapi.System, last error) {
	own.Check.StableFor = 0
	err := v.await(ctx, phase, []health.Firewall{own}, func(f health.Firewall, ctx context.Context) error {
		if system, last = f.API.System(ctx); last == nil {
			last = test(system)
		}
		return last
	})
	if err != nil {
		return system, fmt.Errorf("after %s, %w", own.Check.Timeout, cmp.Or(last, err))
	}
	return system, nil
}

// deactivate first records that the licence may be gone, so that no later run takes the firewall for unharmed.
func (r *roll) deactivate(ctx context.Context, turns []*turn) error {
	intend := func(t *turn) {
		t.enter(deactivating)
		t.record.Delicensed = true
	}
	if err := r.write(turns, intend, func() error { return r.applyStep(ctx, turns) }); err != nil {
		return err
	}
	hasBefore := func(t *turn) bool { return len(t.wanted.Upgrade.Before) > 0 }
	failed := r.sideBySide(ctx, guard.Where(turns, hasBefore), visit.runBefore)
	if ctx.Err() != nil {
		return tf.ErrInterrupted
	}
	turns = guard.Where(turns, func(t *turn) bool { return t.err == nil })
	if slices.ContainsFunc(turns, func(t *turn) bool { return hasBefore(t) && t.hasLicenseKey() }) {
		// The command may have run for long. If another run has put the firewall back meanwhile, this plan shows it.
		if _, err := r.NextDetour(ctx); err != nil {
			return errors.Join(failed, stop(turns, err))
		}
	}
	return errors.Join(failed, r.sideBySide(ctx, turns, visit.deactivate))
}

func (v visit) runBefore(ctx context.Context) error {
	own, err := v.own()
	if err != nil {
		return err
	}
	if err = v.runCommand(ctx, "upgrade.before", v.wanted.Upgrade.Before); err != nil {
		v.noteIfStillLicensed(ctx, own) // the command may be one that deactivates
	}
	return err
}

func (v visit) deactivate(ctx context.Context) error {
	own, err := v.own()
	if err != nil {
		return err
	}
	if len(v.wanted.Upgrade.Before) > 0 && !v.unfit { // the last look at the peers is as old as the command
		peers, err := v.locatePeers()
		if err := cmp.Or(err, v.allServe(ctx, peers)); err != nil {
			v.noteIfStillLicensed(ctx, own)
			return err
		}
	}
	if !v.hasLicenseKey() || !v.answers(own) {
		return nil
	}
	if err := v.returnLicence(ctx, own); err != nil {
		return err
	}
	v.unfit = v.leavesGroup()
	return nil
}

// returnLicence deactivates the licence, and waits until PAN-OS says that it has none. The reply to the request itself does not prove that.
func (v visit) returnLicence(ctx context.Context, own health.Firewall) error {
	const phase = "deactivating its licence"
	v.tell(phase, v.record.oldVM())
	system, err := v.awaitSystem(ctx, phase, own, func(xmlapi.System) error { return nil })
	if err == nil && system.Licensed {
		if refusal := own.API.Deactivate(ctx); refusal != nil && !errors.Is(refusal, xmlapi.ErrUnclear) {
			v.noteIfStillLicensed(ctx, own)
			return fmt.Errorf("the licence of %s was not deactivated: %w; check the licensing key, and the firewall's way to the licence server", v.firewall, refusal)
		}
		_, err = v.awaitSystem(ctx, phase, own, func(now xmlapi.System) error {
			if now.Licensed {
				return errors.New("it still has one")
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether the licence of %s was deactivated: %w. So %s is kept", v.firewall, err, v.record.oldVM())
	}
	return nil
}

func (v visit) noteIfStillLicensed(ctx context.Context, own health.Firewall) {
	if v.answers(own) {
		system, err := own.API.System(ctx)
		v.record.Delicensed = err != nil || !system.Licensed
	}
}
