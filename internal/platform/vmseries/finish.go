package vmseries

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
)

// finish fails a run that leaves a firewall down. A failed start, or a rollout whose last firewall
// never came up, leaves nothing to apply, and running it again must not look like a cure.
func (s stack) finish(ctx context.Context, applied bool) error {
	if !s.Options.Rolling { // which has waited for them
		if err := s.await(ctx, s.firewalls(s.returns)); err != nil {
			return err
		}
	}
	var down []error
	for _, firewall := range s.firewalls(s.staysStopped) {
		vm := s.vm(firewall).Before()
		down = append(down, fmt.Errorf("%s is not running, and no apply starts it. To rebuild it, %s\nTo start it, run: gcloud compute instances start %s --zone %s --project %s",
			firewall, s.howToRedeploy(firewall), escape.Shell(vm.At("name").String()), escape.Shell(vm.At("zone").Short()), escape.Shell(vm.At("project").String())))
	}
	failures, err := s.unhealthy(ctx)
	if err != nil {
		down = append(down, err)
	}
	for _, failure := range failures {
		down = append(down, fmt.Errorf("%s is not healthy (%s); mend it, or %s", failure.firewall, failure.cause, s.howToRedeploy(failure.firewall)))
	}
	switch {
	case len(down) == 0:
		return nil
	case applied:
		return fmt.Errorf("everything was applied, but %w", errors.Join(down...))
	default:
		return fmt.Errorf("there is nothing to apply, but %w", errors.Join(down...))
	}
}

// returns reports whether the plan brings back a firewall that was in service once, as after a redeploy that was cut off.
func (s stack) returns(o guard.Object) bool {
	_, wasApplied := appliedFleet(s.Plan.Plan, s.Intent, o.Object)
	return wasApplied && arrives(o)
}

// unhealthy checks the firewalls that the run has not waited for. A run that does not roll need not
// be able to reach them, so there silence counts only if a peer passes.
func (s stack) unhealthy(ctx context.Context) ([]failure, error) {
	asked := s.firewalls(func(o guard.Object) bool { return !o.Down && !o.GoesDown })
	failures, err := s.failing(ctx, asked)
	if s.Options.Rolling {
		return failures, err
	}
	passed := guard.Where(asked, func(o address.Object) bool {
		return !slices.Contains(s.unchecked(asked), o) && !slices.ContainsFunc(failures, func(f failure) bool { return f.firewall == o })
	})
	return guard.Where(failures, func(f failure) bool {
		return f.answered() || slices.ContainsFunc(s.peers(f.firewall), func(peer address.Object) bool { return slices.Contains(passed, peer) })
	}), err
}

// staysStopped leaves out a VM whose desired_status a Go program sets, as Terraform sees to that.
func (s stack) staysStopped(o guard.Object) bool {
	return o.Stopped && !o.GoesDown && s.vm(o.Object).After().At("desired_status").Empty()
}

func (s stack) howToRedeploy(firewall address.Object) string {
	words, command := s.Result.HowToRedeploy(firewall.String())
	return strings.TrimSpace(words + " " + command)
}
