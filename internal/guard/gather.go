package guard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// gather sorts the plan's resources into subjects, and lists the rest as not judged.
func (j *Review) gather() []*Subject {
	owned := map[address.Object]*Subject{}
	for _, object := range j.Intent.Objects() {
		owned[object] = &Subject{Report: Object{Address: object.String(), Object: object}, Configured: true}
	}
	for _, r := range j.Plan.Resources {
		// What has left the config is known only by its address.
		if owner, ok := j.Owner(r); ok && owned[owner] == nil && r.Dropped() && r.IsPart() &&
			(j.Intent.Retires(owner) || j.Intent.Forgets(owner) || j.looksOurs(owner, r)) {
			owned[owner] = &Subject{Report: Object{Address: owner.String(), Object: owner}, Retired: j.Intent.Retires(owner)}
		}
	}

	subjects := slices.SortedFunc(maps.Values(owned), func(a, b *Subject) int { return a.Report.Object.Compare(b.Report.Object) })
	for _, r := range j.Plan.Resources {
		owner, ok := j.Owner(r)
		switch s := owned[owner]; {
		case ok && s != nil && (s.Configured || r.Dropped()):
			s.Resources = append(s.Resources, r)
		case alwaysJudged(r):
			subjects = append(subjects, &Subject{Report: Object{Address: r.String()}, Resources: []*tfplan.Resource{r}})
		case ActionOf(r) != None:
			j.Result.Others = append(j.Result.Others, Resource{Address: r.String(), Action: ActionOf(r)})
		}
	}
	if j.destroying() {
		subjects = Where(subjects, func(s *Subject) bool { return len(s.Resources) > 0 })
	}
	for _, object := range j.Intent.Retire {
		if owned[object] == nil && !j.options.Destroy {
			j.Result.Notes = append(j.Result.Notes, fmt.Sprintf("%s is retired, and this plan has nothing of it to delete.", object))
		}
	}
	for _, object := range j.Intent.Forget {
		if owned[object] == nil && !j.options.Destroy {
			j.Result.Notes = append(j.Result.Notes, fmt.Sprintf("%s is to be forgotten, and this plan has nothing of it to let go of.", object))
		}
	}
	for _, s := range subjects {
		s.Retired = s.Retired || j.options.Destroy
		s.Report.Imports = slices.ContainsFunc(s.Resources, (*tfplan.Resource).Imported)
		s.Report.Action = s.action()
		if len(s.Resources) == 0 {
			s.Report.Summary = "not in this plan"
		}
	}
	return subjects
}

// alwaysJudged reports whether r is of a type that is judged whoever made it.
func alwaysJudged(r *tfplan.Resource) bool {
	_, ok := address.PlatformOf(r.Type)
	return ok
}

// judged reports whether one of a subject's resources is something in a cloud.
func judged(r *tfplan.Resource) bool { return alwaysJudged(r) || r.IsPart() }

func (j *Review) looksOurs(owner address.Object, r *tfplan.Resource) bool {
	looksOurs := j.options.Rules[owner.Kind.Platform()].LooksOurs
	return looksOurs == nil || looksOurs(r)
}

// Owner returns the object that r would belong to, if standpat made it.
func (j *Review) Owner(r *tfplan.Resource) (address.Object, bool) {
	if !j.synthesized {
		return address.Object{}, false
	}
	return r.Owner()
}
