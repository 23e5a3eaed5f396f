// Package quota says when firewall rules, policies or groups will not fit a Neutron project. It only
// counts: the project's real limits, and what others keep there, are unknown to it.
package quota

import (
	"cmp"
	"fmt"
)

const (
	// Default is the limit on a project's firewall rules unless an operator has changed it.
	// A limit of 0 stands for it.
	Default = 100

	// Unlimited is how Neutron writes that there is no limit.
	Unlimited = -1

	// MaxRules is the most Neutron rules that a policy, or all the policies of a config, may expand to,
	// whatever the quota.
	MaxRules = 50_000

	defaultObjects = 10 // the limit on policies, and that on groups

	// What the project's default firewall group takes.
	reservedRules    = 4
	reservedPolicies = 2
	reservedGroups   = 1
)

// CheckRules warns if policies with these numbers of rules do not fit, or would not while the largest
// is rewritten. A change creates its new rules before it deletes the old, so they count together.
func CheckRules(limit int, sizes []int) error {
	limit = cmp.Or(limit, Default)
	total, largest := 0, 0
	for _, size := range sizes {
		total, largest = total+size, max(largest, size)
	}
	wanted := reservedRules + total + largest
	switch room := limit - reservedRules - total; {
	case limit < 0 || total == 0 || wanted <= limit:
		return nil
	case room < 0:
		return fmt.Errorf("%d rules and the default group's %d pass the quota of %d, so the apply would fail partway; %s",
			total, reservedRules, limit, remedy(wanted))
	default:
		return fmt.Errorf("%d rules and the default group's %d leave room for %d more in the quota of %d, and old and new rules count together, "+
			"so a change to more rules than that would fail; %s", total, reservedRules, room, limit, remedy(wanted))
	}
}

// CheckChange warns if creating more rules beside the live ones passes the limit.
func CheckChange(limit, live, created int) error {
	limit = cmp.Or(limit, Default)
	wanted := reservedRules + live + created
	if limit < 0 || created == 0 || wanted <= limit {
		return nil
	}
	return fmt.Errorf("%d old rules, %d new ones and the default group's %d pass the quota of %d, so the apply would fail partway; %s",
		live, created, reservedRules, limit, remedy(wanted))
}

// CheckPolicies warns if this many policies do not fit.
func CheckPolicies(limit, count int) error {
	return checkObjects("policy", limit, count+reservedPolicies, fmt.Sprintf("%d policies and the default group's %d", count, reservedPolicies))
}

// CheckGroups warns if this many groups do not fit.
func CheckGroups(limit, count int) error {
	return checkObjects("group", limit, count+reservedGroups, fmt.Sprintf("%d groups and the default one", count))
}

func checkObjects(kind string, limit, wanted int, counted string) error {
	if limit = cmp.Or(limit, defaultObjects); limit < 0 || wanted <= limit {
		return nil
	}
	return fmt.Errorf("%s pass the quota of %d, so the apply would fail partway; have the project's firewall_%s quota raised to %d or more, and set %[3]s_quota to match",
		counted, limit, kind, wanted)
}

func remedy(wanted int) string {
	return fmt.Sprintf("have the project's firewall_rule quota raised to %d or more, and set quota to match", wanted)
}
