package emit

import (
	"maps"
	"slices"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/internal/text/escape"
)

// A Resource describes one Terraform resource.
type Resource struct {
	ID   string // its ID in the construct tree, among its object's resources
	Type string
	Name string // see package address

	Attributes Block
	ForEach    any      // a value or an Expr; nil for a single resource
	DependsOn  []string // addresses, or CDKTF tokens of addresses
	Lifecycle  Lifecycle
}

// Lifecycle is a resource's lifecycle block.
type Lifecycle struct {
	CreateBeforeDestroy bool
	PreventDestroy      bool
	IgnoreChanges       []string // as package ignore spells them
	ReplaceTriggeredBy  []Expr
	Postconditions      []Condition
}

// A Condition stops a plan or an apply, with its message, unless its test is true.
type Condition struct {
	Test    Expr
	Message string
}

// An Emitted is a resource in the construct tree. In a literal app it has only its address.
type Emitted struct {
	cdktf.TerraformResource

	address    Expr
	attributes map[string]any
}

// SynthesizeAttributes is called by CDKTF. One callback for all attributes is the cheapest way
// that still lets Aspects and overrides see and change the resource.
func (e *Emitted) SynthesizeAttributes() *map[string]any { return &e.attributes }

// Address returns TYPE.NAME. Unlike a CDKTF token it costs nothing, and works only in its own stack.
func (e *Emitted) Address() Expr { return e.address }

// Resource adds r to the object.
func (s *Scope) Resource(r Resource) *Emitted {
	emitted := &Emitted{address: Expr(r.Type + "." + r.Name), attributes: s.block(r.Attributes)}
	instances, _ := r.ForEach.(map[string]any)
	s.blocks[emitted.address] = slices.Sorted(maps.Keys(instances))
	meta := map[string]any{}
	if lifecycle := r.Lifecycle.JSON(); len(lifecycle) > 0 {
		meta["lifecycle"] = lifecycle
	}
	if r.ForEach != nil {
		meta["for_each"] = s.Encode(r.ForEach)
	}

	if s.literal {
		maps.Copy(emitted.attributes, meta)
		if len(r.DependsOn) > 0 {
			emitted.attributes["depends_on"] = r.DependsOn
		}
		s.put(emitted.attributes, "resource", r.Type, r.Name)
		return emitted
	}

	cdktf.NewTerraformResource_Override(emitted, s.Construct, &r.ID, &cdktf.TerraformResourceConfig{TerraformResourceType: &r.Type})
	emitted.OverrideLogicalId(&r.Name)
	// CDKTF silently drops meta-arguments that come from SynthesizeAttributes.
	for _, name := range slices.Sorted(maps.Keys(meta)) {
		emitted.AddOverride(&name, meta[name])
	}
	if len(r.DependsOn) > 0 {
		emitted.SetDependsOn(jsii.Strings(r.DependsOn...))
	}
	return emitted
}

// JSON returns the block in Terraform's JSON syntax, where its paths and addresses are bare.
func (l Lifecycle) JSON() map[string]any {
	block := map[string]any{}
	if l.CreateBeforeDestroy {
		block["create_before_destroy"] = true
	}
	if l.PreventDestroy {
		block["prevent_destroy"] = true
	}
	if len(l.IgnoreChanges) > 0 {
		block["ignore_changes"] = l.IgnoreChanges
	}
	if len(l.ReplaceTriggeredBy) > 0 {
		triggers := make([]string, len(l.ReplaceTriggeredBy))
		for i, trigger := range l.ReplaceTriggeredBy {
			triggers[i] = string(trigger)
		}
		block["replace_triggered_by"] = triggers
	}
	var conditions []any
	for _, condition := range l.Postconditions {
		conditions = append(conditions, map[string]any{"condition": "${" + string(condition.Test) + "}", "error_message": escape.Terraform(condition.Message)})
	}
	if conditions != nil {
		block["postcondition"] = conditions
	}
	return block
}
