package guard

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
)

// losses judges a subject that has no way to ask for a replacement: nothing of it may be replaced,
// and nothing deleted or forgotten unless it is retired.
func (j *judge) losses(s *subject) {
	r := s.main()
	s.report.Changes = r.changes()
	switch {
	case r.replaced() && !r.imported() && (!r.tainted || !s.ours()):
		j.refuseReplacement(s, r, "")
	case r.replaced() && !r.imported():
		s.report.Action = Redeploy
		s.note("Terraform has marked it as a failed create, so it is deleted and made again.")
	case r.dropped(), r == nil && !s.configured:
		j.gone(s)
	}
}

// foreign judges a resource that standpat did not make, by the rules that need no intent.
func (j *judge) foreign(s *subject) {
	j.losses(s)
	switch r := s.main(); {
	case r.Type == address.TypeInstance && r.is(opUpdate):
		j.restart(s, r, false)
		j.publicIPs(s, r)
	case r.Type == address.TypeInstanceGroup:
		j.inlineMembers(s, r)
	}
}

// gone judges an object that leaves the state as a whole. One refusal covers all its resources.
func (j *judge) gone(s *subject) {
	r := s.main()
	if r == nil {
		r = s.resources[0]
	}
	j.dropped(s, r)
}

// refuseReplacement takes the remedy for a user who does want r rebuilt, and any further facts.
func (j *judge) refuseReplacement(s *subject, r *resource, toRebuild string, more ...string) {
	why, undo := r.whyReplaced()
	j.refuse(s.refusal(UnaskedReplace, "would be destroyed and rebuilt, because "+why, fmt.Sprintf("To keep it, %s.%s", undo, toRebuild)),
		slices.Concat([]string{r.identity()}, facts(r.forcing()), more)...)
}

// dropped refuses to delete or forget r, which stands for all of s, unless s is retired.
func (j *judge) dropped(s *subject, r *resource) {
	if s.retired {
		return
	}
	kind, fate, verb := UnaskedDelete, "would be deleted", "delete"
	if r.is(opForget) {
		kind, fate, verb = UnaskedForget, "would be dropped from the state and left running", "let go of"
	}
	var why, remedy string
	switch {
	case r.Deposed != "":
		why, remedy = "an earlier replacement left it behind", "Check that its replacement works before you let it go."
	case s.configured && j.destroying():
		why, remedy = "the plan destroys the whole stack", "To destroy an environment, run: standpat destroy"
	case j.destroying():
		why, remedy = "the plan destroys the whole stack", "To keep it, plan without -destroy."
	case s.configured:
		why, remedy = "its resource is no longer in the stack", "To keep it, undo the override or the edit that took "+r.Address+" out."
	case s.ours():
		why = "it is no longer in the config"
		remedy = fmt.Sprintf("To keep it, put it back%s. To %s it, add to the config: retire: [%s]", j.perhapsRenamed(s, r), verb, s)
	default:
		why, remedy = "it is no longer in the configuration", "To keep it, put it back. If it has a new address, add a moved block."
	}
	var lost []string
	for _, part := range s.resources {
		if part.dropped() && slices.Contains(judgedTypes, part.Type) {
			lost = append(lost, string(part.action())+" "+part.Type+" "+part.identity())
		}
	}
	slices.Sort(lost)
	j.refuse(s.refusal(kind, fate+", because "+why, remedy), lost...)
}

// perhapsRenamed warns that a key is no mere label, if the plan also creates something like r.
func (j *judge) perhapsRenamed(s *subject, r *resource) string {
	for _, other := range j.plan.Resources {
		owner, ok := j.owner(other)
		if ok && other.Type == r.Type && other.is(opCreate) && !slices.ContainsFunc(j.plan.Resources, func(part *resource) bool {
			partOwner, _ := j.owner(part)
			return partOwner == owner && part.exists()
		}) {
			return fmt.Sprintf(" under the key %s: %s would be a new %s, not this one renamed", s.report.Object.Key, owner, owner.Kind)
		}
	}
	return ""
}
