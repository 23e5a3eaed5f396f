package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

// template judges a service template, whose edits disturb nothing.
func (j *judge) template(s *subject) {
	j.losses(s)
	if r := s.main(); r.is(opUpdate) || r.replaced() {
		s.report.Changes = slices.DeleteFunc(s.report.Changes, func(c Change) bool { return c.Attribute == "template" })
		body := func(v value) value { return v.at("template").decoded().at("TEMPLATE", "BODY") }
		for _, d := range differences("", body(r.before()), body(r.after())) {
			if d.path == "" {
				d.path = "body"
			}
			if d.path != "registration_time" { // the server's own
				s.report.Changes = append(s.report.Changes, d.change())
			}
		}
	}
}

// service judges a service. A redeploy shows as one for_each key created and another deleted.
func (j *judge) service(s *subject) {
	current := s.main()
	if !s.configured || current.dropped() {
		j.gone(s)
		return
	}
	if current == nil {
		return // the plan is partial
	}
	wanted := j.intent.Services[s.report.Object.Key]
	rebuild := " To rebuild it, run: standpat redeploy " + s.String()
	s.report.Changes = current.changes()

	live := current
	switch {
	case current.is(opCreate):
		s.report.Summary = s.alias(current)
	case current.replaced() && current.tainted:
		s.report.Action = Redeploy
		s.note("The failed deployment %s is removed and tried again.", serviceName(current))
	case current.replaced() && !current.imported():
		j.refuseReplacement(s, current, rebuild)
	}
	for _, old := range where(s.all(address.TypeService), (*resource).dropped) {
		if !old.tainted && current.made() {
			live = old
		}
		j.succession(s, old, current, wanted)
	}
	s.report.Settings = []Setting{templateSetting(live, current, wanted)}
}

// succession judges the end of old, a service whose key is no longer the wanted one.
func (j *judge) succession(s *subject, old, current *resource, wanted intent.Service) {
	oldName, oldDigest := address.CutDigest(old.key())
	name, digest := address.CutDigest(current.key())
	switch {
	case old.is(opForget):
		j.dropped(s, old)
	case old.tainted:
		s.note("The failed deployment %s is removed.", serviceName(old))
	case !current.made() && undeployed(current) && !undeployed(old):
		j.refuse(s.refusal(UnaskedDelete, fmt.Sprintf("would be left with nothing running: %s would be deleted in favour of %s, which OneFlow has begun to undeploy",
			serviceName(old), serviceName(current)),
			"To finish the redeploy, restore the config that started it. To start afresh, give redeploy a value that neither has."), old.identity(), current.key())
	case !current.made() && !current.imported():
		s.note("%s is left over from a redeploy, and is deleted: %s runs in its place.", serviceName(old), serviceName(current))
	case oldName != name, old.Deposed != "", wanted.RedeployOnChange && oldDigest != "" && digest != "":
		s.report.Action, s.report.Summary = Redeploy, ""
		s.report.Changes = nil
		if d := differences("name", old.before().at("name"), current.after().at("name")); len(d) > 0 {
			s.report.Changes = []Change{d[0].change()}
		}
		if oldName == name && old.Deposed == "" {
			s.note("It has on_change: redeploy, so the change to its template or inputs is the request.")
		}
		if oldName != name && wanted.Suffix == "" {
			s.note(suffixGone)
		}
		s.note("The new service starts from the current template. Once it runs, %s is deleted with its VMs.", serviceName(old))
	default:
		s.report.Action, s.report.Summary = Replace, ""
		j.refuse(s.refusal(UnaskedReplace, "would be destroyed and rebuilt, because switching lifecycle.on_change gives it a new Terraform address",
			"To keep it, restore on_change. To switch it and rebuild, run: standpat redeploy "+s.String()), old.identity(), current.key())
	}
}

// undeployed reports whether a service is in a state from which it never runs again: undeploying
// its VMs or its networks, failed at either, or done.
func undeployed(r *resource) bool {
	return slices.Contains([]string{"3", "5", "6", "12", "14"}, r.before().at("state").text())
}

func serviceName(r *resource) string {
	return fmt.Sprintf("%s (ID %s)", r.before().at("name"), r.before().at("id"))
}

// templateSetting compares what the running service was started from with what a redeploy would use.
func templateSetting(live, current *resource, wanted intent.Service) Setting {
	short := func(digest string) string { return "revision " + strings.ToValidUTF8(digest[:min(8, len(digest))], "") }
	digest := live.before().at("extra_template").decoded().at(intent.DigestKey).text()
	s := Setting{Name: "template", Live: short(digest), Wanted: short(wanted.Digest), State: Held}
	if wanted.Digest == "" {
		s.Wanted = NotKnown
	}
	switch {
	case !live.exists():
		s.Live, s.State = Absent, Pending
	case digest == "":
		s.Live, s.State, s.Why = NotKnown, CannotTell, "it was adopted, and OneFlow does not record what a service was started from"
	case wanted.Digest == "":
		s.State, s.Why = CannotTell, "the stack does not say what a redeploy would start from"
	case digest == wanted.Digest:
		s.State = Current
		if wanted.PartialDigest {
			s.Why = "a changed secret or reference would not show"
		}
	case live != current || current.made():
		s.State = Pending
	}
	return s
}
