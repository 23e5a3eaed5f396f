// Package quota says when firewall rules will not fit a Neutron project. It only counts: the
// project's real limit, and the rules that others keep there, are unknown to it.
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

	reserved = 4 // the rules of the project's default firewall group
)

// Check warns if policies with these numbers of rules do not fit, or would not while the largest
// is rewritten. A change creates its new rules before it deletes the old, so they count together.
func Check(limit int, sizes []int) error {
	limit = cmp.Or(limit, Default)
	total, largest := 0, 0
	for _, size := range sizes {
		total, largest = total+size, max(largest, size)
	}
	wanted := reserved + total + largest
	switch room := limit - reserved - total; {
	case limit < 0 || total == 0 || wanted <= limit:
		return nil
	case room < 0:
		return fmt.Errorf("%d rules and the default group's %d pass the quota of %d, so the apply would fail partway; %s",
			total, reserved, limit, remedy(wanted))
	default:
		return fmt.Errorf("%d rules and the default group's %d leave room for %d more in the quota of %d, and old and new rules count together, "+
			"so a change to more rules than that would fail; %s", total, reserved, room, limit, remedy(wanted))
	}
}

// CheckChange warns if creating more rules beside the live ones passes the limit.
func CheckChange(limit, live, created int) error {
	limit = cmp.Or(limit, Default)
	wanted := reserved + live + created
	if limit < 0 || created == 0 || wanted <= limit {
		return nil
	}
	return fmt.Errorf("%d old rules, %d new ones and the default group's %d pass the quota of %d, so the apply would fail partway; %s",
		live, created, reserved, limit, remedy(wanted))
}

func remedy(wanted int) string {
	return fmt.Sprintf("have the project's firewall_rule quota raised to %d or more, and set quota to match", wanted)
}
