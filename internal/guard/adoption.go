package guard

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// adoption refuses to do more to an object than take it over, in the plan that imports it.
func (j *Review) adoption(s *Subject) {
	if !s.Configured || !s.Report.Imports || s.KeepsEffect {
		return
	}
	var effects, findings []string
	for _, r := range s.Resources {
		switch {
		case !judged(r), r.Imported() && r.Destroyed(): // the latter is never allowed
		case r.Is(tfplan.Create) && slices.Contains(s.MayCreate, r):
		case r.Is(tfplan.Update):
			if writes := slices.DeleteFunc(r.Differences(), j.isBookkeeping); len(writes) > 0 {
				effects = append(effects, fmt.Sprintf("%s would be written to, as %s", r, j.Changing(writes)))
				findings = append(append(findings, r.Identity()), tfplan.Facts(writes)...)
			}
		case r.Made(), r.Dropped():
			effects = append(effects, fmt.Sprintf("%s would be %s", r, participles[ActionOf(r)]))
			findings = append(findings, r.String(), r.Identity(), string(ActionOf(r)))
		}
	}
	if len(effects) > 0 {
		j.Refuse(s.Refusal(Adoption, "is being adopted, which must change nothing, but "+prose.Some(effects), adoptAsItIs), findings...)
		return
	}
	if s.Report.Action == Update || s.Report.Action == Import {
		s.Report.Action, s.Report.Changes = Import, nil
	}
}

var participles = map[Action]string{Create: "created", Replace: "replaced", Delete: "deleted", Forget: "forgotten"}
