package oneflow

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Steps order the two halves of a redeploy, scale what runs, and explain the provider's errors.
var Steps = rollout.Steps{
	Check:    check,
	Search:   search,
	Gone:     gone,
	Resolves: func(_ *rollout.Stack, refusal guard.Refusal) bool { return refusal.Kind == wrongOrder },
	Before:   deleteFirst,
	After:    scaleAll,
	Finish:   requireRunning,
	Outputs:  addAddresses,
	CreatesFirst: func(s *rollout.Stack, _ address.Object, r tf.Resource) bool {
		wanted, configured := s.Intent.Services[r.Name]
		return r.Type == address.TypeService && configured && !wanted.DeleteFirst
	},
	AsImported: asImported,
	Explain: func(s *rollout.Stack, command string, fault tf.Fault) string {
		return strings.TrimSpace(explain(s, command, fault) + "\n" + downMeanwhile(s, command, fault))
	},
	Diagnose: explainCrash,
	MissingImport: func(failure *tf.Failure, id string) bool {
		return slices.ContainsFunc(absentDocument.FindAllStringSubmatch(failure.Error(), -1), func(match []string) bool { return match[1] == id })
	},
}

// asImported is for a service that has been imported, or has just lost overlap: false.
func asImported(config tf.Block, state *tf.State, r tf.Resource) tf.Block {
	if r.Type != address.TypeService {
		return config
	}
	for name := range config.At("resource", address.TypeTemplate) { // an edit that waits would fail it
		config = config.With(nil, "resource", address.TypeTemplate, name, "lifecycle", "postcondition")
	}
	// What the service depended on must outlast it too, or Terraform finds a cycle.
	turn := address.Service.Named(r.Name).TurnName()
	if slices.ContainsFunc(state.Resources, func(r tf.Resource) bool { return r.Type == address.TypeData && r.Name == turn }) {
		config = rollout.Pinned(config, address.TypeData, turn, nil)
	}
	return rollout.Pinned(config, r.Type, r.Name, rollout.Instances(state.Keys(r.Type, r.Name)).With(0, "template_id"))
}

// deleteFirst deletes the old copies of the services that have overlap: false. Left to itself,
// Terraform would do that before the update of their templates, which OneFlow may refuse.
func deleteFirst(ctx context.Context, s *rollout.Stack) error {
	var templates, old []*tfplan.Resource
	for _, r := range s.Plan.Resources {
		object, _ := r.Owner()
		switch {
		case r.Type == address.TypeTemplate && (r.Is(tfplan.Create) || r.Is(tfplan.Update)):
			templates = append(templates, r)
		case r.Type == address.TypeService && r.Is(tfplan.Delete) && isRedeployedAlone(s, object):
			old = append(old, r)
		}
	}
	if len(old) == 0 {
		return nil
	}
	if err := s.ApplyOnly(ctx, address.OneFlow, templates...); err != nil {
		return err
	}
	return s.ApplyOnly(ctx, address.OneFlow, old...)
}

func isRedeployedAlone(s *rollout.Stack, service address.Object) bool {
	action := s.Result.Find(service).Action
	return s.Intent.Services[service.Key].DeleteFirst && (action == guard.Redeploy || action == guard.Replace)
}

// requireRunning fails an apply that has left a service down. The provider has waited for those that it started.
func requireRunning(_ context.Context, s *rollout.Stack, _ bool) error {
	var down []error
	for _, r := range s.Plan.Resources {
		object, _ := r.Owner()
		wanted, configured := s.Intent.Services[object.Key]
		if r.Type != address.TypeService || !configured || !r.Stays() || r.Made() {
			continue
		}
		if found := refreshed(r); found.outage(wanted.MayBeEmpty) != "" && !getsVMs(found, wanted) {
			down = append(down, fmt.Errorf("%s is down: it %s. %s", object, found.outage(wanted.MayBeEmpty), found.wayBack()))
		}
	}
	return errors.Join(down...)
}

var (
	absentDocument = regexp.MustCompile(`(?m)^\s*failed to get (?:service: |template: .*\[)(\d+)`)
	unreadable     = regexp.MustCompile(`(?i)failed to (get|read|retrieve)`)
)

func explain(s *rollout.Stack, command string, fault tf.Fault) string {
	switch {
	case !strings.HasPrefix(fault.Resource, address.TypeService): // a template's type starts with it too
	case strings.Contains(fault.Text, "failed to update service:"):
		return "OneFlow refused to start the service, and the provider hides why. Read oneflow.log on the server, " +
			"and check that this user may use the template and its networks"
	case command == "plan" && unreadable.MatchString(fault.Text):
		return fmt.Sprintf("The provider says the same for any failed read, and OneFlow has not confirmed that it is gone. Check the server and this user's rights. "+
			"Only if it was deleted, have it made again by dropping it from the state:\n  %s state rm %s",
			s.Dir.Command(), escape.Shell(fault.Resource))
	}
	return ""
}

// downMeanwhile says so if the service that did not start has no old copy left.
func downMeanwhile(s *rollout.Stack, command string, fault tf.Fault) string {
	if command != "apply" {
		return ""
	}
	for _, r := range s.Plan.Resources {
		if object, _ := r.Owner(); r.Type == address.TypeService && r.Address == fault.Resource && r.Made() && isRedeployedAlone(s, object) {
			return object.String() + " is down until the new service runs"
		}
	}
	return ""
}
