package vmseries

import (
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func (j *judge) network(s *guard.Subject) {
	if vpc := s.One(address.TypeNetwork); vpc != nil {
		j.showPart(s, vpc, byAttribute("name"))
		if isHalfMade(s, vpc) {
			j.refuseHalfMadeVPC(s, vpc)
		} else {
			j.refuseRebuilding(s, vpc, "To have another VPC, add a second network, move everything over, and retire this one.")
		}
		if vpc.Replaced() {
			return // all its parts go with it
		}
		j.keepPart(s, vpc, "")
		j.refuseDisruption(s, vpc, "Google takes a new MTU only while every VM in the VPC is stopped, and regional routing cuts other regions off from a Cloud Router.")
	}
	for _, subnetwork := range s.All(address.TypeSubnetwork) {
		j.subnetwork(s, subnetwork)
	}
	j.allowRules(s)
	j.routes(s)
	j.peering(s)
	j.noteLostParts(s)
	s.Report.Condition = j.networkCondition(s)
}

// isHalfMade reports whether the creation of a VPC failed, and the network has no other part yet.
func isHalfMade(s *guard.Subject, vpc *tfplan.Resource) bool {
	existing := guard.Where(s.Resources, func(r *tfplan.Resource) bool { return r.IsPart() && r.Exists() })
	return vpc.Tainted && len(existing) == 1
}

// The provider deletes Google's default route as the last step of creating a VPC. No plan shows whether it got that far.
const defaultRouteLeft = "may still have Google's default route, by which traffic bypasses the firewalls"

// refuseHalfMadeVPC has the user delete the VPC. Terraform cannot be left to replace it, since it may try to make
// the new one first, under a name that is still taken.
func (j *judge) refuseHalfMadeVPC(s *guard.Subject, vpc *tfplan.Resource) {
	command := fmt.Sprintf("gcloud compute networks delete %s --project %s", escape.Shell(vpc.Before().At("name").Text()), escape.Shell(vpc.Before().At("project").Text()))
	j.Refuse(s.Refusal(notRebuilt, "has a VPC that an earlier apply did not finish, and that "+defaultRouteLeft,
		"The stack has nothing in it yet, so delete it and apply again:").WithCommand(command), vpc.Identity())
}

func (j *judge) subnetwork(s *guard.Subject, r *tfplan.Resource) {
	j.showPart(s, r, describeSubnetwork)
	j.keepPart(s, r, "Google refuses that while any VM is in it.")
	j.refuseDisruption(s, r, "Its VMs would lose the addresses that they have from it.")
	if r.Is(tfplan.Update) && describeSubnetwork(r.Before()) != describeSubnetwork(r.After()) {
		s.Note("The range of its %s can never be narrowed again.", partName(r))
	}
}

func describeSubnetwork(v tfplan.Value) string {
	return fmt.Sprintf("%s in %s", v.At("ip_cidr_range"), v.At("region").Short())
}

func (j *judge) peering(s *guard.Subject) {
	const harm = "The spoke would be cut off from its hub, and from the routes to the firewalls."
	halves := guard.Where(s.All(address.TypePeering), func(r *tfplan.Resource) bool { return r.Deposed == "" })
	going := guard.Where(halves, func(r *tfplan.Resource) bool { return r.Is(tfplan.Delete) })
	if len(going) == 1 && len(halves) == 2 {
		j.Refuse(s.Refusal(halfPeering, fmt.Sprintf("would lose its %s and keep the other half, which passes nothing alone", partName(going[0])),
			"Keep both halves, or take its hub away to delete both."), going[0].Identity())
		return
	}
	for _, half := range s.All(address.TypePeering) {
		j.showPart(s, half, func(v tfplan.Value) string { return "with " + v.At("peer_network").Short() })
		j.keepPart(s, half, harm)
		j.refuseDisruption(s, half, harm)
	}
}

// networkCondition says what the cloud has of a network now.
func (j *judge) networkCondition(s *guard.Subject) string {
	var facts []string
	if j.Intent.Networks[s.Report.Object.Key].Existing {
		facts = append(facts, "kept elsewhere")
	}
	for _, r := range guard.Where(s.Resources, (*tfplan.Resource).Exists) {
		switch live := r.Before(); {
		case r.Type == address.TypeSubnetwork:
			facts = append(facts, describeSubnetwork(live))
		case r.Type == address.TypeRoute:
			facts = append(facts, j.describeRoute(live))
		case r.Type == address.TypePeering && strings.HasSuffix(r.Name, address.PeeringToHub):
			facts = append(facts, fmt.Sprintf("peering with %s is %s", live.At("peer_network").Short(), live.At("state")))
		}
	}
	return strings.Join(facts, "; ")
}
