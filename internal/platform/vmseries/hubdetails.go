package vmseries

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

// This file says what a plan lists of a network, load balancer, service account or bucket that it creates or deletes.

func (j *judge) listNetwork(l guard.Listing) {
	l.AddAttributes(l.Part(address.TypeNetwork), "name", "project")
	listParts(l, address.TypeSubnetwork, describeSubnetwork)
	for r, rule := range l.Parts(address.TypeAllowRule) {
		l.AddPublicIf(admitsPublicSources(rule), partName(r), describeRule(rule))
	}
	for r, route := range l.Parts(address.TypeRoute) {
		hop := j.nextHop(route)
		if key, ours := j.Intent.Networks[l.Report.Object.Key].Via[r.Key()]; ours && !route.At("next_hop_ilb").Known() {
			hop = address.LoadBalancer.Named(key).String()
		}
		l.Add(partName(r), describeRouteVia(route, hop))
	}
	for r, half := range l.Parts(address.TypePeering) {
		l.Add(partName(r), guard.Clause("with", j.nameOfLink(half.At("peer_network"), r, "peer_network")))
	}
}

// listIfPublic lists a new or edited rule of a network that exists, if it lets in traffic from public addresses.
func listIfPublic(s *guard.Subject, r *tfplan.Resource) {
	rule := r.After()
	edited := r.Stays() && (!r.Exists() || describeRule(r.Before()) != describeRule(rule))
	if edited && s.Report.Action != guard.Create && admitsPublicSources(rule) {
		guard.Listing{Subject: s}.AddPublicIf(true, partName(r), describeRule(rule))
	}
}

func listParts(l guard.Listing, resourceType string, describe func(tfplan.Value) string) {
	for r, part := range l.Parts(resourceType) {
		l.Add(partName(r), describe(part))
	}
}

// privateRanges are those that no packet from the internet comes from.
var privateRanges = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("fc00::/7"),
}

// admitsPublicSources is also true of a rule whose sources the plan does not show.
func admitsPublicSources(rule tfplan.Value) bool {
	sources, err := parseAll(rule.At("source_ranges"), policy.ParsePrefix)
	return err != nil || len(sources) == 0 || slices.ContainsFunc(sources, func(source netip.Prefix) bool {
		return !slices.ContainsFunc(privateRanges, func(private netip.Prefix) bool {
			return private.Bits() <= source.Bits() && private.Contains(source.Addr())
		})
	})
}

func (j *judge) listLoadBalancer(l guard.Listing) {
	for r, rule := range l.Parts(address.TypeForwardingRule) {
		l.AddAttributes(rule, "name", "project", "region")
		if rule.At("load_balancing_scheme").Text() == "INTERNAL" {
			ip := rule.At("ip_address")
			if !ip.Known() {
				ip = l.Part(address.TypeIP).At("address")
			}
			l.Add("address", ipClause("private IP", ip), guard.Clause("subnetwork", j.nameOfLink(rule.At("subnetwork"), r, "subnetwork")))
		} else {
			l.AddPublicIf(true, "address", ipClause("public IP", rule.At("ip_address")))
		}
		l.Add("forwards", describeForwarding(rule))
		l.Add("global_access", guard.Clause("", rule.At("allow_global_access")))
	}
	for service := range l.Parts(address.TypeBackendService) {
		backends := j.wantedBackends(l.Subject)
		if l.Lost {
			backends = j.liveBackends(service)
		}
		l.Add("firewalls", listOf(backends))
	}
	listParts(l, address.TypeHealthCheck, describeProbe)
	listParts(l, address.TypeGlobalHealthCheck, describeProbe)
	listParts(l, address.TypeAllowRule, describeRule)
}

func describeForwarding(rule tfplan.Value) string {
	protocol := strings.ToLower(rule.At("ip_protocol").String())
	switch ports := rule.At("ports"); {
	case protocol == "l3_default":
		return "all protocols"
	case ports.Empty():
		return protocol + ", all ports"
	default:
		return protocol + " " + ports.String()
	}
}

func listServiceAccount(l guard.Listing) {
	account := l.Part(address.TypeAccount)
	l.Add("name", guard.Clause("", account.At("account_id")))
	l.AddAttributes(account, "project")
	for _, grant := range l.Parts(address.TypeRole) {
		l.Add("role", grant.At("role").String())
	}
}

func listBucket(l guard.Listing) {
	l.AddAttributes(l.Part(address.TypeBucket), "name", "project", "location")
	for reader := range l.Parts(address.TypeReader) {
		l.Add("reader", reader.Key())
	}
}
