package oneflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// template judges a service template, whose edits disturb nothing.
func (j *judge) template(s *guard.Subject) {
	j.Losses(s)
	if r := s.Main(); r.Is(tfplan.Update) || r.Replaced() {
		s.Report.Changes = slices.DeleteFunc(s.Report.Changes, func(c guard.Change) bool { return c.Attribute == "template" })
		body := func(v tfplan.Value) tfplan.Value { return v.At("template").Decoded().At("TEMPLATE", "BODY") }
		for _, d := range tfplan.Differences("", body(r.Before()), body(r.After())) {
			if d.Path == "" {
				d.Path = "body"
			}
			if d.Path != "registration_time" { // the server's own
				s.Report.Changes = append(s.Report.Changes, j.Change(d))
			}
		}
	}
}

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
	wanted := j.Intent.Services[s.Report.Object.Key]
	j.NoteVanished(s)
	s.Report.Changes = j.Changes(current)

	live := current
	switch {
	case current.Is(tfplan.Create):
		s.Report.Summary = s.Alias(current)
	case current.Replaced() && current.Tainted:
		s.Report.Action = guard.Redeploy
		s.Note("The failed deployment %s is removed and tried again.", serviceName(current))
	case current.Replaced() && !current.Imported():
		j.RefuseReplacement(s, current, "")
	}
	for _, old := range guard.Where(s.All(address.TypeService), (*tfplan.Resource).Dropped) {
		if !old.Tainted && current.Made() {
			live = old
		}
		j.succession(s, old, current, wanted)
	}
	s.Report.Settings = []guard.Setting{templateSetting(live, current, wanted)}
}

// succession judges the end of old, a service whose key is no longer the wanted one.
func (j *judge) succession(s *guard.Subject, old, current *tfplan.Resource, wanted intent.Service) {
	oldName, oldDigest := address.CutDigest(old.Key())
	name, digest := address.CutDigest(current.Key())
	switch {
	case old.Is(tfplan.Forget):
		j.Dropped(s, old)
	case old.Tainted:
		s.Note("The failed deployment %s is removed.", serviceName(old))
	case !current.Made() && undeployed(current) && !undeployed(old):
		j.Refuse(s.Refusal(guard.UnaskedDelete, fmt.Sprintf("would be left with nothing running: %s would be deleted in favour of %s, which OneFlow has begun to undeploy",
			serviceName(old), serviceName(current)),
			"To finish the redeploy, restore the config that started it. To start afresh, give redeploy a value that neither has."), old.Identity(), current.Key())
	case !current.Made() && !current.Imported():
		s.Note("%s is left over from a redeploy, and is deleted: %s runs in its place.", serviceName(old), serviceName(current))
	case oldName != name, old.Deposed != "", wanted.RedeployOnChange && oldDigest != "" && digest != "":
		s.Report.Action, s.Report.Summary = guard.Redeploy, ""
		s.Report.Changes = nil
		if d := tfplan.Differences("name", old.Before().At("name"), current.After().At("name")); len(d) > 0 {
			s.Report.Changes = []guard.Change{j.Change(d[0])}
		}
		if oldName == name && old.Deposed == "" {
			s.Note("It has on_change: redeploy, so the change to its template or inputs is the request.")
		}
		if oldName != name && wanted.Suffix == "" {
			s.Note(guard.SuffixGone)
		}
		s.Note("The new service starts from the current template. Once it runs, %s is deleted with its VMs.", serviceName(old))
	default:
		s.Report.Action, s.Report.Summary = guard.Replace, ""
		refusal := s.Refusal(guard.UnaskedReplace, "would be destroyed and rebuilt, because switching lifecycle.on_change gives it a new Terraform address",
			"To keep it, restore "+j.Result.InWords("on_change.", "Lifecycle.OnChange."))
		j.Refuse(j.AdviseRedeploy(refusal, s, "To switch it and rebuild"), old.Identity(), current.Key())
	}
}

// undeployed reports whether a service is in a state from which it never runs again: undeploying
// its VMs or its networks, failed at either, or done.
func undeployed(r *tfplan.Resource) bool {
	return slices.Contains([]string{"3", "5", "6", "12", "14"}, r.Before().At("state").Text())
}

func serviceName(r *tfplan.Resource) string {
	return fmt.Sprintf("%s (ID %s)", r.Before().At("name"), r.Before().At("id"))
}

// templateSetting compares what the running service was started from with what a redeploy would use.
func templateSetting(live, current *tfplan.Resource, wanted intent.Service) guard.Setting {
	short := func(digest string) string { return "revision " + strings.ToValidUTF8(digest[:min(8, len(digest))], "") }
	digest := live.Before().At("extra_template").Decoded().At(intent.DigestKey).Text()
	s := guard.Setting{Name: "template", Live: short(digest), Wanted: short(wanted.Digest), State: guard.Held}
	if wanted.Digest == "" {
		s.Wanted = tfplan.NotKnown
	}
	switch {
	case !live.Exists():
		s.Live, s.State = tfplan.Absent, guard.Pending
	case digest == "":
		s.Live, s.State, s.Why = tfplan.NotKnown, guard.CannotTell, "it was adopted, and OneFlow does not record what a service was started from"
	case wanted.Digest == "":
		s.State, s.Why = guard.CannotTell, "the stack does not say what a redeploy would start from"
	case digest == wanted.Digest:
		s.State = guard.Current
		if wanted.PartialDigest {
			s.Why = "a changed secret or reference would not show"
		}
	case live != current || current.Made():
		s.State = guard.Pending
	}
	return s
}
