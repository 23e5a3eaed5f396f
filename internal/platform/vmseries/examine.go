package vmseries

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
	"github.com/standpat/standpat/internal/tf"
)

// An examination is one try of a firewall's check, and one question to its load balancers. Each is nil if it passed.
type examination struct{ check, balancers error }

// examine reports as down each firewall that fails its check, or that a load balancer finds unhealthy.
// If it cannot tell, it reports that and does not fail, since status may run on a machine that cannot reach the firewalls.
func (s stack) examine(ctx context.Context) error {
	examined := s.examineAll(ctx, s.firewalls(func(o guard.Object) bool {
		return !o.Down && s.Intent.Firewalls[o.Object.Key].Health != nil
	}))
	if ctx.Err() != nil {
		return tf.ErrInterrupted
	}
	for i := range s.Result.Objects {
		o := &s.Result.Objects[i]
		own, ok := examined[o.Object]
		if !ok {
			continue
		}
		somePeer := func(is func(examination) bool) bool {
			return slices.ContainsFunc(o.Peers, func(peer address.Object) bool {
				theirs, ok := examined[peer]
				return ok && is(theirs)
			})
		}
		if s.Intent.Firewalls[o.Object.Key].HA && somePeer(examination.isServing) {
			own.balancers = nil // the passive member fails probes by design
		}
		silentThoughInReach := errors.Is(own.check, health.ErrNoAnswer) && somePeer(examination.passes)
		switch {
		case isVerdict(own.check), silentThoughInReach:
			o.Down, o.Outage = true, "does not pass its health check ("+s.Dir.Redact(own.check.Error())+")"
		case isVerdict(own.balancers):
			o.Down, o.Outage = true, "gets no traffic, as "+s.Dir.Redact(own.balancers.Error())
		case own.check != nil:
			o.Settings = append(o.Settings, s.unknownHealth(own.check))
		case own.balancers != nil:
			o.Settings = append(o.Settings, s.unknownHealth(own.balancers))
		}
	}
	return nil
}

func (e examination) passes() bool    { return e.check == nil }
func (e examination) isServing() bool { return e.balancers == nil }

// isVerdict reports whether an error says that the firewall is unhealthy, and not just that it could not be asked.
func isVerdict(err error) bool {
	return err != nil && !errors.Is(err, health.ErrNoAnswer) && !errors.Is(err, health.ErrBroken)
}

func (s stack) unknownHealth(cause error) guard.Setting {
	return guard.Setting{Name: "health", State: guard.CannotTell, Why: "asking failed (" + s.Dir.Redact(cause.Error()) + ")"}
}

// examineAll asks the firewalls at once, as each that is silent takes its full time.
func (s stack) examineAll(ctx context.Context, firewalls []address.Object) map[address.Object]examination {
	ctx, cancel := context.WithTimeout(ctx, singleTry)
	defer cancel()
	site, results := s.siteOf(s.State), make([]examination, len(firewalls))
	var asking sync.WaitGroup
	for i, firewall := range firewalls {
		asking.Go(func() {
			f, err := site.firewall(firewall, s.Intent.Firewalls[firewall.Key].Health)
			results[i].balancers = f.Serving(ctx)
			if err == nil {
				err = f.Try(ctx)
			} else if !errors.Is(err, health.ErrBroken) {
				err = fmt.Errorf("%w: %w", health.ErrBroken, err)
			}
			if !errors.Is(err, xmlapi.ErrBusy) { // a firewall that fetches content still works
				results[i].check = err
			}
			if results[i].passes() && s.Intent.Firewalls[firewall.Key].HA {
				results[i].check = checkMember(ctx, f)
			}
		})
	}
	asking.Wait()
	examined := map[address.Object]examination{}
	for i, firewall := range firewalls {
		examined[firewall] = results[i]
	}
	return examined
}
