package emit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit/batch"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/escape"
)

// A Stack holds what the objects of one Terraform stack share: the intent, variables, locals and
// other blocks that are no resources. It hands them to CDKTF in one piece.
type Stack struct {
	Intent *intent.Stack

	stack     cdktf.TerraformStack
	literal   bool // see token.LiteralContext
	fromFiles bool // see token.FilesContext; it is that of the scope that is being added to
	objects   map[address.Object]bool
	platforms map[address.Platform]bool
	fragment  map[string]any       // in Terraform's JSON syntax
	shared    map[reflect.Type]any // see [Shared]
	err       error                // the first value that could not be encoded

	blocks  map[Expr][]string // each resource and module call, with its for_each keys if they are written out
	sources map[Expr]Expr     // of the moved blocks, by where they lead
	checks  []func()          // see [Stack.IfProtected]
	finish  sync.Once
}

// A stack is found by its tree node, as jsii may wrap the stack itself in several Go values.
var stacks = map[constructs.Node]*Stack{}

// Objects mostly share their scope, and finding its stack takes two trips to Node.
var last struct {
	scope constructs.Construct
	stack *Stack
}

func stackOf(scope constructs.Construct) (*Stack, error) {
	if scope == nil {
		return nil, errors.New("the scope is nil; pass a stack or a construct in one")
	}
	if scope == last.scope {
		return last.stack, nil
	}
	stack := cdktf.TerraformStack_Of(scope)
	node := stack.Node()
	s, ok := stacks[node]
	if !ok {
		var err error
		if s, err = newStack(stack, node); err != nil {
			return nil, err
		}
		stacks[node] = s
	}
	s.fromFiles = s.literal || scope.Node().TryGetContext(jsii.String(token.FilesContext)) == true
	last.scope, last.stack = scope, s
	return s, nil
}

func newStack(stack cdktf.TerraformStack, node constructs.Node) (*Stack, error) {
	if hcl := os.Getenv("SYNTH_HCL_OUTPUT"); hcl == "true" || hcl == "1" {
		return nil, errors.New("--hcl is refused, because CDKTF's HCL writer drops the lifecycle settings that protect what is running; " +
			"leave it out, as Terraform reads the JSON just as well")
	}
	s := &Stack{
		Intent:    intent.New(*node.Id()),
		stack:     stack,
		literal:   node.TryGetContext(jsii.String(token.LiteralContext)) == true,
		objects:   map[address.Object]bool{},
		platforms: map[address.Platform]bool{},
		fragment:  map[string]any{},
		shared:    map[reflect.Type]any{},
		blocks:    map[Expr][]string{},
		sources:   map[Expr]Expr{},
	}
	if s.literal {
		batch.SetPlain(stack, nil) // see [element.ToTerraform]
	}
	cdktf.NewTerraformElement_Override(&element{stack: s}, stack, jsii.String("standpat:shared"), nil)
	return s, nil
}

// Shared returns the stack's one map of type M, in which its objects keep what they must know of each other.
func Shared[M ~map[K]V, K comparable, V any](s *Stack) M {
	m, ok := s.shared[reflect.TypeFor[M]()].(M)
	if !ok {
		m = M{}
		s.shared[reflect.TypeFor[M]()] = m
	}
	return m
}

// Literal reports whether the strings of what is being added come from files, and so hold no CDKTF references.
func (s *Stack) Literal() bool { return s.fromFiles }

// Terraform returns the program that the command which is synthesizing has picked, or "".
func (s *Stack) Terraform() string {
	program, _ := s.stack.Node().TryGetContext(jsii.String(token.TerraformContext)).(string)
	return program
}

// claim reserves object's addresses. CDKTF would silently merge two resources that share one.
func (s *Stack) claim(object address.Object) error {
	if s.objects[object] {
		return errors.New("this stack already has it; give one of them another ID")
	}
	if fate := s.Intent.Fate(object); fate != "" {
		return fmt.Errorf("it is both configured and %s; remove one or the other", fate)
	}
	s.objects[object], s.platforms[object.Kind.Platform()] = true, true
	s.Intent.FromGo = s.Intent.FromGo || !s.fromFiles
	return nil
}

// RequireGuard declares a variable that only standpat sets, and without which no plan is made.
func (s *Stack) RequireGuard() {
	s.Declare("variable", intent.GuardVariable, map[string]any{
		"type":        "bool",
		"default":     false,
		"description": "Set by standpat when its guard will judge the plan.",
		"validation": map[string]any{
			"condition": "${var." + intent.GuardVariable + "}",
			"error_message": "This stack requires standpat's guard. Run standpat plan or standpat apply, " +
				"or set TERRAFORM_BINARY_NAME to the absolute path of standpat when you run cdktf.",
		},
	})
}

// Declare adds a named top-level block, such as a variable or a check, or replaces the one of that
// name. The body is in Terraform's JSON syntax: pass users' values through [Stack.Encode].
func (s *Stack) Declare(blockType, name string, body any) { s.put(body, blockType, name) }

// Data adds a data source.
func (s *Stack) Data(sourceType, name string, body Block) {
	s.put(s.block(body), "data", sourceType, name)
}

func (s *Stack) put(value any, path ...string) {
	parent, end := s.fragment, len(path)-1
	for _, key := range path[:end] {
		child, ok := parent[key].(map[string]any)
		if !ok {
			child = map[string]any{}
			parent[key] = child
		}
		parent = child
	}
	parent[path[end]] = value
}

// list adds a block of a type that has no names.
func (s *Stack) list(blockType string, body map[string]any) {
	blocks, _ := s.fragment[blockType].([]any)
	s.fragment[blockType] = append(blocks, body)
}

// Local declares a local value. It is how text, secrets and references get into an expression.
// End the name with the object's key, so that no two objects can arrive at the same one.
func (s *Stack) Local(name string, value any) Expr {
	s.Declare("locals", name, s.Encode(value))
	return Expr("local." + name)
}

// Import adds an import block. CDKTF's own ImportFrom starts Terraform once for each.
func (s *Stack) Import(to Expr, id string) {
	s.list("import", map[string]any{"to": string(to), "id": s.Encode(id)})
}

func (s *Stack) takeError() error {
	err := s.err
	s.err = nil
	return err
}

// element is the Stack's place in the construct tree.
type element struct {
	cdktf.TerraformElement
	stack *Stack
}

// ToTerraform is called by CDKTF once every construct has been made.
func (e *element) ToTerraform() any {
	s := e.stack
	s.removeUncalledModules()
	slices.SortFunc(s.Intent.Retire, address.Object.Compare)
	slices.SortFunc(s.Intent.Forget, address.Object.Compare)
	s.finish.Do(func() { // CDKTF asks twice
		s.emitChecks()
		s.emitMoves()
	})
	recorded, _ := json.Marshal(s.Intent) // it is strings and booleans
	s.Declare("variable", intent.Variable, map[string]any{
		"type":        "string",
		"default":     escape.TokensInJSON(string(recorded)),
		"description": "What was asked for, for standpat's guard. Do not set it.",
	})

	s.put(s.requiredVersion(), "terraform", "required_version")
	if required := s.requiredProviders(); len(required) > 0 {
		s.put(required, "terraform", "required_providers")
	}
	if s.literal {
		// CDKTF would scan these for tokens three times, and in a literal app they have none.
		for _, bulky := range []string{"locals", "moved", "output", "resource"} {
			if blocks, ok := s.fragment[bulky]; ok {
				batch.SetPlain(s.stack, map[string]any{bulky: blocks})
				delete(s.fragment, bulky)
			}
		}
	}
	return s.fragment
}
