// Package guard judges a Terraform plan: it says what the plan does to each object, and refuses
// what nobody asked for.
//
// It reads a plan and nothing else. It knows no config file, runs no program and prints nothing.
// What a change means on some cloud is told by that platform's [Rules].
package guard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/effect"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Options are what does not travel in the plan.
type Options struct {
	Rules map[address.Platform]Rules

	// Accept has the IDs of refusals to let through, beside those that the stack accepts.
	Accept []string

	// Destroy says that the user asked for the whole stack to be destroyed, which retires everything in it.
	Destroy bool
}

// Rules are what one platform knows about plans. Whatever it leaves out is judged cautiously.
type Rules struct {
	// Begin returns the platform's judges for one plan.
	Begin func(*Review) Judges

	// LooksOurs tells a resource of an object that has left the config from a user's own resource
	// with the same kind of address. Without it the address decides.
	LooksOurs func(*tfplan.Resource) bool

	Wording Wording
}

// Judges fill in the reports of subjects, and refuse what must not happen to them.
type Judges struct {
	Objects map[address.Kind]func(*Subject) // without one, an object may only be created
	Foreign map[string]func(*Subject)       // by type, for what standpat did not make; without one, [Review.Losses]
	Across  func()                          // what concerns several subjects, once each has been judged

	Details map[address.Kind]func(Listing) // what a report lists of an object that is created or deleted
}

// A Review is one plan while it is being judged.
type Review struct {
	Plan     *tfplan.Plan
	Intent   *intent.Stack // empty unless standpat synthesized the plan
	Subjects []*Subject
	Result   *Result

	options     Options
	synthesized bool
}

// Judge says what a plan would do. One that must not be applied gives a [Result] with refusals.
func Judge(plan *tfplan.Plan, options Options) (*Result, error) {
	j := &Review{Plan: plan, Intent: intent.New(""), options: options}
	if variable, ok := plan.Variables[intent.Variable]; ok {
		text, _ := variable.Value.(string)
		recorded, err := intent.Parse(text)
		if err != nil {
			return nil, err
		}
		j.Intent, j.synthesized = recorded, true
	}
	j.Result = &Result{Stack: j.Intent.Name, FromGo: j.Intent.FromGo, reasons: j.Intent.Accept, protected: j.Intent.Protect}
	j.Result.Accepts = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(options.Accept), maps.Keys(j.Intent.Accept)))))

	j.Subjects = j.gather()
	j.wholePlan()
	judges := map[address.Platform]Judges{}
	for platform, rules := range options.Rules {
		judges[platform] = rules.Begin(j)
	}
	for _, s := range j.Subjects {
		j.judgeOf(s, judges)(s)
		j.adoption(s)
		j.unclassed(s)
		j.noteNewKey(s)
	}
	for _, platform := range address.Platforms() {
		if across := judges[platform].Across; across != nil {
			across()
		}
	}
	for _, s := range j.Subjects {
		kind := s.Report.Object.Kind
		list(s, judges[kind.Platform()].Details[kind])
		j.Result.Objects = append(j.Result.Objects, s.Report)
	}
	return j.Result, nil
}

func (j *Review) judgeOf(s *Subject, judges map[address.Platform]Judges) func(*Subject) {
	if kind := s.Report.Object.Kind; s.Ours() {
		if judge := judges[kind.Platform()].Objects[kind]; judge != nil {
			return judge
		}
		return j.withoutRules
	}
	platform, _ := address.PlatformOf(s.Main().Type)
	if judge := judges[platform].Foreign[s.Main().Type]; judge != nil {
		return judge
	}
	return j.Losses
}

// withoutRules judges an object of a kind that no platform has a judge for.
func (j *Review) withoutRules(s *Subject) {
	j.Losses(s)
	if s.Report.Action == Update {
		j.Refuse(s.Refusal(UnknownAction, fmt.Sprintf("would be changed, and the guard has no rules for a %s", s.Report.Object.Kind), readOwnPlan), j.steps()...)
	}
}

// unclassed refuses an update that is not known to be harmless, unless the object's platform has
// already counted it as going down. An adoption may change nothing anyway.
func (j *Review) unclassed(s *Subject) {
	if !s.Configured || s.Report.Action != Update || s.Report.GoesDown || s.Report.Stopped || s.Report.Imports {
		return
	}
	for _, r := range Where(s.Resources, func(r *tfplan.Resource) bool { return judged(r) && r.Is(tfplan.Update) }) {
		changes := Where(r.Differences(), func(d tfplan.Difference) bool {
			_, listed := effect.Of(r.Type, d.Path)
			return !listed
		})
		if len(changes) > 0 {
			j.Refuse(s.Refusal(Disruptive, "may be disrupted, because "+j.Changing(changes)+", and that is not known to be safe while it runs",
				"Undo that change, or find out what the provider does to make it."), append(tfplan.Facts(changes), r.Identity())...)
		}
	}
}

// Where returns the items to keep, in a new slice.
func Where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
