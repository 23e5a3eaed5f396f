package vmseries

import (
	"fmt"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/token"
)

// Where a prop takes a name or a link and only Terraform knows which, Terraform makes the link.

// linkAtApply returns text if it has a slash, and else folder followed by text.
func linkAtApply(s *emit.Scope, id, folder, text string) emit.Expr {
	parts := s.Local(id+"_"+s.Object.Key, []string{folder, text})
	return emit.Expr(fmt.Sprintf(`format("%%s%%s", strcontains(%[1]s[1], "/") ? "" : %[1]s[0], %[1]s[1])`, parts))
}

func (p Props) imageValue(s *emit.Scope) any {
	if text, key, _ := p.bootImage(); key == "image" && !token.Known(text) {
		return linkAtApply(s, "image", image.Ref{Project: image.VendorProject}.URL(), text)
	}
	return p.imageURL()
}

// subnetworkValue leaves a reference as it is, for Aspects to see.
func (p Props) subnetworkValue(s *emit.Scope, nic int) any {
	text, _ := p.subnetwork(nic)
	if token.HasSecret(text) {
		return linkAtApply(s, fmt.Sprintf("subnetwork_%d", nic), p.regional("subnetworks/"), text)
	}
	return text
}

// groupNetworkValue gives the provider a link, as it sends a group's network to Google unchanged.
func (p Props) groupNetworkValue(s *emit.Scope) any {
	text := p.network(0)
	if token.HasSecret(text) {
		_, project := p.subnetwork(0)
		return linkAtApply(s, "network", apiRoot+"projects/"+project+"/global/networks/", text)
	}
	return text
}
