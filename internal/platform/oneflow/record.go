package oneflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// OneFlow does not record what a service was started from, but Terraform's state keeps the request.

func requestOf(r *tfplan.Resource) tfplan.Value { return r.Before().At("extra_template").Decoded() }

func recordOf(r *tfplan.Resource) (intent.ServiceRecord, bool) {
	return intent.ParseServiceRecord(requestOf(r).At(intent.RecordKey).Text())
}

// appliedSuffix returns the redeploy suffix that r was started under. Without a record it is read
// from the for_each key, and is not known if r ever belonged to a service of another key.
func (j *judge) appliedSuffix(object address.Object, r *tfplan.Resource) (suffix string, known bool) {
	if record, ok := recordOf(r); ok {
		return record.Suffix, true
	}
	if former, ok := r.FormerOwner(); ok && slices.Contains(j.Intent.Formerly(object), former) {
		object = former // this plan moves it, and leaves the for_each key of a copy that goes
	}
	for name, output := range j.Plan.Outputs { // terraform state mv leaves them as they were
		isOfAnother := strings.HasPrefix(name, address.Service.Named("").Name()) && name != object.Name()
		if isOfAnother && (tfplan.Value{Data: output.Before}).At("id").Text() == refreshed(r).id {
			return "", false
		}
	}
	name, _ := address.CutDigest(r.Key())
	if name == object.Key {
		return "", true
	}
	return strings.CutPrefix(name, object.Key+"-")
}

// startedFrom returns the content that r was started from, or nil. Without a record, that can be
// told only if nothing but sizes has changed since, as the request has those.
func startedFrom(r *tfplan.Resource, wanted intent.Service) intent.Content {
	if record, ok := recordOf(r); ok {
		return record.Content
	}
	request := requestOf(r)
	if guess := withSizes(wanted.Content, sizesIn(request)); guess.Digest() == request.At(intent.DigestKey).Text() {
		return guess
	}
	return nil
}

// rolesIn returns the roles of a request or of content, which holds the request if its template is managed elsewhere.
func rolesIn(v tfplan.Value) []tfplan.Value {
	return append(v.At("roles").List(), v.At("request", "roles").List()...)
}

func valueOf(c intent.Content) tfplan.Value { return tfplan.Value{Data: map[string]any(c)} }

// sizesIn returns the cardinality of each role that has one.
func sizesIn(v tfplan.Value) map[string]any {
	sizes := map[string]any{}
	for _, role := range rolesIn(v) {
		if size := role.At("cardinality").Data; size != nil {
			sizes[role.At("name").Text()] = size
		}
	}
	return sizes
}

// withSizes returns a copy of c in which the given roles have other cardinalities.
func withSizes(c intent.Content, sizes map[string]any) intent.Content {
	c, _ = intent.NewContent(c, false)
	for _, role := range rolesIn(valueOf(c)) {
		if size, given := sizes[role.At("name").Text()]; given {
			role.Data.(map[string]any)["cardinality"] = size // it has a name, so it is an object
		}
	}
	return c
}

// templateSetting compares what the running service was started from with what a redeploy would use.
func (j *judge) templateSetting(live, current *tfplan.Resource, wanted intent.Service) guard.Setting {
	short := func(digest string) string { return "revision " + strings.ToValidUTF8(digest[:min(8, len(digest))], "") }
	digest := requestOf(live).At(intent.DigestKey).Text()
	s := guard.Setting{Name: "template", Live: short(digest), Wanted: short(wanted.Digest), State: guard.Held}
	if wanted.Digest == "" {
		s.Wanted = tfplan.NotKnown
	}

	// The cardinality of a role with a scale is never used, so a change to it waits for nothing.
	started, wantedSizes := startedFrom(live, wanted), sizesIn(valueOf(wanted.Content))
	if started != nil {
		unused := maps.Clone(wantedSizes)
		maps.DeleteFunc(unused, func(role string, _ any) bool { _, kept := wanted.Scale[role]; return !kept })
		started = withSizes(started, unused)
	}

	switch {
	case !live.Exists():
		s.Live, s.State = tfplan.Absent, guard.Pending
		return s
	case digest == "":
		s.Live, s.State, s.Why = tfplan.NotKnown, guard.CannotTell, "it was adopted, and OneFlow does not record what a service was started from"
		return s
	case wanted.Digest == "":
		s.State, s.Why = guard.CannotTell, "the stack does not say what a redeploy would start from"
		return s
	case digest == wanted.Digest, started != nil && started.Digest() == wanted.Digest:
		s.State, s.Live = guard.Current, s.Wanted
		if wanted.PartialDigest {
			s.Why = "a changed secret or reference would not show"
		}
		return s
	case current.Made():
		s.State = guard.Pending
	}

	if started == nil || wanted.Content == nil {
		s.Why = "an earlier standpat started it, and did not record from what"
		return s
	}
	s.Changes = j.contentChanges(started, wanted.Content)
	if s.State == guard.Held && withSizes(started, wantedSizes).Digest() == wanted.Digest {
		s.Advice = j.howToScale(wanted.Content, sizesIn(valueOf(started)))
	}
	return s
}

// howToScale is the advice for a service in which only cardinalities have changed. It is empty if
// one of those roles cannot have a scale.
func (j *judge) howToScale(wanted intent.Content, started map[string]any) string {
	var forConfig, forGo []string
	for _, role := range rolesIn(valueOf(wanted)) {
		name, size := role.At("name").Text(), role.At("cardinality").Text()
		if size == "" || size == fmt.Sprint(started[name]) {
			continue
		}
		if role.At("type").Text() == "vr" || !role.At("elasticity_policies").Empty() || !role.At("scheduled_policies").Empty() {
			return ""
		}
		forConfig, forGo = append(forConfig, name+": "+size), append(forGo, fmt.Sprintf("%q: %s", name, size))
	}
	return "A cardinality is only the size at the start. To resize what runs, with no redeploy, add to the service" + j.Result.InWords(
		": scale: {"+strings.Join(forConfig, ", ")+"}", "'s props: Scale: map[string]int{"+strings.Join(forGo, ", ")+"}")
}
