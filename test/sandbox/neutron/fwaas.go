package neutron

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
)

// This file holds what ties the simulator's rules, policies, groups and ports together.

func (s *simulator) writeRule(_, rule, _ object) error {
	policies := s.policiesWith(rule)
	if err := checkNotPending(s.groupsWith(policies...)...); err != nil {
		return err
	}
	if protocol := rule.text("protocol"); protocol != "tcp" && protocol != "udp" &&
		(rule["source_port"] != nil || rule["destination_port"] != nil) {
		return refuse(http.StatusBadRequest, "InvalidInput", "Source/destination port requires the protocol tcp or udp.")
	}
	for _, key := range []string{"source_ip_address", "destination_ip_address"} {
		if rule[key] != nil && family(rule.text(key)) != rule["ip_version"] {
			return refuse(http.StatusBadRequest, "FirewallIpAddressConflict", "IP addresses do not agree with IP Version.")
		}
	}
	s.store(ruleKind, rule)
	for _, policy := range policies {
		policy["audited"] = false
		s.pushPolicy(policy)
	}
	return nil
}

func (s *simulator) checkRuleUnused(rule object) error {
	if len(s.policiesWith(rule)) > 0 {
		return refuse(http.StatusConflict, "FirewallRuleInUse", "Firewall rule %s is being used.", rule["id"])
	}
	return nil
}

func (s *simulator) writePolicy(old, policy, changes object) error {
	if err := checkNotPending(s.groupsWith(policy)...); err != nil {
		return err
	}
	// Neutron looks at the name that a policy has, and not at the one it is given.
	name := policy.text("name")
	if old != nil {
		name = old.text("name")
	}
	if name == defaultIngress || name == defaultEgress {
		return reservedName(name)
	}
	for _, id := range policy.ids("firewall_rules") {
		rule, err := s.find(ruleKind, id)
		if err != nil {
			return err
		}
		if policy["shared"] == true && rule["shared"] == false {
			if _, listed := changes["firewall_rules"]; !listed {
				return refuse(http.StatusConflict, "FirewallPolicySharingConflict", "Firewall rule %s is not shared.", id)
			}
			return refuse(http.StatusNotFound, "FirewallRuleSharingConflict", "Firewall rule %s is not shared.", id)
		}
	}
	policy["audited"] = changes["audited"] == true
	s.store(policyKind, policy)
	s.pushPolicy(policy)
	return nil
}

func (s *simulator) checkPolicyUnused(policy object) error {
	if len(s.groupsWith(policy)) > 0 {
		return refuse(http.StatusConflict, "FirewallPolicyInUse", "Firewall policy %s is being used.", policy["id"])
	}
	return nil
}

// A ruleEdit is the body of insert_rule and remove_rule.
type ruleEdit struct {
	Rule   string `json:"firewall_rule_id"`
	Before string `json:"insert_before"`
	After  string `json:"insert_after"`
}

func (s *simulator) editRules(apply func([]string, ruleEdit) ([]string, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		policy, err := s.find(policyKind, r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		if err := checkNotPending(s.groupsWith(policy)...); err != nil {
			return nil, err
		}
		var edit ruleEdit
		if err := json.NewDecoder(r.Body).Decode(&edit); err != nil || edit.Rule == "" {
			return nil, refuse(http.StatusBadRequest, "FirewallRuleInfoMissing", "Missing rule info argument.")
		}
		if _, err := s.find(ruleKind, edit.Rule); err != nil {
			return nil, err
		}
		rules, err := apply(slices.Clone(policy.ids("firewall_rules")), edit)
		if err != nil {
			return nil, err
		}
		policy["firewall_rules"], policy["audited"] = rules, false
		s.pushPolicy(policy)
		return policy, nil
	}
}

func insertRule(rules []string, edit ruleEdit) ([]string, error) {
	if slices.Contains(rules, edit.Rule) {
		return nil, refuse(http.StatusConflict, "FirewallRuleAlreadyAssociated", "Firewall rule %s is already in the policy.", edit.Rule)
	}
	neighbour := cmp.Or(edit.Before, edit.After)
	if neighbour == "" {
		return slices.Insert(rules, 0, edit.Rule), nil
	}
	i, err := position(rules, neighbour)
	if err != nil {
		return nil, err
	}
	if edit.Before == "" {
		i++
	}
	return slices.Insert(rules, i, edit.Rule), nil
}

func removeRule(rules []string, edit ruleEdit) ([]string, error) {
	i, err := position(rules, edit.Rule)
	if err != nil {
		return nil, err
	}
	return slices.Delete(rules, i, i+1), nil
}

func position(rules []string, id string) (int, error) {
	i := slices.Index(rules, id)
	if i < 0 {
		return 0, refuse(http.StatusBadRequest, "FirewallRuleNotAssociatedWithPolicy", "Firewall rule %s is not in the policy.", id)
	}
	return i, nil
}

func (s *simulator) writeGroup(old, group, changes object) error {
	if err := checkNotPending(old); err != nil {
		return err
	}
	for _, key := range []string{ingressPolicy, egressPolicy} {
		if _, err := s.find(policyKind, group.text(key)); group[key] != nil && err != nil {
			return err
		}
	}
	if err := s.checkPortsFree(group); err != nil {
		return err
	}
	if changes["name"] == defaultGroup {
		return reservedName(defaultGroup)
	}
	s.store(groupKind, group)

	var (
		hasPorts      = len(group.ids("ports")) > 0
		hasPolicy     = group[ingressPolicy] != nil || group[egressPolicy] != nil
		portsChange   = !slices.Equal(slices.Sorted(slices.Values(old.ids("ports"))), slices.Sorted(slices.Values(group.ids("ports"))))
		policyChanges = old[ingressPolicy] != group[ingressPolicy] || old[egressPolicy] != group[egressPolicy]
	)
	switch {
	case old == nil && hasPorts && hasPolicy:
		s.push(group, nil, s.newGroupStatus)
	case old == nil:
		group["status"] = Inactive
	case portsChange && hasPolicy, policyChanges && hasPorts:
		s.push(group, old.ids("ports"), PendingUpdate)
	}
	return nil
}

func (s *simulator) checkPortsFree(group object) error {
	for _, port := range group.ids("ports") {
		if _, err := s.find(portKind, port); err != nil {
			return err
		}
		for id, other := range s.objects[groupKind] {
			if id != group["id"] && slices.Contains(other.ids("ports"), port) {
				return refuse(http.StatusConflict, "FirewallGroupPortInUse", "Port %s is already associated with another firewall group.", port)
			}
		}
	}
	return nil
}

func checkGroupUnused(group object) error {
	if len(group.ids("ports")) > 0 {
		return refuse(http.StatusConflict, "FirewallGroupInUse", "Firewall group %s is still active.", group["id"])
	}
	return nil
}

func checkNotPending(groups ...object) error {
	for _, group := range groups {
		if status := group["status"]; status == PendingCreate || status == PendingUpdate {
			return refuse(http.StatusConflict, "FirewallGroupInPendingState",
				"Operation cannot be performed since associated firewall group %s is in %s.", group["id"], status)
		}
	}
	return nil
}

func reservedName(name string) error {
	return refuse(http.StatusConflict, "FirewallDefaultParameterExists", "The name '%s' is reserved for the default firewall group.", name)
}

func (s *simulator) policiesWith(rule object) []object {
	return s.where(policyKind, func(policy object) bool {
		return slices.Contains(policy.ids("firewall_rules"), rule.text("id"))
	})
}

func (s *simulator) groupsWith(policies ...object) []object {
	ids := idsOf(policies)
	return s.where(groupKind, func(group object) bool {
		return slices.Contains(ids, group.text(ingressPolicy)) || slices.Contains(ids, group.text(egressPolicy))
	})
}

// pushPolicy follows any write to a policy, even one that changes nothing.
func (s *simulator) pushPolicy(policy object) {
	for _, group := range s.groupsWith(policy) {
		if len(group.ids("ports")) > 0 {
			s.push(group, nil, PendingUpdate)
		}
	}
}

// push tells the agent of a group, and how its ports differ from the former ones. A write to a policy has none.
func (s *simulator) push(group object, former []string, status string) {
	group["status"] = status
	s.outbox = append(s.outbox, message{
		ID:       group.text("id"),
		Name:     group.text("name"),
		Ports:    group.ids("ports"),
		Added:    without(group.ids("ports"), former),
		Removed:  without(former, group.ids("ports")),
		Up:       group["admin_state_up"] == true,
		Ingress:  s.rulesOf(group.text(ingressPolicy)),
		Egress:   s.rulesOf(group.text(egressPolicy)),
		LastPort: len(group.ids("ports")) == 0,
	})
}

func (s *simulator) rulesOf(policyID string) Rules {
	ids := s.objects[policyKind][policyID].ids("firewall_rules")
	rules := make(Rules, len(ids))
	for i, id := range ids {
		encoded, err := json.Marshal(s.objects[ruleKind][id])
		must(err)
		must(json.Unmarshal(encoded, &rules[i]))
	}
	return rules
}
