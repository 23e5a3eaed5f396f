package compute

import (
	"maps"
	"path"
	"slices"
)

// This file is the cloud console: what a test looks at and does by hand. None of it is journalled.

// The vendor's public images, which every simulator holds.
const (
	VendorProject = "paloaltonetworksgcp-public"
	OldImage      = "vmseries-flex-byol-10210h9"
	NewImage      = "vmseries-flex-byol-1114h7"
	NewestImage   = "vmseries-flex-byol-1126"
)

// An Instance is a copy of a VM. Where the API has links, it has the names that they end in.
type Instance struct {
	Name, Project, Zone string
	ID                  string // differs between two VMs of one name
	Running             bool
	Image, ImageProject string // what it booted from
	DiskType            string
	MachineType         string
	MinCPUPlatform      string
	CanIPForward        bool
	DeletionProtection  bool
	ServiceAccount      string
	Scopes              []string
	Metadata, Labels    map[string]string
	Tags                []string
	ResourcePolicies    []string
	Interfaces          []Interface
	PrivateIPs          []string // IPv4, one for each interface
	PublicIPs           []string // IPv4, of the interfaces that have one
	Groups              []string
}

// An Interface is a network interface of an Instance.
type Interface struct {
	Network, Subnetwork, StackType string
	PrivateIP, PrivateIPv6         string
	PublicIP, PublicIPv6           string
	PTR, IPv6PTR                   string
	AliasRanges                    []AliasRange
}

// An Address is a copy of a reserved address.
type Address struct {
	Name, Project, Region, ID string
	IP                        string
	Public                    bool
	Subnetwork                string
	Labels                    map[string]string
	User                      string // the VM that has it, if any
}

// A Group is a copy of an instance group.
type Group struct {
	Name, Project, Zone, ID string
	Network                 string
	Members                 []string
	NamedPorts              []NamedPort
}

// Instances returns every VM, sorted by name.
func (s *Sim) Instances() []Instance { return copies(s, s.instances, s.copyInstance) }

// Instance returns the VM of that name.
func (s *Sim) Instance(name string) (Instance, bool) {
	return find(s.Instances(), func(vm Instance) bool { return vm.Name == name })
}

// Addresses returns every reserved address, sorted by name.
func (s *Sim) Addresses() []Address {
	return copies(s, s.addresses, func(a *address) Address {
		return Address{
			Name: a.Name, Project: segment(a.SelfLink, "projects"), Region: base(a.Region), ID: a.ID,
			IP: a.Address, Public: a.AddressType == "EXTERNAL", Subnetwork: base(a.Subnetwork),
			Labels: maps.Clone(a.Labels), User: base(s.holder(a.slot())),
		}
	})
}

// Address returns the reserved address of that name.
func (s *Sim) Address(name string) (Address, bool) {
	return find(s.Addresses(), func(a Address) bool { return a.Name == name })
}

// Groups returns every instance group, sorted by name.
func (s *Sim) Groups() []Group {
	return copies(s, s.groups, func(g *group) Group {
		return Group{
			Name: g.Name, Project: segment(g.SelfLink, "projects"), Zone: base(g.Zone), ID: g.ID,
			Network: base(g.Network), Members: bases(g.members), NamedPorts: slices.Clone(g.NamedPorts),
		}
	})
}

// Group returns the instance group of that name.
func (s *Sim) Group(name string) (Group, bool) {
	return find(s.Groups(), func(g Group) bool { return g.Name == name })
}

// Backends returns the groups behind the backend service of that name, sorted.
func (s *Sim) Backends(service string) (groups []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for link, doc := range s.documents {
		if segment(link, "backendServices") == service {
			for _, backend := range doc.backends() {
				groups = append(groups, base(backend.text("group")))
			}
		}
	}
	slices.Sort(groups)
	return groups
}

// AddImage publishes an image as the newest of its family, which may be empty, and returns its URL.
func (s *Sim) AddImage(project, name, family string) string {
	return s.add("projects/"+project+"/global/images/"+name, document{"family": family, "status": "READY"})
}

// DeleteImage withdraws an image. The VMs that booted from it run on.
func (s *Sim) DeleteImage(project, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.documents, linkRoot+"projects/"+project+"/global/images/"+name)
}

// DeprecateImage marks an image DEPRECATED, which keeps it out of its family, or OBSOLETE or
// DELETED, which no new disk may use. It can still be read, and its status stays READY.
func (s *Sim) DeprecateImage(project, name, state string) {
	s.locked(func() {
		s.documents[linkRoot+"projects/"+project+"/global/images/"+name]["deprecated"] = map[string]any{"state": state}
	})
}

// AddSubnetwork creates a dual-stack subnetwork whose network and range are enforced, and returns its URL.
func (s *Sim) AddSubnetwork(project, region, name, network, cidr string) string {
	return s.add("projects/"+project+"/regions/"+region+"/subnetworks/"+name, document{
		"region": linkRoot + "projects/" + project + "/regions/" + region, "ipCidrRange": cidr, "stackType": "IPV4_IPV6",
		"network": linkRoot + "projects/" + project + "/global/networks/" + network,
	})
}

// AddSecondaryRange gives a range for aliases to the subnetwork whose URL AddSubnetwork returned.
func (s *Sim) AddSecondaryRange(subnetwork, name, cidr string) {
	s.locked(func() {
		ranges, _ := s.documents[subnetwork]["secondaryIpRanges"].([]any)
		s.documents[subnetwork]["secondaryIpRanges"] = append(ranges, map[string]any{"rangeName": name, "ipCidrRange": cidr})
	})
}

// AddPublicAddress reserves an IPv4 or IPv6 address, as a VM can only be given a reserved one.
func (s *Sim) AddPublicAddress(project, region, name, ip string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &address{Address: ip, AddressType: "EXTERNAL", NetworkTier: "PREMIUM", Status: "RESERVED"}
	a.Region = linkRoot + "projects/" + project + "/regions/" + region
	a.identity = identity{ID: s.nextID(), Name: name, SelfLink: a.Region + "/addresses/" + name, Created: timestamp()}
	s.addresses[a.SelfLink] = a
}

// DeleteInstance deletes the VM of that name, protected or not, and reports whether there was one.
func (s *Sim) DeleteInstance(name string) bool { return s.byHand(name, s.deleteInstance) }

// StopInstance stops the VM of that name, and reports whether there was one.
func (s *Sim) StopInstance(name string) bool { return s.byHand(name, s.stop) }

// StartInstance starts the VM of that name, and reports whether it runs.
func (s *Sim) StartInstance(name string) (started bool) {
	s.byHand(name, func(vm *instance) { started = s.start(vm) == nil })
	return started
}

// RemoveFromGroup takes the VM of that name out of every instance group, and reports whether there was one.
func (s *Sim) RemoveFromGroup(name string) bool { return s.byHand(name, s.leaveGroups) }

// SetLabel labels the VM of that name, and reports whether there was one.
func (s *Sim) SetLabel(name, key, value string) bool {
	return s.byHand(name, func(vm *instance) {
		labels := map[string]string{}
		maps.Copy(labels, vm.Labels)
		labels[key] = value
		vm.labelSet = labelSet{labels, s.nextID()}
	})
}

func (s *Sim) byHand(name string, change func(*instance)) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, vm := range s.instances {
		if vm.Name == name {
			change(vm)
			return true
		}
	}
	return false
}

func (s *Sim) add(ref string, doc document) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	link := selfLink(ref)
	doc["id"], doc["name"], doc["selfLink"] = s.nextID(), base(link), link
	doc["creationTimestamp"] = timestamp()
	s.documents[link] = doc
	return link
}

func (s *Sim) copyInstance(vm *instance) Instance {
	boot := s.disks[vm.Disks[0].Source]
	c := Instance{
		Name: vm.Name, Project: segment(vm.SelfLink, "projects"), Zone: base(vm.Zone), ID: vm.ID, Running: vm.Status == running,
		Image: base(boot.SourceImage), ImageProject: segment(boot.SourceImage, "projects"), DiskType: base(boot.Type),
		MachineType: base(vm.MachineType), MinCPUPlatform: vm.MinCPUPlatform,
		CanIPForward: vm.CanIPForward, DeletionProtection: vm.DeletionProtection,
		Metadata: map[string]string{}, Labels: maps.Clone(vm.Labels),
		Tags: slices.Sorted(slices.Values(vm.Tags.Items)), ResourcePolicies: bases(vm.ResourcePolicies),
	}
	for _, account := range vm.ServiceAccounts {
		c.ServiceAccount, c.Scopes = account.Email, slices.Sorted(slices.Values(account.Scopes))
	}
	for _, item := range vm.Metadata.Items {
		c.Metadata[item.Key] = item.Value
	}
	for _, n := range vm.NetworkInterfaces {
		i := Interface{
			Network: base(n.Network), Subnetwork: base(n.Subnetwork), StackType: n.StackType,
			PrivateIP: n.NetworkIP, PrivateIPv6: n.IPv6Address, AliasRanges: append([]AliasRange(nil), n.AliasIPRanges...),
		}
		for _, config := range n.AccessConfigs {
			i.PublicIP, i.PTR = config.NatIP, config.PublicPTRDomainName
			c.PublicIPs = append(c.PublicIPs, config.NatIP)
		}
		for _, config := range n.IPv6AccessConfigs {
			i.PublicIPv6, i.IPv6PTR = config.ExternalIPv6, config.PublicPTRDomainName
		}
		c.Interfaces, c.PrivateIPs = append(c.Interfaces, i), append(c.PrivateIPs, n.NetworkIP)
	}
	for _, g := range s.groups {
		if slices.Contains(g.members, vm.SelfLink) {
			c.Groups = append(c.Groups, g.Name)
		}
	}
	slices.Sort(c.Groups)
	return c
}

func copies[R, C any](s *Sim, resources map[string]R, copyOf func(R) C) (all []C) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byName := func(a, b string) int { return slices.Compare([]string{base(a), a}, []string{base(b), b}) }
	for _, link := range slices.SortedFunc(maps.Keys(resources), byName) {
		all = append(all, copyOf(resources[link]))
	}
	return all
}

func find[T any](all []T, wanted func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return all[i], true
	}
	return found, false
}

// base is the name that a link ends in, or "" for no link.
func base(link string) string {
	_, name := path.Split(link)
	return name
}

func bases(links []string) (names []string) {
	for _, link := range links {
		names = append(names, base(link))
	}
	return names
}
