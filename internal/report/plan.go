package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const (
	arrow     = "->"
	onlyState = "Only outputs and other records in the state change."
)

// How much of a long list, or of a long value, text and Markdown show.
const (
	mostChanges  = 20
	mostVerdicts = 8
	mostRunes    = 100
)

// The actions in the order in which the last line counts them.
var actions = []struct {
	action guard.Action
	tone   tone
}{
	{guard.Create, good}, {guard.Import, good}, {guard.Move, good}, {guard.Update, caution}, {guard.Restart, caution},
	{guard.Redeploy, caution}, {guard.Replace, bad}, {guard.Delete, bad}, {guard.Forget, bad},
}

func toneOf(action guard.Action) tone {
	for _, known := range actions {
		if known.action == action {
			return known.tone
		}
	}
	return caution
}

func (s Stack) name() string { return cmp.Or(s.Name, s.Result.Stack) }

func (s Stack) notes() []string { return slices.Concat(s.Notes, s.Result.Notes) }

func showPlan(p *page, stacks []Stack, options Options) {
	var sections []section
	for _, stack := range stacks {
		s := planSection(stack, options)
		if len(stacks) > 1 && len(s.entries) == 0 && !stack.Result.Changes {
			s.notes = append(s.notes, "No changes.")
		}
		if len(s.notes)+len(s.entries)+len(s.terraform) > 0 {
			sections = append(sections, s)
		}
	}
	unused := unusedAccepts(stacks)
	write := func(p *page) {
		for _, s := range sections {
			p.section(s)
		}
		ids, cut := kept(p, unused)
		for _, id := range ids {
			p.remark(fmt.Sprintf("%s is accepted, but no refusal here has that ID. Remove it once it has served.", id))
		}
		for _, line := range cutShort(cut, "unused ID") {
			p.remark(line)
		}
		p.conclude(planOutcome(stacks))
	}
	if p.markdown {
		p.fit(append(linesOf(sections), weigh(unused, ordinary)...), write)
	} else {
		write(p)
	}
}

func planSection(stack Stack, options Options) section {
	s, result := section{title: stack.name(), notes: stack.notes()}, stack.Result
	if stack.Terraform != "" {
		s.terraform = strings.Split(stack.Terraform, "\n")
	}
	for _, object := range result.Objects {
		if acts(object) || len(object.Notes) > 0 {
			s.entries = append(s.entries, objectEntry(object))
		}
	}
	for _, other := range result.Others {
		s.entries = append(s.entries, entry{label: string(other.Action), tone: faint, text: other.Address + " (not judged)"})
	}
	if len(s.entries) == 0 && result.Changes {
		s.notes = append(s.notes, onlyState)
	}
	for _, object := range result.Objects {
		if held := object.Held(); len(held) > 0 {
			e := entry{label: "held", tone: waiting, text: object.Address}
			for _, setting := range held {
				e.addSetting(setting)
			}
			advice, _ := heldAdvice(result, object, options)
			e.add(advice)
			s.entries = append(s.entries, e)
		}
	}
	var untold []string
	for _, object := range result.Objects {
		if stateOf(object) == guard.CannotTell && !acts(object) {
			untold = append(untold, object.Address)
		}
	}
	if len(untold) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("Cannot tell whether a change is held for %s. To see why, run: %s", prose.Some(untold), withFlags("standpat status", options)))
	}
	// Refusals come last, where a terminal leaves them in sight.
	for _, refusal := range result.Refusals {
		s.entries = append(s.entries, refusalEntry(refusal, options))
	}
	return s
}

func objectEntry(object guard.Object) entry {
	e := entry{label: string(object.Action), tone: toneOf(object.Action), text: object.Address}
	if object.Action == guard.None {
		e.label = "note"
	}
	if object.Summary != "" {
		e.text += ": " + object.Summary
	}
	e.list(object)
	e.addChanges(object.Changes)
	e.addSome(ruleLines(object))
	for _, traffic := range object.Traffic {
		addTraffic(&e, traffic)
	}
	e.add(object.Notes...)
	return e
}

// list adds what will exist of an object, what is lost with it, or what its change makes public.
func (e *entry) list(object guard.Object) {
	public := 0
	for _, d := range object.Details {
		line := detail{text: d.Name + ": " + d.Value, weight: listed}
		if d.Public {
			public++
			line = detail{text: d.Name + " (PUBLIC): " + d.Value, tone: caution, weight: opening}
		}
		e.listing = append(e.listing, line)
	}
	switch object.Action {
	case guard.Create:
		e.heading = "What will exist"
	case guard.Delete:
		e.heading = "What is lost"
	default:
		e.heading = "Changed and facing the internet"
	}
	if public > 0 {
		e.heading += fmt.Sprintf(" (%d public)", public)
	}
}

func (e *entry) addChanges(changes []guard.Change) {
	e.addSome(each(changes, func(c guard.Change) string { return changeLine(c.Attribute, c.Before, c.After) }))
}

func ruleLines(object guard.Object) []string {
	var lines []string
	for _, rule := range object.Rules {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", rule.Edit, rule.Rule, rule.Detail)))
	}
	return lines
}

func changeLine(name, before, after string) string {
	if before == tfplan.Hidden && after == tfplan.Hidden {
		return name + ": differs " + tfplan.Hidden
	}
	if clip(before) == clip(after) {
		before, after = fromFirstDifference(before, after)
	}
	return fmt.Sprintf("%s: %s %s %s", name, clip(before), arrow, clip(after))
}

// fromFirstDifference cuts the start off two long values, so that clip keeps the place where they differ.
func fromFirstDifference(before, after string) (string, string) {
	const context = mostRunes / 5
	a, b := []rune(before), []rune(after)
	for i := range min(len(a), len(b)) + 1 {
		if i > context && before != after && (i == min(len(a), len(b)) || a[i] != b[i]) {
			return "..." + string(a[i-context:]), "..." + string(b[i-context:])
		}
	}
	return before, after
}

// clip keeps both ends of a long value, as keys and links often differ only at the end.
func clip(value string) string {
	runes := []rune(value)
	if len(runes) <= mostRunes {
		return value
	}
	return string(runes[:mostRunes/2]) + "..." + string(runes[len(runes)-mostRunes/2:])
}

func addTraffic(e *entry, traffic guard.Traffic) {
	on := ""
	if traffic.Direction != "" {
		on = " on " + traffic.Direction
	}
	switch {
	case traffic.Undecided != "":
		e.details = append(e.details, detail{text: fmt.Sprintf("Verdicts%s: cannot tell, because %s.", on, traffic.Undecided), weight: opening})
	case len(traffic.Changes) == 0:
		e.add(fmt.Sprintf("No packet changes verdict%s.", on))
	}
	e.addVerdicts(traffic.Changes, traffic.Names.Formatter(), on)
}

func refusalEntry(refusal guard.Refusal, options Options) entry {
	if refusal.Accepted {
		e := entry{label: "accepted", tone: caution, weight: refusing, text: refusal.Cause}
		e.add(fmt.Sprintf("Accepted as %s: %s", refusal.ID, cmp.Or(refusal.Reason, "on the command line")))
		return e
	}
	e := entry{label: "refused", tone: bad, weight: refusing, text: refusal.Cause}
	e.add(remedy(refusal, options))
	if refusal.Kind.Acceptable {
		e.add("To let this one through, pass: --accept " + refusal.ID)
	} else {
		e.add(fmt.Sprintf("This refusal (%s) cannot be accepted.", refusal.ID))
	}
	return e
}

// remedy returns a refusal's remedy with its command, as the user can run it.
func remedy(refusal guard.Refusal, options Options) string {
	return refusal.WithCommand(withFlags(refusal.Command, options)).FullRemedy()
}

// heldAdvice says how to apply what is held for an object. The command is empty if there is none to run.
func heldAdvice(result *guard.Result, object guard.Object, options Options) (advice, command string) {
	held := object.Held()
	if len(held) == 0 {
		return "", ""
	}
	words, command := result.HowToRedeploy(object.Address)
	command = withFlags(command, options)
	if len(held) == 1 && held[0].Advice != "" {
		return held[0].Advice, command
	}
	return strings.TrimSpace("To apply what is held, " + words + " " + command), command
}

// withFlags adds to a standpat command the arguments that pick what it works on. It leaves any other as it is.
func withFlags(command string, options Options) string {
	switch {
	case !strings.HasPrefix(command, "standpat "):
		return command
	case options.SavedPlan != "" && strings.HasPrefix(command, "standpat apply"):
		return command + " " + escape.Shell(options.SavedPlan)
	case options.App != "" && !strings.HasPrefix(command, "standpat redeploy "): // that one edits a file, and runs no app
		return command + " --app " + escape.Shell(options.App)
	}
	return strings.TrimSpace(command + " " + options.Flags)
}

func unusedAccepts(stacks []Stack) []string {
	var unused []string
	for _, stack := range stacks {
		unused = append(unused, stack.Result.Accepts...)
	}
	for _, stack := range stacks {
		for _, refusal := range stack.Result.Refusals {
			unused = slices.DeleteFunc(unused, func(id string) bool { return id == refusal.ID })
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(unused)))
}

func planOutcome(stacks []Stack) (string, tone) {
	counts := map[guard.Action]int{}
	var held, others, refusals int
	var changes bool
	for _, stack := range stacks {
		for _, object := range stack.Result.Objects {
			counts[object.Action]++
			held += min(1, len(object.Held()))
		}
		others += len(stack.Result.Others)
		refusals += len(stack.Result.Blocking())
		changes = changes || stack.Result.Changes
	}
	if refusals > 0 {
		return fmt.Sprintf("Refused: %s.", prose.Count(refusals, "finding")), bad
	}

	var parts []string
	for _, known := range actions {
		if n := counts[known.action]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, known.action))
		}
	}
	if n := counts[guard.Unknown]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", n))
	}
	if others > 0 {
		parts = append(parts, fmt.Sprintf("%d not judged", others))
	}
	outcome := "No changes."
	if len(parts) > 0 {
		outcome = "Plan: " + strings.Join(parts, ", ") + "."
	} else if changes {
		outcome = "Plan: only the state changes."
	}
	if held > 0 {
		outcome += fmt.Sprintf(" %d held back.", held)
	}
	return outcome, strong
}
