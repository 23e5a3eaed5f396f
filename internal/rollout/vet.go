package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

// Foresee notes the firewalls at which an unattended rollout would be refused. It runs no check.
func (g *Gate) Foresee(run *Run) {
	for _, s := range run.stacks {
		for _, refusal := range g.blind(s) {
			s.result.Notes = append(s.result.Notes, refusal.Cause+" An apply will ask, or refuse if it is unattended.")
		}
	}
}

// Vet adds to the run the refusals that turn on health, which no plan shows.
func (g *Gate) Vet(ctx context.Context, run *Run) error {
	if run.Refused() {
		return nil
	}
	for _, s := range run.stacks {
		if g.Ask == nil {
			for _, refusal := range g.blind(s) {
				s.result.Refuse(refusal)
			}
		}
		for _, o := range s.result.Objects {
			var err error
			switch {
			case !o.GoesDown || o.Stopped:
			case o.Fleet == "":
				err = g.vetRetirement(ctx, s, o.Object)
			case !s.options.Rolling: // a rollout waits for the peers at each step
				err = g.vetOutage(ctx, s, o.Object)
			}
			if err != nil {
				return inStack(s.name, err)
			}
		}
	}
	return nil
}

// blind returns a refusal for each turn at which nothing but a person could tell the peers' health.
func (g *Gate) blind(s *stack) []guard.Refusal {
	var refusals []guard.Refusal
	for _, firewall := range s.turns() {
		if unchecked := g.unchecked(s.peers(firewall)); len(unchecked) > 0 {
			refusals = append(refusals, guard.Refusal{
				Kind:    guard.UncheckedPeer,
				Objects: []string{firewall.String()},
				Cause:   fmt.Sprintf("%s may go down only while its peers are healthy, and there is no health check for %s.", firewall, prose.And(unchecked)),
				Remedy:  fmt.Sprintf("Give the fleet %s a health check, or run this on a terminal without --auto-approve, to be asked.", find(s.result, firewall).Fleet),
			})
		}
	}
	return refusals
}

// vetOutage keeps an apply without steps from taking down a healthy firewall while its peer is not.
// A rollout that stopped at an unhealthy firewall leaves just such a plan.
func (g *Gate) vetOutage(ctx context.Context, s *stack, firewall address.Object) error {
	sick, err := g.failing(ctx, s, s.up(s.peers(firewall)))
	if len(sick) == 0 {
		return err
	}
	own, err := g.failing(ctx, s, []address.Object{firewall})
	switch {
	case err != nil:
		return err
	case len(own) > 0: // else a fleet that is unhealthy as a whole could never be mended
		s.result.Notes = append(s.result.Notes, fmt.Sprintf("%s. Nor does %s, so it may go down.", prose.And(sick), firewall))
	default:
		s.result.Refuse(guard.Refusal{
			Kind:    guard.UnhealthyPeer,
			Objects: []string{firewall.String()},
			Cause:   fmt.Sprintf("%s would go down while %s.", firewall, prose.And(sick)),
			Remedy:  "Mend what is unhealthy, or give it a new redeploy suffix too. To take them in a safe order, run: standpat apply --rolling",
		})
	}
	return nil
}

// vetRetirement keeps a rollout from deleting a firewall of a fleet that stays, unless a peer works.
func (g *Gate) vetRetirement(ctx context.Context, s *stack, firewall address.Object) error {
	peers := s.peers(firewall)
	if len(peers) == 0 {
		return nil
	}
	up := s.up(peers)
	sick, err := g.failing(ctx, s, up)
	if err != nil || len(sick) < len(up) {
		return err
	}
	why := "none of its peers is up yet"
	if len(sick) > 0 {
		why = prose.And(sick)
	}
	cause := fmt.Sprintf("%s would be deleted while %s.", firewall, why)
	switch {
	case s.options.Rolling:
		s.result.Refuse(guard.Refusal{
			Kind:    guard.UnhealthyPeer,
			Objects: []string{firewall.String()},
			Cause:   cause,
			Remedy:  fmt.Sprintf("Keep %s in the config until a peer is healthy, and retire it then. Without --rolling it is deleted regardless.", firewall),
		})
	case len(sick) > 0: // the guard has said so of peers that are down
		s.result.Notes = append(s.result.Notes, cause)
	}
	return nil
}

func (s *stack) up(firewalls []address.Object) []address.Object {
	return slices.DeleteFunc(firewalls, func(o address.Object) bool { return find(s.result, o).Down })
}
