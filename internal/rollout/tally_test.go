package rollout

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func TestAnObjectIsDoneWithItsLastWrite(t *testing.T) {
	ofFirewall := func(resourceType, actions string) *tfplan.Resource {
		r := resource(t, `{"actions": [`+actions+`]}`)
		r.Type, r.Name, r.Address = resourceType, "a", resourceType+".a"
		return r
	}
	planOf := func(resources ...*tfplan.Resource) *tf.Plan {
		return &tf.Plan{Plan: &tfplan.Plan{Resources: resources}}
	}
	vm, member := ofFirewall(address.TypeInstance, `"delete", "create"`), ofFirewall(address.TypeMembership, `"create"`)
	other := resource(t, `{"actions": ["update"]}`)

	var told []string
	s := &Stack{
		Plan:   planOf(vm, member, other),
		Result: &guard.Result{Objects: []guard.Object{{Address: "firewall/a", Object: address.Firewall.Named("a"), Action: guard.Redeploy}}},
	}
	s.Options.Progress = func(_ string, event Event) {
		switch e := event.(type) {
		case ChangeBegun:
			told = append(told, fmt.Sprint("begun ", e))
		case ChangeDone:
			told = append(told, fmt.Sprintf("done %s, %d of %d", e.Address, e.Number, e.Of))
		case StillWriting:
			told = append(told, fmt.Sprintf("still %s, %d of %d", e.Addresses, e.Written, e.Writes))
		}
	}
	s.approved = changesOf(s.Plan)
	tally := newTally(s)
	run := func(step *tf.Plan) func(tf.Write) {
		s.approved.spend(step)
		return tally.follow(step)
	}

	follow := run(planOf(vm, other))
	follow(tf.Write{Resource: vm.Address, Done: true})
	tally.told = time.Now().Add(-longSilence)
	follow(tf.Write{Resource: vm.Address})
	follow(tf.Write{Resource: vm.Address, Done: true})
	follow(tf.Write{Resource: other.Address, Done: true})
	run(planOf(member))(tf.Write{Resource: member.Address, Done: true})
	tally.finishAll()

	want := []string{"begun {firewall/a redeploy}", "still [firewall/a], 1 of 3", "begun {a.b update}", "done a.b, 1 of 2", "done firewall/a, 2 of 2"}
	if !slices.Equal(told, want) {
		t.Errorf("got  %q\nwant %q", told, want)
	}
}
