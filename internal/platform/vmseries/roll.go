package vmseries

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
)

const rollCommand = "standpat apply --rolling"

// firewalls returns those that are in a fleet and are as asked.
func (s stack) firewalls(are func(guard.Object) bool) []address.Object {
	var objects []address.Object
	for _, o := range s.Result.Objects {
		if o.Fleet != "" && are(o) {
			objects = append(objects, o.Object)
		}
	}
	return objects
}

// turns returns the firewalls that go down, one at a time.
func (s stack) turns() []address.Object {
	return s.firewalls(func(o guard.Object) bool { return s.Options.Rolling && o.GoesDown })
}

// arrivals returns the firewalls that are down and that the plan brings up: new ones, and those
// whose redeploy was cut off.
func (s stack) arrivals() []address.Object {
	return s.firewalls(func(o guard.Object) bool {
		return s.Options.Rolling && o.Down && !o.Stopped && !o.GoesDown && o.Action != guard.None
	})
}

// rolls reports whether the plan has anything for a rolling run to take in turn.
func (s stack) rolls() bool { return len(s.turns())+len(s.arrivals()) > 0 }

func (s stack) notes() []string {
	var notes []string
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

// peers returns the firewalls that share a fleet with one, or did until this plan.
func (s stack) peers(firewall address.Object) []address.Object {
	own := s.Result.Find(firewall)
	shared := func(fleet string) bool { return fleet != "" && (fleet == own.Fleet || fleet == own.Former) }
	return s.firewalls(func(o guard.Object) bool {
		return o.Object != firewall && (shared(o.Fleet) || shared(o.Former))
	})
}

// roll brings up what is missing, and then takes the firewalls in turn. Every other change goes with the first step.
func (s stack) roll(ctx context.Context) error {
	left := s.turns()
	if arrivals := s.arrivals(); len(arrivals) > 0 {
		s.Tell(rollout.BringingUp{Objects: arrivals})
		if err := s.Stage(ctx, left); err != nil {
			return err
		}
		if err := s.await(ctx, arrivals); err != nil {
			return stopped(err, left)
		}
	}
	for total := len(left); len(left) > 0; {
		firewall, err := s.weakest(ctx, left)
		if err != nil {
			return err
		}
		later := slices.DeleteFunc(slices.Clone(left), func(o address.Object) bool { return o == firewall })
		s.Tell(rollout.StepBegun{Number: total - len(later), Of: total, Objects: []address.Object{firewall}})
		next, err := s.Next(ctx, later)
		if err != nil {
			return err
		}
		if err := s.mayGoDown(ctx, next.Result, firewall); err != nil {
			return stopped(err, left)
		}
		if err := s.Run(ctx, next); err != nil {
			return err
		}
		if err := s.await(ctx, []address.Object{firewall}); err != nil {
			return stopped(err, later)
		}
		left = later
	}
	return nil
}

func stopped(err error, untouched []address.Object) error {
	if len(untouched) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe rollout stopped before taking down %s. Once the fleet is healthy, run the command again; it carries on from there", err, prose.And(untouched))
}
