package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout/health"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// glance bounds a try that is not repeated.
const glance = time.Minute

// A Gate decides when a firewall may go down. The zero value lets none that has a peer.
type Gate struct {
	Checks map[string]*config.Health // by the firewall's key

	// Ask puts a question to the user. It is nil when nobody is there.
	Ask func(ctx context.Context, question string) (yes bool, err error)
}

func (g *Gate) unchecked(firewalls []address.Object) []address.Object {
	return slices.DeleteFunc(slices.Clone(firewalls), func(o address.Object) bool { return g.Checks[o.Key] != nil })
}

// locate returns those of the firewalls that have a check, at the addresses that the state has now.
func (g *Gate) locate(ctx context.Context, s *stack, firewalls []address.Object) ([]health.Firewall, error) {
	if len(g.unchecked(firewalls)) == len(firewalls) {
		return nil, nil
	}
	state, err := s.dir.State(ctx)
	if err != nil {
		return nil, err
	}
	vms := map[address.Object]map[string]any{}
	for _, r := range state.Resources {
		if owner, ok := address.Owner(r.Module, r.Type, r.Name); ok && r.Type == address.TypeInstance {
			vms[owner] = r.Instances[0].Attributes
		}
	}

	var located []health.Firewall
	for _, firewall := range firewalls {
		check, vm := g.Checks[firewall.Key], vms[firewall]
		if check == nil {
			continue
		}
		if vm == nil {
			return nil, fmt.Errorf("%s has no VM in the state", firewall)
		}
		f := health.Firewall{Key: firewall.Key, Check: *check}
		f.Instance, _ = vm["name"].(string)
		nics, _ := vm["network_interface"].([]any)
		for _, nic := range nics {
			private, _ := jsontree.At(nic, "network_ip").(string)
			public, _ := jsontree.At(nic, "access_config", 0, "nat_ip").(string)
			f.PrivateIPs, f.PublicIPs = append(f.PrivateIPs, private), append(f.PublicIPs, public)
		}
		located = append(located, f)
	}
	return located, nil
}

// weakest returns the firewall whose turn it is. One that is not working goes first, since no peer of it can.
func (g *Gate) weakest(ctx context.Context, s *stack, left []address.Object) (address.Object, error) {
	if i := slices.IndexFunc(left, func(o address.Object) bool { return find(s.result, o).Down }); i >= 0 || len(left) == 1 {
		return left[max(i, 0)], nil
	}
	failures, err := g.failing(ctx, s, left)
	if len(failures) > 0 {
		return failures[0].firewall, nil
	}
	return left[0], err
}

// A failure is a firewall that did not pass one try of its check.
type failure struct {
	firewall address.Object
	cause    string
}

func (f failure) String() string {
	return fmt.Sprintf("%s does not pass its health check (%s)", f.firewall, f.cause)
}

// failing tries the check of each firewall that has one, once.
func (g *Gate) failing(ctx context.Context, s *stack, firewalls []address.Object) ([]failure, error) {
	located, err := g.locate(ctx, s, firewalls)
	var failures []failure
	for _, f := range located {
		bounded, cancel := context.WithTimeout(ctx, glance)
		if err := f.Try(bounded); err != nil {
			failures = append(failures, failure{address.Firewall.Named(f.Key), s.dir.Redact(err.Error())})
		}
		cancel()
	}
	if ctx.Err() != nil {
		return nil, tf.ErrInterrupted
	}
	return failures, err
}

// mayGoDown returns once every peer of the firewall is healthy. The result is that of its step.
func (g *Gate) mayGoDown(ctx context.Context, s *stack, result *guard.Result, firewall address.Object) error {
	others := s.peers(firewall)
	for _, peer := range others {
		if find(result, peer).Down {
			return fmt.Errorf("%s is stopped, missing or out of its instance group, so it cannot stand in for %s", peer, firewall)
		}
	}
	if unchecked := g.unchecked(others); len(unchecked) > 0 {
		if g.Ask == nil {
			return fmt.Errorf("there is no health check for %s", prose.And(unchecked))
		}
		yes, err := g.Ask(ctx, fmt.Sprintf("%s goes down next, and there is no health check. Is traffic passing through %s?", firewall, prose.And(unchecked)))
		if err != nil {
			return err
		}
		if !yes {
			return fmt.Errorf("the health of %s was not confirmed", prose.And(unchecked))
		}
	}
	return g.await(ctx, s, others)
}

// cameUp returns once the firewalls that a step made or restarted are healthy.
func (g *Gate) cameUp(ctx context.Context, s *stack, firewalls []address.Object) error {
	s.awaited = append(s.awaited, firewalls...)
	return g.await(ctx, s, firewalls)
}

func (g *Gate) await(ctx context.Context, s *stack, firewalls []address.Object) error {
	located, err := g.locate(ctx, s, firewalls)
	if err != nil {
		return err
	}
	var said time.Time
	err = health.Await(ctx, located, func(f health.Firewall, cause error) {
		if time.Since(said) > 30*time.Second {
			s.say("waiting up to %s for firewall/%s to be healthy: %s", f.Check.Timeout, f.Key, s.dir.Redact(cause.Error()))
			said = time.Now()
		}
	})
	switch {
	case ctx.Err() != nil:
		return tf.ErrInterrupted
	case err != nil:
		return errors.New(s.dir.Redact(err.Error()))
	}
	for _, f := range located {
		s.say("firewall/%s is healthy", f.Key)
	}
	return nil
}

// survey looks at every firewall when a rolling run has none to take down. A rollout whose last
// firewall never came up leaves nothing to apply, and running it again must not look like a cure.
// A run that did apply something has done its job, and only warns.
func (g *Gate) survey(ctx context.Context, s *stack, applied bool) error {
	if !s.options.Rolling || len(s.awaited) > 0 {
		return nil
	}
	failures, err := g.failing(ctx, s, s.firewalls(func(guard.Object) bool { return true }))
	for _, failure := range failures {
		s.say("warning: %s", failure)
	}
	if err == nil && len(failures) > 0 && !applied {
		err = fmt.Errorf("there is nothing to apply, but %s is not healthy; mend it, or run: standpat redeploy %[1]s", failures[0].firewall)
	}
	return err
}
