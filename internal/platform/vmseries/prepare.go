package vmseries

import (
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// mustPrepare reports whether the plan has something that should succeed before a firewall goes
// down. Within one apply, Terraform deletes a VM without waiting for what its successor needs.
func (s stack) mustPrepare() bool {
	going := s.going()
	if slices.ContainsFunc(going, s.cannotWait) {
		return false
	}
	return s.hasChangesBesidePhases() || slices.ContainsFunc(going, func(firewall address.Object) bool {
		return slices.ContainsFunc(s.Plan.Resources, func(r *tfplan.Resource) bool {
			owner, _ := r.Owner()
			// The update may give the peer back an address or a range that it lacks.
			updatesPeer := r.Type == address.TypeInstance && r.Is(tfplan.Update) && slices.Contains(s.peers(firewall), owner) && !slices.Contains(going, owner)
			return updatesPeer || s.vm(firewall).Replaced() && isMadeFor(r, firewall)
		})
	})
}

// hasChangesBesidePhases reports whether a firewall is to go down in phases while the plan changes
// something else too. That may be the very draining timeout on which its turn relies.
func (s stack) hasChangesBesidePhases() bool {
	going := s.goingInTurn()
	isPhased := func(t *turn) bool { return t.phased() && slices.Contains(going, t.firewall) }
	return slices.ContainsFunc(s.turns(), isPhased) && slices.ContainsFunc(s.Plan.Resources, func(r *tfplan.Resource) bool {
		owner, _ := r.Owner()
		return !r.Is(tfplan.NoOp) && !slices.Contains(going, owner)
	})
}

// isMadeFor reports whether the plan creates r, and a firewall's new VM may need it: an address, a group
// or a file of its own, or a part of another kind of object.
func isMadeFor(r *tfplan.Resource, firewall address.Object) bool {
	owner, ours := r.Owner()
	if r.Type == address.TypeFile {
		return owner == firewall && isUploaded(r)
	}
	if !ours || !r.Is(tfplan.Create) {
		return false
	}
	if owner.Kind == address.Firewall {
		return owner == firewall && (r.Type == address.TypeIP || r.Type == address.TypeInstanceGroup)
	}
	return r.IsPart() && owner.Kind.Platform() == address.VMSeries
}

// cannotWait reports whether a part of the firewall is deleted whatever its lifecycle says.
func (s stack) cannotWait(firewall address.Object) bool {
	return slices.ContainsFunc(s.Plan.Resources, func(r *tfplan.Resource) bool {
		owner, _ := r.Owner()
		_, inCloud := address.PlatformOf(r.Type)
		return owner == firewall && inCloud && (r.Dropped() || r.Tainted)
	})
}
