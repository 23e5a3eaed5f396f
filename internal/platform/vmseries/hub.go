package vmseries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/effect"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file has what the judges of networks, load balancers, service accounts and buckets share.
// Each of those objects is a handful of resources, its parts, which are judged one by one.

// The kinds of refusal that only a hub's objects have.
var (
	partLost       = guard.Kind{Name: "part", Acceptable: true}
	packetsBlocked = guard.Kind{Name: "blocked-packets", Acceptable: true}
	rerouted       = guard.Kind{Name: "route", Acceptable: true}
	backendDropped = guard.Kind{Name: "backend", Acceptable: true}

	stillInUse    = guard.Kind{Name: "in-use"}
	notRebuilt    = guard.Kind{Name: "never-rebuilt"}
	routeGap      = guard.Kind{Name: "route-gap"}
	halfPeering   = guard.Kind{Name: "half-peering"}
	probesBlocked = guard.Kind{Name: "blocked-probes"}
	noBackend     = guard.Kind{Name: "no-backend"}
)

var partNouns = map[string]string{
	address.TypeNetwork:           "VPC",
	address.TypeSubnetwork:        "subnetwork",
	address.TypeAllowRule:         "allow rule",
	address.TypeRoute:             "route",
	address.TypePeering:           "peering",
	address.TypeIP:                "address",
	address.TypeForwardingRule:    "forwarding rule",
	address.TypeBackendService:    "backend service",
	address.TypeHealthCheck:       "health check",
	address.TypeGlobalHealthCheck: "health check",
	address.TypeAccount:           "account",
	address.TypeRole:              "role",
	address.TypeBucket:            "bucket",
	address.TypeReader:            "reader",
	address.TypeFile:              "bootstrap file",
}

// latest returns what r is to be, or what it was if it leaves.
func latest(r *tfplan.Resource) tfplan.Value {
	if r.Stays() {
		return r.After()
	}
	return r.Before()
}

// leavesVPC reports whether a rule or a route is replaced by one in another VPC, as when a network that is kept elsewhere gets another name.
func leavesVPC(r *tfplan.Resource) bool {
	before, after := r.Before().At("network"), r.After().At("network")
	return r.Replaced() && after.Text() != "" && !sameLink(before, after)
}

// partName returns words such as "route default".
func partName(r *tfplan.Resource) string {
	switch noun := partNouns[r.Type]; {
	case r.Type == address.TypeSubnetwork, r.Type == address.TypePeering:
		return noun + " " + latest(r).At("name").String()
	case r.Type == address.TypeRoute && r.Key() == "":
		return "route to the internet"
	case r.Type == address.TypeAllowRule && r.Key() == "":
		return "allow rule for probes"
	default:
		return strings.TrimSpace(noun + " " + r.Key())
	}
}

// hubObject returns the judge of one kind of object. That deals with an object that leaves, and
// hands one that stays or is new to judgeParts.
func (j *judge) hubObject(judgeParts func(*guard.Subject)) func(*guard.Subject) {
	return func(s *guard.Subject) {
		switch main := s.Main(); {
		case !s.Configured, main.Is(tfplan.Delete):
			j.Gone(s)
			j.keepWhatIsUsed(s, guard.Where(s.Resources, func(r *tfplan.Resource) bool { return r.Is(tfplan.Delete) })...)
		case main != nil: // or the plan is partial
			j.NoteVanished(s)
			judgeParts(s)
			if s.Report.Action == guard.Create {
				s.Report.Changes, s.Report.Traffic = nil, nil
			}
		}
	}
}

// showPart adds a part's change to its object's report. Describe puts a whole part in a few words.
func (j *judge) showPart(s *guard.Subject, r *tfplan.Resource, describe func(tfplan.Value) string) {
	change := guard.Change{Attribute: partName(r), Before: tfplan.Absent, After: tfplan.Absent}
	if r.Exists() {
		change.Before = describe(r.Before())
	}
	if r.Stays() {
		change.After = describe(r.After())
	}
	switch {
	case r.Deposed != "":
		s.Note("An earlier apply replaced its %s, and this one deletes the old one.", partName(r))
	case change.Before != change.After:
		s.Report.Changes = append(s.Report.Changes, change)
	default:
		for _, c := range j.Changes(r) {
			if r != s.Main() {
				c.Attribute += " of the " + partName(r)
			}
			s.Report.Changes = append(s.Report.Changes, c)
		}
	}
	if r != s.Main() && j.Plan.Vanished(r) {
		s.Note("Its %s was deleted outside Terraform.", partName(r))
	}
}

// noteLostParts counts an object that carries traffic as down if a part of it was deleted by hand.
func (j *judge) noteLostParts(s *guard.Subject) {
	var lost []string
	for _, r := range s.Resources {
		if r != s.Main() && r.IsPart() && j.Plan.Vanished(r) {
			lost = append(lost, partName(r))
		}
	}
	if len(lost) > 0 && s.Main().Exists() {
		s.Report.Down, s.Report.Outage = true, "has lost its "+prose.Some(lost)
	}
}

// byAttribute describes a part by one attribute.
func byAttribute(name string) func(tfplan.Value) string {
	return func(part tfplan.Value) string { return part.At(name).Short() }
}

// keepPart refuses to drop or replace a part of an object that stays. The harm says what would follow.
func (j *judge) keepPart(s *guard.Subject, r *tfplan.Resource, harm string) {
	switch {
	case r.Imported(), r.Deposed != "": // an import is judged with the other imports, and a deposed part has its replacement already
	case r.Destroyed() && j.keepWhatIsUsed(s, r), j.refuseNameClash(s, r): // either has refused it
	case r.Replaced():
		why, undo := j.WhyReplaced(r)
		j.Refuse(s.Refusal(guard.UnaskedReplace, fmt.Sprintf("would have its %s destroyed and rebuilt, because %s", partName(r), why),
			fmt.Sprintf("%s To keep it, %s.", harm, undo)), append(tfplan.Facts(r.Forcing()), r.Identity())...)
	case r.Is(tfplan.Delete):
		j.Refuse(s.Refusal(partLost, fmt.Sprintf("would lose its %s, because that is no longer in the %s", partName(r), j.Result.Source()),
			harm+" To keep it, put it back under the same key and name."), r.Identity(), "delete")
	case r.Is(tfplan.Forget):
		j.Refuse(s.Refusal(guard.UnaskedForget, fmt.Sprintf("would drop its %s from the state and leave it as it is", partName(r)),
			"To keep managing it, undo that change."), r.Identity())
	}
}

// clashesWithItself reports whether r's replacement is made first, under the same name and in the same place.
func clashesWithItself(r *tfplan.Resource) bool {
	return r.Is(tfplan.CreateFirst) && !slices.ContainsFunc([]string{"name", "project", "zone"}, func(attribute string) bool {
		return r.After().At(attribute).Text() != r.Before().At(attribute).Text()
	})
}

// refuseNameClash refuses a replacement that Google would turn down. A route is replaced by making
// the new one first, and Terraform passes that setting on to all that the route refers to.
func (j *judge) refuseNameClash(s *guard.Subject, r *tfplan.Resource) (refused bool) {
	if !clashesWithItself(r) {
		return false
	}
	why, undo := j.WhyReplaced(r)
	remedy := fmt.Sprintf("To keep it, %s. To rebuild it, take it out in one apply and put it back in the next.", undo)
	if r.Tainted {
		remedy = "It exists, so to keep it, run: terraform untaint " + escape.Shell(r.Address)
	}
	j.Refuse(s.Refusal(createFirst, fmt.Sprintf("would have its %s rebuilt, because %s, and the new one would be made while the old one still has its name", partName(r), why), remedy),
		append(tfplan.Facts(r.Forcing()), r.Identity())...)
	return true
}

// refuseRebuilding refuses, beyond accepting, to replace a part whose replacement would break all that relies on it.
func (j *judge) refuseRebuilding(s *guard.Subject, r *tfplan.Resource, instead string) {
	if !r.Replaced() || r.Imported() {
		return
	}
	why, undo := j.WhyReplaced(r)
	j.Refuse(s.Refusal(notRebuilt, fmt.Sprintf("would have its %s destroyed and rebuilt, because %s", partName(r), why),
		fmt.Sprintf("To keep it, %s. %s", undo, instead)), append(tfplan.Facts(r.Forcing()), r.Identity())...)
}

// refuseDisruption refuses the updates of a part that are known to be able to stop traffic. The
// guard itself refuses those of which nothing is known.
func (j *judge) refuseDisruption(s *guard.Subject, r *tfplan.Resource, harm string) {
	if !r.Is(tfplan.Update) || r.Imported() {
		return
	}
	causes := guard.Where(r.Differences(), func(d tfplan.Difference) bool {
		class, listed := effect.Of(r.Type, d.Path)
		return listed && class != effect.Live && !onlyGains(d) && !d.Under("backend") // the backends are judged by themselves
	})
	if len(causes) > 0 {
		j.Refuse(s.Refusal(guard.Disruptive, fmt.Sprintf("would have its %s changed, as %s", partName(r), j.Changing(causes)), harm+" To avoid that, undo the change."),
			append(tfplan.Facts(causes), r.Identity())...)
	}
}

// onlyGains reports whether a change that can stop traffic goes in its harmless direction.
func onlyGains(d tfplan.Difference) bool {
	switch after := d.After.Text(); {
	case d.Under("allow_global_access", "export_custom_routes", "import_custom_routes"):
		return after == "true"
	case d.Under("routing_mode"):
		return after == "GLOBAL"
	case d.Under("stack_type"):
		return after == dualStack
	case d.Under("ipv6_access_type", "secondary_ip_range"):
		return d.Before.Empty()
	case d.Under("disabled"):
		return after != "true"
	}
	return false
}

// keepWhatIsUsed refuses to destroy parts while something else in the stack relies on them.
func (j *judge) keepWhatIsUsed(s *guard.Subject, parts ...*tfplan.Resource) (refused bool) {
	var users, facts []string
	for _, part := range parts {
		for _, user := range j.usersOf(part) {
			users, facts = append(users, user), append(facts, part.Identity())
		}
	}
	if len(users) == 0 {
		return false
	}
	cause, keep := "would be deleted", "Keep it"
	if part := parts[0]; s.Main().Stays() && part.Replaced() {
		why, undo := j.WhyReplaced(part)
		cause, keep = fmt.Sprintf("would have its %s destroyed and rebuilt, because %s,", partName(part), why), "Keep it, and "+undo+","
	} else if s.Main().Stays() {
		cause = "would lose its " + partName(part)
	}
	users = slices.Compact(slices.Sorted(slices.Values(users)))
	j.Refuse(s.Refusal(stillInUse, fmt.Sprintf("%s while it is used by %s", cause, prose.Some(users)), keep+" until an earlier apply has left nothing that uses it."),
		slices.Compact(facts)...)
	return true
}

// usersOf returns the objects, and the resources of no object, that outlive the plan and rely on a part.
func (j *judge) usersOf(part *tfplan.Resource) (users []string) {
	for _, r := range j.Plan.Resources {
		if r == part || r.Is(tfplan.Delete) {
			continue
		}
		// A VM lets go of a subnetwork or an account only in its turn, which the deletion does not wait for.
		stillHolds := (r.Type == address.TypeInstance || r.Is(tfplan.Forget)) && uses(r.Type, r.Before(), part)
		if !stillHolds && !uses(r.Type, r.After(), part) {
			continue
		}
		if owner, ours := j.Owner(r); ours {
			users = append(users, owner.String())
		} else {
			users = append(users, r.Address)
		}
	}
	return users
}

// uses reports whether a resource with the given attributes relies on a part.
func uses(resourceType string, user tfplan.Value, part *tfplan.Resource) bool {
	was := part.Before()
	names := func(attributes ...string) bool {
		return slices.ContainsFunc(append(user.At("network_interface").List(), user), func(block tfplan.Value) bool {
			return slices.ContainsFunc(attributes, func(attribute string) bool { return sameLink(block.At(attribute), was.At("self_link")) })
		})
	}
	switch part.Type {
	case address.TypeNetwork:
		return names("network", "peer_network")
	case address.TypeSubnetwork:
		return names("subnetwork")
	case address.TypeForwardingRule:
		return names("next_hop_ilb") || sameLink(user.At("next_hop_ilb"), was.At("ip_address"))
	case address.TypeAccount:
		return resourceType == address.TypeInstance && sameLink(user.At("service_account", 0, "email"), was.At("email"))
	}
	return false
}

// sameLink is false for a value that is unset or unknown.
func sameLink(a, b tfplan.Value) bool {
	return a.Text() != "" && b.Text() != "" && tfplan.SameLink(a.Text(), b.Text())
}

// subject returns an object's subject, which is empty if the plan has none.
func (j *judge) subject(object address.Object) *guard.Subject {
	if i := slices.IndexFunc(j.Subjects, func(s *guard.Subject) bool { return s.Report.Object == object }); i >= 0 {
		return j.Subjects[i]
	}
	return &guard.Subject{Report: guard.Object{Object: object}}
}

func (j *judge) subjectsOf(kind address.Kind) []*guard.Subject {
	return guard.Where(j.Subjects, func(s *guard.Subject) bool { return s.Report.Object.Kind == kind })
}

// all returns the plan's resources of a type, whoever made them.
func (j *judge) all(resourceType string) []*tfplan.Resource {
	return guard.Where(j.Plan.Resources, func(r *tfplan.Resource) bool { return r.Type == resourceType && r.Deposed == "" })
}
