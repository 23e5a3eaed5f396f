package emit

import (
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

// Computed is a map that a user's own resources may refer to, in any stack of the app.
type Computed struct{ whole any }

// Computed declares a local value for others to refer to. A literal app has no others, and gets none.
func (s *Scope) Computed(name string, value map[string]any) Computed {
	if s.literal {
		return Computed{}
	}
	local := cdktf.NewTerraformLocal(s.Construct, jsii.String("computed"), s.Encode(value))
	local.OverrideLogicalId(&name)
	return Computed{local.Expression()}
}

// Any returns a reference to what the keys lead to.
func (c Computed) Any(keys ...string) cdktf.IResolvable {
	path := make([]any, len(keys))
	for i, key := range keys {
		path[i] = key
	}
	return cdktf.Token_AsAny(cdktf.Fn_LookupNested(c.whole, &path))
}

// Text is [Computed.Any] as a CDKTF string token.
func (c Computed) Text(keys ...string) string { return *cdktf.Token_AsString(c.Any(keys...), nil) }

// List is [Computed.Any] as a CDKTF list token.
func (c Computed) List(keys ...string) []string {
	return []string{*(*cdktf.Token_AsList(c.Any(keys...), nil))[0]}
}
