package rollout

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
)

var (
	alreadyExists = regexp.MustCompile(`The resource '([^']+)' already exists`)
	undestroyable = regexp.MustCompile(`Resource (?:instance )?((?:(module\.[\w-]+)\.)?(\w+)\.([\w-]+))\S* has (?:lifecycle\.)?prevent_destroy set`)
	unreadable    = regexp.MustCompile(`(?i)failed to (get|read|retrieve)`)
)

// advise adds the remedy to those of Terraform's errors that running again does not mend.
func (s *stack) advise(err error) error {
	failure, ok := errors.AsType[*tf.Failure](err)
	if !ok {
		return err
	}
	if objects := s.failedImports(failure); len(objects) > 0 {
		return fmt.Errorf("%w\nThe import entry of %s names something that was not found. If it has been applied before, "+
			"remove it from the config and run this again. If not, check its IDs or names, and the credentials", err, prose.And(objects))
	}
	if failure.Command == "plan" && len(s.unsettled(s.state)) > 0 {
		return fmt.Errorf("%w\nThe cause may be an import that was never followed by its refresh. standpat apply makes that refresh before it plans", err)
	}
	if protected := prevented(failure.Error()); len(protected) > 0 {
		// Terraform's own advice is -target, which the guard refuses.
		return fmt.Errorf("lifecycle.prevent_destroy keeps %s from being destroyed or rebuilt; undo the change, or take that setting out of the config", prose.Some(protected))
	}
	for _, fault := range failure.Faults {
		resource := escape.Shell(fault.Resource)
		oneFlow := strings.HasPrefix(fault.Resource, address.TypeService) // a template's type starts with it too
		switch exists := alreadyExists.FindStringSubmatch(fault.Text); {
		case exists != nil:
			guarded := ""
			if s.dir.Config.At("variable", intent.GuardVariable) != nil {
				guarded = "-var " + intent.GuardVariable + "=true "
			}
			err = fmt.Errorf("%w\nThe state does not know %s, as happens when a run is killed while creating it. If so, delete it, or take it in with:\n  %s import %s%s %s",
				err, exists[1], s.dir.Command(), guarded, resource, exists[1])
		case oneFlow && strings.Contains(fault.Text, "failed to update service:"):
			err = fmt.Errorf("%w\nOneFlow refused to start the service, and the provider hides why. Read oneflow.log on the server, "+
				"and check that this user may use the template and its networks", err)
		case oneFlow && failure.Command == "plan" && unreadable.MatchString(fault.Text):
			err = fmt.Errorf("%w\nThe provider says the same for any failed read. If it was deleted outside Terraform, have it made again by dropping it from the state:\n  %s state rm %s",
				err, s.dir.Command(), resource)
		}
	}
	return err
}

// prevented returns the objects that an error of Terraform's names as having prevent_destroy.
func prevented(text string) []string {
	var names []string
	for _, match := range undestroyable.FindAllStringSubmatch(text, -1) {
		name := match[1]
		if owner, ok := address.Owner(match[2], match[3], match[4]); ok {
			name = owner.String()
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// aftermath says how things stand after a step that did not finish.
func (s *stack) aftermath(err error, failed step) error {
	var down []address.Object
	for _, o := range failed.result.Objects {
		if o.GoesDown && o.Fleet != "" {
			down = append(down, o.Object)
		}
	}
	if !errors.Is(err, tf.ErrInterrupted) {
		err = fmt.Errorf("%w\nWhat was done is in the state. Mend the cause and run the command again; it carries on from there", s.advise(err))
	}
	if len(down) > 0 {
		return fmt.Errorf("%w.\nUntil then %s may be down", err, prose.And(down))
	}
	return err
}
