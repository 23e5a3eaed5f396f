package vmseries

import (
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// This file has what a protected stack refuses to do to its firewalls. Each function returns a
// Terraform list of sentences, which is empty if all is well. The work grows with the number of
// firewalls, and not with the pairs of them.

func (p checkedFirewalls) emitChecks(stack *emit.Stack) {
	var facts []any
	for _, key := range slices.Sorted(maps.Keys(p)) {
		facts = append(facts, p[key].facts)
	}
	all := stack.CheckLocal("firewalls", "[for f in "+stack.CheckLocal("facts", facts)+" : "+
		"{address = f.address, fleet = f.fleet, state = "+stateInPlan()+", unasked = "+whyRebuiltUnasked()+"}]")
	changed := stack.Stamps(address.FleetsRecord, map[string]any{"peers": p.peers(), "first": ""}).Fresh()
	regrouped, firstPlan := "contains("+changed+`, "peers")`, "contains("+changed+`, "first")`
	fleets := stack.CheckLocal("fleets", fleetsOf(all))
	// In the first protected plan every firewall looks new, and an entry of retire may be an old one.
	leaving := stack.CheckLocal("leaving", firstOf(firstPlan, "[]", stack.NewlyRetired(address.Firewall)))
	stack.RefuseDuringUpgrade()
	stack.Refuse("concat(" + unaskedRebuilds(all) + ", " + fleetOutages(fleets) + ", " + regroupingDuringOutage(stack, regrouped, all) + ", " +
		retirementsDuringOutage(leaving, all) + ", " + retirementsWhileAllDown(leaving, fleets) + ")")
}

// peers returns the firewalls' names, fleet by fleet. Renaming a fleet, or giving a firewall a new
// key, does not change the result.
func (p checkedFirewalls) peers() []string {
	fleets := map[string][]string{}
	for _, firewall := range p {
		fleets[firewall.fleet] = append(fleets[firewall.fleet], firewall.name)
	}
	var peers []string
	for _, names := range fleets {
		peers = append(peers, strings.Join(slices.Sorted(slices.Values(names)), " "))
	}
	return slices.Sorted(slices.Values(peers))
}

// addressesWhere returns the addresses of the firewalls that pass a test, which reads each as f.
func addressesWhere(firewalls, test emit.Expr) emit.Expr {
	return "[for f in " + firewalls + " : f.address if " + test + "]"
}

func joinWithAnd(list emit.Expr) emit.Expr { return `join(" and ", ` + list + ")" }

func unaskedRebuilds(firewalls emit.Expr) emit.Expr {
	const message = `"%[1]s would be destroyed and rebuilt, because %[2]s. To keep it, undo that change. ` +
		`To rebuild it, run: standpat redeploy %[1]s\nIf the last deploy was cut short, the state may only lack a record of its VM. To mend that, run: standpat apply"`
	return "[for f in " + firewalls + " : format(" + message + ", f.address, f.unasked) if (f.state == " + isGoing + ` ? f.unasked != "" : false)]`
}

// fleetsOf sums up each fleet in three lists:
//
//   - going has the firewalls that this plan takes down.
//   - down has those that are down already. A new one counts only if no other stays up.
//   - all_down has those that are stopped or out of their group, and is empty if any stays up.
func fleetsOf(firewalls emit.Expr) emit.Expr {
	outages := func(states emit.Expr) emit.Expr {
		return `[for f in peers : format("%s %s", f.address, f.state) if contains([` + states + "], f.state)]"
	}
	const down = isGone + ", " + isStopped + ", " + isOut
	const anyUp = "contains(peers[*].state, " + isUp + ")"
	return "[for name, peers in {for f in " + firewalls + " : f.fleet => f...} : {" +
		`name = coalesce(name, "with no name"), ` +
		"going = " + addressesWhere("peers", "f.state == "+isGoing) + ", " +
		"down = " + anyUp + " ? " + outages(down) + " : " + outages(down+", "+isNew) + ", " +
		"all_down = " + anyUp + " ? [] : " + outages(isStopped+", "+isOut+", "+isNew) + "}]"
}

// fleetOutages lets one firewall of a fleet go down, if no other is down.
func fleetOutages(fleets emit.Expr) emit.Expr {
	const message = `"%s of the fleet %s would go down %s. Redeploy or restart one at a time, each once the others are up, or run: standpat apply --rolling"`
	when := `length(fleet.going) > 1 ? "at the same time" : format("while %s", ` + joinWithAnd("fleet.down") + ")"
	return "[for fleet in " + fleets + " : format(" + message + ", " + joinWithAnd("fleet.going") + ", fleet.name, " + when + ") " +
		"if length(fleet.going) > 0 && length(fleet.going) + length(fleet.down) > 1]"
}

// regroupingDuringOutage refuses to have firewalls of two fleets down in a plan that changes the
// fleets' members. They may have been peers until now, and the stack no longer knows.
func regroupingDuringOutage(stack *emit.Stack, regrouped, firewalls emit.Expr) emit.Expr {
	const message = `"%s would be down in the apply that changes the members of a fleet, and may have been peers. ` +
		`Change the fleets in an apply of its own, or run: standpat apply --rolling"`
	down := stack.CheckLocal("down", "[for f in "+firewalls+" : f if f.state != "+isUp+" && f.state != "+isNew+"]")
	return sentenceIf(regrouped+" && length(distinct("+down+"[*].fleet)) > 1 && contains("+down+"[*].state, "+isGoing+")",
		"format("+message+", "+joinWithAnd(down+"[*].address")+")")
}

// retirementsDuringOutage refuses to delete a firewall while any other is rebuilt or restarted,
// since the config no longer says whose peer it was.
func retirementsDuringOutage(leaving, firewalls emit.Expr) emit.Expr {
	const message = `"%s would be deleted in the apply that rebuilds or restarts %s, and may be the peer that carries the traffic meanwhile. ` +
		`Make two applies of it: keep it in the config for one, and retire it in the other."`
	busy := addressesWhere(firewalls, "f.state == "+isGoing+" || f.state == "+isGone)
	return sentenceIf("length("+leaving+") > 0 && length("+busy+") > 0", "format("+message+", "+joinWithAnd(leaving)+", "+joinWithAnd(busy)+")")
}

// retirementsWhileAllDown refuses to delete a firewall while a fleet is wholly down or new, as that may be its own.
func retirementsWhileAllDown(leaving, fleets emit.Expr) emit.Expr {
	const message = `"%s would be deleted while %s, and may be the peer that carries the traffic. ` +
		`Keep it in the config until that fleet is up, or run: standpat apply"`
	outages := "flatten(" + fleets + "[*].all_down)"
	return sentenceIf("length("+leaving+") > 0 && length("+outages+") > 0", "format("+message+", "+joinWithAnd(leaving)+", "+joinWithAnd(outages)+")")
}

func sentenceIf(condition, sentence emit.Expr) emit.Expr {
	return "(" + condition + " ? [" + sentence + "] : [])"
}
