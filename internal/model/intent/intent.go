// Package intent is what the constructs tell the guard: what the user asked for, where a plan
// cannot show it.
//
// It travels as the default of one Terraform variable, so it appears in plan JSON, survives
// -target and never touches state. It holds no secret, and no value that only Terraform knows:
// such a field is left empty.
package intent

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
)

const (
	// Variable is the Terraform variable whose default is a [Stack] as JSON text.
	Variable = "standpat_intent"

	// GuardVariable is declared by a stack that requires the guard. The stack plans only if it is true.
	GuardVariable = "standpat_guarded"

	// Version changes only when an older guard would misjudge a newer stack.
	Version = 1

	// HubVersion is that of a stack with a hub's objects or with bootstrap files, whose loss a guard
	// that reads only [Version] would pass as not judged.
	HubVersion = 2
)

// A Stack is the intent of one Terraform stack. Its maps are keyed by the objects' keys.
type Stack struct {
	Version   int                               `json:"version"`
	Name      string                            `json:"name"`
	Protect   bool                              `json:"protect,omitempty"` // the guard refuses what it would otherwise warn of
	FromGo    bool                              `json:"from_go,omitempty"` // a Go program gave its objects' props, and not a config file
	Retire    []address.Object                  `json:"retire,omitempty"`
	Forget    []address.Object                  `json:"forget,omitempty"`
	Moved     map[address.Object]address.Object `json:"moved,omitempty"`  // an object, to what it was called before
	Accept    map[string]string                 `json:"accept,omitempty"` // a refusal's ID, to the reason
	Firewalls map[string]Firewall               `json:"firewalls,omitempty"`
	Templates map[string]Template               `json:"templates,omitempty"`
	Services  map[string]Service                `json:"services,omitempty"`
	Policies  map[string]Policy                 `json:"policies,omitempty"`
	Groups    map[string]Group                  `json:"groups,omitempty"`

	Networks        map[string]Network      `json:"networks,omitempty"`
	LoadBalancers   map[string]LoadBalancer `json:"load_balancers,omitempty"`
	ServiceAccounts map[string]struct{}     `json:"service_accounts,omitempty"`
	Buckets         map[string]struct{}     `json:"buckets,omitempty"`
}

// A Firewall is one VM-Series firewall as it is wanted.
type Firewall struct {
	Fleet  string `json:"fleet"`
	Name   string `json:"name"` // without the suffix
	Suffix string `json:"suffix,omitempty"`

	// What a redeploy would boot. A plan shows the old values while these are held.
	Image         string `json:"image,omitempty"`
	DiskType      string `json:"disk_type,omitempty"`
	StartupScript string `json:"startup_script,omitempty"` // SHA-256 in hex, of "" too

	// ImageCheck is the address of the check block that fails if Image does not exist.
	ImageCheck string `json:"image_check,omitempty"`

	Needs Needs `json:"needs,omitzero"`

	RedeployOnChange bool `json:"redeploy_on_change,omitempty"`
	AllowRestart     bool `json:"allow_restart,omitempty"`

	// CustomAddressNames says that no reserved address takes its name from Name.
	CustomAddressNames bool `json:"custom_address_names,omitempty"`

	// IgnoredBootKeys are the metadata keys of PAN-OS whose changes are ignored, and so never held.
	IgnoredBootKeys []string `json:"ignored_boot_keys,omitempty"`

	Health  *Health `json:"health,omitempty"`
	Upgrade Upgrade `json:"upgrade,omitzero"`
	HA      bool    `json:"ha,omitempty"` // it and its one peer are an active/passive pair
}

// Needs are what must exist outside a firewall for its VM to be made. A plan looks them up.
type Needs struct {
	Project          string   `json:"project,omitempty"`
	Zone             string   `json:"zone,omitempty"`
	MachineType      string   `json:"machine_type,omitempty"`
	Subnetworks      []string `json:"subnetworks,omitempty"`       // self links
	ResourcePolicies []string `json:"resource_policies,omitempty"` // self links
	PublicIPs        []string `json:"public_ips,omitempty"`        // those that it does not reserve itself
}

// A Policy is one firewall policy as it is wanted.
type Policy struct {
	// Rules has the for_each keys of its Neutron rules, in order. A plan cannot show the order,
	// since one new rule makes the whole list unknown.
	Rules []string `json:"rules"`
	Quota int      `json:"quota,omitempty"` // the project's limit on rules; see package quota
	Leave []string `json:"leave,omitempty"` // the IDs of the live rules that its import may take out

	Driver string `json:"driver,omitempty"` // see package driver; empty unless the user named one

	// The names that reports may use, as they are written.
	Networks map[string][]string `json:"networks,omitempty"`
	Services map[string][]string `json:"services,omitempty"`
}

// A Group is one firewall group as it is wanted. It names its policies by their keys.
type Group struct {
	Ingress string `json:"ingress,omitempty"`
	Egress  string `json:"egress,omitempty"`
	Driver  string `json:"driver,omitempty"` // as in [Policy]

	KeepsPorts bool `json:"keeps_ports,omitempty"` // it has whatever ports others give it
}

// New returns the intent of a stack that has no objects yet.
func New(name string) *Stack {
	return &Stack{
		Version:   Version,
		Name:      name,
		Accept:    map[string]string{},
		Firewalls: map[string]Firewall{},
		Templates: map[string]Template{},
		Services:  map[string]Service{},
		Policies:  map[string]Policy{},
		Groups:    map[string]Group{},

		Networks:        map[string]Network{},
		LoadBalancers:   map[string]LoadBalancer{},
		ServiceAccounts: map[string]struct{}{},
		Buckets:         map[string]struct{}{},
	}
}

// Parse reads the value of [Variable].
func Parse(text string) (*Stack, error) {
	var stack Stack
	if err := json.Unmarshal([]byte(text), &stack); err != nil {
		return nil, fmt.Errorf("the variable %s is not as standpat wrote it (%w); do not set it, and plan again", Variable, err)
	}
	if stack.Version < Version || stack.Version > HubVersion {
		return nil, fmt.Errorf("the variable %s has version %d and this standpat reads up to version %d; use the standpat that synthesized the stack",
			Variable, stack.Version, HubVersion)
	}
	return &stack, nil
}

// Objects returns all that the stack configures, in no order.
func (s *Stack) Objects() []address.Object {
	return slices.Concat(
		named(address.Firewall, s.Firewalls),
		named(address.Template, s.Templates),
		named(address.Service, s.Services),
		named(address.Policy, s.Policies),
		named(address.Group, s.Groups),
		named(address.Network, s.Networks),
		named(address.LoadBalancer, s.LoadBalancers),
		named(address.ServiceAccount, s.ServiceAccounts),
		named(address.Bucket, s.Buckets),
	)
}

func named[T any](kind address.Kind, wanted map[string]T) []address.Object {
	var objects []address.Object
	for key := range wanted {
		objects = append(objects, kind.Named(key))
	}
	return objects
}
