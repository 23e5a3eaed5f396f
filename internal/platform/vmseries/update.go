package vmseries

import (
	"fmt"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/effect"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// disruption has a firewall count as going down if an update of any of its parts may cut its traffic.
func (j *judge) disruption(s *guard.Subject) {
	if s.Report.GoesDown || !running(s.Main()) {
		return
	}
	var causes []tfplan.Difference
	for _, r := range s.Resources {
		if _, inCloud := address.PlatformOf(r.Type); inCloud && r.Is(tfplan.Update) {
			causes = append(causes, guard.Where(r.Differences(), func(d tfplan.Difference) bool { return disrupts(r, d) })...)
		}
	}
	if len(causes) > 0 {
		s.Report.GoesDown = true
		s.Note("It counts as going down, because %s, and the provider may cut traffic to make that change.", j.Changing(causes))
	}
}

func disrupts(r *tfplan.Resource, d tfplan.Difference) bool {
	class, _ := effect.Of(r.Type, d.Path)
	return class != effect.Live && class != effect.Held && !nothingIsSwapped(r, d)
}

// nothingIsSwapped reports whether an interface only gains something, or only loses it. The harm
// of the other changes is that the old thing is taken off before the new one is there.
func nothingIsSwapped(vm *tfplan.Resource, d tfplan.Difference) bool {
	for _, i := range vm.Before().At("network_interface").Steps() {
		before, after := vm.Before().At("network_interface", i), vm.After().At("network_interface", i)
		switch nic := fmt.Sprintf("network_interface[%d]", i); {
		case d.Under(nic + ".alias_ip_range"):
			return after.At("alias_ip_range").Known() && (len(rangesNotIn(before, after)) == 0 || len(rangesNotIn(after, before)) == 0)
		case d.Under(nic + ".access_config"):
			return before.At("access_config").Empty() || after.At("access_config").Empty()
		case d.Under(nic + ".ipv6_address"):
			return d.Before.Empty() || d.After.Empty()
		}
	}
	return false
}
