package vmseries

import "github.com/standpat/standpat/constructs/lifecycle"

// Props describe one firewall. They have the names and defaults of the vendor's module.
//
// A string may be a reference to another resource, unless its comment says that it is plain text.
// It may also be a secret, but for the project, IP addresses and their names, which Terraform prints.
type Props struct {
	// Name is plain text that names the VM, before any redeploy suffix, and starts the names of its
	// addresses and instance group. Without it they are named after the firewall's key.
	Name string `yaml:"name"`

	// Fleet names the peers that back each other up, of which the guard lets one go down at a time.
	// The firewalls that have none count as one fleet.
	Fleet string `yaml:"-"`

	// Project is the Google Cloud project of the VM and its addresses. It is required.
	Project string `yaml:"project"`

	// Zone is the VM's zone in plain text, such as us-east1-b. It is required.
	Zone string `yaml:"zone"`

	// Image is an official image's name, or any image's URL. A new one waits for a redeploy.
	// Without it the firewall boots vmseries-flex-byol-10210h9.
	Image string `yaml:"image" standpat:"secret"`

	// VMSeriesImage is an official image's name, as the vendor's module spells it. Without it image applies.
	VMSeriesImage string `yaml:"vmseries_image" standpat:"secret"`

	// CustomImage is an image's URL, or the name of one in the firewall's project. It wins over
	// image and vmseries_image. Without it they apply.
	CustomImage string `yaml:"custom_image" standpat:"secret"`

	// MachineType must suit the licence. Changing it needs a restart. Without it the VM is an n2-standard-4.
	MachineType string `yaml:"machine_type" standpat:"secret"`

	// MinCPUPlatform is the oldest processor that the VM may run on, or Automatic for any, which E2 needs.
	// Changing it needs a restart. Without it that is Intel Cascade Lake.
	MinCPUPlatform string `yaml:"min_cpu_platform" standpat:"secret"`

	// DiskType is the boot disk's type. A new one waits for a redeploy. Without it the disk is pd-standard.
	DiskType string `yaml:"disk_type" standpat:"secret"`

	// NetworkInterfaces are the VM's interfaces, from nic0 on. At least one is required.
	NetworkInterfaces []NetworkInterface `yaml:"network_interfaces"`

	// PrivateIPs has one IPv4 address for each interface, so that peers can share their interfaces.
	// Without it, or for an empty entry, the interface's private_ip applies.
	PrivateIPs []string `yaml:"private_ips"`

	// ServiceAccount is the account that the VM runs as: its email address, or in a hub its key. Changing
	// it needs a restart. Without it the VM runs as the project's default account.
	ServiceAccount string `yaml:"service_account" standpat:"secret"`

	// Scopes are the account's OAuth scopes. Changing them needs a restart. Without them the VM may
	// read Compute Engine, user accounts and storage, and write logs and metrics.
	Scopes []string `yaml:"scopes" standpat:"secret"`

	// SSHKeys has one USER:KEY on each line, and may be a secret. Without it no key is installed.
	SSHKeys string `yaml:"ssh_keys" standpat:"secret"`

	// BootstrapOptions reach PAN-OS as metadata, and their values may be secrets. PAN-OS reads them
	// at its first boot. Without them the firewall boots unconfigured.
	BootstrapOptions map[string]string `yaml:"bootstrap_options" standpat:"secret"`

	// Bootstrap gives the firewall a folder in a bucket, from which PAN-OS configures itself at its first
	// boot. Changed files wait for a redeploy. Without it the firewall has only its bootstrap options.
	Bootstrap *Bootstrap `yaml:"bootstrap"`

	// Metadata is laid over the bootstrap options, and its values may be secrets. Without it the VM
	// has those options, its SSH keys and serial-port-enable.
	Metadata map[string]string `yaml:"metadata" standpat:"secret"`

	// MetadataStartupScript may be a secret. A new one waits for a redeploy. Without it the VM has no startup script.
	MetadataStartupScript string `yaml:"metadata_startup_script" standpat:"secret"`

	// Labels go on the VM. Without them it has only the provider's own.
	Labels map[string]string `yaml:"labels" standpat:"secret"`

	// Tags are the VM's network tags. Without them it has none.
	Tags []string `yaml:"tags" standpat:"secret"`

	// ResourcePolicies are self links, or the names of policies in the firewall's project and region.
	// Without them the VM has none.
	ResourcePolicies []string `yaml:"resource_policies" standpat:"secret"`

	// DeletionProtection makes Google refuse to delete the VM, even for a redeploy. Without it the VM can be deleted.
	DeletionProtection bool `yaml:"deletion_protection"`

	// CreateInstanceGroup puts the VM in a group of its own, NAME-ZONE, for a load balancer.
	// The group outlives a redeploy. Without it there is no group.
	CreateInstanceGroup bool `yaml:"create_instance_group"`

	// NamedPorts are the instance group's named ports. Without them it has none.
	NamedPorts []NamedPort `yaml:"named_ports" standpat:"secret"`

	// Dependencies are references to what must exist before the VM boots, such as the files in its
	// bootstrap bucket. Plain text has no effect. Without them the VM waits only for what it refers to.
	Dependencies []string `yaml:"dependencies" standpat:"secret"`

	// Lifecycle says what an edit may do to the running firewall. Without it nothing replaces or restarts it.
	Lifecycle lifecycle.Options `yaml:"lifecycle"`

	// Health tells standpat's commands whether the firewall works, before a peer of it goes down.
	// Without it apply --rolling asks.
	Health *Health `yaml:"-"`

	// Upgrade says what apply --rolling does around the replacement of the VM. Without it the firewall is drained
	// if it is behind a hub's load balancer, and its licence is left alone.
	Upgrade *Upgrade `yaml:"upgrade"`

	// HA says that the fleet is an active/passive pair, whose passive member is upgraded first. The fleet's load balancers
	// then move connections to the active one. It needs health.panos. Without it every firewall is taken to carry traffic.
	HA bool `yaml:"ha"`

	// Import takes over a firewall that already runs under these names. Without it the firewall is created.
	Import *Import `yaml:"import"`

	// Module has the vendor's module make the VM and its addresses. Without it they are plain resources.
	Module *Module `yaml:"-"`
}

// A NetworkInterface is one interface of a firewall. In the names of its addresses, I is its
// position, counted from 0.
type NetworkInterface struct {
	// Subnetwork is the key of one that the hub declares, a self link, or the name of one in the
	// firewall's project and region. It is required.
	Subnetwork string `yaml:"subnetwork" standpat:"secret"`

	// Network is the subnetwork's VPC: a self link, or the name of one in the subnetwork's project. The
	// instance group is made in nic0's. Without it the group has no network until the VM has joined.
	Network string `yaml:"network" standpat:"secret"`

	// StackType is IPV4_ONLY or IPV4_IPV6. Without it the interface has IPv4 only.
	StackType StackType `yaml:"stack_type"`

	// PrivateIP is the IPv4 address to reserve. Without it Google picks one, which is then kept.
	PrivateIP string `yaml:"private_ip"`

	// PrivateIPName names that reservation. Without it the name is NAME-I-private.
	PrivateIPName string `yaml:"private_ip_name"`

	// CreatePublicIP reserves a public IPv4 address, unless public_ip is given. Without either the interface has none.
	CreatePublicIP bool `yaml:"create_public_ip"`

	// PublicIP is a public IPv4 address that is already reserved. Without it create_public_ip applies.
	PublicIP string `yaml:"public_ip"`

	// PublicIPName names the reservation of create_public_ip. Without it the name is NAME-I-public.
	PublicIPName string `yaml:"public_ip_name"`

	// PublicIPRegion is the region of the public addresses, which must be the zone's. Without it the zone's applies.
	PublicIPRegion string `yaml:"public_ip_region"`

	// PublicPTRDomainName is the reverse DNS name of the public IPv4 address. Without it Google's applies.
	PublicPTRDomainName string `yaml:"public_ptr_domain_name" standpat:"secret"`

	// AliasIPRanges are further ranges that are routed to the interface. Without them it has none.
	AliasIPRanges []AliasIPRange `yaml:"alias_ip_ranges" standpat:"secret"`

	// CreatePrivateIPv6 says whether a dual-stack interface with no public IPv6 address reserves its
	// private one. If false that address changes with a redeploy. Without it the address is reserved.
	CreatePrivateIPv6 *bool `yaml:"create_private_ipv6"`

	// PrivateIPv6Name names that reservation. Without it the name is NAME-I-private-ipv6.
	PrivateIPv6Name string `yaml:"private_ipv6_name"`

	// CreatePublicIPv6 reserves a public IPv6 range, unless public_ipv6 is given. Without either the interface has none.
	CreatePublicIPv6 bool `yaml:"create_public_ipv6"`

	// PublicIPv6 is a public range that is already reserved, with its length, such as 2001:db8:0:1::/96.
	// Without it create_public_ipv6 applies.
	PublicIPv6 string `yaml:"public_ipv6"`

	// PublicIPv6Name names the reservation of create_public_ipv6. Without it the name is NAME-I-public-ipv6.
	PublicIPv6Name string `yaml:"public_ipv6_name"`

	// PublicIPv6PTRDomainName is the reverse DNS name of the public IPv6 address. Without it there is none.
	PublicIPv6PTRDomainName string `yaml:"public_ipv6_ptr_domain_name" standpat:"secret"`
}

// StackType says which IP families an interface has.
type StackType string

// The stack types.
const (
	IPv4Only  StackType = "IPV4_ONLY"
	DualStack StackType = "IPV4_IPV6"
)

// An AliasIPRange is a range that is routed to an interface.
type AliasIPRange struct {
	// IPCIDRRange is a range such as 10.1.2.0/28, one address, or a size such as /28. It is required.
	IPCIDRRange string `yaml:"ip_cidr_range"`

	// SubnetworkRangeName names the secondary range that it is taken from. Without it that is the primary range.
	SubnetworkRangeName string `yaml:"subnetwork_range_name"`
}

// A NamedPort is a port that a load balancer refers to by name.
type NamedPort struct {
	// Name is what the backend service calls the port. It is required.
	Name string `yaml:"name"`

	// Port is from 1 to 65535. It is required.
	Port int `yaml:"port"`
}

// An Import takes over a running firewall: its VM, its reserved addresses, its instance group and
// its place in that group. Each is found by the name that the other props give it.
type Import struct {
	// Redeploy is the suffix that the firewall had when it was taken over. Once the firewall has
	// another, nothing is imported any more. Without it the VM had no suffix.
	Redeploy string `yaml:"redeploy"`

	// ReserveIPs has the ephemeral public address of each interface in turn, or "" where there is none. The
	// import reserves each for the interface's create_public_ip, so that it stays. Without it all are reserved already.
	ReserveIPs *[]string `yaml:"reserve_ips"`
}

// A Module says where the vendor's vmseries module is found.
type Module struct {
	// Source is a registry address, a git URL or a folder, as Terraform spells them. It is required.
	Source string `yaml:"source"`

	// Version is the exact version in a registry, where it is required, or a git tag or commit.
	// Without it a git source gives its own ref. A folder has no version, and ignores it.
	Version string `yaml:"version"`
}
