package compute

import (
	"cmp"
	"net/http"
	"slices"
)

type address struct {
	identity
	labelSet
	Address          string   `json:"address"`
	AddressType      string   `json:"addressType"`
	IPVersion        string   `json:"ipVersion,omitempty"`
	IPv6EndpointType string   `json:"ipv6EndpointType,omitempty"`
	PrefixLength     int      `json:"prefixLength,omitempty"`
	NetworkTier      string   `json:"networkTier"`
	Purpose          string   `json:"purpose,omitempty"`
	Region           string   `json:"region"`
	Subnetwork       string   `json:"subnetwork,omitempty"`
	Status           string   `json:"status"`
	Users            []string `json:"users,omitempty"`
}

// A slot is an IP address within the space where it must be unique.
type slot struct {
	subnetwork string // "" for a public address
	ip         string
}

func (a *address) slot() slot {
	if a.AddressType == "EXTERNAL" {
		return slot{ip: a.Address}
	}
	return slot{a.Subnetwork, a.Address}
}

// holder returns the link of the instance or the forwarding rule that has the slot, or "".
func (s *Sim) holder(sl slot) string {
	for _, rule := range s.all("forwardingRules") {
		if rule.slot() == sl {
			return rule.text("selfLink")
		}
	}
	for link, vm := range s.instances {
		for _, n := range vm.NetworkInterfaces {
			if slices.Contains(n.slots(), sl) {
				return link
			}
		}
	}
	return ""
}

func (s *Sim) reservation(sl slot) *address {
	for _, a := range s.addresses {
		if a.slot() == sl {
			return a
		}
	}
	return nil
}

func (s *Sim) takenIn(subnetwork string) func(ip string) bool {
	return func(ip string) bool {
		return s.holder(slot{subnetwork, ip}) != "" || s.reservation(slot{subnetwork, ip}) != nil
	}
}

func (s *Sim) serveAddress(r *request) (any, error) {
	if r.creates() {
		return nil, s.createAddress(r)
	}
	if r.lists() {
		return s.listAddresses(r)
	}
	a := s.addresses[r.link()]
	if a == nil {
		return nil, notFound(r.link())
	}
	user := s.holder(a.slot())
	switch r.action() {
	case http.MethodGet:
		shown := *a
		if user != "" {
			shown.Status, shown.Users = "IN_USE", []string{user}
		}
		return shown, nil
	case http.MethodDelete:
		if user != "" {
			return nil, inUse(a.SelfLink, user)
		}
		delete(s.addresses, a.SelfLink)
		return nil, nil
	case "setLabels":
		return nil, s.setLabels(r, &a.labelSet)
	}
	return nil, unsupported(r)
}

func (s *Sim) listAddresses(r *request) (any, error) {
	var all []document
	for link, a := range s.addresses {
		doc := document{"name": a.Name, "selfLink": link, "region": a.Region, "address": a.Address, "addressType": a.AddressType, "status": a.Status}
		if s.holder(a.slot()) != "" {
			doc["status"] = "IN_USE"
		}
		if a.Region == r.scope {
			all = append(all, doc)
		}
	}
	return list(all, r.query.Get("filter"))
}

func (s *Sim) createAddress(r *request) error {
	a := &address{AddressType: "EXTERNAL", NetworkTier: "PREMIUM", Status: "RESERVED"}
	if err := r.decode(a); err != nil {
		return err
	}
	if err := cmp.Or(identify(s, r, &a.identity, s.addresses), a.checkLabels()); err != nil {
		return err
	}
	a.Region, a.Subnetwork, a.LabelFingerprint = r.scope, selfLink(a.Subnetwork), s.nextID()

	public, ipv6 := a.AddressType == "EXTERNAL", a.IPVersion == "IPV6"
	if (a.Subnetwork == "") != (public && !ipv6) {
		return invalid("Invalid value for field 'resource.subnetwork': every address but an external IPv4 one needs a subnetwork")
	}
	if !public {
		a.Purpose = cmp.Or(a.Purpose, "GCE_ENDPOINT")
	}
	var err error
	switch subnet := s.subnetwork(a.Subnetwork); {
	case ipv6:
		err = subnet.check(r.scope, "", true)
		a.Address, a.PrefixLength = cmp.Or(a.Address, s.allocateIPv6(subnet, a.SelfLink, public)), ipv6PrefixLength
	case public && a.Address == "":
		a.Address, err = s.allocateIPv4(publicRange, a.SelfLink, s.takenIn(""))
	case public:
		// Naming the ephemeral address that a VM has promotes it. No other can be chosen.
		if vm := s.holder(a.slot()); s.reservation(a.slot()) == nil && (vm == "" || regionOf(vm) != r.scope) {
			err = invalid("Invalid value for field 'resource.address': '%s'. Specified IP address is not allocated to the project or does not belong to the specified scope.", a.Address)
		}
	default:
		if err = subnet.check(r.scope, a.Address, false); err == nil && a.Address == "" {
			a.Address, err = s.allocateIPv4(subnet.pool, a.SelfLink, s.takenIn(a.Subnetwork))
		}
	}
	if err != nil {
		return err
	}
	if other := s.reservation(a.slot()); other != nil {
		return invalid("IP '%s' is already reserved by '%s'", a.Address, relative(other.SelfLink))
	}
	s.addresses[a.SelfLink] = a
	return nil
}
