package vmseries

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file has Terraform make the state and the cloud agree with how the turns stand.

var errTakenOver = errors.New("another run has taken over this upgrade, so this one stops; see how it stands with: standpat status")

// write changes the standing of some turns, and calls apply to have Terraform carry that out. If apply fails, the change is undone.
func (r *roll) write(turns []*turn, change func(*turn), apply func() error) error {
	before := make([]standing, len(turns))
	for i, t := range turns {
		before[i] = t.standing
		change(t)
	}
	wanted := upgrades{}
	for _, t := range r.all {
		if t.recorded {
			t.record.Run = r.id
			wanted[t.firewall] = t.record
		}
	}
	r.Detour = r.detour(wanted)
	if err := apply(); err != nil {
		for i, t := range turns {
			t.standing = before[i]
		}
		return stop(turns, err)
	}
	r.inState = wanted
	return nil
}

// enter has the next write record a phase.
func (t *turn) enter(next phase) {
	t.record.Phase, t.record.Since, t.recorded = next, time.Now().UTC().Format(time.RFC3339), t.phased()
}

func (r *roll) detour(wanted upgrades) rollout.Detour {
	if len(r.inState) == 0 && !slices.ContainsFunc(r.all, (*turn).phased) {
		return rollout.Detour{}
	}
	detour := rollout.Detour{
		Resources: []string{address.TypeData + "." + address.UpgradesRecord},
		Edit: func(config tf.Block) tf.Block {
			for _, t := range r.all {
				config = r.withMembership(config, t)
			}
			return wanted.addTo(config)
		},
		// The state is not locked between steps, so another run may have taken over.
		Check: func(plan *tfplan.Plan) error {
			found := recordedUpgrades(plan, r.Intent)
			ours := maps.Equal(found, r.inState) || len(found) > 0 && maps.Equal(found, wanted)
			if !ours || r.hasSuccessor(plan) {
				r.halted = true
				return errTakenOver
			}
			return nil
		},
	}
	for _, t := range r.all {
		if t.membership != asConfigured {
			detour.Resources = append(detour.Resources, membershipOf(t.firewall))
		}
	}
	return detour
}

// hasSuccessor reports whether a firewall that waits for its turn has another VM than this run was to take down.
// A run that has done the whole turn meanwhile leaves no other trace.
func (r *roll) hasSuccessor(plan *tfplan.Plan) bool {
	return slices.ContainsFunc(guard.Where(r.all, (*turn).held), func(t *turn) bool {
		vm := partIn(plan, t.firewall, address.TypeInstance)
		return vm.Exists() && vm.Before().At("instance_id").Text() != t.record.VMID
	})
}

func membershipOf(firewall address.Object) string { return address.TypeMembership + "." + firewall.Key }

func (r *roll) withMembership(config tf.Block, t *turn) tf.Block {
	var block any
	switch t.membership {
	case asConfigured, letIn:
		return config
	case putBack:
		vm, group := r.vm(t.firewall).Before(), r.part(t.firewall, address.TypeInstanceGroup).Before()
		block = tf.Block{
			"project": tf.Literal(vm.At("project").Text()), "zone": tf.Literal(vm.At("zone").Short()),
			"instance": tf.Literal(vm.At("self_link").Text()), "instance_group": tf.Literal(group.At("name").Text()),
			"lifecycle": tf.Block{"ignore_changes": "all"},
		}.With(r.Dir.Config.At("resource", address.TypeMembership, t.firewall.Key)["provider"], "provider")
	}
	return withoutImportTo(config, membershipOf(t.firewall)).With(block, "resource", address.TypeMembership, t.firewall.Key)
}

// withoutImportTo drops an import entry, which may stay in a config long after it was applied.
func withoutImportTo(config tf.Block, resource string) tf.Block {
	entries, _ := config["import"].([]any)
	if entries = guard.Where(entries, func(entry any) bool { return textAt(entry, "to") != resource }); len(entries) == 0 {
		return config.With(nil, "import")
	}
	return config.With(entries, "import")
}

func (r *roll) heldFirewalls() []address.Object { return firewallsOf(guard.Where(r.all, (*turn).held)) }

// stage applies all that is not held, in as many stages as the guard has found.
func (r *roll) stage(ctx context.Context) error {
	err := r.Stage(ctx, r.heldFirewalls())
	r.halted = r.halted || err != nil
	return err
}

// applyStep applies all that is not held, if the peers of the given turns still serve once that has been planned.
func (r *roll) applyStep(ctx context.Context, turns []*turn) error {
	plan := func() (rollout.Step, error) { return r.Next(ctx, r.heldFirewalls()) }
	if slices.ContainsFunc(turns, func(t *turn) bool { return t.held() && (t.retires || r.cannotWait(t.firewall)) }) {
		plan = func() (rollout.Step, error) { return r.NextDetour(ctx) }
	}
	next, err := plan()
	if err != nil {
		return err
	}
	needPeers := guard.Where(turns, (*turn).reliesOnPeers)
	if err := r.sideBySide(ctx, needPeers, func(v visit, ctx context.Context) error { return v.peersStillServe(ctx, next.Result) }); err != nil {
		return err
	}
	return r.apply(ctx, next)
}

// reliesOnPeers reports whether the next apply takes the firewall further from service, while it could still go back if a peer failed.
func (t *turn) reliesOnPeers() bool { return t.goesDown && !t.unfit && t.membership != letIn }

// applyDetour writes only the records and the memberships, so that nothing else in the plan can make it fail.
func (r *roll) applyDetour(ctx context.Context) error {
	next, err := r.NextDetour(ctx)
	if err != nil {
		return err
	}
	return r.apply(ctx, next)
}

func (r *roll) apply(ctx context.Context, next rollout.Step) error {
	err := r.Run(ctx, next)
	r.halted = r.halted || err != nil
	return err
}

// dropFinishedRecords ends the run. Until then, a finished turn loses its record with the next apply.
func (r *roll) dropFinishedRecords(ctx context.Context) error {
	if len(guard.Where(r.all, func(t *turn) bool { return t.recorded })) == len(r.inState) {
		return nil
	}
	return r.write(nil, nil, func() error { return r.applyDetour(ctx) })
}
