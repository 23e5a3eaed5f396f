package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const readOwnPlan = "Read Terraform's own plan to see what that does, or use a newer standpat."

// wholePlan refuses a plan that cannot be judged in full.
func (j *Review) wholePlan() {
	p := j.Plan
	j.Result.Changes = len(p.Invocations) > 0 || p.ChangesOutputs("") || p.ChangesRecords() ||
		slices.ContainsFunc(p.Resources, func(r *tfplan.Resource) bool { return ActionOf(r) != None })

	const upgrade = "Use a newer standpat, or an older Terraform."
	switch {
	case !p.Readable():
		j.Refuse(Refusal{Kind: UnknownFormat, Cause: fmt.Sprintf("The plan has format %s, which this guard cannot read.", p.FormatVersion), Remedy: upgrade}, p.FormatVersion)
		return
	case !p.Known():
		j.Refuse(Refusal{
			Kind:   NewerFormat,
			Cause:  fmt.Sprintf("The plan has format %s, so it may do things that this guard does not see.", p.FormatVersion),
			Remedy: upgrade,
		}, append(j.steps(), p.FormatVersion)...)
	}

	left := j.leftOut()
	switch {
	case p.Errored:
		j.Refuse(Refusal{Kind: Errored, Cause: "Terraform failed while it made the plan, so the plan is not whole.", Remedy: "Mend the error that Terraform printed, and plan again."}, j.steps()...)
	case p.Complete != nil && !*p.Complete, len(p.Deferred) > 0, len(left) > 0 && len(p.Resources) > 0:
		cause := "The plan is partial, so the guard cannot see all that it affects."
		if len(left) > 0 {
			cause += " It leaves out " + prose.Some(left) + "."
		}
		j.Refuse(Refusal{Kind: Partial, Cause: cause, Remedy: "Plan again without -target or -exclude."}, j.steps()...)
	case len(left) > 0:
		j.Result.Notes = append(j.Result.Notes, "The plan covers no resource, as with -refresh-only, so it does not tell what an apply would do.")
	}

	for _, r := range p.Resources {
		if r.Is(tfplan.UnknownOp) {
			actions := strings.Join(r.Change.Actions, ", ")
			j.Refuse(Refusal{
				Kind:    UnknownAction,
				Objects: []string{j.holder(r)},
				Cause:   fmt.Sprintf("%s has the action %q, which the guard does not know to be safe.", r, actions),
				Remedy:  readOwnPlan,
			}, r.String(), r.Identity(), actions)
		}
	}
	for _, invoked := range p.Invocations {
		j.Refuse(Refusal{Kind: UnknownAction, Cause: fmt.Sprintf("The plan invokes %s, which the guard does not know to be safe.", invoked.Address), Remedy: readOwnPlan},
			append(j.steps(), invoked.Address)...)
	}
	j.importsDeleted()
}

// steps returns all that the plan does, as the facts of a refusal that is about all of it.
func (j *Review) steps() []string {
	var steps []string
	for _, r := range j.Plan.Resources {
		if ActionOf(r) != None {
			steps = append(steps, r.String(), strings.Join(r.Change.Actions, ","), r.Identity())
			steps = append(steps, tfplan.Facts(r.Differences())...)
		}
	}
	for _, invoked := range j.Plan.Invocations {
		steps = append(steps, invoked.Address)
	}
	return steps
}

// leftOut returns what is configured or in state and has no place in the plan. OpenTofu gives no
// other sign of -target.
func (j *Review) leftOut() []string {
	var left []string
	for _, s := range j.Subjects {
		if s.Configured && s.Main() == nil {
			left = append(left, s.String())
		}
	}
	if j.destroying() {
		left = nil
	} else if len(left) > 0 {
		return left
	}
	planned := map[string]bool{}
	for _, r := range j.Plan.Resources {
		planned[r.Address], planned[r.Previous] = true, true
	}
	return append(left, Where(j.Plan.Existing(), func(address string) bool { return !planned[address] })...)
}

// destroying reports whether the plan deletes what is still configured and does nothing else, as -destroy does.
func (j *Review) destroying() bool {
	onlyDeletes := !slices.ContainsFunc(j.Plan.Resources, func(r *tfplan.Resource) bool { return !r.Is(tfplan.Delete) })
	// Terraform gives a reason for deleting what has left the configuration.
	stillConfigured := func(r *tfplan.Resource) bool { return r.Reason == "" && r.Deposed == "" }
	return j.options.Destroy || onlyDeletes && slices.ContainsFunc(j.Plan.Resources, stillConfigured)
}

// importsDeleted refuses to destroy the very thing that is being taken over.
func (j *Review) importsDeleted() {
	destroyed := map[[2]string]*tfplan.Resource{}
	for _, r := range j.Plan.Resources {
		if id := r.Before().At("id").Text(); r.Destroyed() && id != "" {
			destroyed[[2]string{r.Type, id}] = r
		}
	}
	for _, r := range j.Plan.Resources {
		if !r.Imported() {
			continue
		}
		gone := destroyed[[2]string{r.Type, r.Before().At("id").Text()}]
		if r.Destroyed() {
			gone = r
		}
		if gone == nil {
			continue
		}
		refusal := Refusal{
			Kind:    ImportAndDelete,
			Objects: []string{j.holder(r)},
			Cause:   fmt.Sprintf("%s would be imported as %s and deleted as %s in the same apply.", r.Before().At("id"), r, gone),
			Remedy:  "It is in this state already, so remove the import entry. To give it a new key, use " + j.Result.InWords("moved.", "lifecycle.Moved."),
		}
		if gone == r {
			why, _ := j.WhyReplaced(r)
			refusal.Cause = fmt.Sprintf("%s would be imported and at once destroyed and rebuilt, because %s.", r, why)
			refusal.Remedy = adoptAsItIs
		}
		j.Refuse(refusal, r.String(), r.Identity())
	}
}

const adoptAsItIs = "Make the config match what runs, apply that, and make other changes afterwards."

// holder returns the address under which a report shows r.
func (j *Review) holder(r *tfplan.Resource) string {
	for _, s := range j.Subjects {
		if slices.Contains(s.Resources, r) {
			return s.String()
		}
	}
	return r.String()
}
