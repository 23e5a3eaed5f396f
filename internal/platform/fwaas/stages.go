package fwaas

import (
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/platform/fwaas/wiring"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// mark ends the description of a policy until the write that puts its groups on the right ports.
// A run that is cut off leaves it there, so the next one has that write to make.
const mark = " (standpat: ports not yet sent)"

func marked(description string) string {
	const most = 255 - len(mark) // Neutron's limit on a description
	runes := []rune(description)
	return string(runes[:min(len(runes), most)]) + mark
}

// A turn is the steps in which one object is written to: it waits until the first, and has its
// wanted settings from the last.
type turn struct {
	subject     *guard.Subject
	first, last int
}

// stages says, for each step of a schedule, what is left alone and what is set for the meantime.
func (j *judge) stages(change wiring.Change, schedule wiring.Schedule) []guard.Stage {
	stages := make([]guard.Stage, len(schedule.Steps))
	var turns []turn
	for i, step := range schedule.Steps {
		for _, w := range step {
			s := j.subject(w.Key)
			stages[i].Writes = append(stages[i].Writes, j.writeLabel(s, w))
			switch at := slices.IndexFunc(turns, func(t turn) bool { return t.subject == s }); {
			case at >= 0:
				turns[at].last = i
			case w.Act == wiring.Unmark: // it is marked in the first step, when no agent has it
				turns = append(turns, turn{s, 0, i})
			default:
				turns = append(turns, turn{s, i, i})
			}
		}
	}

	var exposed []string
	for _, g := range change.Groups {
		if !change.Route(g).Harmless() {
			exposed = append(exposed, g.Key)
		}
	}
	for i := range stages {
		for _, t := range turns {
			j.holdBack(&stages[i], i, t)
		}
		if len(exposed) > 0 {
			stages[i].IfStopped = prose.And(exposed) + " may be off its ports, or on others"
		}
	}
	return stages
}

func (j *judge) writeLabel(s *guard.Subject, w wiring.Write) string {
	switch {
	case w.Act == wiring.Detach:
		return w.Key + " (off its ports)"
	case w.Act == wiring.Unmark:
		return w.Key + " (sent again)"
	case w.Act == wiring.WritePolicy && j.policyWrites(s) == 0:
		return w.Key + " (marked as unfinished)"
	}
	return w.Key
}

// holdBack keeps an object from its wanted settings in the i-th stage, if its last write comes later.
// It is either left as it is, or given settings for the meantime.
func (j *judge) holdBack(stage *guard.Stage, i int, t turn) {
	if i >= t.last {
		return
	}
	object, r := t.subject.Report.Object, t.subject.Main()
	meanwhile := func(attributes map[string]any) {
		stage.Meanwhile = append(stage.Meanwhile, guard.Interim{Object: object, Attributes: attributes})
	}
	switch {
	case object.Kind == address.Group && r.Is(tfplan.Create):
		meanwhile(map[string]any{"ports": []any{}})
	case i < t.first:
		stage.Held = append(stage.Held, object)
	case object.Kind == address.Policy:
		meanwhile(map[string]any{"description": marked(r.After().At("description").Text())})
	default:
		meanwhile(detached(r.Before()))
	}
	if object.Kind == address.Group { // it may be about to leave a retired policy, and still needs it
		for _, s := range j.subjectsOf(address.TypePolicy) {
			if s.Ours() && s.Main().Is(tfplan.Delete) {
				stage.Held = append(stage.Held, s.Report.Object)
			}
		}
	}
}

// detached returns the attributes of a group that gives up its ports and changes nothing else.
func detached(live tfplan.Value) map[string]any {
	attributes := map[string]any{"ports": []any{}}
	for _, name := range []string{"name", "description", "shared", "admin_state_up", "ingress_firewall_policy_id", "egress_firewall_policy_id"} {
		attributes[name] = live.At(name).Data
	}
	return attributes
}
