package vmseries

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
)

// singleTry bounds a try of a check that is not repeated.
const singleTry = time.Minute

// unchecked returns those of the firewalls that have no health check.
func (s stack) unchecked(firewalls []address.Object) []address.Object {
	return guard.Where(firewalls, func(o address.Object) bool { return s.Intent.Firewalls[o.Key].Health == nil })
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

// await returns once the firewalls that have a check are healthy.
func (s stack) await(ctx context.Context, firewalls []address.Object) error {
	located, err := s.locate(ctx, firewalls)
	if err != nil {
		return err
	}
	return s.awaitLocated(ctx, located, health.Firewall.Try)
}

func (s stack) awaitLocated(ctx context.Context, located []health.Firewall, try func(health.Firewall, context.Context) error) error {
	var said time.Time
	err := health.Await(ctx, located, try, func(f health.Firewall, cause error) {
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
