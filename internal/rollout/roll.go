package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

// firewalls returns those that are in a fleet and are as asked.
func (s *stack) firewalls(are func(guard.Object) bool) []address.Object {
	var objects []address.Object
	for _, o := range s.result.Objects {
		if o.Fleet != "" && are(o) {
			objects = append(objects, o.Object)
		}
	}
	return objects
}

// turns returns the firewalls that go down, one at a time.
func (s *stack) turns() []address.Object {
	return s.firewalls(func(o guard.Object) bool { return s.options.Rolling && o.GoesDown })
}

// arrivals returns the firewalls that are down and that the plan brings up: new ones, and those
// whose redeploy was cut off.
func (s *stack) arrivals() []address.Object {
	return s.firewalls(func(o guard.Object) bool {
		return s.options.Rolling && o.Down && !o.Stopped && !o.GoesDown && o.Action != guard.None
	})
}

// peers returns the firewalls that share a fleet with one, or did until this plan.
func (s *stack) peers(firewall address.Object) []address.Object {
	own := find(s.result, firewall)
	shared := func(fleet string) bool { return fleet != "" && (fleet == own.Fleet || fleet == own.Former) }
	return s.firewalls(func(o guard.Object) bool {
		return o.Object != firewall && (shared(o.Fleet) || shared(o.Former))
	})
}

// roll brings up what is missing, and then takes the firewalls in turn. Every other change goes with the first step.
func (s *stack) roll(ctx context.Context, approved changes, gate *Gate) error {
	left := s.turns()
	if arrivals := s.arrivals(); len(arrivals) > 0 {
		s.say("bringing up %s", prose.And(arrivals))
		if err := s.stage(ctx, approved, left); err != nil {
			return err
		}
		if err := gate.cameUp(ctx, s, arrivals); err != nil {
			return stopped(err, left)
		}
	}
	for total := len(left); len(left) > 0; {
		firewall, err := gate.weakest(ctx, s, left)
		if err != nil {
			return err
		}
		later := slices.DeleteFunc(slices.Clone(left), func(o address.Object) bool { return o == firewall })
		s.say("step %d of %d: %s", total-len(later), total, firewall)
		next, err := s.next(ctx, approved, later)
		if err != nil {
			return err
		}
		if err := gate.mayGoDown(ctx, s, next.result, firewall); err != nil {
			return stopped(err, left)
		}
		if err := s.run(ctx, approved, next); err != nil {
			return err
		}
		if err := gate.cameUp(ctx, s, []address.Object{firewall}); err != nil {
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
