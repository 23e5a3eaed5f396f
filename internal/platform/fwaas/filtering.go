package fwaas

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/platform/fwaas/wiring"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

// This file finds the groups that do not filter as their policies say.

// reportState reports what the agent last said of a live group.
func (j *judge) reportState(s *guard.Subject) {
	live := s.Main().Before()
	status := live.At("status").Shown()
	if status == "" {
		return
	}
	s.Report.Settings = []guard.Setting{{Name: "state", Live: status, Wanted: status, State: guard.Current}}
	if status == "ERROR" && s.Main().Destroyed() && live.At("ports").Empty() && hasPolicy(live) {
		s.Note("It is ERROR, so the ports that it had may still have its rules, and the provider cannot delete it. "+
			"Read the log of the firewall agent and mend the cause. Then give it each of those ports back, and apply: openstack firewall group set --port PORT %s", live.At("id").Shown())
	}
	outage := outageOf(live)
	if !live.At("ports").Empty() && !hasPolicy(live) && !j.dropsWithoutPolicy(s) {
		outage = "has no policy, so it filters nothing"
	}
	for _, direction := range directions {
		if p := j.livePolicy(policyID(live, direction)); p != nil && !live.At("ports").Empty() && isMarked(p.Main().Before()) {
			outage = "may be on the wrong ports, because an apply was cut off; the next one puts that right"
		}
	}
	if outage != "" {
		s.Report.Down, s.Report.Outage = true, outage
		if s.Report.Action == guard.None {
			s.Note("It %s.", outage)
		}
	}
}

func hasPolicy(group tfplan.Value) bool {
	return slices.ContainsFunc(directions, func(direction string) bool { return !policyID(group, direction).Empty() })
}

func (j *judge) dropsWithoutPolicy(s *guard.Subject) bool {
	return j.driverOf(s) == driver.OVN
}

func isMarked(p tfplan.Value) bool { return strings.HasSuffix(p.At("description").Text(), mark) }

// outageOf says why a group that has ports may not filter them as its policies say, or returns "".
func outageOf(group tfplan.Value) string {
	switch status := group.At("status").Shown(); {
	case group.At("ports").Empty(), !hasPolicy(group):
		return ""
	case group.At("admin_state_up").Data == false:
		return "is switched off"
	case status == "ACTIVE":
		return ""
	case awaitsAgent(group):
		return "is " + status + ", as its agent has not answered the last write"
	default:
		return "is " + status + ", so its ports may have the old rules or none. " +
			"Read the log of the firewall agent and mend the cause. Then change the description of one of its policies and apply, which sends the rules again"
	}
}

func awaitsAgent(group tfplan.Value) bool {
	status := group.At("status").Text()
	return strings.HasPrefix(status, "PENDING_") || status == "CREATED"
}

// denyRemedy is the remedy for a group that relies on a default deny which it will not get.
// A Go program has no explicit_deny, and is told inGo instead.
func (j *judge) denyRemedy(inGo string) string {
	return j.Result.InWords("To have that traffic denied, add under fwaas: explicit_deny: true", "To have that traffic denied, "+inGo+".")
}

// refuseNoPolicy refuses a group that is to have ports and no policy.
func (j *judge) refuseNoPolicy(s *guard.Subject, g wiring.Group) {
	if len(g.After.Ports) == 0 || g.After.HasPolicy() || j.dropsWithoutPolicy(s) {
		return
	}
	j.Refuse(s.Refusal(noPolicy, "has ports and no policy, and Neutron then lets everything through", j.denyRemedy("give it a policy, which may have no rules")), g.After.Ports...)
}

// refuseRewiredByHand refuses a plan that keeps a group's ports or policies as someone has changed them,
// and has no write that would tell the agent the group's true ports.
func (j *judge) refuseRewiredByHand(change wiring.Change, s *guard.Subject, g wiring.Group) {
	drift := j.Plan.DriftOf(s.Main())
	if !s.Configured || !drift.Is(tfplan.Update) || !change.StaysWrong(g, j.binding(drift.Before())) {
		return
	}
	const outage = "may be on the wrong ports, because its ports or policies were changed outside standpat"
	s.Report.Down, s.Report.Outage = true, outage
	j.refuseIfRoutersAsked(s, s.Refusal(wrongPorts, outage,
		"Change the description of one of its policies, which sends the agent its true ports. "+
			"If it lost a port or switched policy, also check the project's other routers, which may have got its rules."),
		s.Main().Identity(), fmt.Sprint(g.Before))
}

// refuseIfRoutersAsked refuses if the routers were looked up, or if the stack is protected. Otherwise
// it only warns: a plan alone does not show which router a port is on, so the finding may be false.
func (j *judge) refuseIfRoutersAsked(s *guard.Subject, refusal guard.Refusal, facts ...string) {
	if _, asked := j.Plan.Answers[foundPorts]; asked {
		j.Refuse(refusal, facts...)
	} else {
		j.RefuseIfProtected(s, refusal, facts...)
	}
}

// willNeedDefault reports whether some packet may match none of the rules that a group is to have.
func (j *judge) willNeedDefault(s *guard.Subject) bool {
	return slices.ContainsFunc(directions, func(direction string) bool {
		wanted := j.wantedPolicy(s, direction)
		if wanted == nil {
			return true
		}
		rules, _ := j.wantedRules(wanted)
		return !hasCatchAll(rules)
	})
}

// needsDefaultNow is willNeedDefault for the rules that a group has now.
func (j *judge) needsDefaultNow(s *guard.Subject) bool {
	return slices.ContainsFunc(directions, func(direction string) bool {
		live := j.livePolicy(policyID(s.Main().Before(), direction))
		return live == nil || !hasCatchAll(j.liveRules(live.Main()))
	})
}

// hasCatchAll reports whether each IP family has a rule that matches all its packets.
func hasCatchAll(rules []rule) bool {
	var covered policy.Family
	for _, r := range analysable(rules) {
		if r.Match.Protocol == policy.Any && isEverywhere(r.Match.Sources) && isEverywhere(r.Match.Destinations) {
			covered |= r.Match.Family
		}
	}
	return covered == policy.BothFamilies
}

func isEverywhere(prefixes []netip.Prefix) bool { return len(prefixes) == 0 || prefixes[0].Bits() == 0 }

// refuseSharedRouter refuses a group that needs the default deny of a router which has another group. The agent
// keeps one for each router, and gives it to the group that was written last.
func (j *judge) refuseSharedRouter(change wiring.Change, s *guard.Subject, g wiring.Group) {
	if change.Exact || !g.After.Filters() {
		return
	}
	var others []string
	for _, other := range change.Groups {
		if other.Key != g.Key && other.After.Filters() && change.Routers.Shared(g.After.Ports, other.After.Ports) {
			others = append(others, other.Key)
		}
	}
	if len(others) == 0 {
		return
	}
	shares := "shares"
	if change.Routers == nil || slices.Contains(g.After.Ports, wiring.UnknownPort) {
		shares = "may share"
	}
	if !g.NeedsDefault {
		if g.Written || len(s.Report.Writers) > 0 {
			s.Note("It %s a router with %s. A packet between their ports is judged only by the group that was written earlier, so this write may change its verdict.",
				shares, prose.Some(others))
		}
		return
	}
	const byHand = "give it a policy in each direction that ends with a deny for both IP versions"
	refusal := s.Refusal(sharedRouter, fmt.Sprintf("%s a router with %s, and there Neutron denies what no rule matches only for the group that was written last",
		shares, prose.Some(others)), j.denyRemedy(byHand))
	if slices.ContainsFunc(directions, func(direction string) bool { return j.usesUnseenPolicy(s, direction) }) {
		refusal.Remedy = "The plan does not show the rules of a policy that is managed elsewhere. If you " + byHand + ", accept this."
	}
	j.refuseIfRoutersAsked(s, refusal, slices.Concat(g.After.Ports, others)...)
}

func (j *judge) usesUnseenPolicy(s *guard.Subject, direction string) bool {
	return !policyID(s.Main().After(), direction).Empty() && j.wantedPolicy(s, direction) == nil
}
