package vmseries

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Steps take the firewalls of a fleet down one at a time, each once its peers are healthy.
var Steps = rollout.Steps{
	LookUps: lookUps,
	Search:  search,
	Resolves: func(s *rollout.Stack, refusal guard.Refusal) bool {
		switch refusal.Kind {
		case fleetOutage:
			return s.Options.Rolling
		case upgradeUnderWay, skippedSteps:
			return s.Options.Rolling || s.Options.Mode == tf.Destroy
		default:
			return false
		}
	},
	Notes:   func(s *rollout.Stack) []string { return stack{s}.notes() },
	Foresee: func(s *rollout.Stack) { stack{s}.foresee() },
	Vet:     func(ctx context.Context, s *rollout.Stack) error { return stack{s}.vet(ctx) },
	Lead:    func(ctx context.Context, s *rollout.Stack) (bool, error) { return stack{s}.lead(ctx) },
	Finish:  func(ctx context.Context, s *rollout.Stack, changed bool) error { return stack{s}.finish(ctx, changed) },
	Hold:    map[address.Kind]func(*rollout.Holding, address.Object, []*tfplan.Resource){address.Firewall: holdFirewall},
	CreatesFirst: func(s *rollout.Stack, _ address.Object, r tf.Resource) bool {
		return r.Type == address.TypeInstanceGroup && s.Dir.Config.At("resource", r.Type, r.Name, "lifecycle")["create_before_destroy"] == true
	},
	Explain: explain,
	Examine: func(ctx context.Context, s *rollout.Stack) error { return stack{s}.examine(ctx) },
}

// A stack is a rollout's stack, seen as fleets of firewalls.
type stack struct{ *rollout.Stack }

func holdFirewall(h *rollout.Holding, firewall address.Object, resources []*tfplan.Resource) {
	for _, r := range resources {
		switch {
		case r.Type == address.TypeFile: // the VM that runs has read its files, and the next must find them there
		case r.Type == address.TypeMembership && r.Module == "" && r.Is(tfplan.Create):
			h.Config = h.Config.With(nil, "resource", r.Type, r.Name) // it is the new VM that joins the group
		case r.Type == address.TypeIP && r.Module == "" && r.Is(tfplan.Delete) && r.Deposed == "":
			holdAddress(h, firewall, r)
		default:
			h.IgnoreChanges(r)
		}
	}
	holdFleets(h)
}

// holdAddress puts back an address that has left the config, since the firewall's VM uses it until its turn.
func holdAddress(h *rollout.Holding, firewall address.Object, r *tfplan.Resource) {
	block := tf.Block{"lifecycle": tf.Block{"ignore_changes": "all"}}
	for _, name := range []string{"project", "region", "name"} {
		block[name] = tf.Literal(r.Before().At(name).Text())
	}
	vm := h.Config.At("resource", address.TypeInstance, firewall.Key)
	h.Config = h.Config.With(block.With(vm["provider"], "provider"), "resource", r.Type, r.Name)
	if vm != nil { // or the state forgets that the VM must go before the address
		dependencies, _ := vm["depends_on"].([]any)
		h.Config = h.Config.With(append(slices.Clip(dependencies), r.Address), "resource", address.TypeInstance, firewall.Key, "depends_on")
	}
}

// holdFleets leaves the state's record of the fleets as it is. Peers that an edit separates then
// stay peers until the last of them has had its turn, in a later run too.
func holdFleets(h *rollout.Holding) {
	h.HoldRecord(address.FleetsRecord)
	for key := range h.Intent.Firewalls {
		firewall := address.Firewall.Named(key)
		if fleet, ok := appliedFleet(h.Stack.Plan.Plan, h.Stack.Intent, firewall); ok && h.Config.At("output", firewall.Name(), "value") != nil {
			h.Config = h.Config.With(tf.Literal(fleet), "output", firewall.Name(), "value", "fleet")
		}
	}
}

var alreadyExists = regexp.MustCompile(`The resource '([^']+)' already exists`)

func explain(s *rollout.Stack, _ string, fault tf.Fault) string {
	exists := alreadyExists.FindStringSubmatch(fault.Text)
	if exists == nil {
		return ""
	}
	guarded := ""
	if s.Dir.Config.At("variable", intent.GuardVariable) != nil {
		guarded = "-var " + intent.GuardVariable + "=true "
	}
	return fmt.Sprintf("The state does not know %s, as happens when a run is killed while creating it. If so, delete it, or take it in with:\n  %s import %s%s %[1]s",
		exists[1], s.Dir.Command(), guarded, escape.Shell(fault.Resource))
}
