package vmseries

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
)

// singleTry bounds a try of a check that is not repeated.
const singleTry = time.Minute

// unchecked returns those of the firewalls that have no health check.
func (s stack) unchecked(firewalls []address.Object) []address.Object {
	return guard.Where(firewalls, func(o address.Object) bool { return s.Intent.Firewalls[o.Key].Health == nil })
}

// weakest returns the firewall whose turn it is. One that is not working goes first, since its peers cannot go down until it works.
func (s stack) weakest(ctx context.Context, left []address.Object) (address.Object, error) {
	if i := slices.IndexFunc(left, func(o address.Object) bool { return s.Result.Find(o).Down }); i >= 0 || len(left) == 1 {
		return left[max(i, 0)], nil
	}
	failures, err := s.failing(ctx, left)
	if len(failures) > 0 {
		return failures[0].firewall, nil
	}
	return left[0], err
}

// A failure is a firewall that did not pass one try of its check.
type failure struct {
	firewall address.Object
	cause    string
	silent   bool // nothing came back, which may be the fault of the machine that asked
}

func (f failure) answered() bool { return !f.silent }

func (f failure) String() string {
	return fmt.Sprintf("%s does not pass its health check (%s)", f.firewall, f.cause)
}

// failing tries the check of each firewall that has one, once. A check that cannot be made is an error.
func (s stack) failing(ctx context.Context, firewalls []address.Object) ([]failure, error) {
	located, err := s.locate(ctx, firewalls)
	var failures []failure
	for _, f := range located {
		bounded, cancel := context.WithTimeout(ctx, singleTry)
		cause := f.Try(bounded)
		cancel()
		switch firewall := address.Firewall.Named(f.Key); {
		case ctx.Err() != nil:
			return nil, tf.ErrInterrupted
		case errors.Is(cause, health.ErrBroken):
			return nil, fmt.Errorf("%s: %s; mend the check, and run this again", firewall, s.Dir.Redact(cause.Error()))
		case cause != nil && !errors.Is(cause, xmlapi.ErrBusy): // a firewall that fetches content still works
			failures = append(failures, failure{firewall, s.Dir.Redact(cause.Error()), errors.Is(cause, health.ErrNoAnswer)})
		}
	}
	return failures, err
}

// awaitPeers returns once every peer of the firewall has passed its check, or the user vouches for it.
func (s stack) awaitPeers(ctx context.Context, firewall address.Object) error {
	peers := s.peers(firewall)
	if len(peers) > 0 {
		defer s.Outdate()
	}
	if unchecked := s.unchecked(peers); len(unchecked) > 0 {
		if s.Options.Ask == nil {
			return fmt.Errorf("there is no health check for %s", prose.And(unchecked))
		}
		yes, err := s.Options.Ask(ctx, fmt.Sprintf("%s goes down next, and there is no health check. Is traffic passing through %s?", firewall, prose.And(unchecked)))
		if err != nil {
			return err
		}
		if !yes {
			return fmt.Errorf("the health of %s was not confirmed", prose.And(unchecked))
		}
	}
	return s.await(ctx, peers)
}

// peersStillServe is the last look before a firewall goes down. The result is that of its step.
func (s stack) peersStillServe(ctx context.Context, result *guard.Result, firewall address.Object) error {
	for _, peer := range s.peers(firewall) {
		if now := result.Find(peer); now.Down {
			return fmt.Errorf("%s %s, so it cannot stand in for %s", peer, now.Outage, firewall)
		}
	}
	sick, err := s.failing(ctx, s.peers(firewall))
	if err == nil && len(sick) > 0 {
		err = errors.New(prose.And(sick))
	}
	return err
}

// await returns once the firewalls that have a check are healthy.
func (s stack) await(ctx context.Context, firewalls []address.Object) error {
	located, err := s.locate(ctx, firewalls)
	if err != nil {
		return err
	}
	var said time.Time
	err = health.Await(ctx, located, func(f health.Firewall, cause error) {
		if time.Since(said) > 30*time.Second {
			s.Tell(rollout.Waiting{
				Objects: []address.Object{address.Firewall.Named(f.Key)},
				Until:   "be healthy", Limit: f.Check.Timeout, Why: s.Dir.Redact(cause.Error()),
			})
			said = time.Now()
		}
	})
	switch {
	case ctx.Err() != nil:
		return tf.ErrInterrupted
	case err != nil:
		return errors.New(s.Dir.Redact(err.Error()))
	}
	for _, f := range located {
		s.Tell(rollout.Reached{Object: address.Firewall.Named(f.Key), State: "healthy"})
	}
	return nil
}
