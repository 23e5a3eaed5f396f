package vmseries

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// bootTime is how long PAN-OS may take to boot, get its licence and commit its policy.
const bootTime = 20 * time.Minute

// foresee adds what an apply would stop at, as far as that shows without running a check.
func (s stack) foresee() {
	for _, refusal := range s.turnsWithUncheckedPeers() {
		s.Result.Notes = append(s.Result.Notes, refusal.Cause+" An apply will ask, or refuse if it is unattended.")
	}
	s.vetBootingPeers()
}

// vet adds the refusals that turn on health, which no plan shows.
func (s stack) vet(ctx context.Context) error {
	if err := s.checkSecrets(); err != nil {
		return err
	}
	if s.Options.Ask == nil {
		for _, refusal := range s.turnsWithUncheckedPeers() {
			s.Result.Refuse(refusal)
		}
	}
	s.vetBootingPeers()
	for _, o := range s.Result.Objects {
		var err error
		switch {
		case o.Object.Kind != address.Firewall, !o.GoesDown, o.Stopped:
		case !o.Stays():
			err = s.vetRetirement(ctx, o.Object)
		case s.Options.Rolling: // it waits for the peers at each step, and for this one when it is too late to find the check broken
			_, err = s.failing(ctx, []address.Object{o.Object})
		default:
			err = s.vetOutage(ctx, o.Object)
		}
		if err != nil {
			return err
		}
	}
	return s.vetTurns(ctx)
}

// turnsWithUncheckedPeers returns a refusal for each turn at which only a person could tell the peers' health.
func (s stack) turnsWithUncheckedPeers() []guard.Refusal {
	var refusals []guard.Refusal
	for _, firewall := range s.goingInTurn() {
		if unchecked := s.unchecked(s.peers(firewall)); len(unchecked) > 0 {
			refusals = append(refusals, guard.Refusal{
				Kind:    uncheckedPeer,
				Objects: []string{firewall.String()},
				Cause:   fmt.Sprintf("%s may go down only while its peers are healthy, and there is no health check for %s.", firewall, prose.And(unchecked)),
				Remedy: fmt.Sprintf("Give the fleet %s a health check, or run this on a terminal without --auto-approve, to be asked.",
					cmp.Or(s.Result.Find(firewall).Fleet, "with no name")),
			})
		}
	}
	return refusals
}

// vetBootingPeers stands in for a missing health check, in a run that asks nobody about the peers.
func (s stack) vetBootingPeers() {
	for _, o := range s.Result.Objects {
		if !o.GoesDown || o.Down || s.Options.Rolling && o.Stays() {
			continue
		}
		for _, peer := range s.unchecked(s.up(o.Peers)) {
			if !s.mayStillBoot(peer, o.Object) {
				continue
			}
			s.Result.RefuseIfProtected(o.Address, guard.Refusal{
				Kind:    unconfirmedPeer,
				Objects: []string{o.Address},
				Cause:   fmt.Sprintf("%s would go down while %s may still be booting: its VM is less than %.0f minutes old, and it has no health check.", o.Address, peer, bootTime.Minutes()),
				Remedy:  fmt.Sprintf("Make sure that traffic passes through %s, or give the fleet a health check.", peer),
			}, s.vm(o.Object).Identity(), s.vm(peer).Identity())
		}
	}
}

// mayStillBoot reports whether a peer's VM is so new that it may not be up though the firewall is.
func (s stack) mayStillBoot(peer, firewall address.Object) bool {
	return time.Since(created(s.vm(peer))) < bootTime && s.isNewer(peer, firewall)
}

func created(vm *tfplan.Resource) time.Time {
	at, _ := time.Parse(time.RFC3339, vm.Before().At("creation_timestamp").Text()) // or else it is old
	return at
}

// isNewer reports whether a peer's VM was made by a later apply than the firewall's.
func (s stack) isNewer(peer, firewall address.Object) bool {
	theirs, own := s.vm(peer), s.vm(firewall)
	theirRecord, _ := recordOf(theirs)
	ownRecord, _ := recordOf(own)
	younger := created(theirs).Sub(created(own))
	ofOneApply := younger < time.Minute && theirRecord.Suffix == ownRecord.Suffix
	return younger > 0 && !ofOneApply
}

// vetOutage keeps an apply without steps from taking down a healthy firewall while its peer is not.
// A rollout that stopped at an unhealthy firewall leaves just such a plan.
func (s stack) vetOutage(ctx context.Context, firewall address.Object) error {
	own, err := s.failing(ctx, []address.Object{firewall})
	if err != nil {
		return err
	}
	peers := s.up(s.peers(firewall))
	sick, err := s.failing(ctx, peers)
	if err != nil || len(sick) == 0 {
		return err
	}
	newer := guard.Where(sick, func(f failure) bool { return s.isNewer(f.firewall, firewall) })
	switch somePeerPasses := len(sick) < len(peers)-len(s.unchecked(peers)); {
	case len(own) == 0:
		s.Result.Refuse(guard.Refusal{
			Kind:    unhealthyPeer,
			Objects: []string{firewall.String()},
			Cause:   fmt.Sprintf("%s would go down while %s.", firewall, prose.And(sick)),
			Remedy:  "Mend what is unhealthy, or give it a new redeploy suffix too. To take them in a safe order, run:",
			Command: rollCommand,
		})
	case somePeerPasses:
		s.Result.Notes = append(s.Result.Notes, fmt.Sprintf("%s. Nor does %s, so it may go down.", prose.And(sick), firewall))
	case !slices.ContainsFunc(slices.Concat(own, sick), failure.answered):
		return fmt.Errorf("cannot tell whether %s may go down, because no firewall of its fleet answers from here: %s. "+
			"Run this where the firewalls can be reached. If they are all down, stop the VM %s first, and then it may be redeployed",
			firewall, prose.And(sick), s.vm(firewall).Before().At("name"))
	case len(newer) == len(sick): // as after a rollout that stopped, where this is the one that still works
		return fmt.Errorf("cannot tell whether %s may go down, because it fails its check, and so does every peer that was built after it: %s. "+
			"If the check is at fault, %[1]s may carry all the traffic. Mend the check, or redeploy only %[3]s first. "+
			"If they are all down, stop the VM %[4]s, and then it may be redeployed",
			firewall, prose.And(sick), newer[0].firewall, s.vm(firewall).Before().At("name"))
	default: // a fleet that is unhealthy as a whole must be mended somehow
		s.Result.RefuseIfProtected(firewall.String(), guard.Refusal{
			Kind:    unconfirmedPeer,
			Objects: []string{firewall.String()},
			Cause:   fmt.Sprintf("%s. Nor does %s, which would go down, so either the whole fleet or the check is at fault.", prose.And(sick), firewall),
			Remedy:  fmt.Sprintf("Make sure that %s carries no traffic.", firewall),
		}, s.vm(firewall).Identity())
	}
	return nil
}

// vetRetirement keeps a firewall of a fleet that stays from being deleted unless a peer passes its
// check. If no peer is even up, the guard has said so.
func (s stack) vetRetirement(ctx context.Context, firewall address.Object) error {
	peers := s.up(s.peers(firewall))
	sick, err := s.failing(ctx, peers)
	if err == nil && len(sick) > 0 && len(sick) == len(peers) {
		s.Result.Refuse(lastOfItsFleet(s.Result, firewall.String(), prose.And(sick)), s.vm(firewall).Identity())
	}
	return err
}

func (s stack) up(firewalls []address.Object) []address.Object {
	return guard.Where(firewalls, func(o address.Object) bool { return !s.Result.Find(o).Down })
}
