package address

import (
	"fmt"
	"regexp"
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
	TypeData          = "terraform_data"                           // .KIND_KEY
	TypeRule          = "openstack_fw_rule_v2"                     // .KEY[RuleKey], with its policy's key
	TypePolicy        = "openstack_fw_policy_v2"                   // .KEY
	TypeGroup         = "openstack_fw_group_v2"                    // .KEY
)

// Name returns KIND_KEY: o's name where all kinds share one namespace, as in outputs and terraform_data.
func (o Object) Name() string { return string(o.Kind) + "_" + o.Key }

// IPName returns the name of a firewall's reserved address. The role is one of the vendor module's
// resource names: private, public, private_ipv6 or public_ipv6.
func IPName(firewall string, nic int, role string) string {
	return fmt.Sprintf("%s_%d_%s", firewall, nic, role)
}

var ipName = regexp.MustCompile(`^([^_]+)_\d+_(?:private|public)(?:_ipv6)?$`)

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
	var owner Object
	switch {
	case module != "":
		owner = Firewall.Named(strings.TrimPrefix(module, "module."))
	case resourceType == TypeInstance, resourceType == TypeInstanceGroup, resourceType == TypeMembership:
		owner = Firewall.Named(name)
	case resourceType == TypeIP:
		if match := ipName.FindStringSubmatch(name); match != nil {
			owner = Firewall.Named(match[1])
		}
	case resourceType == TypeTemplate:
		owner = Template.Named(name)
	case resourceType == TypeService:
		owner = Service.Named(name)
	case resourceType == TypeRule, resourceType == TypePolicy:
		owner = Policy.Named(name)
	case resourceType == TypeGroup:
		owner = Group.Named(name)
	case resourceType == TypeData:
		owner, _ = Parse(strings.Replace(name, "_", "/", 1))
	}
	if owner.Validate() != nil {
		return Object{}, false
	}
	return owner, true
}
