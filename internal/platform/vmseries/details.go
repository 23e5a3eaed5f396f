package vmseries

import (
	"fmt"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file says what a plan lists of a firewall that it creates or deletes, or that gains a public address.

func (j *judge) listFirewall(l guard.Listing) {
	vm := l.Part(address.TypeInstance)
	l.AddAttributes(vm, "name", "project", "zone", "machine_type")
	l.Add("image", guard.Clause("", bootDisk(vm).At("image")))
	for _, account := range vm.At("service_account").List() {
		l.Add("service_account", j.accountOf(l.Main(), account.At("email")))
	}
	l.AddAttributes(vm, "tags", "deletion_protection")
	l.Add("metadata keys", keysOf(vm.At("metadata"))...)
	for i, nic := range vm.At("network_interface").List() {
		j.listInterface(l, i, nic)
	}
	l.Add("instance group", guard.Clause("", l.Part(address.TypeInstanceGroup).At("name")))
	l.Add("bootstrap files", pathsOf(l.All(address.TypeFile))...)
}

// listNewlyPublic lists each interface that gains a public address, on a firewall that exists. Its
// changes may not show that, since they leave out what a new VM only learns when it is made.
func (j *judge) listNewlyPublic(s *guard.Subject, vm *tfplan.Resource) {
	if !vm.Exists() {
		return
	}
	for i, nic := range vm.After().At("network_interface").List() {
		was := vm.Before().At("network_interface", i)
		gains := func(block string) bool { return was.At(block).Empty() && len(nic.At(block).List()) > 0 }
		if gains("access_config") || gains("ipv6_access_config") {
			j.listInterface(guard.Listing{Subject: s}, i, nic)
		}
	}
}

// nameOfLink returns the link that r has at a path. If that is unknown because the plan also creates
// the VPC or subnetwork that it leads to, it returns the name of that.
func (j *judge) nameOfLink(link tfplan.Value, r *tfplan.Resource, path ...any) tfplan.Value {
	if link.Known() {
		return link
	}
	if made := j.Plan.Referent(r, path...); made != nil && (made.Type == address.TypeNetwork || made.Type == address.TypeSubnetwork) {
		return made.After().At("name")
	}
	return link
}

func (j *judge) accountOf(vm *tfplan.Resource, email tfplan.Value) string {
	if email.Empty() || !email.Known() && j.Plan.LeavesUnset(vm, "service_account", 0, "email") {
		return "the project's default account"
	}
	return email.String()
}

// keysOf returns a map's keys without the values, which may be long. It hides the keys of a secret map, which may be secrets too.
func keysOf(v tfplan.Value) []string {
	if v.Hidden() || len(v.Steps()) == 0 {
		return []string{v.Shown()}
	}
	var keys []string
	for _, key := range v.Steps() {
		keys = append(keys, fmt.Sprint(key))
	}
	return keys
}

func (j *judge) listInterface(l guard.Listing, i int, nic tfplan.Value) {
	subnetwork := j.nameOfLink(nic.At("subnetwork"), l.Main(), "network_interface", i, "subnetwork")
	clauses := []string{guard.Clause("subnetwork", subnetwork), ipClause("private IP", nic.At("network_ip"))}
	if nic.At("stack_type").Text() == "IPV4_IPV6" && nic.At("ipv6_access_config").Empty() {
		clauses = append(clauses, ipClause("private IPv6", nic.At("ipv6_address")))
	}
	for _, alias := range nic.At("alias_ip_range").List() {
		clauses = append(clauses, guard.Clause("alias range", alias.At("ip_cidr_range")))
	}
	public := false
	for _, outside := range []struct{ words, block, attribute string }{
		{"public IP", "access_config", "nat_ip"}, {"public IPv6", "ipv6_access_config", "external_ipv6"},
	} {
		if block := nic.At(outside.block); !block.Empty() {
			public, clauses = true, append(clauses, ipClause(outside.words, block.At(0, outside.attribute)))
		}
	}
	l.AddPublicIf(public, fmt.Sprint("interface ", i), clauses...)
}

func ipClause(words string, ip tfplan.Value) string {
	if ip.Empty() || !ip.Known() {
		return "a new " + words
	}
	return guard.Clause(words, ip)
}
