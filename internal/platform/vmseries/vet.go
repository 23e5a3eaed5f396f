package vmseries

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

// foresee notes the firewalls at which an unattended rollout would be refused. It runs no check.
func (s stack) foresee() {
	for _, refusal := range s.turnsWithUncheckedPeers() {
		s.Result.Notes = append(s.Result.Notes, refusal.Cause+" An apply will ask, or refuse if it is unattended.")
	}
}

// vet adds the refusals that turn on health, which no plan shows.
func (s stack) vet(ctx context.Context) error {
	if s.Options.Ask == nil {
		for _, refusal := range s.turnsWithUncheckedPeers() {
			s.Result.Refuse(refusal)
		}
	}
	for _, o := range s.Result.Objects {
		var err error
		switch {
		case o.Object.Kind != address.Firewall, !o.GoesDown, o.Stopped:
		case o.Fleet == "":
			err = s.vetRetirement(ctx, o.Object)
		case !s.Options.Rolling: // a rollout waits for the peers at each step
			err = s.vetOutage(ctx, o.Object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// turnsWithUncheckedPeers returns a refusal for each turn at which only a person could tell the peers' health.
func (s stack) turnsWithUncheckedPeers() []guard.Refusal {
	var refusals []guard.Refusal
	for _, firewall := range s.turns() {
		if unchecked := s.unchecked(s.peers(firewall)); len(unchecked) > 0 {
			refusals = append(refusals, guard.Refusal{
				Kind:    uncheckedPeer,
				Objects: []string{firewall.String()},
				Cause:   fmt.Sprintf("%s may go down only while its peers are healthy, and there is no health check for %s.", firewall, prose.And(unchecked)),
				Remedy:  fmt.Sprintf("Give the fleet %s a health check, or run this on a terminal without --auto-approve, to be asked.", s.Result.Find(firewall).Fleet),
			})
		}
	}
	return refusals
}

// vetOutage keeps an apply without steps from taking down a healthy firewall while its peer is not.
// A rollout that stopped at an unhealthy firewall leaves just such a plan.
func (s stack) vetOutage(ctx context.Context, firewall address.Object) error {
	sick, err := s.failing(ctx, s.up(s.peers(firewall)))
	if len(sick) == 0 {
		return err
	}
	own, err := s.failing(ctx, []address.Object{firewall})
	switch {
	case err != nil:
		return err
	case len(own) > 0: // else a fleet that is unhealthy as a whole could never be mended
		s.Result.Notes = append(s.Result.Notes, fmt.Sprintf("%s. Nor does %s, so it may go down.", prose.And(sick), firewall))
	default:
		s.Result.Refuse(guard.Refusal{
			Kind:    unhealthyPeer,
			Objects: []string{firewall.String()},
			Cause:   fmt.Sprintf("%s would go down while %s.", firewall, prose.And(sick)),
			Remedy:  "Mend what is unhealthy, or give it a new redeploy suffix too. To take them in a safe order, run:",
			Command: rollCommand,
		})
	}
	return nil
}

// vetRetirement keeps a rollout from deleting a firewall of a fleet that stays, unless a peer works.
func (s stack) vetRetirement(ctx context.Context, firewall address.Object) error {
	peers := s.peers(firewall)
	if len(peers) == 0 {
		return nil
	}
	up := s.up(peers)
	sick, err := s.failing(ctx, up)
	if err != nil || len(sick) < len(up) {
		return err
	}
	why := "none of its peers is up yet"
	if len(sick) > 0 {
		why = prose.And(sick)
	}
	cause := fmt.Sprintf("%s would be deleted while %s.", firewall, why)
	switch {
	case s.Options.Rolling:
		s.Result.Refuse(guard.Refusal{
			Kind:    unhealthyPeer,
			Objects: []string{firewall.String()},
			Cause:   cause,
			Remedy:  fmt.Sprintf("Keep %s in the %s until a peer is healthy, and retire it then. Without --rolling it is deleted regardless.", firewall, s.Result.Source()),
		})
	case len(sick) > 0: // the guard has said so of peers that are down
		s.Result.Notes = append(s.Result.Notes, cause)
	}
	return nil
}

func (s stack) up(firewalls []address.Object) []address.Object {
	return slices.DeleteFunc(firewalls, func(o address.Object) bool { return s.Result.Find(o).Down })
}
