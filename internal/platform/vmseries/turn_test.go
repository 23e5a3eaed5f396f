package vmseries

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// redeployed is the turn of a firewall that serves behind a load balancer, and has every setting but ha.
func redeployed() *turn {
	return &turn{
		wanted: intent.Firewall{
			Health:  &intent.Health{PANOS: &intent.PANOS{}},
			Upgrade: intent.Upgrade{Drain: time.Minute, LicenseKeySecret: "key", After: []string{"true"}},
		},
		goesDown: true, deletesVM: true, createsVM: true, running: true, hasGroup: true, inGroup: true, balanced: true,
	}
}

func vmWithID(id string) tfplan.Value { return tfplan.Value{Data: map[string]any{"instance_id": id}} }

func TestStepsOfATurn(t *testing.T) {
	keepsVM := func(t *turn) { t.goesDown, t.deletesVM, t.createsVM = false, false, false }
	isOut := func(t *turn) { t.inGroup = false }
	all := []step{checkPeers, drain, deactivate, applyChange, awaitReady, runAfter, join, awaitBalancers}
	without := func(left ...step) []step {
		return slices.DeleteFunc(slices.Clone(all), func(s step) bool { return slices.Contains(left, s) })
	}
	for _, c := range []struct {
		name     string
		recorded phase // with the VM "old"
		vm       string
		edits    []func(*turn)
		want     []step
	}{
		{"a redeploy", "", "old", nil, all},
		{"a released config", "", "old", []func(*turn){func(t *turn) { t.wanted, t.balanced = intent.Firewall{}, false }}, []step{checkPeers, applyChange, awaitReady}},
		{"a restart", "", "old", []func(*turn){func(t *turn) { t.deletesVM = false }}, without(deactivate)},
		{"a retirement", "", "old", []func(*turn){func(t *turn) { t.retires = true }}, all[:4]},
		{"a new firewall", "", "", []func(*turn){keepsVM, isOut}, all[3:]},
		{"a stopped VM", "", "old", []func(*turn){func(t *turn) { t.running = false }}, without(drain)},
		{"a member of a pair", "", "old", []func(*turn){func(t *turn) { t.wanted.HA = true }}, []step{checkPeers, suspend, deactivate, applyChange, awaitReady, runAfter}},
		{"out of its group, and nobody knows since when", "", "old", []func(*turn){isOut}, all},
		{"stopped while it drained", draining, "old", []func(*turn){isOut}, all},
		{"stopped after the drain", deactivating, "old", []func(*turn){isOut}, without(drain)},
		{"put back by hand after the drain", deactivating, "old", nil, all},
		{"withdrawn before it left its group", draining, "old", []func(*turn){keepsVM}, []step{applyChange, awaitReady, awaitBalancers}},
		{"replaced before that was recorded", deactivating, "new", []func(*turn){keepsVM, isOut}, all[3:]},
		{"stopped while it joined", joining, "new", []func(*turn){keepsVM, isOut}, []step{applyChange, awaitReady, join, awaitBalancers}},
		{"bumped again once it had joined", joining, "new", nil, all},
	} {
		turn := redeployed()
		for _, edit := range c.edits {
			edit(turn)
		}
		turn.resumed = c.recorded != ""
		turn.begin(upgrade{Phase: c.recorded, VMID: "old"}, vmWithID(c.vm), true)
		if got := turn.steps(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got the steps %v, want %v", c.name, got, c.want)
		}
	}
}

func TestCourseAfterAFailure(t *testing.T) {
	own := errors.New("its own failure")
	for _, c := range []struct {
		name    string
		record  upgrade
		applied bool
		done    step
		err     error
		want    course
	}{
		{"drained", upgrade{InService: true}, false, drain, own, goBack},
		{"drained, and never in service", upgrade{}, false, drain, nil, stayPut},
		{"an unclear deactivation", upgrade{InService: true, Delicensed: true}, false, deactivate, own, stayPut},
		{"delicensed while another fails", upgrade{InService: true, Delicensed: true}, false, deactivate, nil, carryOn},
		{"booting while another fails", upgrade{InService: true}, true, applyChange, nil, carryOn},
		{"not ready", upgrade{InService: true}, true, awaitReady, own, stayPut},
	} {
		turn := redeployed()
		turn.standing, turn.err = standing{record: c.record, recorded: true, applied: c.applied}, c.err
		if got := turn.courseAfterFailure(c.done); got != c.want {
			t.Errorf("%s: got the course %d, want %d", c.name, got, c.want)
		}
	}
}

func TestNoRoundHasTwoPeers(t *testing.T) {
	of := func(key string, peers ...string) *turn {
		made := &turn{firewall: address.Firewall.Named(key)}
		for _, peer := range peers {
			made.peers = append(made.peers, address.Firewall.Named(peer))
		}
		return made
	}
	a, c, e := of("a", "b"), of("c", "d"), of("e")
	queue := []*turn{a, of("b", "a"), c, of("d", "c"), e}
	for limit, want := range map[int][]*turn{1: {a}, 2: {a, c}, 9: {a, c, e}} {
		if got := takeTogether(queue, limit); !slices.Equal(got, want) {
			t.Errorf("up to %d: got %v, want %v", limit, firewallsOf(got), firewallsOf(want))
		}
	}
}
