package vmseries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
)

// This file has the steps of an active/passive pair. Both members stay in their groups, and the load
// balancers follow the probes, which only the active one answers.

func isActive(ctx context.Context, f health.Firewall) bool {
	if f.API == nil {
		return false
	}
	ha, err := f.API.HA(ctx)
	return err == nil && ha.State == xmlapi.Active
}

// checkPair finds out whether the firewall is active, and refuses a pair that would not fail over as an upgrade needs.
func (v visit) checkPair(ctx context.Context, own health.Firewall, peers []health.Firewall) error {
	v.active = v.answers(own) && isActive(ctx, own)
	for _, peer := range peers {
		ha, err := peer.API.HA(ctx)
		if err != nil {
			continue // the wait for the peer tells of that
		}
		switch {
		case !ha.Enabled || ha.Mode != xmlapi.ActivePassive:
			return fmt.Errorf("firewall/%s is no member of an active/passive pair; configure PAN-OS so, or remove ha from its fleet", peer.Key)
		case ha.Preemptive:
			return fmt.Errorf("firewall/%s has preemption on, so a member could take the traffic back before it is ready; switch that off on both", peer.Key)
		}
		if err := v.checkVersions(ctx, own, peer, ha); err != nil {
			return err
		}
	}
	return nil
}

// checkUnpaired refuses to drain a member of a pair. The active one would stay active, and so nobody would get the traffic.
func (v visit) checkUnpaired(ctx context.Context, own health.Firewall) error {
	if !v.answers(own) || !v.leavesGroup() || len(v.peers) == 0 {
		return nil
	}
	if ha, err := own.API.HA(ctx); err == nil && ha.Enabled && ha.Mode == xmlapi.ActivePassive {
		return fmt.Errorf("%s is a member of an active/passive pair, which must fail over and cannot be drained; add ha: true to its fleet", v.firewall)
	}
	return nil
}

// checkMember returns an error unless a member of a pair has the traffic or could get it.
func checkMember(ctx context.Context, f health.Firewall) error {
	ha, err := f.API.HA(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", health.ErrNoAnswer, err)
	case ha.State != xmlapi.Active && ha.State != xmlapi.Passive:
		return fmt.Errorf("it is %s, and neither active nor passive", cmp.Or(ha.State, "in no pair"))
	}
	return nil
}

func (v visit) checkVersions(ctx context.Context, own, peer health.Firewall, ha xmlapi.HA) error {
	theirs, err := peer.API.System(ctx)
	if err != nil {
		return fmt.Errorf("firewall/%s: %w", peer.Key, err)
	}
	if v.deletesVM && !v.retires {
		if err := theirs.PairsWith(v.wanted.Image); err != nil {
			return fmt.Errorf("%s would not pair with firewall/%s: %w", v.firewall, peer.Key, err)
		}
	}
	// Members need not have the same configuration if one is being mended, and cannot if they run different versions.
	if ha.ConfigSynced || v.resumed || !v.answers(own) || works(own, ctx) != nil {
		return nil
	}
	if ours, err := own.API.System(ctx); err != nil || ours.Version == theirs.Version {
		return fmt.Errorf("%s and firewall/%s do not have the same running configuration; synchronise it from the active one", v.firewall, peer.Key)
	}
	return nil
}

// standsInForPair returns nil if the peer has the traffic, or could take it with all its connections.
func (v visit) standsInForPair(ctx context.Context, peer health.Firewall) error {
	ha, err := peer.API.HA(ctx)
	switch {
	case err != nil:
		return err
	case v.active:
		return canTakeOver(ha)
	case ha.State != xmlapi.Active:
		return fmt.Errorf("it is %s, and not active", ha.State)
	}
	return peer.Serving(ctx)
}

func canTakeOver(ha xmlapi.HA) error {
	switch {
	case ha.State != xmlapi.Passive:
		return fmt.Errorf("it is %s, and not passive", cmp.Or(ha.State, "in no pair"))
	case !ha.PeerUp || !ha.StateSynced:
		return errors.New("it does not have its peer's sessions yet")
	}
	return nil
}

func (r *roll) suspend(ctx context.Context, turns []*turn) error {
	if len(turns) == 0 {
		return nil
	}
	intend := func(t *turn) {
		t.enter(suspending)
		t.record.Suspended = true
	}
	if err := r.write(turns, intend, func() error { return r.applyStep(ctx, turns) }); err != nil {
		return err
	}
	return r.sideBySide(ctx, turns, visit.suspend)
}

// failoverTime bounds the wait for a peer to take over, during which no traffic may pass.
const failoverTime = 2 * time.Minute

func (v visit) suspend(ctx context.Context) error {
	const phase = "suspending"
	own, err := v.own()
	if err != nil {
		return err
	}
	peers, err := v.locatePeers()
	if err != nil {
		return err
	}
	v.tell(phase, "")
	if err := own.API.Suspend(ctx); err != nil {
		return fmt.Errorf("%s was not suspended: %w", v.firewall, err)
	}
	v.active = false
	for i := range peers {
		peers[i].Check.Timeout = min(peers[i].Check.Timeout, failoverTime)
	}
	return v.await(ctx, phase, peers, v.standsIn(works))
}

// rejoinPair returns nil once the member has the traffic or could take it. If the member is still suspended
// by this upgrade, it is first made functional again.
func (v visit) rejoinPair(ctx context.Context, f health.Firewall) error {
	ha, err := f.API.HA(ctx)
	switch {
	case err != nil:
		return err
	case ha.State == xmlapi.Suspended && v.record.Suspended:
		return cmp.Or(f.API.Resume(ctx), errors.New("it has just been made functional"))
	case ha.State == xmlapi.Active && ha.PeerUp && ha.PeerState != xmlapi.Active:
		return nil
	}
	return canTakeOver(ha)
}
