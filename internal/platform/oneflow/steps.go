package oneflow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

// Steps keep an imported service from being deleted before its successor runs, and explain the provider's errors.
var Steps = rollout.Steps{
	CreatesFirst: func(s *rollout.Stack, _ address.Object, r tf.Resource) bool {
		_, configured := s.Intent.Services[r.Name]
		return r.Type == address.TypeService && configured
	},
	AsImported: func(config tf.Block, state *tf.State, r tf.Resource) tf.Block {
		if r.Type != address.TypeService {
			return config
		}
		return rollout.Pinned(config, r.Type, r.Name, rollout.Instances(state.Keys(r.Type, r.Name)).With(0, "template_id"))
	},
	Explain: explain,
	MissingImport: func(failure *tf.Failure, id string) bool {
		return slices.ContainsFunc(absentDocument.FindAllStringSubmatch(failure.Error(), -1), func(match []string) bool { return match[1] == id })
	},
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
		return fmt.Sprintf("The provider says the same for any failed read. If it was deleted outside Terraform, have it made again by dropping it from the state:\n  %s state rm %s",
			s.Dir.Command(), escape.Shell(fault.Resource))
	}
	return ""
}
