package vmseries

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

// allowRules reports the packets that a network's rules newly let in or shut out, and refuses to shut any out.
//
// The rules only allow, so a VM with several tags gets what each tag gets. It is enough to compare
// a VM without tags, and one with each tag that a changed rule has.
func (j *judge) allowRules(s *guard.Subject) {
	for _, r := range s.All(address.TypeAllowRule) {
		j.showPart(s, r, describeRule)
		listIfPublic(s, r)
		j.refuseDisruption(s, r, "A rule that is kept elsewhere may then decide its packets.")
		if r.Dropped() || leavesVPC(r) {
			j.keepPart(s, r, "Even if another rule takes its place, new connections may be dropped until that is made.")
		} else {
			j.refuseNameClash(s, r)
		}
	}
	var changed, unchanged []*tfplan.Resource
	var targets []string
	for _, r := range s.All(address.TypeAllowRule) {
		if r.Is(tfplan.NoOp) {
			unchanged = append(unchanged, r)
		} else if r.Deposed == "" {
			changed, targets = append(changed, r), slices.Concat(targets, targetsOf(r.Before()), targetsOf(r.After()))
		}
	}
	for _, tag := range slices.Compact(slices.Sorted(slices.Values(targets))) {
		traffic := compareRules(slices.Concat(unchanged, changed), tag)
		if tag != "" {
			traffic.Direction = "VMs with the tag " + tag
		}
		s.Report.Traffic = append(s.Report.Traffic, traffic)
		// Terraform writes the rules in any order, so no edit can count on another to let its packets in.
		for _, r := range guard.Where(changed, (*tfplan.Resource).Stays) {
			j.refuseBlocking(s, compareRules(append(slices.Clip(unchanged), r), tag), "its "+partName(r)+" changes", r.Identity(), tag)
		}
	}
}

// targetsOf returns a rule's target tags. It returns the one tag "" for a rule that covers every VM, and none if there is no rule.
func targetsOf(rule tfplan.Value) []string {
	if tags := rule.At("target_tags").Texts(); len(tags) > 0 || rule.Empty() {
		return tags
	}
	return []string{""}
}

// lostTags refuses to take a tag off a firewall if that shuts packets out of it. It goes by the rules
// as they are now, since Terraform may change the tags before it writes any of them.
func (j *judge) lostTags(s *guard.Subject, vm *tfplan.Resource) {
	had, has := tagsOf(vm.Before()), tagsOf(vm.After())
	if !vm.Exists() || slices.Equal(had, has) {
		return
	}
	for _, nic := range vm.Before().At("network_interface").List() {
		rules := guard.Where(j.rulesIn(nic.At("network")), func(r *tfplan.Resource) bool {
			owner, _ := j.Owner(r)
			return j.subject(owner).Configured
		})
		before, errBefore := inForce(rules, (*tfplan.Resource).Before, had)
		after, errAfter := inForce(rules, (*tfplan.Resource).Before, has)
		j.refuseBlocking(s, verdictChanges(before, after, cmp.Or(errBefore, errAfter)), "its tags change, and the allow rules of "+nic.At("network").Short()+" name them", vm.Identity())
	}
}

func (j *judge) refuseBlocking(s *guard.Subject, traffic guard.Traffic, why string, facts ...string) {
	const remedy = "If they are needed, undo the edit, or first let them in by another rule in an apply of its own."
	if traffic.Undecided != "" {
		for _, r := range s.Resources {
			facts = append(facts, tfplan.Facts(r.Differences())...)
		}
		j.Refuse(s.Refusal(guard.UnknownValue, fmt.Sprintf("may shut packets out, because %s and %s", why, traffic.Undecided), remedy), facts...)
		return
	}
	var examples []string
	for _, c := range traffic.Changes {
		if c.Before.Verdict == policy.Allow {
			examples, facts = append(examples, c.Packet.String()), append(facts, c.Traffic.String())
		}
	}
	if len(examples) > 0 {
		j.Refuse(s.Refusal(packetsBlocked, fmt.Sprintf("would shut out packets that it lets in now, such as %s, because %s", prose.Some(examples), why), remedy), facts...)
	}
}

// rulesIn returns all rules that the plan has in a VPC.
func (j *judge) rulesIn(network tfplan.Value) []*tfplan.Resource {
	return guard.Where(j.all(address.TypeAllowRule), func(r *tfplan.Resource) bool {
		return sameLink(r.Before().At("network"), network) || sameLink(r.After().At("network"), network)
	})
}

// compareRules says which packets change verdict on a VM that has one tag, or "" for none.
func compareRules(rules []*tfplan.Resource, tag string) guard.Traffic {
	before, errBefore := inForce(rules, (*tfplan.Resource).Before, []string{tag})
	after, errAfter := inForce(rules, (*tfplan.Resource).After, []string{tag})
	return verdictChanges(before, after, cmp.Or(errBefore, errAfter))
}

// verdictChanges compares two lists of rules, unless one of them was unreadable.
func verdictChanges(before, after []policy.Rule, unreadable error) guard.Traffic {
	if unreadable != nil {
		return guard.Traffic{Undecided: unreadable.Error()}
	}
	changes, err := policy.Diff(before, after, 0)
	if err != nil {
		return guard.Traffic{Undecided: "the rules overlap in too many ways to analyse"}
	}
	return guard.Traffic{Changes: changes}
}

// inForce returns the rules that decide what reaches a VM with the given tags, before or after the
// plan, in Google's order: by priority, and then those that deny first.
func inForce(resources []*tfplan.Resource, side func(*tfplan.Resource) tfplan.Value, tags []string) (rules []policy.Rule, err error) {
	resources = slices.SortedStableFunc(slices.Values(resources), func(a, b *tfplan.Resource) int {
		return cmp.Or(priorityOf(side(a))-priorityOf(side(b)), len(side(b).At("deny").List())-len(side(a).At("deny").List()))
	})
	for _, r := range resources {
		rule := side(r)
		covers := slices.ContainsFunc(targetsOf(rule), func(tag string) bool { return tag == "" || slices.Contains(tags, tag) })
		if !covers || rule.At("disabled").Data == true || rule.At("direction").Text() == "EGRESS" {
			continue
		}
		block, verdict := "allow", policy.Allow
		if !rule.At("deny").Empty() {
			block, verdict = "deny", policy.Deny
		}
		flows, err := flowsOf(rule, block)
		if err != nil {
			return nil, fmt.Errorf("the plan does not show what the rule %s matches", ruleName(r))
		}
		for _, flow := range flows {
			rules = append(rules, policy.Rule{Name: ruleName(r), Verdict: verdict, Match: flow})
		}
	}
	return rules, nil
}

func ruleName(r *tfplan.Resource) string { return cmp.Or(r.Key(), latest(r).At("name").String()) }

var errOpaqueRule = errors.New("the rule is not known, or matches by more than addresses and ports")

// flowsOf returns what a rule's blocks of one type match.
func flowsOf(rule tfplan.Value, block string) (flows []policy.Flow, err error) {
	byIdentity := !rule.At("source_tags").Empty() || !rule.At("source_service_accounts").Empty() || !rule.At("target_service_accounts").Empty()
	if byIdentity || !rule.At(block).Known() || !rule.At("source_ranges").Known() || !rule.At("target_tags").Known() {
		return nil, errOpaqueRule
	}
	sources, errSources := parseAll(rule.At("source_ranges"), policy.ParsePrefix)
	// The provider leaves the destinations of a new rule unknown if it has none.
	destinations, errDestinations := parseAll(rule.At("destination_ranges"), policy.ParsePrefix)
	err = errors.Join(errSources, errDestinations)
	for _, entry := range rule.At(block).List() {
		ports, errPorts := parseAll(entry.At("ports"), policy.ParsePortRange)
		protocol, errProtocol := parseProtocol(entry.At("protocol").Text())
		flow := policy.Flow{Protocol: protocol, Sources: sources, Destinations: destinations, DestinationPorts: ports}
		flows, err = append(flows, flow), errors.Join(err, errPorts, errProtocol, flow.Validate())
	}
	return flows, err
}

func parseAll[T netip.Prefix | policy.PortRange](list tfplan.Value, parse func(string) (T, error)) (all []T, err error) {
	for _, item := range list.List() {
		parsed, err := parse(plain(item))
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	return all, nil
}

// parseProtocol also takes the names that only Google has for protocols.
func parseProtocol(name string) (policy.Protocol, error) {
	known := map[string]string{"all": "any", "ipip": "4", "esp": "50", "ah": "51", "sctp": "132"}
	return policy.ParseProtocol(cmp.Or(known[strings.ToLower(name)], name))
}

func describeRule(rule tfplan.Value) string {
	var entries []string
	for _, entry := range rule.At("allow").List() {
		entries = append(entries, strings.TrimSpace(entry.At("protocol").String()+" "+entry.At("ports").Shown()))
	}
	text := strings.Join(entries, ", ") + " from " + rule.At("source_ranges").String()
	if tags := rule.At("target_tags"); !tags.Empty() {
		text += " for the tags " + tags.String()
	}
	if rule.At("disabled").Data == true {
		text += ", disabled"
	}
	return text
}
