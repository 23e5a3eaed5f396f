package vmseries

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const rollCommand = "standpat apply --rolling"

// firewalls returns those that stay and are as asked.
func (s stack) firewalls(are func(guard.Object) bool) []address.Object {
	var objects []address.Object
	for _, o := range s.Result.Objects {
		if o.Object.Kind == address.Firewall && o.Stays() && are(o) {
			objects = append(objects, o.Object)
		}
	}
	return objects
}

// vm returns the change to a firewall's VM in the plan that the user is shown, or nil.
func (s stack) vm(firewall address.Object) *tfplan.Resource {
	for _, r := range s.Plan.Resources {
		if owner, _ := r.Owner(); owner == firewall && r.Type == address.TypeInstance && r.Deposed == "" {
			return r
		}
	}
	return nil
}

// going returns the firewalls that go down and come back.
func (s stack) going() []address.Object {
	return s.firewalls(func(o guard.Object) bool { return o.GoesDown })
}

// turns returns the firewalls that go down, one at a time.
func (s stack) turns() []address.Object {
	if !s.Options.Rolling {
		return nil
	}
	return s.going()
}

// arrivals returns the firewalls that are down and that the plan brings up: new ones, and those
// whose redeploy was cut off.
func (s stack) arrivals() []address.Object {
	return s.firewalls(func(o guard.Object) bool { return s.Options.Rolling && arrives(o) })
}

func arrives(o guard.Object) bool {
	return o.Down && !o.Stopped && !o.GoesDown && o.Action != guard.None
}

// peers returns the firewalls that stay and share a fleet with one, or did until this plan.
func (s stack) peers(firewall address.Object) []address.Object { return s.Result.Find(firewall).Peers }

func (s stack) notes() []string {
	var notes []string
	if s.mustPrepare() {
		notes = append(notes, "The other changes are applied first, so that nothing goes down if one of them fails.")
	}
	turns := s.turns()
	if len(turns) > 1 {
		notes = append(notes, "These go down one at a time, each once its peers are healthy: "+prose.And(turns)+".")
	}
	for _, firewall := range turns {
		if len(s.peers(firewall)) == 0 {
			notes = append(notes, fmt.Sprintf("%s has no peer in its fleet, so nothing carries its traffic while it is down.", firewall))
		}
	}
	return notes
}

// lead applies a plan that takes firewalls down, or that brings some up for a rolling run.
func (s stack) lead(ctx context.Context) (led bool, err error) {
	going, arrivals := s.going(), s.arrivals()
	if len(going)+len(arrivals) == 0 {
		return false, nil
	}
	if len(arrivals) > 0 {
		s.Tell(rollout.BringingUp{Objects: arrivals})
	}
	if len(arrivals) > 0 || s.mustPrepare() {
		if err := s.Stage(ctx, going); err != nil {
			return true, err
		}
		if err := s.await(ctx, arrivals); err != nil {
			return true, stopped(err, going)
		}
	}
	if s.Options.Rolling {
		return true, s.roll(ctx, going)
	}
	if err := s.Stage(ctx, nil); err != nil {
		return true, err
	}
	return true, s.await(ctx, going)
}

// roll takes the firewalls in turn. Every change that is still to be made goes with the first.
func (s stack) roll(ctx context.Context, left []address.Object) error {
	for total := len(left); len(left) > 0; {
		firewall, err := s.weakest(ctx, left)
		if err != nil {
			return err
		}
		later := guard.Where(left, func(o address.Object) bool { return o != firewall })
		s.Tell(rollout.StepBegun{Number: total - len(later), Of: total, Writes: []string{firewall.String()}})
		if err := s.turn(ctx, firewall, later); err != nil {
			return err
		}
		left = later
	}
	return nil
}

// turn takes one firewall down and brings it back, and leaves the later ones as they are.
func (s stack) turn(ctx context.Context, firewall address.Object, later []address.Object) error {
	untouched := slices.Concat([]address.Object{firewall}, later)
	if err := s.awaitPeers(ctx, firewall); err != nil {
		return stopped(err, untouched)
	}
	// The wait may have been long, so the plan comes after it, and a last look after the plan.
	next, err := s.Next(ctx, later)
	if err != nil {
		return err
	}
	if err := s.peersStillServe(ctx, next.Result, firewall); err != nil {
		return stopped(err, untouched)
	}
	if err := s.Run(ctx, next); err != nil {
		return err
	}
	return stopped(s.await(ctx, []address.Object{firewall}), later)
}

func stopped(err error, untouched []address.Object) error {
	if err == nil || len(untouched) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe rollout stopped before taking down %s. Once the fleet is healthy, run the command again; it carries on from there", err, prose.And(untouched))
}
