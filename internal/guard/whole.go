package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
)

// wholePlan refuses a plan that cannot be judged in full.
func (j *judge) wholePlan(subjects []*subject) {
	p := j.plan
	j.result.Changes = len(p.Invocations) > 0 || slices.ContainsFunc(p.Resources, func(r *resource) bool { return r.action() != None })
	for _, output := range p.Outputs {
		j.result.Changes = j.result.Changes || parseOp(output.Actions) != opNone
	}

	const upgrade = "Use a newer standpat, or an older Terraform."
	switch {
	case !p.readable():
		j.refuse(Refusal{Kind: UnknownFormat, Cause: fmt.Sprintf("The plan has format %s, which this guard cannot read.", p.FormatVersion), Remedy: upgrade}, p.FormatVersion)
		return
	case !p.known():
		j.refuse(Refusal{
			Kind:   NewerFormat,
			Cause:  fmt.Sprintf("The plan has format %s, so it may do things that this guard does not see.", p.FormatVersion),
			Remedy: upgrade,
		}, append(j.steps(), p.FormatVersion)...)
	}

	left := j.leftOut(subjects)
	switch {
	case p.Errored:
		j.refuse(Refusal{Kind: Errored, Cause: "Terraform failed while it made the plan, so the plan is not whole.", Remedy: "Mend the error that Terraform printed, and plan again."}, j.steps()...)
	case p.Complete != nil && !*p.Complete, len(p.Deferred) > 0, len(left) > 0 && len(p.Resources) > 0:
		cause := "The plan is partial, so the guard cannot see all that it affects."
		if len(left) > 0 {
			cause += " It leaves out " + prose.Some(left) + "."
		}
		j.refuse(Refusal{Kind: Partial, Cause: cause, Remedy: "Plan again without -target or -exclude."}, j.steps()...)
	case len(left) > 0:
		j.result.Notes = append(j.result.Notes, "The plan covers no resource, as with -refresh-only, so it does not tell what an apply would do.")
	}

	const readPlan = "Read Terraform's own plan to see what that does, or use a newer standpat."
	for _, r := range p.Resources {
		if r.is(opUnknown) {
			actions := strings.Join(r.Change.Actions, ", ")
			j.refuse(Refusal{
				Kind:    UnknownAction,
				Objects: []string{holder(subjects, r)},
				Cause:   fmt.Sprintf("%s has the action %q, which the guard does not know to be safe.", r, actions),
				Remedy:  readPlan,
			}, r.String(), r.identity(), actions)
		}
	}
	for _, invoked := range p.Invocations {
		j.refuse(Refusal{Kind: UnknownAction, Cause: fmt.Sprintf("The plan invokes %s, which the guard does not know to be safe.", invoked.Address), Remedy: readPlan},
			append(j.steps(), invoked.Address)...)
	}
	j.importsDeleted(subjects)
}

// steps returns all that the plan does, as the facts of a refusal that is about all of it.
func (j *judge) steps() []string {
	var steps []string
	for _, r := range j.plan.Resources {
		if r.action() != None {
			steps = append(steps, r.String(), strings.Join(r.Change.Actions, ","), r.identity())
			steps = append(steps, facts(r.differences())...)
		}
	}
	for _, invoked := range j.plan.Invocations {
		steps = append(steps, invoked.Address)
	}
	return steps
}

// leftOut returns what is configured or in state and has no place in the plan. OpenTofu gives no
// other sign of -target.
func (j *judge) leftOut(subjects []*subject) []string {
	var left []string
	for _, s := range subjects {
		if s.configured && s.main() == nil {
			left = append(left, s.String())
		}
	}
	if j.destroying() {
		left = nil
	} else if len(left) > 0 {
		return left
	}
	planned := map[string]bool{}
	for _, r := range j.plan.Resources {
		planned[r.Address], planned[r.Previous] = true, true
	}
	for _, r := range j.plan.PriorState.Values.Root.all() {
		if r.managed() && !planned[r.Address] {
			left = append(left, r.Address)
		}
	}
	return left
}

// destroying reports whether the plan deletes what is still configured and does nothing else, as -destroy does.
func (j *judge) destroying() bool {
	return j.destroy || !slices.ContainsFunc(j.plan.Resources, func(r *resource) bool { return !r.is(opDelete) }) &&
		slices.ContainsFunc(j.plan.Resources, func(r *resource) bool { return r.Reason == "" && r.Deposed == "" })
}

// importsDeleted refuses to destroy the very thing that is being taken over.
func (j *judge) importsDeleted(subjects []*subject) {
	destroyed := map[[2]string]*resource{}
	for _, r := range j.plan.Resources {
		if id := r.before().at("id").text(); r.destroyed() && id != "" {
			destroyed[[2]string{r.Type, id}] = r
		}
	}
	for _, r := range j.plan.Resources {
		if !r.imported() {
			continue
		}
		gone := destroyed[[2]string{r.Type, r.before().at("id").text()}]
		if r.destroyed() {
			gone = r
		}
		if gone == nil {
			continue
		}
		refusal := Refusal{
			Kind:    ImportAndDelete,
			Objects: []string{holder(subjects, r)},
			Cause:   fmt.Sprintf("%s would be imported as %s and deleted as %s in the same apply.", r.before().at("id"), r, gone),
			Remedy:  "It is in this state already, so remove the import entry. To give it a new key, move it with terraform state mv.",
		}
		if gone == r {
			why, _ := r.whyReplaced()
			refusal.Cause = fmt.Sprintf("%s would be imported and at once destroyed and rebuilt, because %s.", r, why)
			refusal.Remedy = adoptAsItIs
		}
		j.refuse(refusal, r.String(), r.identity())
	}
}

const adoptAsItIs = "Make the config match what runs, apply that, and make other changes afterwards."

// holder returns the address under which a report shows r.
func holder(subjects []*subject, r *resource) string {
	for _, s := range subjects {
		if slices.Contains(s.resources, r) {
			return s.String()
		}
	}
	return r.String()
}
