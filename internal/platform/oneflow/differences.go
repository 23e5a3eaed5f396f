package oneflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/jsontree"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// template judges a service template, whose edits disturb nothing.
func (j *judge) template(s *guard.Subject) {
	j.Losses(s)
	r := s.Main()
	if !r.Is(tfplan.Update) && !r.Replaced() {
		return
	}
	before, after := r.Before().Document("template").At("TEMPLATE", "BODY"), r.After().Document("template").At("TEMPLATE", "BODY")
	differences := bodyDifferences(before, after)

	before7, from := inDialect7(before)
	after7, to := inDialect7(after)
	switch meant := bodyDifferences(before7, after7); {
	case from == "" || to == "":
	case from != to && len(meant) == 0:
		differences = nil
		s.Note("Only the dialect of its body changes, from OpenNebula %s to %s.", from, to)
	case from != to:
		differences = meant
		s.Note("The dialect of its body changes too, from OpenNebula %s to %s.", from, to)
	case len(meant) > 0 && slices.ContainsFunc(differences, hidesContents):
		differences = meant // there one password hides only its own attribute
	}

	s.Report.Changes = slices.DeleteFunc(s.Report.Changes, func(c guard.Change) bool { return c.Attribute == "template" })
	for _, d := range differences {
		s.Report.Changes = append(s.Report.Changes, j.byLine(d)...)
	}
}

func hidesContents(d tfplan.Difference) bool {
	return strings.HasSuffix(d.Path, ".vm_template_contents") && (d.Before.Hidden() || d.After.Hidden())
}

func bodyDifferences(before, after tfplan.Value) (differences []tfplan.Difference) {
	for _, d := range tfplan.Differences("", before, after) {
		if d.Path == "" {
			d.Path = "body"
		}
		if d.Path != "registration_time" { // the server's own
			differences = append(differences, d)
		}
	}
	return differences
}

// inDialect7 returns a template's body as 7.x would have it, and the dialect that it
// was written in. That is empty if the body cannot be converted.
func inDialect7(document tfplan.Value) (tfplan.Value, oneflow.Version) {
	text, _ := json.Marshal(document.Data) // it was JSON
	body, version, err := oneflow.ParseBody(text)
	if err != nil {
		return tfplan.Value{}, ""
	}
	converted, err := oneflow.TemplateProps{Version: oneflow.V7, Body: body}.JSON()
	if err != nil {
		return tfplan.Value{}, ""
	}
	document.Data = string(converted) // it keeps the plan's marks of what is secret
	return document.Decoded(), version
}

// byLine puts a difference as a report shows it, with one change for each line of a text that differs.
func (j *judge) byLine(d tfplan.Difference) []guard.Change {
	before, after := strings.Split(d.Before.Text(), "\n"), strings.Split(d.After.Text(), "\n")
	if len(before) == 1 && len(after) == 1 || d.Before.Hidden() || d.After.Hidden() || !d.After.Known() {
		return []guard.Change{j.Change(d)}
	}
	line := func(lines []string, i, end int) string {
		if i >= end {
			return tfplan.Absent
		}
		return lines[i]
	}
	var changes []guard.Change
	for _, hunk := range lcs.DiffLines(before, after) {
		for i := range max(hunk.End-hunk.Start, hunk.ReplEnd-hunk.ReplStart) {
			changes = append(changes, guard.Change{
				Attribute: fmt.Sprintf("%s, line %d", d.Path, min(hunk.ReplStart+i, hunk.ReplEnd)+1),
				Before:    line(before, hunk.Start+i, hunk.End),
				After:     line(after, hunk.ReplStart+i, hunk.ReplEnd),
			})
		}
	}
	return changes
}

// contentChanges says how what a redeploy would start from differs from what a service was started from.
func (j *judge) contentChanges(started, wanted intent.Content) []guard.Change {
	before, after := readable(started), readable(wanted)
	var changes []guard.Change
	for _, d := range tfplan.Differences("", before, after) {
		holder, isInputs := strings.CutSuffix(d.Path, "user_inputs_values")
		if !isInputs {
			changes = append(changes, j.byLine(d)...)
			continue
		}
		// A plan hides inputs as a whole, and here their declarations tell which are passwords.
		was, will := tfplan.Value{Data: d.Before.Data}, tfplan.Value{Data: d.After.Data}
		for _, input := range tfplan.Differences("", was, will) {
			name := input.Path
			if input.Path = holder + "inputs." + name; mayShowInput(name, before, after) {
				changes = append(changes, j.byLine(input)...)
			} else {
				changes = append(changes, guard.Change{Attribute: input.Path, Before: tfplan.Hidden, After: tfplan.Hidden})
			}
		}
	}
	return changes
}

// readable returns content with words in place of its secrets and references.
func readable(c intent.Content) tfplan.Value {
	return tfplan.Value{Data: jsontree.MapTexts(map[string]any(c), strings.NewReplacer(intent.Unknown, "(given to Terraform)").Replace)}
}

// mayShowInput reports whether an input is declared, and never as a password.
func mayShowInput(name string, contents ...tfplan.Value) (declared bool) {
	for _, content := range contents {
		for _, holder := range append(content.At("roles").List(), content) {
			if parts := strings.Split(holder.At("user_inputs", name).Text(), "|"); len(parts) > 1 {
				if declared = true; strings.TrimSpace(parts[1]) == "password" {
					return false
				}
			}
		}
	}
	return declared
}
