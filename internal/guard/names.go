package guard

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// noteNewKey tells under which key the state has an object that the plan moves.
func (j *Review) noteNewKey(s *Subject) {
	for _, r := range s.Resources {
		if former, ok := r.FormerOwner(); ok && slices.Contains(j.Intent.Formerly(s.Report.Object), former) {
			s.Note("It was %s until now.", former)
			return
		}
	}
}

// forgotten makes sure that all of an object which is handed back keeps running.
func (j *Review) forgotten(s *Subject) {
	if !slices.ContainsFunc(s.Resources, func(r *tfplan.Resource) bool { return judged(r) && r.Destroyed() }) {
		s.Report.Action, s.Report.Summary = Forget, "it keeps running, and nothing here manages it any more"
		return
	}
	refusal := s.Refusal(UnaskedDelete, "would be deleted, though it is meant to be forgotten and left running",
		"Let go of it in an apply of its own first, with:").WithCommand("standpat apply")
	j.Refuse(refusal, s.Resources[0].Identity())
}

// howToMove ends a sentence such as "To rename it, ...".
func (r *Result) howToMove(from, to address.Object) string {
	return r.InWords(
		fmt.Sprintf("add to the config: moved: [{from: %s, to: %s}]", from, to),
		fmt.Sprintf("give it its former name in its props, and add to the program: lifecycle.Moved(stack, %q, %q)", from, to))
}
