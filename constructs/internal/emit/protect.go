package emit

import (
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
)

// This file has the records with which a protected stack checks its own plans. Each is a
// terraform_data. They are left out of the construct tree, since no Aspect has a reason to change one.
//
// Every instance of a record slows each plan, so an object has as few as possible.
//
// The keys and triggers of records stand in users' state, so they can never change.

// IfProtected calls add after every construct has been made, if the stack is protected by then.
// Add may declare records and locals, but no constructs.
func (s *Stack) IfProtected(add func()) { s.checks = append(s.checks, add) }

func (s *Stack) emitChecks() {
	if !s.Intent.Protect {
		return
	}
	s.keepObjects()
	for i := 0; i < len(s.checks); i++ { // the list can grow, as a function may call IfProtected
		s.checks[i]()
	}
}

func (s *Stack) record(name string, body map[string]any) {
	s.put(body, "resource", address.TypeData, name)
	s.blocks[recordAt(name)] = nil
}

func recordAt(name string) Expr { return Expr(address.TypeData).Dot(name) }

// keptKey returns an object's key in the record that keeps it. The key has the cause and the remedy,
// since prevent_destroy takes no message and Terraform prints only the address.
func keptKey(object address.Object) string {
	return object.String() + ": if it has left the config, put it back, or list it under retire, forget or moved"
}

// keptStack is the key that stands for the stack itself. It stops a destroy where no object's key
// does: a destroy ignores removed blocks, and would delete the objects that are to be forgotten.
const keptStack = "the stack: to destroy it, run standpat destroy"

// keptParts has the names of the parts that [Scope.Keep] was given.
type keptParts map[address.Object][]string

// firstPartsLocal is the local value with the parts that each object had when it was first protected.
const firstPartsLocal = address.KeptRecord + "_first_parts"

// keepObjects fails a plan in which an object has left the stack unasked. An object's own
// prevent_destroy would leave with it, so one record that stays has an instance for each.
func (s *Stack) keepObjects() {
	kept, instances := recordAt(address.KeptRecord), map[string]string{keptStack: ""}
	for _, object := range slices.SortedFunc(maps.Keys(s.objects), address.Object.Compare) {
		instances[keptKey(object)] = strings.Join(Shared[keptParts](s)[object], ",")
		for _, former := range s.Intent.Formerly(object) {
			s.Moved(kept.Key(keptKey(former)), kept.Key(keptKey(object)))
		}
	}
	// An instance can be destroyed once it has moved to a block that does not exist.
	for _, object := range slices.Concat(s.Intent.Retire, s.Intent.Forget) {
		s.Moved(kept.Key(keptKey(object)), (kept + "_no_longer").Key(object.String()))
	}
	s.record(address.KeptRecord, map[string]any{
		"for_each":  s.Encode(s.Local(address.KeptRecord, instances)),
		"input":     "${each.value}",
		"lifecycle": Lifecycle{PreventDestroy: true, IgnoreChanges: []string{"input"}}.JSON(),
	})
	s.Local(firstPartsLocal, "{for key, kept in "+kept+` : key => split(",", kept.input)}`)
}

// RefuseDuringUpgrade fails each plan that is made while a rolling run has left an upgrade under way.
// The run adds an instance to this record for each, which a plan of the stack itself would destroy.
func (s *Stack) RefuseDuringUpgrade() {
	s.record(address.UpgradesRecord, map[string]any{"for_each": "${{}}", "lifecycle": Lifecycle{PreventDestroy: true}.JSON()})
}

// Stamps tell a condition what the plan changes.
//
// An expression cannot see the old value of anything, and a condition on a value that is unknown
// waits for the apply, when the harm is done. So each value to watch, called a trigger, gets a stamp:
// an instance of a record that is replaced when the trigger changes or becomes unknown, and that
// holds the time of the plan which made it. A stamp with the time of this plan is fresh, and
// Terraform knows that while it plans.
//
// A stamp is written after all that the triggers refer to. If a change fails, its stamp is
// therefore fresh again in the next plan.
type Stamps struct{ record Expr }

// Fresh returns the names of the stamps that this plan makes, because their triggers change or are new.
func (s Stamps) Fresh() Expr {
	return "[for name, stamp in " + s.record + " : name if stamp.input == " + now + "]"
}

// now is the input of each stamp that this plan makes.
const now = Expr("local." + address.NowLocal)

// Stamps gives a protected stack the record of that name, with a stamp for each trigger.
func (s *Stack) Stamps(name string, triggers map[string]any) Stamps {
	return s.stamps(name, triggers, Expr("local."+name), false)
}

const (
	lossStart = "would lose "
	lossEnd   = "; undo the edit that removes or replaces it, or accept that with standpat apply"

	// FirstPartsStamp is the stamp that [Scope.Keep] gives all the parts that an object had at first.
	FirstPartsStamp = lossStart + "an address or another part" + lossEnd
)

// LaterPartStamp returns the stamp that [Scope.Keep] gives a part which an object has gained since.
func LaterPartStamp(part string) string { return lossStart + part + lossEnd }

// Keep makes a protected stack fail a plan that would take a part away from the object while that
// stays. Each part has a value, such as its ID, that changes or becomes unknown if it is replaced.
// Its key is in words, such as "its instance group".
//
// These stamps cannot be destroyed or replaced, so one is fresh only if it is new. The parts that
// the object had when it was first protected share one stamp. A part that is added later gets its
// own, as it would otherwise change the shared stamp's trigger and fail the plan.
func (s *Scope) Keep(parts map[string]any) Stamps {
	Shared[keptParts](s.Stack)[s.Object] = slices.Sorted(maps.Keys(parts))
	name, first := s.Object.PartsRecord(), Expr("local."+firstPartsLocal).Key(keptKey(s.Object))
	stamp := "contains(try(" + first + `, []), part) ? "` + FirstPartsStamp + `" : format("` + lossStart + "%s" + lossEnd + `", part)`
	return s.stamps(name, parts, "{for part, value in local."+Expr(name)+" : ("+stamp+") => [part, value]...}", true)
}

// stamps declares a record, and a local of the same name that holds values. Triggers is the
// expression that turns that local into a map from each stamp's name to its trigger.
func (s *Stack) stamps(name string, values map[string]any, triggers Expr, preventDestroy bool) Stamps {
	encoded := s.Encode(values) // now, while the stack knows whether they come from files
	s.IfProtected(func() {
		s.Local(address.NowLocal, Expr("plantimestamp()"))
		s.Declare("locals", name, encoded)
		s.record(name, map[string]any{
			"for_each":         s.Encode(triggers),
			"triggers_replace": "${sha256(jsonencode(each.value))}", // it may hold a secret
			"input":            s.Encode(now),
			"lifecycle":        Lifecycle{PreventDestroy: preventDestroy, IgnoreChanges: []string{"input"}}.JSON(),
		})
	})
	return Stamps{recordAt(name)}
}

// NewlyRetired returns the list of the objects of a kind that this plan is the first to retire.
// Call it once, from a function that was given to [Stack.IfProtected].
func (s *Stack) NewlyRetired(kind address.Kind) Expr {
	retired := map[string]any{}
	for _, object := range s.Intent.Retire {
		if object.Kind == kind {
			retired[object.String()] = ""
		}
	}
	if len(retired) == 0 {
		return "[]"
	}
	return s.Stamps(address.RetiredRecord, retired).Fresh()
}

// CheckLocal is [Stack.Local] for a value that only [Stack.Refuse] needs.
func (s *Stack) CheckLocal(name string, value any) Expr {
	return s.Local(address.CheckLocals+name, value)
}

// Refuse fails each plan in which a list of sentences is not empty, and prints them. They must be
// known while planning. A stack has one such list.
func (s *Stack) Refuse(sentences Expr) {
	sentences = s.CheckLocal("refusals", sentences)
	// Terraform prints each value that the condition reads, so that reads only a boolean.
	s.record(address.ChecksRecord, map[string]any{"lifecycle": map[string]any{"precondition": map[string]any{
		"condition":     s.Encode(s.CheckLocal("passes", "length("+sentences+") == 0")),
		"error_message": s.Encode(`join("\n\n", ` + sentences + ")"),
	}}})
}
