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

	Stageable bool   // it would not arise if the same changes were applied in turn
	Accepted  bool   // its ID was given, and its kind is acceptable
	Reason    string // why, if the stack accepts it
}

// A Kind is a kind of refusal. The values stand in JSON reports and go into IDs, so they never change.
type Kind string

// The kinds that can be accepted.
const (
	UnaskedReplace Kind = "replace"
	UnaskedDelete  Kind = "delete"
	UnaskedForget  Kind = "forget"
	UnaskedRestart Kind = "restart"
	AddressLost    Kind = "address"
	GroupLeft      Kind = "instance-group"
	PublicIPLost   Kind = "public-ip"
	Detach         Kind = "detach"
	Reorder        Kind = "reorder"
	OutsideRule    Kind = "outside-rule"
	Adoption       Kind = "adoption"
	Partial        Kind = "partial"
	Errored        Kind = "errored"
	UnknownValue   Kind = "unknown-value"
	UnknownAction  Kind = "unknown-action"
	NewerFormat    Kind = "newer-format"
)

// The kinds that cannot.
const (
	CreateFirst        Kind = "create-first"
	ImportAndDelete    Kind = "import-and-delete"
	RetireDuringOutage Kind = "retire-during-outage"
	FleetOutage        Kind = "fleet-outage"
	MissingImage       Kind = "missing-image"
	DeletionProtection Kind = "deletion-protection"
	SecondWrite        Kind = "second-write"
	UnknownFormat      Kind = "unknown-format"
	OrphanedStack      Kind = "orphaned-stack"
	UnhealthyPeer      Kind = "unhealthy-peer"
	UncheckedPeer      Kind = "unchecked-peer"
)

// Acceptable reports whether a refusal of this kind can be let through by its ID.
func (k Kind) Acceptable() bool {
	switch k {
	case CreateFirst, ImportAndDelete, RetireDuringOutage, FleetOutage, MissingImage, DeletionProtection, SecondWrite, UnknownFormat,
		OrphanedStack, UnhealthyPeer, UncheckedPeer:
		return false
	default:
		return true
	}
}

// refuse records a refusal. Its facts say which live thing is at stake and what would become of
// it, so that the ID fits no other finding. They must hold no secret, no wording, and nothing that
// differs between two runs or between Terraform and OpenTofu.
func (j *judge) refuse(refusal Refusal, facts ...string) {
	refusal.ID = digest(slices.Concat([]string{j.result.Stack, string(refusal.Kind)}, refusal.Objects, facts))
	if slices.ContainsFunc(j.result.Refusals, func(r Refusal) bool { return r.ID == refusal.ID }) {
		return
	}
	if refusal.Kind.Acceptable() && slices.Contains(j.result.Accepts, refusal.ID) {
		refusal.Accepted, refusal.Reason = true, j.intent.Accept[refusal.ID]
	}
	j.result.Refusals = append(j.result.Refusals, refusal)
}

// Refuse adds a refusal that no plan could show, such as one that a health check gives. Its kind must not be acceptable.
func (r *Result) Refuse(refusal Refusal) { (&judge{result: r}).refuse(refusal) }

// Orphaned returns the result for a stack that has left the config, and so has no plan, while its
// state at location still holds the given objects.
func Orphaned(stack, location string, objects []string) *Result {
	result := &Result{Stack: stack}
	result.Refuse(Refusal{
		Kind:    OrphanedStack,
		Objects: objects,
		Cause:   fmt.Sprintf("The config no longer has the stack %s, but %s still holds %s, which nothing would manage any more.", stack, location, prose.Some(objects)),
		Remedy:  fmt.Sprintf("To keep what runs, restore its config. To delete it, add to the config: retire: [%s]", strings.Join(objects, ", ")),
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
