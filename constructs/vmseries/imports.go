package vmseries

import (
	"cmp"
	"fmt"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// This file ties resources that already run to their addresses in the stack.

// vmAddress returns the Terraform address of a firewall's VM in one of the two ways.
func vmAddress(key string, inModule bool) emit.Expr {
	if inModule {
		return emit.Expr("module." + key + "." + address.TypeInstance + ".this")
	}
	return emit.Expr(address.TypeInstance + "." + key)
}

// ipAddress returns the Terraform address of a firewall's reservation in one of the two ways.
func ipAddress(key string, s slot, inModule bool) emit.Expr {
	if inModule {
		return emit.Expr(fmt.Sprintf(`module.%s.%s.%s["%d"]`, key, address.TypeIP, s.role, s.nic))
	}
	return emit.Expr(address.TypeIP + "." + address.IPName(key, s.nic, string(s.role)))
}

// emitMoves brings along what was made the other way. Terraform ignores a move that finds nothing.
func (p Props) emitMoves(s *emit.Scope) {
	key, inModule := s.Object.Key, p.Module != nil
	s.Moved(vmAddress(key, !inModule), vmAddress(key, inModule))
	for _, r := range p.reservations() {
		s.Moved(ipAddress(key, r.slot, !inModule), ipAddress(key, r.slot, inModule))
	}
}

// adopting reports whether the import still applies. After a redeploy it would name a VM that does not exist.
func (p Props) adopting() bool { return p.Import != nil && p.Import.Redeploy == p.Lifecycle.Redeploy }

// ephemeralIP returns the address that the import reserves in a slot, or "". Google makes the ephemeral
// address of a running VM a static one when a reservation names it.
func (p Props) ephemeralIP(s slot) string {
	if !p.adopting() || s.role != publicIPv4 || s.nic >= len(p.Import.reserveIPs()) {
		return ""
	}
	return p.Import.reserveIPs()[s.nic]
}

// reserveIPs returns the list, which may be empty. The field is a pointer, since a slice would stop programs from comparing an Import with ==.
func (i Import) reserveIPs() []string { return *cmp.Or(i.ReserveIPs, new([]string)) }

func (f *Firewall) emitImports(s *emit.Scope) {
	p, key, inModule := f.props, s.Object.Key, f.props.Module != nil
	if !p.adopting() {
		return
	}
	zone := "projects/" + p.Project + "/zones/" + p.Zone
	s.Import(vmAddress(key, inModule), zone+"/instances/"+p.vmName())
	for _, r := range p.reservations() {
		if p.ephemeralIP(r.slot) == "" {
			s.Import(ipAddress(key, r.slot, inModule), "projects/"+p.Project+"/regions/"+p.region()+"/addresses/"+r.name)
		}
	}
	if f.group != nil {
		group := zone + "/instanceGroups/" + p.groupName()
		s.Import(f.group.Address(), group)
		s.Import(emit.Expr(address.TypeMembership+"."+key), group+"/"+p.vmName())
	}
}
