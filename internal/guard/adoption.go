package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
)

// adoption refuses to do more to an object than take it over, in the plan that imports it.
func (j *judge) adoption(s *subject) {
	if !s.configured || !s.report.Imports {
		return
	}
	var effects, findings []string
	for _, r := range s.resources {
		switch {
		case !slices.Contains(judgedTypes, r.Type), r.imported() && r.destroyed(): // the latter is never allowed
		case r.is(opUpdate):
			if writes := slices.DeleteFunc(r.differences(), difference.bookkeeping); len(writes) > 0 {
				effects = append(effects, fmt.Sprintf("%s would be written to, as %s", r, changing(writes)))
				findings = append(append(findings, r.identity()), facts(writes)...)
			}
		case r.made(), r.dropped():
			effects = append(effects, fmt.Sprintf("%s would be %s", r, participles[r.action()]))
			findings = append(findings, r.String(), r.identity(), string(r.action()))
		}
	}
	if len(effects) > 0 {
		j.refuse(s.refusal(Adoption, "is being adopted, which must change nothing, but "+prose.Some(effects), adoptAsItIs), findings...)
		return
	}
	if s.report.Action == Update || s.report.Action == Import {
		s.report.Action, s.report.Changes = Import, nil
	}
}

var participles = map[Action]string{Create: "created", Replace: "replaced", Delete: "deleted", Forget: "forgotten"}

// bookkeeping reports whether d only fills in the state, or adds the provider's own label. An
// import leaves labels empty, and effective_labels has what the API will be sent.
func (d difference) bookkeeping() bool {
	return d.under("labels", "terraform_labels", "label_fingerprint", "allow_stopping_for_update", "timeouts", "deletion_policy") ||
		strings.HasPrefix(d.path, "effective_labels.goog-terraform-")
}
