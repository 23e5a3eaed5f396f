package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
)

// Refusals returns each refusal with its causes, for a person to read.
func (a *Adoption) Refusals() string {
	var b strings.Builder
	for _, refusal := range a.Refused {
		fmt.Fprintf(&b, "refused  %s\n", refusal.From)
		for cause := range strings.SplitSeq(refusal.Cause.Error(), "\n") {
			fmt.Fprintf(&b, "         %s\n", cause)
		}
	}
	return b.String()
}

// Report says what was taken over and left alone, and gives the next steps in order.
func (a *Adoption) Report(environment string, files Files) string {
	var b strings.Builder
	table := func(title string, rows []string) {
		if len(rows) > 0 {
			fmt.Fprintf(&b, "\n%s\n", title)
			w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintf(w, "  %s\n", strings.Join(rows, "\n  ")) // a Builder never fails
			_ = w.Flush()
		}
	}
	written := files.Config
	if files.Removed != "" {
		written += " and " + files.Removed
	}
	fmt.Fprintf(&b, "Wrote %s. Nothing else has changed yet.\n", written)

	var rows []string
	for _, one := range a.Adopted {
		rows = append(rows, fmt.Sprintf("%s\tfrom %s", one.Object, one.From))
	}
	table("To be taken over:", rows)
	table("Left alone:", a.leftAlone())

	b.WriteString("\nNext steps:\n")
	for i, step := range a.steps(environment, files) {
		fmt.Fprintf(&b, "%3d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
	return b.String()
}

func (a *Adoption) leftAlone() []string {
	removed := a.removedFrom()
	needed := map[string]bool{}
	for r, outcome := range a.outcomes {
		for _, block := range r.Dependencies {
			needed[block] = needed[block] || outcome == adopted
		}
	}
	var rows []string
	for _, r := range a.notAdopted() {
		reason := a.whyLeft(r)
		switch {
		case r.Live != "":
		case coveredBy(removed, r.Block()):
			reason += "; THE OLD ROOT FORGETS IT TOO, as it shares a block with what is taken over, and it keeps running unmanaged"
		case needed[r.Block()] && !a.spare[r]:
			reason += "; what is taken over depends on it, so do not destroy it"
		case slices.ContainsFunc(r.Dependencies, func(block string) bool { return coveredBy(removed, block) }):
			reason += "; it depends on what is taken over"
		}
		rows = append(rows, r.Address()+"\t"+reason)
	}
	return rows
}

func (a *Adoption) whyLeft(r *Resource) string {
	if a.outcomes[r] == refused {
		return "refused"
	}
	return cmp.Or(a.leftFor[r], a.reasons[r.Type], "not part of anything that is taken over")
}

func (a *Adoption) steps(environment string, files Files) []string {
	file := escape.Shell(files.Config)
	steps := []string{"Read " + files.Config + ". Add a backend, unless its state is to stay on this machine."}
	steps = append(steps, a.notes...)
	if len(a.secrets) > 0 {
		step := "Set each secret to the value that it has now:"
		for _, s := range a.secrets {
			step += fmt.Sprintf("\n  TF_VAR_%s: %s", s.variable, s.source)
		}
		steps = append(steps, step)
	}

	apply := "Import. The guard refuses if this would change anything:\n  standpat apply -f " + file +
		"\nPlain cdktf deploy has no guard. If you use it, follow it at once with this, or the first change could destroy before it creates:"
	for _, platform := range address.Platforms() {
		if a.sections.index(string(platform)) >= 0 {
			apply += "\n  terraform -chdir=cdktf.out/stacks/" + platform.Stack(environment) + " apply -refresh-only"
		}
	}
	steps = append(steps, apply)
	if files.Removed != "" {
		steps = append(steps, "Move "+files.Removed+" into the old root. There, delete the blocks that it names, and replace references\n"+
			"to them with their values. Apply that root only if its plan has nothing to destroy.")
	}
	return append(steps,
		"Take the import entries out of "+files.Config+", as a revert or a new key could make them apply again.",
		"Check that nothing is left to do, and only then start to edit:\n  standpat plan -f "+file)
}
