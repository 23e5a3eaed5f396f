package hub

import "github.com/standpat/standpat/constructs/vmseries"

// Props describe a hub. Its objects name each other by their keys. A name that is not one of the keys
// stands for something that exists already, as it does in the props of a firewall without a hub.
//
// Outside the firewalls, only a project may be a reference. All other strings are plain text.
type Props struct {
	// Project is the Google Cloud project of everything that names none. Without it each network,
	// service account and firewall must name its own.
	Project string

	// Region is that of the subnetworks and buckets that name none. Without it each subnetwork must name its own.
	Region string

	// Networks has the VPCs by their keys. Without it the firewalls use networks that are kept elsewhere.
	Networks map[string]NetworkProps

	// LoadBalancers has the passthrough load balancers by their keys. Without it there are none.
	LoadBalancers map[string]LoadBalancerProps

	// ServiceAccounts has the accounts that firewalls may run as, by their keys. Without it there are none.
	ServiceAccounts map[string]ServiceAccountProps

	// Firewalls has the firewalls by their keys. A load balancer finds its own by their Fleet.
	Firewalls map[string]vmseries.Props
}

// NetworkProps describe a VPC with its subnetworks, allow rules and routes.
type NetworkProps struct {
	// Name is the VPC's name, and starts the names of its rules and routes. Without it that is its key.
	Name string `yaml:"name"`

	// Project is where the VPC is, such as the host project of a Shared VPC. Without it the hub's applies.
	Project string `yaml:"project"`

	// Existing says that the VPC and its subnetworks are kept elsewhere. They are only described here, so that
	// rules, routes and a peering can be added and addresses checked. Without it they are created.
	Existing bool `yaml:"existing"`

	// CIDR is the range of one subnetwork, which has the network's key and name and is in the hub's
	// region. Without it the network has only those under subnetworks.
	CIDR string `yaml:"cidr"`

	// Subnetworks has further subnetworks by their keys, which are unique in the hub. Without it only cidr makes one.
	Subnetworks map[string]Subnetwork `yaml:"subnetworks"`

	// MTU is the size of the largest packet, from 1300 to 8896. Without it that is 1460.
	MTU int `yaml:"mtu"`

	// RoutingMode says how far the routes of a Cloud Router reach. Without it they stay in their region.
	RoutingMode RoutingMode `yaml:"routing_mode"`

	// Internet adds a default route to the internet, with priority 1000. Without it the VPC has none,
	// since Google's own is deleted when the VPC is created.
	Internet bool `yaml:"internet"`

	// Hub is the key of a network to peer with, whose untagged routes this one then takes. Without it there is no peering.
	Hub string `yaml:"hub"`

	// ExportRoutes gives this network's untagged routes to its hub too, such as those of a VPN. Without it the hub learns only its subnetworks.
	ExportRoutes bool `yaml:"export_routes"`

	// Allow has the rules that let packets in, by their keys. Without it only the probes of load balancers get in.
	Allow map[string]AllowRule `yaml:"allow"`

	// Routes has the routes to internal load balancers, by their keys. Without it there are none.
	Routes map[string]Route `yaml:"routes"`

	// Import takes over a VPC that exists, with all that is written for it here. Without it they are created.
	Import *NetworkImport `yaml:"import"`
}

// RoutingMode says how far the routes of a Cloud Router reach.
type RoutingMode string

// The routing modes.
const (
	Regional RoutingMode = "REGIONAL"
	Global   RoutingMode = "GLOBAL"
)

// A Subnetwork is one range of a VPC.
type Subnetwork struct {
	// Name is unique in its project and region. Without it that is its key.
	Name string `yaml:"name"`

	// CIDR is its IPv4 range, which can later be widened and never narrowed. It is required.
	CIDR string `yaml:"cidr"`

	// Region is where it is, such as us-east1. Without it the hub's applies.
	Region string `yaml:"region"`

	// StackType is IPV4_ONLY or IPV4_IPV6. Without it the subnetwork has IPv4 only.
	StackType vmseries.StackType `yaml:"stack_type"`

	// IPv6AccessType says where the range of a dual-stack subnetwork is reached from. Without it that is INTERNAL.
	IPv6AccessType IPv6AccessType `yaml:"ipv6_access_type"`
}

// IPv6AccessType says where a subnetwork's IPv6 range is reached from.
type IPv6AccessType string

// The access types.
const (
	InternalIPv6 IPv6AccessType = "INTERNAL"
	ExternalIPv6 IPv6AccessType = "EXTERNAL"
)

// An AllowRule lets new connections into the VMs of a VPC.
type AllowRule struct {
	// Name is unique in its project. Without it that is NETWORK-KEY.
	Name string `yaml:"name"`

	// Source has addresses or ranges, all IPv4 or all IPv6. It is required.
	Source []string `yaml:"source" standpat:"one"`

	// Protocol is tcp, udp, icmp, all or a number. Without it every protocol is let in.
	Protocol string `yaml:"protocol"`

	// Ports has TCP or UDP ports, or ranges such as 8000-8100. Without it every port is open.
	Ports []string `yaml:"ports" standpat:"one"`

	// TargetTags limits the rule to the VMs that have one of these tags. Without it the rule covers all.
	TargetTags []string `yaml:"target_tags" standpat:"one"`

	// Priority ranks it against deny rules that are kept elsewhere, from 0, which wins, to 65535. Without it that is 1000.
	Priority *int `yaml:"priority"`
}

// A Route sends packets to an internal load balancer. An edit makes the new route before it deletes the old.
type Route struct {
	// Destination is an IPv4 range, such as 0.0.0.0/0. It is required.
	Destination string `yaml:"destination"`

	// Via is the key of a load balancer in this network or its hub, or the address of one that is kept elsewhere. It is required.
	Via string `yaml:"via"`

	// Priority ranks it among routes to the same destination, from 0, which wins, to 65535. Without it that is 100.
	Priority *int `yaml:"priority"`

	// Tags limits it to the VMs that have one of these, and keeps it from peered networks. Without it the route covers all.
	Tags []string `yaml:"tags" standpat:"one"`
}

// A NetworkImport has the names of what a network has already, where no other key gives them. Each keeps its name.
type NetworkImport struct {
	// Routes has the name of each route, by its key. Without it a route has the name that standpat would give it.
	Routes map[string]string `yaml:"routes"`

	// Internet is the name of the default route to the internet. Without it that is NETWORK-internet.
	Internet string `yaml:"internet"`

	// ToHub is the name of this network's half of the peering. Without it that is NETWORK-HUB.
	ToHub string `yaml:"to_hub"`

	// FromHub is the name of the hub's half. Without it that is HUB-NETWORK.
	FromHub string `yaml:"from_hub"`
}

// LoadBalancerProps describe a passthrough load balancer, which is in the project and the region of its fleet.
type LoadBalancerProps struct {
	// Name is that of its forwarding rule, backend service, health check and address. Without it that is its key.
	Name string `yaml:"name"`

	// Type is internal, which a route can lead to, or external, which reaches nic0 from the internet. It is required.
	Type LoadBalancerType `yaml:"type"`

	// Fleet names the firewalls behind it, each of which gets an instance group. It is required.
	Fleet string `yaml:"fleet"`

	// Subnetwork is where an internal one has its address, written as an interface's is. Without it the balancer must be external.
	Subnetwork string `yaml:"subnetwork"`

	// IP is the address to reserve for an internal one, or for an external one an address that is already
	// reserved. Without it Google picks one, which is then kept.
	IP string `yaml:"ip"`

	// Protocol is what it forwards to its own address; as a route's next hop it takes everything. Without
	// it that is tcp for an internal one and all for an external one.
	Protocol Protocol `yaml:"protocol"`

	// Ports has up to five TCP or UDP ports. Without it all are forwarded.
	Ports []int `yaml:"ports" standpat:"one"`

	// GlobalAccess lets other regions reach an internal one. Without it their packets are dropped.
	GlobalAccess bool `yaml:"global_access"`

	// SessionAffinity says which packets go to the same firewall. Without it those of one connection do.
	SessionAffinity SessionAffinity `yaml:"session_affinity"`

	// Probe says how it tells that a firewall works. Without it that is a TCP connection to port 80.
	Probe Probe `yaml:"probe"`

	// Import takes over a load balancer that exists, with all its parts. Without it they are created.
	Import *LoadBalancerImport `yaml:"import"`
}

// LoadBalancerType says where a load balancer is reached from.
type LoadBalancerType string

// The types.
const (
	Internal LoadBalancerType = "internal"
	External LoadBalancerType = "external"
)

// Protocol is what a load balancer forwards.
type Protocol string

// The protocols.
const (
	TCP          Protocol = "tcp"
	UDP          Protocol = "udp"
	AllProtocols Protocol = "all"
)

// SessionAffinity names the fields of a packet that choose its firewall.
type SessionAffinity string

// The session affinities.
const (
	NoAffinity        SessionAffinity = "NONE"
	ClientIP          SessionAffinity = "CLIENT_IP"
	ClientIPProto     SessionAffinity = "CLIENT_IP_PROTO"
	ClientIPPortProto SessionAffinity = "CLIENT_IP_PORT_PROTO"
)

// A Probe is a load balancer's health check. It is addressed to the balancer's IP, on which PAN-OS must answer.
type Probe struct {
	// Port is the TCP port that is probed. Without it that is 80.
	Port int `yaml:"port"`

	// Path makes the probe an HTTP request, such as /php/login.php. Without it a connection is enough.
	Path string `yaml:"path"`

	// Global makes the health check of an internal load balancer a global one, as the vendor's module does.
	// It cannot be changed later. Without it the check is regional.
	Global bool `yaml:"global"`

	// AllowedElsewhere says that another rule lets the probes in, such as one that the owner of a Shared VPC keeps.
	// Without it the load balancer has an allow rule for them, NAME-probes.
	AllowedElsewhere bool `yaml:"allowed_elsewhere"`
}

// A LoadBalancerImport has the names of a load balancer's parts, where they differ from its own. Each keeps its name.
type LoadBalancerImport struct {
	// Address is the name of its reserved address. Without it that is the load balancer's.
	Address string `yaml:"address"`

	// BackendService is the name of its backend service. Without it that is the load balancer's.
	BackendService string `yaml:"backend_service"`

	// HealthCheck is the name of its health check. Without it that is the load balancer's.
	HealthCheck string `yaml:"health_check"`

	// ReserveIP says that the ip of an internal one has no reservation yet, so the import makes one. Without it the reservation is imported.
	ReserveIP bool `yaml:"reserve_ip"`
}

// ServiceAccountProps describe a service account and what it may do.
type ServiceAccountProps struct {
	// Name is the start of its email address, of 6 to 30 characters. Without it that is its key.
	Name string `yaml:"name"`

	// Project is where it is, and where it has its roles. Without it the hub's applies.
	Project string `yaml:"project"`

	// Roles are added to what others have granted, such as roles/logging.logWriter. Without them it has
	// the vendor's: compute.networkViewer, logging.logWriter, monitoring.metricWriter, monitoring.viewer and viewer.
	Roles []string `yaml:"roles"`

	// Import takes over an account that exists, and its roles. Without it the account is created.
	Import *struct{} `yaml:"import"`
}
