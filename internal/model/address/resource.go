package address

import (
	"fmt"
	"strings"
)

// The resource types that objects are made of, each with the address that standpat gives it.
const (
	TypeInstance      = "google_compute_instance"                  // .KEY, or module.KEY.TYPE.this
	TypeIP            = "google_compute_address"                   // .KEY_NIC_ROLE, or module.KEY.TYPE.ROLE["NIC"]
	TypeInstanceGroup = "google_compute_instance_group"            // .KEY
	TypeMembership    = "google_compute_instance_group_membership" // .KEY
	TypeTemplate      = "opennebula_service_template"              // .KEY
	TypeService       = "opennebula_service"                       // .KEY[ServiceKey]
	TypeData          = "terraform_data"                           // .KIND_KEY, or .turn_KIND_KEY
	TypeNull          = "null_resource"                            // in the vendor's module, where it only orders writes
	TypeRule          = "openstack_fw_rule_v2"                     // .KEY[RuleKey], with its policy's key
	TypePolicy        = "openstack_fw_policy_v2"                   // .KEY
	TypeGroup         = "openstack_fw_group_v2"                    // .KEY
)

// The resource types of a hub, which are named KIND_KEY.
const (
	TypeNetwork        = "google_compute_network"
	TypeSubnetwork     = "google_compute_subnetwork" // ["REGION/NAME"]
	TypeAllowRule      = "google_compute_firewall"   // a network's by their keys, and a load balancer's for its probes
	TypeRoute          = "google_compute_route"      // by their keys
	TypePeering        = "google_compute_network_peering"
	TypeForwardingRule = "google_compute_forwarding_rule"
	TypeBackendService = "google_compute_region_backend_service"
	TypeHealthCheck    = "google_compute_region_health_check"
	TypeAccount        = "google_service_account"
	TypeRole           = "google_project_iam_member" // ["ROLE"]
	TypeBucket         = "google_storage_bucket"
	TypeReader         = "google_storage_bucket_iam_member" // ["ACCOUNT"]
	TypeFile           = "google_storage_bucket_object"     // a firewall's, by their paths in its folder
)

// TypeGlobalHealthCheck is what a load balancer may have in place of [TypeHealthCheck].
const TypeGlobalHealthCheck = "google_compute_health_check"

// These end the names of a network's further resources. Both halves of a peering belong to the spoke.
const (
	InternetRoute  = "_internet"
	PeeringToHub   = "_to_hub"
	PeeringFromHub = "_from_hub"
)

// Inert reports whether nothing that runs notices a change to a resource of the type.
func Inert(resourceType string) bool { return resourceType == TypeNull || resourceType == TypeFile }

// Name returns KIND_KEY: o's name where all kinds share one namespace, as in outputs and terraform_data.
func (o Object) Name() string { return string(o.Kind) + "_" + o.Key }

const turnPrefix = "turn_"

// TurnName returns the name of the terraform_data that makes o's successor wait until o is deleted.
func (o Object) TurnName() string { return turnPrefix + o.Name() }

// IPName returns the name of a firewall's reserved address. The role is one of the vendor module's
// resource names: private, public, private_ipv6 or public_ipv6.
func IPName(firewall string, nic int, role string) string {
	return fmt.Sprintf("%s_%d_%s", firewall, nic, role)
}

// maxInterfaces is the most that Google gives a VM.
const maxInterfaces = 16

func ipNames() []string {
	var names []string
	for nic := range maxInterfaces {
		for _, role := range []string{"private", "public", "private_ipv6", "public_ipv6"} {
			names = append(names, IPName("*", nic, role))
		}
	}
	return names
}

// Suffixed returns the name that a firewall or service has under a redeploy suffix.
func Suffixed(name, suffix string) string {
	if suffix == "" {
		return name
	}
	return name + "-" + suffix
}

// ServiceKey returns the for_each key of a service: KEY or KEY-SUFFIX, then @DIGEST if changing
// its content redeploys it.
func ServiceKey(key, suffix, digest string) string {
	if digest == "" {
		return Suffixed(key, suffix)
	}
	return Suffixed(key, suffix) + "@" + digest
}

// RuleKey returns the for_each key of one Neutron rule: its name as written, and a hash of its content.
func RuleKey(name, hash string) string { return name + "@" + hash }

// CutDigest splits a service's or rule's for_each key at its digest, which may be absent.
func CutDigest(key string) (name, digest string) {
	if at := strings.LastIndexByte(key, '@'); at >= 0 {
		return key[:at], key[at+1:]
	}
	return key, ""
}

// Owner returns the object that a resource belongs to, if standpat could have given it that
// address. It needs no config, so it also serves for objects that are no longer configured.
// The module is as in plan JSON: "" or "module.NAME".
func Owner(module, resourceType, name string) (Object, bool) {
	owner, _ := partAt(module, resourceType, name)
	return owner, owner != Object{}
}

// InstanceOwner is [Owner] for one instance of a resource, which may or may not have an index.
func InstanceOwner(module, resourceType, name string, indexed bool) (Object, bool) {
	owner, part := partAt(module, resourceType, name)
	if module == "" && part.Indexed != indexed {
		return Object{}, false
	}
	return owner, owner != Object{}
}

// partAt returns the zero object for an address that no kind claims.
func partAt(module, resourceType, name string) (Object, Part) {
	if module == "" && resourceType == TypeData {
		owner, _ := Parse(strings.Replace(strings.TrimPrefix(name, turnPrefix), "_", "/", 1))
		return owner, Part{}
	}
	for _, info := range kinds {
		for _, part := range info.Parts {
			if key, ok := info.claims(part, module, resourceType, name); ok && info.Kind.Named(key).Validate() == nil {
				return info.Kind.Named(key), part
			}
		}
	}
	return Object{}, Part{}
}

// claims returns the key of the object whose part is at an address.
func (info KindInfo) claims(part Part, module, resourceType, name string) (key string, ok bool) {
	switch {
	case module != "":
		return strings.TrimPrefix(module, "module."), info.InModule && (resourceType == part.Type || resourceType == TypeNull)
	case resourceType != part.Type:
		return "", false
	case part.Names == nil:
		return name, true
	}
	for _, pattern := range part.Names {
		start, end, _ := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(name, start)
		if key, ends := strings.CutSuffix(rest, end); starts && ends {
			return key, true
		}
	}
	return "", false
}
