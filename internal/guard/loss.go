package guard

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Losses judges a subject that has no way to ask for a replacement: nothing of it may be replaced,
// and nothing deleted or forgotten unless it is retired.
func (j *Review) Losses(s *Subject) {
	r := s.Main()
	s.Report.Changes = j.Changes(r)
	j.NoteVanished(s)
	switch {
	case r.Replaced() && !r.Imported() && (!r.Tainted || !s.Ours()):
		j.RefuseReplacement(s, r, "")
	case r.Replaced() && !r.Imported():
		s.Report.Action = Redeploy
		s.Note("Terraform has marked it as a failed create, so it is deleted and made again.")
	case r.Dropped(), r == nil && !s.Configured:
		j.Gone(s)
	}
}

// NoteVanished tells of a subject that is created because it was deleted by hand.
func (j *Review) NoteVanished(s *Subject) {
	if j.Plan.Vanished(s.Main()) {
		s.Note("It was deleted outside Terraform.")
	}
}

// Gone judges an object that leaves the state as a whole. One refusal covers all its resources.
func (j *Review) Gone(s *Subject) {
	r := s.Main()
	if r == nil {
		r = s.Resources[0]
	}
	j.Dropped(s, r)
}

// RefuseReplacement refuses to rebuild r, which is a part of s. The advice ends the remedy. If s can
// be redeployed, the remedy also says how to ask for that. More has any further facts for the ID.
func (j *Review) RefuseReplacement(s *Subject, r *tfplan.Resource, advice string, more ...string) {
	why, undo := j.WhyReplaced(r)
	refusal := s.Refusal(UnaskedReplace, "would be destroyed and rebuilt, because "+why, fmt.Sprintf("To keep it, %s.%s", undo, advice))
	if s.Report.Object.Kind.Info().Redeploys {
		refusal = j.AdviseRedeploy(refusal, s, "To rebuild it")
	}
	j.Refuse(refusal, slices.Concat([]string{r.Identity()}, tfplan.Facts(r.Forcing()), more)...)
}

// Dropped refuses to delete or forget r, which stands for all of s, unless that was asked for.
func (j *Review) Dropped(s *Subject, r *tfplan.Resource) {
	if j.Intent.Forgets(s.Report.Object) {
		j.forgotten(s)
		return
	}
	if s.Retired {
		return
	}
	kind, fate, verb := UnaskedDelete, "would be deleted", "delete"
	if r.Is(tfplan.Forget) {
		kind, fate, verb = UnaskedForget, "would be dropped from the state and left running", "let go of"
	}
	var why, remedy, command string
	switch {
	case r.Deposed != "":
		why, remedy = "an earlier replacement left it behind", "Check that its replacement works before you let it go."
	case s.Configured && j.destroying():
		why, remedy, command = "the plan destroys the whole stack", "To destroy an environment, run:", "standpat destroy"
	case j.destroying():
		why, remedy = "the plan destroys the whole stack", "To keep it, plan without -destroy."
	case s.Configured:
		why, remedy = "its resource is no longer in the stack", "To keep it, undo the override or the edit that took "+r.Address+" out."
	case j.Intent.Fate(s.Report.Object) == intent.Moved:
		why = "its move cannot be made, as when the state already has the new key"
		remedy = "Put it back under its former key, take the move out, and apply. Then move it to a key that is free."
	case s.Ours():
		why = "it is no longer in the " + j.Result.Source()
		remedy = fmt.Sprintf("To keep it, put it back%s. To %s it, %s", j.perhapsRenamed(s, r), verb, j.Result.HowToRetire(s.String()))
	default:
		why, remedy = "it is no longer in the configuration", "To keep it, put it back. If it has a new address, add a moved block."
	}
	var lost []string
	for _, part := range s.Resources {
		if part.Dropped() && judged(part) {
			lost = append(lost, string(ActionOf(part))+" "+part.Type+" "+part.Identity())
		}
	}
	slices.Sort(lost)
	j.Refuse(s.Refusal(kind, fate+", because "+why, remedy).WithCommand(command), lost...)
}

// perhapsRenamed warns that a key is no mere label, if the plan also creates something like r.
func (j *Review) perhapsRenamed(s *Subject, r *tfplan.Resource) string {
	for _, other := range j.Plan.Resources {
		owner, ok := j.Owner(other)
		if ok && other.Type == r.Type && other.Is(tfplan.Create) && !slices.ContainsFunc(j.Plan.Resources, func(part *tfplan.Resource) bool {
			partOwner, _ := j.Owner(part)
			return partOwner == owner && part.Exists()
		}) {
			return fmt.Sprintf(" under the key %s: %s would be a new %s, not this one renamed. To rename it, %s",
				s.Report.Object.Key, owner, owner.Kind, j.Result.howToMove(s.Report.Object, owner))
		}
	}
	return ""
}
