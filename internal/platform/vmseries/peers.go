package vmseries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
	"github.com/standpat/standpat/internal/text/prose"
)

// This file decides whose turn it is, and whether its peers can do without it.

// weakestFirst orders the turns that are left. A firewall that is not working goes first, since its
// peers cannot go down until it works. The active member of a pair goes last.
func (r *roll) weakestFirst(ctx context.Context, left []*turn) ([]*turn, error) {
	if len(left) == 1 {
		return left, nil
	}
	const underWay, down, failing, sound, active = 0, 1, 2, 3, 4
	site, err := r.site(ctx)
	if err != nil {
		return nil, err
	}
	up := guard.Where(left, func(t *turn) bool { return !t.resumed && !r.Result.Find(t.firewall).Down })
	failures, err := r.failing(ctx, firewallsOf(up))
	if err != nil {
		return nil, err
	}
	rank := map[*turn]int{}
	for _, t := range left {
		f, _ := visit{t, site}.own() // each has a VM, and whatever else is wrong stops its turn
		switch {
		case t.resumed:
			rank[t] = underWay
		case !slices.Contains(up, t):
			rank[t] = down
		case slices.ContainsFunc(failures, func(f failure) bool { return f.firewall == t.firewall }):
			rank[t] = failing
		case t.wanted.HA && isActive(ctx, f):
			rank[t] = active
		case !t.wanted.HA && f.Serving(ctx) != nil:
			rank[t] = failing
		default:
			rank[t] = sound
		}
	}
	return slices.SortedStableFunc(slices.Values(left), func(a, b *turn) int { return cmp.Compare(rank[a], rank[b]) }), nil
}

func (r *roll) checkPeers(ctx context.Context, turns []*turn) error {
	for _, t := range turns {
		if len(t.peers) > 0 {
			r.Outdate() // the wait may be long
		}
		if err := r.vouchForPeers(ctx, t); err != nil {
			return stop(turns, err)
		}
	}
	return r.sideBySide(ctx, turns, visit.checkPeers)
}

// vouchForPeers asks the user whether the peers that have no health check carry traffic.
func (r *roll) vouchForPeers(ctx context.Context, t *turn) error {
	unchecked := r.unchecked(t.peers)
	if len(unchecked) == 0 || t.retires {
		return nil
	}
	if r.Options.Ask == nil {
		return fmt.Errorf("there is no health check for %s", prose.And(unchecked))
	}
	yes, err := r.Options.Ask(ctx, fmt.Sprintf("%s goes down next, and there is no health check. Is traffic passing through %s?", t.firewall, prose.And(unchecked)))
	if err == nil && !yes {
		return fmt.Errorf("the health of %s was not confirmed", prose.And(unchecked))
	}
	return err
}

const checking = "checking its peers"

func (v visit) checkPeers(ctx context.Context) error {
	v.tell(checking, "")
	own, err := v.own()
	if err != nil {
		return err
	}
	if err := v.learnOfOldVM(ctx, own); err != nil || v.unfit {
		return err
	}
	peers, err := v.locatePeers()
	if err != nil {
		return err
	}
	if v.wanted.HA {
		err = v.checkPair(ctx, own, peers)
	} else {
		err = v.checkUnpaired(ctx, own)
	}
	if err != nil {
		return err
	}
	if err := v.await(ctx, checking, peers, v.standsIn(health.Firewall.Try)); err != nil {
		return err
	}
	return v.checkRoom(ctx, own, peers)
}

// locatePeers returns the peers that have a health check or are behind one of the hub's load balancers.
func (v visit) locatePeers() (located []health.Firewall, err error) {
	for _, peer := range guard.Where(v.peers, v.site.canBeAsked) {
		f, err := v.site.firewall(peer, v.site.Intent.Firewalls[peer.Key].Health)
		if err != nil {
			return nil, err
		}
		located = append(located, f)
	}
	return located, nil
}

func (s stack) canBeAsked(firewall address.Object) bool {
	return s.Intent.Firewalls[firewall.Key].Health != nil || len(s.Intent.BalancersOf(firewall.Key)) > 0
}

// standsIn returns the test of a peer: it passes try, and gets the traffic that this firewall gives up.
func (v visit) standsIn(try func(health.Firewall, context.Context) error) func(health.Firewall, context.Context) error {
	return func(peer health.Firewall, ctx context.Context) error {
		if err := try(peer, ctx); err != nil {
			return err
		}
		if v.wanted.HA {
			return v.standsInForPair(ctx, peer)
		}
		return peer.Serving(ctx)
	}
}

// works tries a firewall's check once. A job that is running does not count as a failure, since the firewall still passes traffic.
func works(f health.Firewall, ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, singleTry)
	defer cancel()
	if err := f.Try(ctx); !errors.Is(err, xmlapi.ErrBusy) {
		return err
	}
	return nil
}

// checkRoom makes sure that the peers have room for the firewall's sessions beside their own. It passes if
// any of them has no health.panos, since the room is then unknown.
func (v visit) checkRoom(ctx context.Context, own health.Firewall, peers []health.Firewall) error {
	isOutOfGroup := v.hasGroup && !v.inGroup
	handsOverSessions := v.answers(own) && !v.wanted.HA && !isOutOfGroup // the peer of a pair has them already
	allPeersLocated := len(peers) > 0 && len(peers) >= len(v.peers)
	if !handsOverSessions || !allPeersLocated {
		return nil
	}
	room := 0
	for _, peer := range peers {
		if peer.API == nil {
			return nil
		}
		sessions, err := peer.API.Sessions(ctx)
		if err != nil {
			return fmt.Errorf("firewall/%s: %w", peer.Key, err)
		}
		room += sessions.Max - sessions.Active
	}
	if sessions, err := own.API.Sessions(ctx); err == nil && sessions.Active > room {
		return fmt.Errorf("%s has %d sessions, and its peers have room for only %d more; wait for a quieter time, or add a firewall to the fleet", v.firewall, sessions.Active, room)
	}
	return nil
}

// peersStillServe is the last look before a step that takes a firewall further down. The result is that of the step's plan.
func (v visit) peersStillServe(ctx context.Context, result *guard.Result) error {
	for _, peer := range v.peers {
		if now := result.Find(peer); now.Down {
			return fmt.Errorf("%s %s, so it cannot stand in for %s", peer, now.Outage, v.firewall)
		}
	}
	peers, err := v.locatePeers()
	return cmp.Or(err, v.allServe(ctx, peers))
}

// allServe tries each of the peers once.
func (v visit) allServe(ctx context.Context, peers []health.Firewall) error {
	for _, peer := range peers {
		if cause := v.standsIn(works)(peer, ctx); cause != nil {
			return errors.New(failure{firewall: address.Firewall.Named(peer.Key), cause: cause.Error()}.String())
		}
	}
	return nil
}
