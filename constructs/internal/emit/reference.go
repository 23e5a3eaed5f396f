package emit

import (
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

// A Reference leads to a resource or a module call, or to a value inside one.
type Reference struct {
	owner Expr
	token func(path *string) *string
	path  string
}

// Reference returns the reference to e.
func (e *Emitted) Reference() Reference {
	return Reference{owner: e.address, token: func(path *string) *string { return e.Node().GetStringAttribute(path) }}
}

// At returns the reference to a path below r, such as network_interface[0].name.
func (r Reference) At(path string) Reference {
	if r.path != "" {
		path = r.path + "." + path
	}
	r.path = path
	return r
}

// Expr returns r for use in its own stack.
func (r Reference) Expr() Expr {
	if r.path == "" {
		return r.owner
	}
	return r.owner.Dot(r.path)
}

// Token returns a string value below the owner as a CDKTF token, which works in any stack of the app.
func (r Reference) Token() string { return *r.token(jsii.String(r.path)) }

// InstanceToken is [Reference.Token] for an attribute of one instance of a resource with for_each.
func (e *Emitted) InstanceToken(key, attribute string) string {
	return *cdktf.Token_AsString(cdktf.Fn_LookupNested(e.Node().InterpolationForAttribute(jsii.String("")), &[]any{key, attribute}), nil)
}
