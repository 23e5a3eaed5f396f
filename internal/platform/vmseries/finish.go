package vmseries

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
)

// finish fails a run that leaves a firewall down. A failed start, or a rollout whose last firewall
// never came up, leaves nothing to apply, and running it again must not look like a cure.
func (s stack) finish(ctx context.Context, applied bool) error {
	var down []error
	for _, firewall := range s.firewalls(s.staysStopped) {
		vm := s.vm(firewall).Before()
		down = append(down, fmt.Errorf("%s is not running, and no apply starts it. To rebuild it, %s\nTo start it, run: gcloud compute instances start %s --zone %s --project %s",
			firewall, s.howToRedeploy(firewall), escape.Shell(vm.At("name").String()), escape.Shell(vm.At("zone").Short()), escape.Shell(vm.At("project").String())))
	}
	if s.Options.Rolling {
		// The others were waited for.
		failures, err := s.failing(ctx, s.firewalls(func(o guard.Object) bool { return !o.Down && !o.GoesDown }))
		if err != nil {
			return err
		}
		for _, failure := range failures {
			down = append(down, fmt.Errorf("%s is not healthy (%s); mend it, or %s", failure.firewall, failure.cause, s.howToRedeploy(failure.firewall)))
		}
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

// staysStopped leaves out a VM whose desired_status a Go program sets, as Terraform sees to that.
func (s stack) staysStopped(o guard.Object) bool {
	return o.Stopped && !o.GoesDown && s.vm(o.Object).After().At("desired_status").Empty()
}

func (s stack) howToRedeploy(firewall address.Object) string {
	words, command := s.Result.HowToRedeploy(firewall.String())
	return strings.TrimSpace(words + " " + command)
}
