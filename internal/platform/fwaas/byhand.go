package fwaas

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

// This file finds the changes that were made outside Terraform and that a plan would undo. Each
// finding gives the change as config, and is gone once the config has it.

func (j *judge) refuseUndoing(s *guard.Subject, change, toKeep string, facts ...string) {
	j.RefuseIfProtected(s, s.Refusal(handEdit, "would undo a change that was made by hand: "+change, "To keep it, "+toKeep),
		append([]string{s.Main().Identity()}, facts...)...)
}

// undoneSettings judges the attributes that policies and groups have themselves.
func (j *judge) undoneSettings(s *guard.Subject) {
	r := s.Main()
	if !s.Configured {
		return
	}
	if j.Plan.Vanished(r) {
		j.refuseUndoing(s, "it was deleted", "remove "+s.String()+" from the "+j.Result.Source()+".", "deleted")
		return
	}
	drift := j.Plan.DriftOf(r)
	if !drift.Is(tfplan.Update) || !r.Is(tfplan.Update) || isMarked(r.Before()) {
		return
	}
	for _, d := range r.Differences() {
		applied, live := drift.Before().At(d.Path), d.Before
		if len(tfplan.Differences("", applied, live)) == 0 || d.Path == "rules" {
			continue
		}
		if toKeep := j.keepSetting(d.Path, applied, live, d.After); toKeep != "" {
			name := strings.TrimSuffix(d.Path, "_firewall_policy_id")
			j.refuseUndoing(s, fmt.Sprintf("%s went from %s to %s", name, applied, live), toKeep, d.Path, live.String(), d.After.Shown())
		}
	}
}

// keepSetting says how to keep the live value of an attribute, or returns "" if the wanted one keeps it.
func (j *judge) keepSetting(attribute string, applied, live, wanted tfplan.Value) string {
	direction, isPolicy := strings.CutSuffix(attribute, "_firewall_policy_id")
	switch p := j.livePolicy(live); {
	case isPolicy && live.Empty():
		return "remove its " + direction + "."
	case isPolicy && p != nil && p.Configured:
		return fmt.Sprintf("write: %s: %s", direction, p.Report.Object.Key)
	case isPolicy:
		return fmt.Sprintf("write in place of its %s: %[1]s_id: %s", direction, live)
	case attribute == "admin_state_up":
		return "give the group a policy with no rules, which also drops everything."
	case attribute == "shared":
		return "write: shared: " + cmp.Or(live.Text(), "false")
	case attribute != "ports":
		return fmt.Sprintf("write: %s: %s", attribute, strconv.Quote(live.Shown()))
	}
	undone := func(port string) bool {
		has := slices.Contains(live.Texts(), port)
		changedByHand := has != slices.Contains(applied.Texts(), port)
		return changedByHand && has != slices.Contains(wanted.Texts(), port)
	}
	if !slices.ContainsFunc(slices.Concat(applied.Texts(), live.Texts()), undone) {
		return ""
	}
	return "write: ports: " + cmp.Or(live.Shown(), "[]")
}

// undoneRules judges a policy's list and the rules in it.
func (j *judge) undoneRules(s *guard.Subject, live, wanted []rule) {
	wantedLike := map[string][]rule{}
	for _, r := range wanted {
		wantedLike[r.effect()] = append(wantedLike[r.effect()], r)
	}
	applied := j.lastApplied(s, live)
	wasListed, isListed, isWanted := idsOf(applied), idsOf(live), idsOf(wanted)

	for i, r := range live {
		kept := keepsEffect(wantedLike, r)
		switch {
		case r.resource == nil && !kept && !isWanted[r.id]:
			j.refuseOutsideRule(s, live, i)
		case r.resource == nil || r.opaque || !s.Configured:
		case !wasListed[r.id] && !kept:
			j.refuseUndoing(s, "the rule "+r.Name+" was inserted", "add "+placeOf(live, i)+": "+r.asConfig(), r.id)
		default:
			j.undoneEdit(s, r, live, kept, wantedLike[r.effect()])
		}
	}
	if !s.Configured {
		return
	}
	for _, r := range applied {
		if !isListed[r.id] && !r.opaque && len(wantedLike[r.effect()]) > 0 && !slices.ContainsFunc(live, r.actsLike) {
			j.refuseUndoing(s, fmt.Sprintf("the rule %s (%s) was taken out", r.Name, describe([]rule{r})), takeOut(r, applied)+".", r.id, "removed")
		}
	}
	j.undoneMoves(s, applied, live, wanted)
}

// lastApplied returns the list that the last apply gave a policy.
func (j *judge) lastApplied(s *guard.Subject, live []rule) []rule {
	drift := j.Plan.DriftOf(s.Main())
	if !drift.Is(tfplan.Update) {
		return live
	}
	recorded := j.rules.applied(drift.Before().At("rules"))
	// The state also records a write that failed. Neutron then still lists old rules of ours that
	// the state's list has dropped, and nobody has changed anything by hand.
	inRecord := idsOf(recorded)
	if slices.ContainsFunc(live, func(r rule) bool { return r.resource.Is(tfplan.Delete) && !inRecord[r.id] }) {
		return live
	}
	return recorded
}

// keepsEffect reports whether the wanted rules, given by their effects, do what a live rule does.
// The effect of a disabled rule is kept unless the config would switch it on again.
func keepsEffect(wantedLike map[string][]rule, live rule) bool {
	if live.opaque {
		return false
	}
	staysOff := live.disabled && len(wantedLike[live.enabled().effect()]) == 0
	return staysOff || len(wantedLike[live.effect()]) > 0
}

func idsOf(rules []rule) map[string]bool {
	ids := make(map[string]bool, len(rules))
	for _, r := range rules {
		ids[r.id] = true
	}
	return ids
}

func (j *judge) refuseOutsideRule(s *guard.Subject, live []rule, i int) {
	r := live[i]
	id := j.Plan.Value(r.id).String()
	remedy := fmt.Sprintf("To keep what it does, add %s: %s", placeOf(live, i), r.asConfig())
	if r.opaque {
		remedy = fmt.Sprintf("To keep what it does, write it into the %s, and then accept this. To see it, run: openstack firewall group rule show %s", j.Result.Source(), id)
	}
	j.Refuse(s.Refusal(outsideRule, fmt.Sprintf("would drop the rule %s, which was added outside Terraform at position %d", id, i+1), remedy), s.Main().Identity(), id)
}

// undoneEdit judges one live rule of ours, given the wanted rules that have its effect.
func (j *judge) undoneEdit(s *guard.Subject, r rule, live []rule, effectKept bool, alike []rule) {
	var changes, facts []string
	for _, d := range j.rules.handEdits(r.resource) {
		now := r.resource.Before().At(d.Path)
		kept := effectKept
		if d.Under("name", "description") {
			kept = slices.ContainsFunc(alike, func(w rule) bool { return w.resource.After().At(d.Path).Text() == now.Text() })
		}
		if !kept {
			changes, facts = append(changes, fmt.Sprintf("%s went from %s to %s", d.Path, d.Before, now)), append(facts, d.Path, now.String())
		}
	}
	if len(changes) == 0 {
		return
	}
	toKeep := "write the rule as: " + r.asConfig()
	if _, parts := byWrittenName(live); len(parts[r.Name]) > 1 {
		part := r
		part.Name += "-by-hand"
		toKeep = fmt.Sprintf("take the old value out of %s, and add before it: %s", r.Name, part.asConfig())
	}
	j.refuseUndoing(s, "in the rule "+r.Name+", "+prose.And(changes), toKeep, append(facts, r.id)...)
}

// takeOut says how to drop r from the config, where it may be one part of a rule with lists.
func takeOut(r rule, list []rule) string {
	if _, parts := byWrittenName(list); len(parts[r.Name]) > 1 {
		return "take those values out of the lists of " + r.Name
	}
	return "add to " + r.Name + ": enabled: false"
}

func (j *judge) undoneMoves(s *guard.Subject, applied, live, wanted []rule) {
	moves := func(from, to []rule) []string {
		var lines []string
		for _, c := range ruleChanges(from, to) {
			if c.Edit == guard.Moved {
				lines = append(lines, c.Rule+" "+c.Detail)
			}
		}
		return lines
	}
	if slices.EqualFunc(applied, live, func(a, b rule) bool { return a.id == b.id }) || len(moves(applied, live)) == 0 {
		return
	}
	if back := moves(wanted, live); len(back) > 0 {
		j.refuseUndoing(s, "its rules were reordered", "move "+strings.Join(back, ", then ")+".", order(live), order(wanted))
	}
}

// placeOf says where in the config the i-th rule of a list belongs.
func placeOf(list []rule, i int) string {
	if i == 0 {
		return "at the top of its rules"
	}
	return "after " + list[i-1].Name
}

// asConfig returns the live rule as an entry of a policy's rules.
func (r rule) asConfig() string {
	fields := []string{"name: " + strconv.Quote(strings.TrimSuffix(r.Name, addedByHand)), "action: " + r.Verdict.String()}
	if r.Match.Protocol != policy.Any {
		fields = append(fields, "protocol: "+r.Match.Protocol.String())
	}
	if r.Match.Family == policy.IPv6 {
		fields = append(fields, "ip_version: 6")
	}
	fields = slices.Concat(fields,
		field("source", r.Match.Sources), field("source_port", r.Match.SourcePorts),
		field("destination", r.Match.Destinations), field("destination_port", r.Match.DestinationPorts))
	if r.resource != nil {
		if name, _ := address.CutDigest(r.resource.Key()); r.value.At("name").Text() != name {
			fields = append(fields, "neutron_name: "+strconv.Quote(r.value.At("name").Shown()))
		}
	}
	if description := r.value.At("description").Shown(); description != "" {
		fields = append(fields, "description: "+strconv.Quote(description))
	}
	if r.disabled {
		fields = append(fields, "enabled: false")
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// field returns a key with its one value, or nothing. A value with a colon is quoted, or YAML may misread it.
func field[T fmt.Stringer](key string, values []T) []string {
	if len(values) == 0 {
		return nil
	}
	text := values[0].String()
	if strings.Contains(text, ":") {
		text = strconv.Quote(text)
	}
	return []string{key + ": " + text}
}
