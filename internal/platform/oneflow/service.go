package oneflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// wrongOrder is a redeploy that does not heed a new value of overlap.
var wrongOrder = guard.Kind{Name: "overlap", Acceptable: true}

// service judges a service. A redeploy shows as one for_each key created and another deleted.
func (j *judge) service(s *guard.Subject) {
	current := s.Main()
	if !s.Configured || current.Dropped() {
		j.Gone(s)
		return
	}
	if current == nil {
		return // the plan is partial
	}
	wanted, copies := j.Intent.Services[s.Report.Object.Key], s.All(address.TypeService)
	j.NoteVanished(s)
	s.Report.Changes = j.Changes(current)

	switch {
	case current.Is(tfplan.Create):
		s.Report.Summary = s.Alias(current)
	case !current.Replaced() || current.Imported():
	case failedDeployment(current, copies):
		s.Report.Action = guard.Redeploy
		s.Note("The failed deployment %s, which is %s, is removed and tried again.", refreshed(current), refreshed(current).state)
	case current.Tainted:
		cause := fmt.Sprintf("would be destroyed and rebuilt, because Terraform has marked it as tainted, though %s is %s", refreshed(current), refreshed(current).state)
		j.Refuse(s.Refusal(guard.UnaskedReplace, cause, "To keep it, run: terraform untaint "+escape.Shell(current.Address)), current.Identity())
	default:
		j.RefuseReplacement(s, current, "")
	}

	live := current
	for _, old := range guard.Where(copies, (*tfplan.Resource).Dropped) {
		if current.Made() && !failedDeployment(old, copies) {
			live = old
		}
		j.succession(s, old, current, wanted)
	}

	template := j.templateSetting(live, current, wanted)
	s.Report.Settings = []guard.Setting{template}
	if !live.Exists() {
		return
	}
	running := refreshed(live)
	s.Report.Condition, s.Report.Outage = running.condition(), running.outage(wanted.MayBeEmpty)
	s.Report.Down = s.Report.Outage != ""
	switch {
	case !current.Made():
		j.sizes(s, running, wanted)
	case s.Report.Action == guard.Redeploy && live != current:
		s.Report.Changes = slices.Concat(s.Report.Changes, template.Changes, sizesAfterRedeploy(running, wanted))
		if template.State != guard.Current && template.Why != "" {
			s.Note("Cannot tell what the new service does differently, because %s.", template.Why)
		}
	}
	if s.Report.Down && !current.Made() && !getsVMs(running, wanted) {
		s.Note("It %s. %s", s.Report.Outage, running.wayBack())
	}
}

// failedDeployment reports whether r is a copy that did not come up, and whose loss costs nothing.
// Tainted is not enough: a service whose create timed out may have come up since.
func failedDeployment(r *tfplan.Resource, copies []*tfplan.Resource) bool {
	isSound := func(other *tfplan.Resource) bool { return refreshed(other).state.sound() }
	return r.Tainted && !isSound(r) && (!refreshed(r).state.mayServe() || slices.ContainsFunc(copies, isSound))
}

// succession judges the end of old, a service whose key is no longer the wanted one.
func (j *judge) succession(s *guard.Subject, old, current *tfplan.Resource, wanted intent.Service) {
	oldName, oldDigest := address.CutDigest(old.Key())
	name, digest := address.CutDigest(current.Key())
	suffix, suffixKnown := j.appliedSuffix(s.Report.Object, old)
	bumped := suffixKnown && suffix != wanted.Suffix
	edited := wanted.RedeployOnChange && oldDigest != "" && digest != "" && oldDigest != digest
	switch {
	case old.Is(tfplan.Forget):
		j.Dropped(s, old)
	case failedDeployment(old, s.All(address.TypeService)):
		s.Note("The failed deployment %s is removed.", refreshed(old))
	case !current.Made() && isWorse(refreshed(current), refreshed(old), wanted):
		cause := fmt.Sprintf("would be left with nothing running: %s would be deleted in favour of %s, which %s",
			refreshed(old), refreshed(current), refreshed(current).outage(false))
		j.Refuse(s.Refusal(guard.UnaskedDelete, cause, fmt.Sprintf("To keep %s, restore the %s that started it. To start afresh, give redeploy a value that neither has.",
			refreshed(old).name, j.Result.Source())), old.Identity(), current.Key())
	case !current.Made() && !current.Imported():
		s.Note("%s is left over from a redeploy, and is deleted: %s runs in its place.", refreshed(old), refreshed(current))
	case bumped, edited, old.Deposed != "":
		s.Report.Action, s.Report.Summary, s.Report.Changes = guard.Redeploy, "", nil
		for _, d := range tfplan.Differences("name", old.Before().At("name"), current.After().At("name")) {
			s.Report.Changes = append(s.Report.Changes, j.Change(d))
		}
		switch {
		case !bumped && edited:
			s.Note("It has on_change: redeploy, so the change to its template or inputs is the request.")
		case bumped && intent.SuffixGoesBack(suffix, wanted.Suffix) && old.Deposed == "":
			j.stepBack(s, old, suffix, wanted.Suffix)
		}
		j.handover(s, old, wanted)
	case oldName == name:
		s.Report.Action, s.Report.Summary = guard.Replace, ""
		refusal := s.Refusal(guard.UnaskedReplace, "would be destroyed and rebuilt, because switching lifecycle.on_change gives it a new Terraform address",
			"To keep it, restore "+j.Result.InWords("on_change.", "Lifecycle.OnChange."))
		j.Refuse(j.AdviseRedeploy(refusal, s, "To switch it and rebuild"), old.Identity(), current.Key())
	default:
		s.Report.Action, s.Report.Summary = guard.Replace, ""
		cause := fmt.Sprintf("would be destroyed and rebuilt, because the state has %s under the key that it had before", refreshed(old))
		j.Refuse(s.Refusal(guard.UnaskedReplace, cause, fmt.Sprintf("To keep it, run: terraform state mv %s %s", escape.Shell(old.Address), escape.Shell(current.Address))),
			old.Identity(), current.Key())
	}
}

// isWorse reports whether keeping one copy and deleting the other would leave less running than there is.
func isWorse(kept, deleted service, wanted intent.Service) bool {
	return kept.state.ending() && !deleted.state.ending() ||
		!kept.state.mayServe() && deleted.state.mayServe() ||
		kept.outage(wanted.MayBeEmpty) != "" && deleted.outage(wanted.MayBeEmpty) == ""
}

// stepBack points out a redeploy that may be an old commit.
func (j *judge) stepBack(s *guard.Subject, old *tfplan.Resource, from, to string) {
	cause := fmt.Sprintf("would be redeployed, because its redeploy suffix goes back (%s to %s), as it does when an old commit is applied", from, cmp.Or(to, "none"))
	j.RefuseIfProtected(s, s.Refusal(guard.SuffixGoesBack, cause, fmt.Sprintf("To keep it, restore the suffix %s. To rebuild it, use a later one.", from)), old.Identity(), to)
}

// handover says how the new service takes over from old, and warns of what could leave neither working.
func (j *judge) handover(s *guard.Subject, old *tfplan.Resource, wanted intent.Service) {
	if wanted.DeleteFirst {
		s.Note("It will be down: %s is deleted with its VMs, and only then does the new service start.", refreshed(old))
		if !slices.ContainsFunc(s.All(address.TypeData), (*tfplan.Resource).Replaced) {
			j.refuseOrder(s, old, "would run twice for a while")
		}
		return
	}
	if slices.ContainsFunc(s.All(address.TypeData), (*tfplan.Resource).Dropped) {
		j.refuseOrder(s, old, "would be down for a while")
	}
	s.Note("The new service starts from the current template. Once it runs, %s is deleted with its VMs.", refreshed(old))
	if wanted.FixedAddress != "" {
		s.Note("Warning: %s, so the new service cannot start while the old one has it. To delete the old one first, set %s.",
			wanted.FixedAddress, j.Result.InWords("overlap: false", "Overlap to false"))
	}
	// The roles are missing if the template is managed elsewhere.
	if content := valueOf(wanted.Content); !content.At("roles").Empty() && content.At("ready_status_gate").Empty() {
		s.Note("Warning: the old service is deleted as soon as the new VMs are powered on, whether or not they work. "+
			"To wait until they report READY=YES, set %s in the template.", j.Result.InWords("ready_status_gate: true", "ReadyStatusGate"))
	}
}

// refuseOrder refuses a redeploy that comes with a change of overlap, unless standpat applies it.
func (j *judge) refuseOrder(s *guard.Subject, old *tfplan.Resource, harm string) {
	refusal := s.Refusal(wrongOrder, harm+", because Terraform heeds a change of overlap only after an apply that had it",
		"Apply that change before the redeploy, or have both done in order, with:").WithCommand("standpat apply")
	refusal.Stageable = true
	j.Refuse(refusal, old.Identity())
}
