package compute

import (
	"cmp"
	"path"
	"slices"
)

type nic struct {
	Name                     string         `json:"name"`
	Fingerprint              string         `json:"fingerprint"`
	Network                  string         `json:"network"`
	Subnetwork               string         `json:"subnetwork"`
	NetworkIP                string         `json:"networkIP"`
	NICType                  string         `json:"nicType,omitempty"`
	StackType                string         `json:"stackType"`
	IPv6Address              string         `json:"ipv6Address,omitempty"`
	IPv6AccessType           string         `json:"ipv6AccessType,omitempty"`
	InternalIPv6PrefixLength int            `json:"internalIpv6PrefixLength,omitempty"`
	AccessConfigs            []accessConfig `json:"accessConfigs,omitempty"`
	IPv6AccessConfigs        []accessConfig `json:"ipv6AccessConfigs,omitempty"`
	AliasIPRanges            []AliasRange   `json:"aliasIpRanges,omitempty"`
}

type accessConfig struct {
	Name                     string `json:"name"`
	Type                     string `json:"type"`
	NetworkTier              string `json:"networkTier"`
	NatIP                    string `json:"natIP,omitempty"`
	ExternalIPv6             string `json:"externalIpv6,omitempty"`
	ExternalIPv6PrefixLength int    `json:"externalIpv6PrefixLength,omitempty"`
	SetPublicPTR             bool   `json:"setPublicPtr,omitempty"`
	PublicPTRDomainName      string `json:"publicPtrDomainName,omitempty"`
}

// slots lists the addresses that the interface holds.
func (n *nic) slots() []slot {
	slots := []slot{{n.Subnetwork, n.NetworkIP}, {n.Subnetwork, n.IPv6Address}}
	for _, c := range slices.Concat(n.AccessConfigs, n.IPv6AccessConfigs) {
		slots = append(slots, slot{ip: cmp.Or(c.NatIP, c.ExternalIPv6)})
	}
	return slices.DeleteFunc(slots, func(sl slot) bool { return sl.ip == "" })
}

// connect checks a new or changed interface of vm, and fills in what was left to the API.
func (s *Sim) connect(vm *instance, n *nic) error {
	if n.Subnetwork == "" {
		n.Subnetwork = regionOf(vm.Zone) + "/subnetworks/" + path.Base(cmp.Or(n.Network, "default"))
	}
	n.Subnetwork, n.StackType, n.Fingerprint = selfLink(n.Subnetwork), cmp.Or(n.StackType, "IPV4_ONLY"), s.nextID()
	subnet := s.subnetwork(n.Subnetwork)
	n.Network = cmp.Or(selfLink(n.Network), subnet.network)
	if n.Network != subnet.network && !subnet.assumed {
		return invalid("Subnetwork '%s' does not belong to the network '%s'", relative(n.Subnetwork), relative(n.Network))
	}
	if err := cmp.Or(subnet.check(vm.Zone, n.NetworkIP, n.StackType == "IPV4_IPV6"), s.checkSlots(vm, n), n.checkPTR(), s.assignAliases(vm, n, subnet)); err != nil {
		return err
	}
	owner := vm.SelfLink + "/" + n.Name
	return cmp.Or(s.assignIPv4(n, subnet, owner), s.assignIPv6(n, subnet, owner))
}

func (n *nic) checkPTR() error {
	for _, c := range slices.Concat(n.AccessConfigs, n.IPv6AccessConfigs) {
		if c.PublicPTRDomainName != "" && n.Name != "nic0" {
			return invalid("A public PTR record is supported only on the first network interface, and not on '%s'", n.Name)
		}
	}
	return nil
}

// checkSlots refuses an address that another interface holds, and a public one that nobody reserved.
func (s *Sim) checkSlots(vm *instance, n *nic) error {
	for _, sl := range n.slots() {
		holder := s.holder(sl)
		sibling := slices.ContainsFunc(vm.NetworkInterfaces, func(other *nic) bool {
			return other.Name != n.Name && slices.Contains(other.slots(), sl)
		})
		if sibling || holder != "" && holder != vm.SelfLink {
			return invalid("IP '%s' is already being used by another resource", sl.ip)
		}
		if a := s.reservation(sl); sl.subnetwork == "" && holder == "" && (a == nil || a.Region != regionOf(vm.Zone)) {
			return invalid("The specified external IP address '%s' was not found in region '%s'", sl.ip, path.Base(regionOf(vm.Zone)))
		}
	}
	return nil
}

func (s *Sim) assignIPv4(n *nic, subnet subnetwork, owner string) (err error) {
	if n.NetworkIP == "" {
		if n.NetworkIP, err = s.allocateIPv4(subnet.pool, owner, s.takenIn(n.Subnetwork)); err != nil {
			return err
		}
	}
	if len(n.AccessConfigs) > 1 {
		return invalid("At most one access config is supported")
	}
	for i := range n.AccessConfigs {
		c := &n.AccessConfigs[i]
		c.Name, c.Type, c.NetworkTier = cmp.Or(c.Name, "external-nat"), "ONE_TO_ONE_NAT", cmp.Or(c.NetworkTier, "PREMIUM")
		if c.NatIP == "" {
			c.NatIP, err = s.allocateIPv4(publicRange, owner, s.takenIn(""))
		}
	}
	return err
}

func (s *Sim) assignIPv6(n *nic, subnet subnetwork, owner string) error {
	switch {
	case n.StackType != "IPV4_IPV6":
		if n.IPv6Address != "" || len(n.IPv6AccessConfigs) > 0 {
			return invalid("An IPv6 address needs the stack type IPV4_IPV6")
		}
	case len(n.IPv6AccessConfigs) > 0:
		c := &n.IPv6AccessConfigs[0]
		c.Name, c.Type = cmp.Or(c.Name, "external-ipv6"), "DIRECT_IPV6"
		c.ExternalIPv6 = cmp.Or(c.ExternalIPv6, s.allocateIPv6(subnet, owner, true))
		c.ExternalIPv6PrefixLength, n.IPv6AccessType = ipv6PrefixLength, "EXTERNAL"
	default:
		n.IPv6Address = cmp.Or(n.IPv6Address, s.allocateIPv6(subnet, owner, false))
		n.InternalIPv6PrefixLength, n.IPv6AccessType = ipv6PrefixLength, "INTERNAL"
	}
	return nil
}

// changeNIC works on a copy, so that a refused change leaves no trace.
func (s *Sim) changeNIC(r *request, vm *instance) error {
	i := slices.IndexFunc(vm.NetworkInterfaces, func(n *nic) bool { return n.Name == r.query.Get("networkInterface") })
	if i < 0 {
		return invalid("Invalid value for field 'networkInterface': '%s'", r.query.Get("networkInterface"))
	}
	n := *vm.NetworkInterfaces[i]
	n.AccessConfigs, n.IPv6AccessConfigs = slices.Clone(n.AccessConfigs), slices.Clone(n.IPv6AccessConfigs)
	n.AliasIPRanges = slices.Clone(n.AliasIPRanges)

	var err error
	var config accessConfig
	switch r.verb {
	case "addAccessConfig":
		err = r.decode(&config)
		n.AccessConfigs = append(n.AccessConfigs, config)
	case "updateAccessConfig":
		err = r.decode(&config)
		n.AccessConfigs = []accessConfig{config}
	case "deleteAccessConfig":
		n.AccessConfigs = slices.DeleteFunc(n.AccessConfigs, func(c accessConfig) bool { return c.Name == r.query.Get("accessConfig") })
	default:
		err = patchNIC(r, vm, &n)
	}
	if err != nil {
		return err
	}
	if err := s.connect(vm, &n); err != nil {
		return err
	}
	vm.NetworkInterfaces[i] = &n
	return nil
}

func patchNIC(r *request, vm *instance, n *nic) error {
	var patch nic
	if err := r.decode(&patch); err != nil {
		return err
	}
	if err := checkFingerprint(patch.Fingerprint, n.Fingerprint); err != nil {
		return err
	}
	if patch.Subnetwork != "" && selfLink(patch.Subnetwork) != n.Subnetwork {
		if err := mustBeStopped(vm, "a change of subnetwork"); err != nil {
			return err
		}
		n.Network, n.NetworkIP, n.IPv6Address, n.AliasIPRanges = "", "", "", nil
	}
	if patch.StackType == "IPV4_ONLY" {
		n.IPv6Address, n.IPv6AccessType, n.InternalIPv6PrefixLength, n.IPv6AccessConfigs = "", "", 0, nil
	}
	if patch.AliasIPRanges != nil {
		if err := checkAliasUpdate(n.AliasIPRanges, patch.AliasIPRanges); err != nil {
			return err
		}
		n.AliasIPRanges = nil // Decoding would merge into the old elements.
	}
	return r.decode(n)
}
