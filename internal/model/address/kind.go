package address

import "slices"

// A Kind is a kind of object.
type Kind string

// The kinds. Each needs a row in the table below.
const (
	Firewall Kind = "firewall"
	Template Kind = "template"
	Service  Kind = "service"
	Policy   Kind = "policy"
	Group    Kind = "group"

	Network        Kind = "network"
	LoadBalancer   Kind = "load-balancer"
	ServiceAccount Kind = "service-account"
	Bucket         Kind = "bucket"
)

// KindInfo is all that the engines know of a kind. Its row alone makes the guard refuse to delete
// or replace an object of that kind.
type KindInfo struct {
	Kind     Kind
	Platform Platform

	Main  string // the resource type that an object stands or falls with
	Parts []Part // the main resource too

	// InModule says that the parts may be made by a module call that is named after the key.
	InModule bool

	// PlainKey limits keys to what Google Cloud allows in a name. That leaves the underscore free
	// to separate the key from the rest of a resource's name.
	PlainKey bool

	// KeyIsName says that the key is the name in the cloud, so that a new key cannot be a move.
	KeyIsName bool

	// MayBeElsewhere says that the main resource may be kept elsewhere, while the stack has other parts.
	MayBeElsewhere bool

	Redeploys  bool     // a new suffix replaces it
	ConfigPath []string // of the map that has such objects by their keys, or of a value that is one key; * is any key

	// BeforeRedeploy is a sentence about what its owner must do before a new suffix is applied.
	BeforeRedeploy string

	// ReferredAt has the places where a config names such an object by its key; * is also any list item.
	ReferredAt [][]string
}

// A Part is one type of resource that objects of a kind are made of.
type Part struct {
	Type string

	// Names has every name that such a resource can have, with * for the object's key. Without them
	// the name is the key. They are listed, as an object that is forgotten is known by its key alone.
	Names []string

	Indexed    bool // it has for_each
	KeyInIndex bool // the for_each key starts with the object's key

	// Common says that users have resources of this type of their own, which are not judged. The
	// part's names start with its kind, so that theirs are not mistaken for it.
	Common bool
}

// kinds is in the order in which reports list objects.
var kinds = []KindInfo{
	{
		Kind: Firewall, Platform: VMSeries, Main: TypeInstance, InModule: true, PlainKey: true, Redeploys: true,
		Parts: []Part{
			{Type: TypeInstance}, {Type: TypeIP, Names: ipNames()}, {Type: TypeInstanceGroup}, {Type: TypeMembership},
			several(TypeFile, "firewall_*"),
		},
		ConfigPath: []string{"vmseries", "fleets", "*", "firewalls"},

		BeforeRedeploy: "Deactivate a firewall's licence only when its turn comes, since that restarts it. If that is left out, its credits are lost. With upgrade.license_api_key, leave it to apply --rolling.",
	},
	{
		Kind: Network, Platform: VMSeries, Main: TypeNetwork, PlainKey: true, MayBeElsewhere: true,
		Parts: []Part{
			single(TypeNetwork, "network_*"), several(TypeSubnetwork, "network_*"), several(TypeAllowRule, "network_*"),
			several(TypeRoute, "network_*"), single(TypeRoute, "network_*"+InternetRoute),
			single(TypePeering, "network_*"+PeeringToHub), single(TypePeering, "network_*"+PeeringFromHub),
		},
		ConfigPath: []string{"vmseries", "networks"},
		ReferredAt: append(ofEachFirewall("network_interfaces", "*", "network"), []string{"vmseries", "networks", "*", "hub"}),
	},
	{
		Kind: LoadBalancer, Platform: VMSeries, Main: TypeForwardingRule, PlainKey: true,
		Parts: []Part{
			single(TypeForwardingRule, "load-balancer_*"), single(TypeBackendService, "load-balancer_*"), single(TypeHealthCheck, "load-balancer_*"),
			single(TypeGlobalHealthCheck, "load-balancer_*"), single(TypeIP, "load-balancer_*"), single(TypeAllowRule, "load-balancer_*"),
		},
		ConfigPath: []string{"vmseries", "load_balancers"},
		ReferredAt: [][]string{{"vmseries", "networks", "*", "routes", "*", "via"}},
	},
	{
		Kind: ServiceAccount, Platform: VMSeries, Main: TypeAccount, PlainKey: true,
		Parts:      []Part{single(TypeAccount, "service-account_*"), several(TypeRole, "service-account_*")},
		ConfigPath: []string{"vmseries", "service_accounts"},
		ReferredAt: ofEachFirewall("service_account"),
	},
	{
		Kind: Bucket, Platform: VMSeries, Main: TypeBucket, PlainKey: true, KeyIsName: true,
		Parts:      []Part{single(TypeBucket, "bucket_*"), several(TypeReader, "bucket_*")},
		ConfigPath: []string{"vmseries", "fleets", "*", "bootstrap", "bucket"},
	},
	{
		Kind: Template, Platform: OneFlow, Main: TypeTemplate,
		Parts:      []Part{{Type: TypeTemplate}},
		ConfigPath: []string{"oneflow", "templates"},
		ReferredAt: [][]string{{"oneflow", "services", "*", "template"}},
	},
	{
		Kind: Service, Platform: OneFlow, Main: TypeService, Redeploys: true,
		Parts:      []Part{{Type: TypeService, Indexed: true, KeyInIndex: true}},
		ConfigPath: []string{"oneflow", "services"},
	},
	{
		Kind: Policy, Platform: FWaaS, Main: TypePolicy,
		Parts:      []Part{{Type: TypePolicy}, {Type: TypeRule, Indexed: true}},
		ConfigPath: []string{"fwaas", "policies"},
		ReferredAt: [][]string{{"fwaas", "groups", "*", "ingress"}, {"fwaas", "groups", "*", "egress"}},
	},
	{
		Kind: Group, Platform: FWaaS, Main: TypeGroup,
		Parts:      []Part{{Type: TypeGroup}},
		ConfigPath: []string{"fwaas", "groups"},
	},
}

// SubnetworkReferredAt has the places where a config names a subnetwork, which may have its network's key.
func SubnetworkReferredAt() [][]string {
	return append(ofEachFirewall("network_interfaces", "*", "subnetwork"), []string{"vmseries", "load_balancers", "*", "subnetwork"})
}

// ofEachFirewall returns the two places of a firewall's setting: in its fleet, and under its own key.
func ofEachFirewall(path ...string) [][]string {
	fleet := []string{"vmseries", "fleets", "*"}
	return [][]string{slices.Concat(fleet, path), slices.Concat(fleet, []string{"firewalls", "*"}, path)}
}

func single(resourceType, name string) Part {
	return Part{Type: resourceType, Names: []string{name}, Common: true}
}

func several(resourceType, name string) Part {
	return Part{Type: resourceType, Names: []string{name}, Common: true, Indexed: true}
}

// Kinds returns the table of kinds, which the caller must not change.
func Kinds() []KindInfo { return kinds }

func (k Kind) row() int {
	return slices.IndexFunc(kinds, func(info KindInfo) bool { return info.Kind == k })
}

// Info returns the kind's row, which is empty for an unknown kind.
func (k Kind) Info() KindInfo {
	if row := k.row(); row >= 0 {
		return kinds[row]
	}
	return KindInfo{}
}

// Platform returns the platform that has objects of this kind.
func (k Kind) Platform() Platform { return k.Info().Platform }

// Named returns the object of this kind with the given key.
func (k Kind) Named(key string) Object { return Object{Kind: k, Key: key} }

// PlatformOf returns the platform on which every resource of a type is judged, whoever made it.
func PlatformOf(resourceType string) (Platform, bool) {
	for _, info := range kinds {
		if slices.ContainsFunc(info.Parts, func(part Part) bool { return part.Type == resourceType && !part.Common }) {
			return info.Platform, true
		}
	}
	return "", false
}
