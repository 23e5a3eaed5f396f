package vmseries

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func (j *judge) routes(s *guard.Subject) {
	for _, r := range s.All(address.TypeRoute) {
		j.showPart(s, r, j.describeRoute)
		switch {
		case r.Imported() && r.Destroyed(): // refused with the other imports
		case r.Is(tfplan.Replace):
			j.Refuse(s.Refusal(routeGap, fmt.Sprintf("would have its %s deleted before the new one is made, and its packets dropped meanwhile", partName(r)),
				"Restore create_before_destroy on "+r.Address+"."), r.Identity())
		case r.Is(tfplan.CreateFirst) && j.followsRebuiltBalancer(r): // the load balancer's own refusal covers it, and cannot be accepted
		case r.Is(tfplan.CreateFirst) && !leavesVPC(r):
			j.routeEdit(s, r)
		default:
			j.keepPart(s, r, "Its packets would take another route, which may bypass the firewalls, or be dropped.")
		}
		if r.Made() {
			j.refuseDiversion(s, r)
		}
		if r.Is(tfplan.Delete) && r.Deposed == "" {
			j.judgeTakeovers(s, r)
		}
	}
}

// followsRebuiltBalancer reports whether the plan replaces the load balancer of the hub that a route leads to now.
func (j *judge) followsRebuiltBalancer(route *tfplan.Resource) bool {
	return slices.ContainsFunc(j.subjectsOf(address.LoadBalancer), func(balancer *guard.Subject) bool {
		return balancer.Main().Replaced() && uses(route.Type, route.Before(), balancer.Main())
	})
}

// routeEdit lets a new priority through. What that does to other routes is judged by [judge.refuseDiversion].
func (j *judge) routeEdit(s *guard.Subject, r *tfplan.Resource) {
	before, after := r.Before(), r.After()
	sameWay := before.At("dest_range").Text() == after.At("dest_range").Text() && j.nextHop(before) == j.nextHop(after) && slices.Equal(tagsOf(before), tagsOf(after))
	if j.refuseNameClash(s, r) || sameWay {
		return
	}
	if !j.refuseHandover(s, r, r) {
		j.Refuse(s.Refusal(rerouted, fmt.Sprintf("would send packets another way, because its %s changes from %s to %s", partName(r), j.describeRoute(before), j.describeRoute(after)),
			"The new route is made before the old one goes. Make sure that the new way works, or undo the edit."), append(tfplan.Facts(r.Forcing()), r.Identity())...)
	}
}

// refuseDiversion refuses a new or edited route if, because of it, a route that leads to a load balancer loses packets to another.
func (j *judge) refuseDiversion(s *guard.Subject, made *tfplan.Resource) {
	for _, rival := range j.rivalsOf(s) {
		if rival == made || !rival.Stays() {
			continue
		}
		for _, pair := range [][2]*tfplan.Resource{{made, rival}, {rival, made}} {
			winner, loser := pair[0], pair[1]
			if !j.newlyDiverts(winner, loser) || j.refuseHandover(s, loser, winner) {
				continue
			}
			j.Refuse(s.Refusal(rerouted, fmt.Sprintf("would send packets another way, because the route %s would take some or all from the route %s",
				j.describeRoute(winner.After()), j.describeRoute(loser.After())), "Make sure that the new way works, or undo the edit."),
				loser.Identity(), winner.Address, winner.After().At("name").String())
		}
	}
}

// newlyDiverts reports whether the plan has one route take packets that another now sends to a load balancer.
func (j *judge) newlyDiverts(winner, loser *tfplan.Resource) bool {
	leadsToBalancer := !loser.Before().At("next_hop_ilb").Empty()
	wonBefore := winner.Exists() && j.outranks(winner, loser, (*tfplan.Resource).Before)
	return leadsToBalancer && !wonBefore && j.outranks(winner, loser, (*tfplan.Resource).After)
}

// judgeTakeovers judges the new routes that take over the packets of one that is deleted, as when its key is changed.
func (j *judge) judgeTakeovers(s *guard.Subject, gone *tfplan.Resource) {
	for _, heir := range guard.Where(j.rivalsOf(s), (*tfplan.Resource).Made) {
		if j.shareAVM(gone, heir, latest) && destinationOf(gone.Before()).Overlaps(destinationOf(heir.After())) {
			j.refuseHandover(s, gone, heir)
		}
	}
}

// refuseHandover refuses to move packets from one route to another, or to its own replacement, unless both ways
// work throughout the apply. Terraform does not wait for a firewall to boot before it writes a route, and does
// not wait for a route to change before it deletes a firewall.
func (j *judge) refuseHandover(s *guard.Subject, from, to *tfplan.Resource) (refused bool) {
	if j.nextHop(from.Before()) == j.nextHop(to.After()) {
		return false
	}
	owner, _ := to.Owner()
	if key, ours := j.Intent.Networks[owner.Key].Via[to.Key()]; ours {
		if next := j.subject(address.LoadBalancer.Named(key)); !next.Main().Exists() || len(j.carriers(next)) == 0 {
			j.Refuse(s.Refusal(noBackend, fmt.Sprintf("would send packets for %s to %s, which has no running firewall yet", from.Before().At("dest_range"), next),
				"Keep the routes as they are until an earlier apply has brought up that load balancer and its firewalls."), from.Identity(), to.Address)
			return true
		}
	}
	for _, former := range j.subjectsOf(address.LoadBalancer) {
		carriers := j.carriers(former)
		allDeleted := len(carriers) > 0 && !slices.ContainsFunc(carriers, backend.stays)
		if allDeleted && former.Main().Exists() && uses(from.Type, from.Before(), former.Main()) {
			j.Refuse(s.Refusal(stillInUse, fmt.Sprintf("would send packets to %s until its route has changed, and the same apply deletes %s", former, prose.And(carriers)),
				"Change the route in one apply, and retire the firewalls in the next."), from.Identity(), to.Address)
			return true
		}
	}
	return false
}

// rivalsOf returns the routes of a network, of its hub and of its spokes.
func (j *judge) rivalsOf(s *guard.Subject) (routes []*tfplan.Resource) {
	key := s.Report.Object.Key
	for _, other := range j.subjectsOf(address.Network) {
		if otherKey := other.Report.Object.Key; other == s || j.Intent.Networks[key].Hub == otherKey || j.Intent.Networks[otherKey].Hub == key {
			routes = append(routes, other.All(address.TypeRoute)...)
		}
	}
	return routes
}

// outranks reports whether a sends some of b's packets elsewhere, before or after the plan. The
// narrower destination wins, then a network's own route over its hub's, and then the lower priority.
// Routes that tie share the packets.
func (j *judge) outranks(a, b *tfplan.Resource, side func(*tfplan.Resource) tfplan.Value) bool {
	first, second := side(a), side(b)
	if !j.shareAVM(a, b, side) || j.nextHop(first) == j.nextHop(second) {
		return false
	}
	inner, outer := destinationOf(first), destinationOf(second)
	switch {
	case !inner.Overlaps(outer):
		return false
	case inner != outer:
		return inner.Bits() > outer.Bits()
	case j.isOfHub(a) != j.isOfHub(b):
		return j.isOfHub(b)
	default:
		return priorityOf(first) <= priorityOf(second)
	}
}

// shareAVM reports whether both routes can apply to one VM. A hub's route does not reach its spokes if it has tags or leads to the internet.
func (j *judge) shareAVM(a, b *tfplan.Resource, side func(*tfplan.Resource) tfplan.Value) bool {
	if j.isOfHub(a) == j.isOfHub(b) {
		first, second := tagsOf(side(a)), tagsOf(side(b))
		return len(first) == 0 || len(second) == 0 || slices.ContainsFunc(first, func(tag string) bool { return slices.Contains(second, tag) })
	}
	exported := side(a)
	if j.isOfHub(b) {
		exported = side(b)
	}
	return len(tagsOf(exported)) == 0 && exported.At("next_hop_gateway").Text() == ""
}

// isOfHub reports whether a route is in a network that is no spoke.
func (j *judge) isOfHub(route *tfplan.Resource) bool {
	owner, _ := route.Owner()
	return j.Intent.Networks[owner.Key].Hub == ""
}

func destinationOf(route tfplan.Value) netip.Prefix {
	prefix, _ := netip.ParsePrefix(route.At("dest_range").Text()) // an invalid one overlaps nothing
	return prefix
}

func priorityOf(v tfplan.Value) int {
	priority, _ := strconv.Atoi(v.At("priority").Text())
	return priority
}

func tagsOf(v tfplan.Value) []string { return slices.Sorted(slices.Values(v.At("tags").Texts())) }

// nextHop names where a route leads. A load balancer of the plan gets the same name whether the route gives its link or its address.
func (j *judge) nextHop(route tfplan.Value) string {
	if route.At("next_hop_gateway").Text() != "" {
		return "the internet"
	}
	hop := route.At("next_hop_ilb")
	if !hop.Known() {
		return "a new load balancer"
	}
	for _, rule := range j.all(address.TypeForwardingRule) {
		if live := rule.Before(); sameLink(hop, live.At("self_link")) || sameLink(hop, live.At("ip_address")) {
			return fmt.Sprintf("%s (%s)", live.At("name"), live.At("ip_address"))
		}
	}
	return hop.Short()
}

func (j *judge) describeRoute(route tfplan.Value) string {
	return describeRouteVia(route, j.nextHop(route))
}

func describeRouteVia(route tfplan.Value, hop string) string {
	text := fmt.Sprintf("%s via %s at priority %s", route.At("dest_range"), hop, route.At("priority"))
	if tags := route.At("tags"); !tags.Empty() {
		text += " for the tags " + tags.String()
	}
	return text
}
