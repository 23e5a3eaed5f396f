package oneflow

import (
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit"
)

// outputs returns what is known of a running service.
//
// After an import and its refresh, Terraform stores a map or a list in an output as an object or
// a tuple, and the next plan is not empty. A for expression gives those types from the start.
//
// A create that fails leaves networks and roles null, and an import of another service evaluates
// these outputs with no refresh.
func outputs(instance emit.Expr) object {
	return object{
		"id":       instance.Dot("id"),
		"name":     instance.Dot("name"),
		"networks": "{ for name, id in coalesce(" + instance.Dot("networks") + ", {}) : name => id }",
		"roles":    "{ for role in coalesce(" + instance.Dot("roles") + ", []) : role.name => { cardinality = role.cardinality, vm_ids = [for id in role.nodes : id] } }",
	}
}

// ID returns a reference to the service's ID in OpenNebula. It changes with each redeploy.
func (v *Service) ID() string { return v.running.Reference().At("output").Token() }

// Name returns a reference to the service's name in OpenNebula.
func (v *Service) Name() string { return v.outputs.Text("name") }

// Roles returns a reference to the running roles: a map from each one's name to its cardinality
// and vm_ids. It follows scaling in OneFlow, from the next plan on.
func (v *Service) Roles() cdktf.IResolvable { return v.outputs.Any("roles") }

// VMIDs returns a reference to the IDs of a role's VMs, as a CDKTF list token: pass it on whole,
// as in jsii.Strings(ids...). The plan fails if the running service has no such role.
func (v *Service) VMIDs(role string) []string { return v.outputs.List("roles", role, "vm_ids") }

// NetworkID returns a reference to the ID of one of the service's networks, which may be one that
// OneFlow made for it. The plan fails if the running service has no such network.
func (v *Service) NetworkID(name string) string { return v.outputs.Text("networks", name) }

// Resource returns the opennebula_service. It has a for_each, with one instance.
func (v *Service) Resource() cdktf.TerraformResource { return v.service.Node() }
