// Package emit is the one place where constructs talk to CDKTF: it makes resources, gives them
// their addresses, keeps users' text as text, and turns jsii's panics into errors.
//
// In a Go user's app every resource is a node of the construct tree, where Aspects and overrides
// reach it. The app that standpat makes from config files (see token.LiteralContext) has no
// Aspects, so there a stack's resources are plain JSON, which CDKTF only has to write.
// Both ways give the same Terraform. On either, the objects of a config refer to each other by
// token.Expression, and whatever in their text looks like a CDKTF reference stays text.
//
// It knows Terraform, and nothing of firewalls, services or policies. Like jsii, it is not safe
// for concurrent use.
package emit

import (
	"cmp"
	"fmt"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit/batch"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/node"
)

// A Scope is the construct of one object, under which its resources are made.
type Scope struct {
	*Stack
	Construct constructs.Construct
	Object    address.Object

	unsent batch.Nodes
}

// flush puts into the construct tree what has been added so far.
func (s *Scope) flush() { s.unsent.Flush(s.Construct) }

// Object makes self, a struct that embeds [constructs.Construct], the construct of object under
// parent, and lets build fill it. jsii demands that self has an exported pointer method. Props must
// have been checked before: a construct cannot be taken out of the tree again. The error names the object.
func Object(self, parent constructs.Construct, object address.Object, build func(*Scope) error) error {
	err := object.Validate()
	if err == nil {
		err = InStack(parent, func(stack *Stack) error {
			if err := stack.claim(object); err != nil {
				return err
			}
			constructs.NewConstruct_Override(self, parent, &object.Key)
			scope := &Scope{Stack: stack, Construct: self, Object: object}
			err := build(scope)
			scope.flush()
			return cmp.Or(err, stack.takeError())
		})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", object, err)
	}
	return nil
}

// InStack calls change with the stack that scope lies in.
func InStack(scope constructs.Construct, change func(*Stack) error) error {
	return node.Call(func() error {
		stack, err := stackOf(scope)
		if err != nil {
			return err
		}
		return change(stack)
	})
}

// Warn shows a warning when the app is synthesized. A config's warnings have been shown by then,
// with their file and line.
func (s *Scope) Warn(warnings ...error) {
	if s.literal {
		return
	}
	for _, warning := range warnings {
		cdktf.Annotations_Of(s.Construct).AddWarning(jsii.String(warning.Error()))
	}
}

// Output adds the stack output KIND_KEY.
func (s *Scope) Output(value any) {
	if name := s.Object.Name(); s.literal {
		s.Declare("output", name, map[string]any{"value": s.Encode(value)})
		s.put(name, "//", "outputs", s.Intent.Name, name) // the cdktf CLI shows only those listed here
		return
	}
	s.unsent.Outputs = append(s.unsent.Outputs, batch.Output{ID: "output", Name: s.Object.Name(), Value: s.Encode(value)})
}
