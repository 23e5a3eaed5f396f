package emit

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit/batch"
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

// An Emitted is a resource that has been added to an object.
type Emitted struct {
	scope   *Scope
	id      string
	address Expr
	node    cdktf.TerraformResource // nil until it is asked for
}

// Node returns the resource in the construct tree. A literal app has none.
func (e *Emitted) Node() cdktf.TerraformResource {
	if e.node == nil {
		e.scope.flush()
		e.node = e.scope.Construct.Node().FindChild(&e.id).(cdktf.TerraformResource)
	}
	return e.node
}

// Address returns TYPE.NAME. Unlike a CDKTF token it costs nothing, and works only in its own stack.
func (e *Emitted) Address() Expr { return e.address }

// Resource adds r to the object.
func (s *Scope) Resource(r Resource) *Emitted {
	emitted, attributes := &Emitted{scope: s, id: r.ID, address: Expr(r.Type + "." + r.Name)}, s.block(r.Attributes)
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
		maps.Copy(attributes, meta)
		if len(r.DependsOn) > 0 {
			attributes["depends_on"] = r.DependsOn
		}
		s.put(attributes, "resource", r.Type, r.Name)
		return emitted
	}

	// CDKTF silently drops meta-arguments that are among the attributes, so they go as overrides.
	s.unsent.Resources = append(s.unsent.Resources,
		batch.Resource{ID: r.ID, Type: r.Type, Name: r.Name, Attributes: attributes, Overrides: meta, DependsOn: r.DependsOn})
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
