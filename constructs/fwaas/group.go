package fwaas

import (
	"fmt"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/problem"
)

// GroupProps describe a firewall group, which puts policies on ports.
type GroupProps struct {
	// Name is the name in Neutron, and can change in place. Without it the group is named by its key.
	Name *string `yaml:"name"`

	// Description is kept with the group in Neutron. Without it the group has none.
	Description string `yaml:"description"`

	// Shared lets other projects see the group. Without it they cannot.
	Shared bool `yaml:"shared"`

	// Ingress judges incoming connections. Without it or IngressID they are all dropped,
	// as long as the other direction has a policy: a group with none filters nothing.
	Ingress *Policy `yaml:"-"`

	// Egress judges outgoing connections. Without it or EgressID they are all dropped,
	// as long as the other direction has a policy.
	Egress *Policy `yaml:"-"`

	// IngressID is the ID of an ingress policy that is managed elsewhere. Without it ingress names the policy.
	IngressID string `yaml:"ingress_id"`

	// EgressID is the ID of an egress policy that is managed elsewhere. Without it egress names the policy.
	EgressID string `yaml:"egress_id"`

	// Ports has the IDs or names of all the ports that the group protects, and an empty list means none.
	// From Go they may be references. Without it the group keeps whatever ports others give it.
	Ports []string `yaml:"ports" standpat:"one"`

	// Import takes over a group that exists. Without it the group is created.
	Import *GroupImport `yaml:"import"`

	// Driver is the cloud's firewall driver. It decides what reports warn of, and in which steps a
	// change is applied. Without it the driver is taken to be iptables.
	Driver Driver `yaml:"-"`
}

// Validate reports every fault in the props.
func (p GroupProps) Validate() error {
	var problems problem.List
	if p.Name != nil {
		problems.Nest(problem.At("name"), checkOwnName(*p.Name, defaultGroup))
	}
	problems.Nest(problem.At("description"), checkText(p.Description))
	problems.Nest(problem.At("driver"), driver.CheckName(string(p.Driver)))
	for _, d := range p.directions() {
		switch {
		case d.id != "" && d.policy != nil:
			problems.Add(problem.At(d.name+"_id"), "%s and %[1]s_id both name the %[1]s policy; remove one", d.name)
		case d.id != "":
			problems.Nest(problem.At(d.name+"_id"), checkID(d.id))
		}
	}
	for i, port := range p.Ports {
		problems.Nest(problem.At("ports", i), checkID(port))
		if slices.Contains(p.Ports[:i], port) {
			problems.Add(problem.At("ports", i), "this port is listed twice; remove one")
		}
	}
	if p.Import != nil {
		problems.Nest(problem.At("import", "id"), checkImportID(p.Import.ID))
	}
	return problems.Err()
}

const defaultGroup = "default"

// A direction is the policy of a group for the traffic that goes one way.
type direction struct {
	name   string
	policy *Policy
	id     string
}

func (p GroupProps) directions() [2]direction {
	return [2]direction{{"ingress", p.Ingress, p.IngressID}, {"egress", p.Egress, p.EgressID}}
}

// resolve returns the policy's ID, and its key if it is in the stack.
func (d direction) resolve(stack *emit.Stack) (id any, key string) {
	switch {
	case d.policy == nil:
		return d.id, ""
	case d.policy.stack == stack:
		return d.policy.policy.Address().Dot("id"), d.policy.key
	default:
		return d.policy.ID(), ""
	}
}

// A Group is a firewall group.
type Group struct {
	constructs.Construct

	group *emit.Emitted
}

// NewGroup adds the group with the key id to scope. A group and a policy may share a key if they
// are in different scopes.
func NewGroup(scope constructs.Construct, id string, props GroupProps) (*Group, error) {
	object := address.Group.Named(id)
	props.Name = new(nameOr(props.Name, id))
	if err := props.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	g := &Group{}
	err := emit.Object(g, scope, object, func(s *emit.Scope) error {
		g.build(s, props)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

// ID returns a reference to the group's ID in Neutron.
func (g *Group) ID() string { return g.group.Reference().At("id").Token() }

// Resource returns the openstack_fw_group_v2.
func (g *Group) Resource() cdktf.TerraformResource { return g.group.Node() }

func (g *Group) build(s *emit.Scope, props GroupProps) {
	directions := props.directions()
	ingressID, ingress := directions[0].resolve(s.Stack)
	egressID, egress := directions[1].resolve(s.Stack)

	var lifecycle emit.Lifecycle
	if props.Ports == nil {
		// To the provider no list is an empty list, and it would take the firewall off every port.
		lifecycle.IgnoreChanges = []string{"ports"}
	}
	g.group = s.Resource(emit.Resource{
		ID: "group", Type: address.TypeGroup, Name: s.Object.Key,
		Attributes: emit.Block{
			"name":                       *props.Name,
			"description":                props.Description,
			"shared":                     trueOrUnset(props.Shared),
			"ingress_firewall_policy_id": ingressID,
			"egress_firewall_policy_id":  egressID,
			"ports":                      portIDs(s, props.Ports),
		},
		Lifecycle: lifecycle,
	})
	s.Output(map[string]any{"id": g.group.Address().Dot("id")})

	if props.Import != nil {
		s.Import(g.group.Address(), props.Import.ID)
	}
	s.Intent.Groups[s.Object.Key] = intent.Group{Ingress: ingress, Egress: egress, Driver: string(props.Driver), KeepsPorts: props.Ports == nil}
}
