package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/prose"
)

// A Refusal is one thing that a plan would do and that nobody asked for.
type Refusal struct {
	ID      string
	Kind    Kind
	Objects []string // the addresses of the objects concerned; none if it is about the whole plan
	Cause   string   // a sentence that names its subject
	Remedy  string
	Command string // a command that completes the remedy, without the flags that pick the environment

	Stageable bool   // it would not arise if the same changes were applied in turn
	Accepted  bool   // its ID was given, and its kind is acceptable
	Reason    string // why, if the stack accepts it
}

// FullRemedy returns the remedy with its command.
func (r Refusal) FullRemedy() string { return strings.TrimSpace(r.Remedy + " " + r.Command) }

// A Kind is a kind of refusal. Each platform declares its own.
type Kind struct {
	Name       string // it stands in JSON reports and goes into IDs, so it never changes
	Acceptable bool   // a refusal of this kind can be let through by its ID
	OfWhole    bool   // it is judged once, on the plan that the user is shown, and not again at each step
}

// The kinds that do not belong to one platform.
var (
	UnaskedReplace = Kind{Name: "replace", Acceptable: true}
	UnaskedDelete  = Kind{Name: "delete", Acceptable: true}
	UnaskedForget  = Kind{Name: "forget", Acceptable: true}
	Adoption       = Kind{Name: "adoption", Acceptable: true}
	SuffixGoesBack = Kind{Name: "suffix-goes-back", Acceptable: true}
	Partial        = Kind{Name: "partial", Acceptable: true}
	Errored        = Kind{Name: "errored", Acceptable: true}
	UnknownValue   = Kind{Name: "unknown-value", Acceptable: true}
	UnknownAction  = Kind{Name: "unknown-action", Acceptable: true}
	Disruptive     = Kind{Name: "disruptive", Acceptable: true}
	NewerFormat    = Kind{Name: "newer-format", Acceptable: true}
	NameTaken      = Kind{Name: "name-taken", Acceptable: true}

	ImportAndDelete  = Kind{Name: "import-and-delete"}
	UnknownFormat    = Kind{Name: "unknown-format"}
	OrphanedStack    = Kind{Name: "orphaned-stack"}
	ManagedElsewhere = Kind{Name: "managed-elsewhere"}
)

// Refuse records a refusal. Its facts say which live thing is at stake and what would become of
// it, so that the ID fits no other finding. They must hold no secret, no wording, and nothing that
// differs between two runs or between Terraform and OpenTofu.
func (r *Result) Refuse(refusal Refusal, facts ...string) {
	refusal.ID = digest(slices.Concat([]string{r.Stack, refusal.Kind.Name}, refusal.Objects, facts))
	if slices.ContainsFunc(r.Refusals, func(other Refusal) bool { return other.ID == refusal.ID }) {
		return
	}
	if refusal.Kind.Acceptable && slices.Contains(r.Accepts, refusal.ID) {
		refusal.Accepted, refusal.Reason = true, r.reasons[refusal.ID]
	}
	r.Refusals = append(r.Refusals, refusal)
}

// Refuse is [Result.Refuse].
func (j *Review) Refuse(refusal Refusal, facts ...string) { j.Result.Refuse(refusal, facts...) }

// RefuseIfProtected is for harm that an earlier release documented as intended. It is refused in a
// stack that asks for protection, and is a warning on s in any other.
func (j *Review) RefuseIfProtected(s *Subject, refusal Refusal, facts ...string) {
	j.Result.refuseOrWarn(&s.Report, refusal, facts)
}

// RefuseIfProtected is [Review.RefuseIfProtected] for a finding about the object at an address
// that comes after the plan was judged.
func (r *Result) RefuseIfProtected(address string, refusal Refusal, facts ...string) {
	r.refuseOrWarn(&r.Objects[slices.IndexFunc(r.Objects, func(o Object) bool { return o.Address == address })], refusal, facts)
}

func (r *Result) refuseOrWarn(o *Object, refusal Refusal, facts []string) {
	if r.protected {
		r.Refuse(refusal, facts...)
		return
	}
	o.Notes = append(o.Notes, fmt.Sprintf("Warning: %s %s", refusal.Cause, refusal.FullRemedy()))
}

// Orphaned returns the result for a stack that has left the config, and so has no plan, while its
// state at location still holds the given objects.
func Orphaned(stack, location string, objects []string, fromGo bool) *Result {
	result := &Result{Stack: stack, FromGo: fromGo}
	result.Refuse(Refusal{
		Kind:    OrphanedStack,
		Objects: objects,
		Cause:   fmt.Sprintf("The %s no longer has the stack %s, but %s still holds %s, which nothing would manage any more.", result.Source(), stack, location, prose.Some(objects)),
		Remedy:  "To keep what runs, " + result.InWords("restore its config. To delete it, ", "restore the stack. To delete it, keep the stack and ") + result.HowToRetire(objects...),
	})
	return result
}

// digest makes an ID. IDs stand in users' configs, so this can never change.
func digest(parts []string) string {
	var text []byte
	for _, part := range parts {
		text = fmt.Appendf(text, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}
