package hub

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// A layout is a hub's props with their defaults filled in and their names resolved. A name that leads
// nowhere is left nil, for the checks to report.
type layout struct {
	networks    map[string]*network
	subnetworks map[string]*subnetwork // of all networks
	balancers   map[string]*balancer
	accounts    map[string]*account
	buckets     map[string]*bucket
	firewalls   map[string]*firewall

	warnings problem.List // what warn found
}

type network struct {
	NetworkProps
	object      address.Object
	subnetworks []*subnetwork
	hub         *network
	spokes      []*network
}

type subnetwork struct {
	Subnetwork
	key     string
	at      problem.Path // where it is written
	network *network
	prefix  netip.Prefix
}

type balancer struct {
	LoadBalancerProps
	object     address.Object
	firewalls  []*firewall
	subnetwork *subnetwork // nil unless it is declared
}

type account struct {
	ServiceAccountProps
	object address.Object
}

type bucket struct {
	object            address.Object
	project, location string
	imported          bool
	readers           map[string]string // by email address: a reference to it if the hub makes the account, and else the address again
}

type firewall struct {
	vmseries.Props
	key      string
	balanced bool   // it is behind one of the hub's load balancers
	location string // of its bucket
}

func layOut(p Props) *layout {
	l := &layout{
		networks: map[string]*network{}, subnetworks: map[string]*subnetwork{}, balancers: map[string]*balancer{},
		accounts: map[string]*account{}, buckets: map[string]*bucket{}, firewalls: map[string]*firewall{},
	}
	for key, props := range inOrder(p.Networks) {
		props.Name, props.Project = cmp.Or(props.Name, key), cmp.Or(props.Project, p.Project)
		l.layOutNetwork(&network{NetworkProps: props, object: address.Network.Named(key)}, p.Region)
	}
	for _, n := range inOrder(l.networks) {
		if n.hub = l.networks[n.Hub]; n.hub != nil {
			n.hub.spokes = append(n.hub.spokes, n)
		}
	}
	for key, props := range p.ServiceAccounts {
		props.Name, props.Project = cmp.Or(props.Name, key), cmp.Or(props.Project, p.Project)
		l.accounts[key] = &account{props, address.ServiceAccount.Named(key)}
	}
	for key, props := range inOrder(p.Firewalls) {
		props.Name, props.Project = cmp.Or(props.Name, key), cmp.Or(props.Project, p.Project)
		l.firewalls[key] = &firewall{Props: props, key: key}
		l.layOutBucket(l.firewalls[key], p.Region)
	}
	for key, props := range p.LoadBalancers {
		l.layOutBalancer(key, props)
	}
	return l
}

func (l *layout) layOutNetwork(n *network, region string) {
	l.networks[n.object.Key] = n
	add := func(key string, at problem.Path, props Subnetwork) {
		props.Name, props.Region = cmp.Or(props.Name, key), cmp.Or(props.Region, region)
		s := &subnetwork{Subnetwork: props, key: key, at: at, network: n, prefix: ipv4Range(props.CIDR)}
		n.subnetworks = append(n.subnetworks, s)
		if l.subnetworks[key] == nil {
			l.subnetworks[key] = s
		}
	}
	if n.CIDR != "" {
		add(n.object.Key, n.at(), Subnetwork{Name: n.Name, CIDR: n.CIDR})
	}
	for key, props := range inOrder(n.Subnetworks) {
		add(key, n.at().At("subnetworks", key), props)
	}
}

func (l *layout) layOutBalancer(key string, props LoadBalancerProps) {
	props.Name, props.Probe.Port = cmp.Or(props.Name, key), cmp.Or(props.Probe.Port, 80)
	if props.Type == Internal {
		props.Protocol = cmp.Or(props.Protocol, TCP)
	}
	props.Protocol = cmp.Or(props.Protocol, AllProtocols)
	b := &balancer{LoadBalancerProps: props, object: address.LoadBalancer.Named(key), subnetwork: l.subnetworks[props.Subnetwork]}
	for _, f := range inOrder(l.firewalls) {
		if f.Fleet == props.Fleet && props.Fleet != "" {
			f.balanced, b.firewalls = true, append(b.firewalls, f)
		}
	}
	l.balancers[key] = b
}

func (l *layout) layOutBucket(f *firewall, region string) {
	if f.Bootstrap == nil {
		return
	}
	name := f.Bootstrap.Bucket
	f.location = strings.ToUpper(cmp.Or(f.Bootstrap.Location, region, f.region()))
	if l.buckets[name] == nil {
		l.buckets[name] = &bucket{object: address.Bucket.Named(name), project: f.Project, location: f.location, readers: map[string]string{}}
	}
	b := l.buckets[name]
	b.imported = b.imported || f.Bootstrap.Import != nil
	if a := l.accounts[f.ServiceAccount]; a != nil {
		b.readers[a.plainEmail()] = a.email()
	} else {
		b.readers[f.ServiceAccount] = f.ServiceAccount
	}
}

// connect returns a firewall's props with references in place of the hub's keys.
func (l *layout) connect(f *firewall) vmseries.Props {
	p := f.Props
	p.NetworkInterfaces, p.Dependencies = slices.Clone(p.NetworkInterfaces), slices.Clone(p.Dependencies)
	p.CreateInstanceGroup, p.Upgrade = p.CreateInstanceGroup || f.balanced, f.upgrade()
	for i, nic := range p.NetworkInterfaces {
		if s := l.subnetworks[nic.Subnetwork]; s != nil {
			p.NetworkInterfaces[i].Subnetwork = l.linkAfterBalancers(s)
		}
		if n := l.networkOf(nic); n != nil {
			p.NetworkInterfaces[i].Network = n.link()
			if n.Internet { // PAN-OS fetches its files and its licence as it boots
				p.Dependencies = append(p.Dependencies, reference(n.internetRoute().Dot("id")))
			}
		}
	}
	if a := l.accounts[p.ServiceAccount]; a != nil {
		p.ServiceAccount = a.email()
		if len(a.roles()) > 0 {
			p.Dependencies = append(p.Dependencies, allOf(resource(address.TypeRole, a.object)))
		}
	}
	if p.Bootstrap != nil {
		bootstrap := *p.Bootstrap
		bootstrap.Values = l.templateValues()
		maps.Copy(bootstrap.Values, p.Bootstrap.Values)
		p.Bootstrap = &bootstrap
		p.Dependencies = append(p.Dependencies, allOf(resource(address.TypeReader, address.Bucket.Named(bootstrap.Bucket))))
	}
	return p
}

// linkAfterBalancers returns a subnetwork's link, in a form that waits for each load balancer that asks for
// a certain address there. Google could otherwise pick that very address for a firewall first.
func (l *layout) linkAfterBalancers(s *subnetwork) string {
	var reserved []string
	for _, b := range inOrder(l.balancers) {
		if b.subnetwork == s && b.IP != "" && b.Type == Internal {
			reserved = append(reserved, string(resource(address.TypeIP, b.object).Dot("id")))
		}
	}
	if len(reserved) == 0 || s.network.Existing {
		return s.link() // plain text lets a plan look the subnetwork up
	}
	return reference("[" + s.selfLink() + emit.Expr(", "+strings.Join(reserved, ", ")+"][0]"))
}

// allOf returns a string that depends on every instance of a resource.
func allOf(instances emit.Expr) string {
	return reference(`join(" ", values(` + instances + `)[*].id)`)
}

// templateValues returns the addresses of the load balancers and gateways, for bootstrap templates. Each stands
// under its object's key. Unless that would be ambiguous it also stands under the object's name, so that a
// template still works after the object has been given another key.
func (l *layout) templateValues() map[string]string {
	values, byName := map[string]string{}, map[string][]string{}
	add := func(prefix, key, name, value string) {
		if isName(key) && isName(name) {
			values[prefix+key], byName[prefix+name] = value, append(byName[prefix+name], value)
		}
	}
	for key, b := range l.balancers {
		add("load_balancers.", key, b.Name, cmp.Or(b.IP, b.ip()))
	}
	for key, s := range l.subnetworks {
		add("gateways.", key, s.Name, s.prefix.Addr().Next().String())
	}
	for name, found := range byName {
		if values[name] == "" && len(found) == 1 {
			values[name] = found[0]
		}
	}
	return values
}

// networkOf returns the declared network that an interface is in, or nil.
func (l *layout) networkOf(nic vmseries.NetworkInterface) *network {
	if s := l.subnetworks[nic.Subnetwork]; s != nil {
		return s.network
	}
	return l.networks[nic.Network]
}

// reachedInterface returns the position of the interface by which a load balancer reaches a firewall, or -1.
func (l *layout) reachedInterface(b *balancer, f *firewall) int {
	return slices.IndexFunc(f.NetworkInterfaces, func(nic vmseries.NetworkInterface) bool {
		if b.Type == External {
			return true // it always reaches nic0
		}
		inSameVPC := b.subnetwork != nil && l.networkOf(nic) == b.subnetwork.network
		return inSameVPC || nic.Subnetwork == b.Subnetwork
	})
}

// vpcOf returns the network in which a load balancer reaches its firewalls. One that is not declared
// is made up from what the first firewall says of it.
func (l *layout) vpcOf(b *balancer) *network {
	f := b.firewalls[0]
	nic := f.NetworkInterfaces[l.reachedInterface(b, f)]
	if n := l.networkOf(nic); n != nil {
		return n
	}
	project := cmp.Or(projectIn(nic.Network), projectIn(nic.Subnetwork), f.Project)
	return &network{NetworkProps: NetworkProps{Name: path.Base(nic.Network), Project: project, Existing: true}}
}

// projectIn returns the project that a link names, or "".
func projectIn(link string) string {
	_, rest, _ := strings.Cut(link, "projects/")
	project, _, _ := strings.Cut(rest, "/")
	return project
}

const apiRoot = "https://www.googleapis.com/compute/v1/"

func (f *firewall) region() string { return f.Zone[:max(0, strings.LastIndexByte(f.Zone, '-'))] }

func (n *network) at() problem.Path { return problem.At("networks", n.object.Key) }

// id returns the path of something global in the network's project.
func (n *network) id(collection, name string) string {
	return "projects/" + n.Project + "/global/" + collection + "/" + name
}

func (n *network) link() string {
	switch name := n.Name; {
	case !n.Existing:
		return reference(resource(address.TypeNetwork, n.object).Dot("self_link"))
	case !token.Known(name):
		return name
	default:
		return apiRoot + n.id("networks", name)
	}
}

// peers returns a hub and all its spokes, of which n is one. The hub sees all their ranges, so none may overlap.
func (n *network) peers() []*network {
	centre := cmp.Or(n.hub, n)
	return append([]*network{centre}, centre.spokes...)
}

// index returns the subnetwork's for_each key. That is made of the region and the name, by which Google
// knows it, so that giving it another key in the hub rebuilds nothing.
func (s *subnetwork) index() string { return s.Region + "/" + s.Name }

func (s *subnetwork) id() string {
	return "projects/" + s.network.Project + "/regions/" + s.Region + "/subnetworks/" + s.Name
}

func (s *subnetwork) link() string {
	if s.network.Existing {
		return apiRoot + s.id()
	}
	return reference(s.selfLink())
}

func (s *subnetwork) selfLink() emit.Expr {
	return resource(address.TypeSubnetwork, s.network.object).Key(s.index()).Dot("self_link")
}

// ipv4Range returns the zero value for anything but an IPv4 range without host bits.
func ipv4Range(text string) netip.Prefix {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || !prefix.Addr().Is4() || prefix != prefix.Masked() {
		return netip.Prefix{}
	}
	return prefix
}
