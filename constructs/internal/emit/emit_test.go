package emit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
)

type object struct{ constructs.Construct }

func (*object) Accessor() {}

type synthesized struct {
	Resource map[string]map[string]map[string]json.RawMessage
	Variable map[string]struct {
		Default   any
		Sensitive bool
	}
}

func testStack(t *testing.T, literal bool) cdktf.TerraformStack {
	app := cdktf.NewApp(&cdktf.AppConfig{Outdir: jsii.String(t.TempDir()), Context: &map[string]any{token.LiteralContext: literal}})
	return cdktf.NewTerraformStack(app, jsii.String("s"))
}

func synthesize(t rapid.TB, stack cdktf.TerraformStack) (out synthesized) {
	if err := json.Unmarshal([]byte(*cdktf.Testing_Synth(stack, nil)), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

// evaluate reads an attribute with Terraform's own parser.
func evaluate(t rapid.TB, attribute json.RawMessage) cty.Value {
	expression, diagnostics := hcljson.ParseExpression(attribute, "")
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	value, diagnostics := expression.Value(&hcl.EvalContext{Variables: map[string]cty.Value{
		"var":   cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal("<secret>"), "other": cty.StringVal("<reference>")}),
		"local": cty.ObjectVal(map[string]cty.Value{"near": cty.StringVal("<expression>")}),
	}})
	if diagnostics.HasErrors() {
		t.Fatalf("%s: %v", attribute, diagnostics)
	}
	return value
}

func awkward(more ...string) *rapid.Generator[string] {
	pieces := append([]string{
		"$", "%", "{", "}", "${", "%{", "$${", "~", `"`, `\`, "\n", "\r", "\t", " ", "é", "日本", "a", "A", "3e45", "1.e-", "//",
		"String Map Token Value", "Any Map Token Value", "-1.888154589708815e+289", "-19e288",
		"__proto__", "constructor", "toString", "$jsii.byref", "toJSON",
	}, more...)
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5), func(s []string) string { return strings.Join(s, "") })
}

func TestTextFromFilesStaysText(t *testing.T) {
	text := awkward("${TfToken[TOKEN.1]}", "#{TfToken[TOKEN.2]}", "&{TfToken[TOKEN.3]}")
	rapid.Check(t, func(rt *rapid.T) {
		want := rapid.MapOfN(text, text, 1, 20).Draw(rt, "map")
		stack := testStack(t, rapid.Bool().Draw(rt, "literal"))
		scope := constructs.NewConstruct(stack, jsii.String("config"))
		scope.Node().SetContext(jsii.String(token.FilesContext), true)
		err := Object(&object{}, scope, address.Policy.Named("p"), func(s *Scope) error {
			s.Resource(Resource{ID: "r", Type: "t", Name: "n", Attributes: Block{"m": want}})
			s.Intent.Accept = want
			return nil
		})
		if err != nil {
			rt.Fatal(err)
		}
		out := synthesize(rt, stack)
		got := evaluate(rt, out.Resource["t"]["n"]["m"]).AsValueMap()
		recorded, err := intent.Parse(out.Variable[intent.Variable].Default.(string))
		if err != nil {
			rt.Fatal(err)
		}
		for key, value := range want {
			if !got[key].RawEquals(cty.StringVal(value)) || recorded.Accept[key] != value {
				rt.Fatalf("%q: %q arrived as %#v, and in the intent as %q", key, value, got[key], recorded.Accept[key])
			}
		}
	})
}

func TestReferencesAndSecretsInsideText(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := awkward("<secret>", "<reference>", "<expression>", "secret ", "expression ")
		want := rapid.SliceOfN(text, 1, 20).Draw(rt, "list")
		stack := testStack(t, false)
		other := cdktf.NewTerraformVariable(stack, jsii.String("other"), &cdktf.TerraformVariableConfig{})
		late := strings.NewReplacer("<secret>", token.Secret("key"), "<reference>", *other.StringValue(), "<expression>", token.Expression("local.near"))
		var list []string
		for _, item := range want {
			list = append(list, late.Replace(item))
		}
		err := Object(&object{}, stack, address.Policy.Named("p"), func(s *Scope) error {
			s.Resource(Resource{ID: "r", Type: "t", Name: "n", Attributes: Block{"l": list}})
			return nil
		})
		if err != nil {
			rt.Fatal(err)
		}
		out := synthesize(rt, stack)
		for i, got := range evaluate(rt, out.Resource["t"]["n"]["l"]).AsValueSlice() {
			if got.AsString() != want[i] {
				rt.Fatalf("%q arrived as %q", want[i], got.AsString())
			}
			if strings.Contains(want[i], "<secret>") && !out.Variable["key"].Sensitive {
				rt.Fatal("the secret's variable is not declared as sensitive")
			}
		}
	})
}

func TestAResourceIsANodeOfTheTree(t *testing.T) {
	stack := testStack(t, false)
	var first *Emitted
	err := Object(&object{}, stack, address.Policy.Named("p"), func(s *Scope) error {
		first = s.Resource(Resource{ID: "a", Type: "t", Name: "first", Lifecycle: Lifecycle{PreventDestroy: true}})
		s.Resource(Resource{ID: "b", Type: "t", Name: "second", Attributes: Block{"id": first.Reference().At("id").Token()}, DependsOn: []string{"t.first"}})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	first.Node().AddOverride(jsii.String("lifecycle.create_before_destroy"), true)

	got, _ := json.Marshal(synthesize(t, stack).Resource["t"])
	const want = `{"first":{"lifecycle":{"create_before_destroy":true,"prevent_destroy":true}},"second":{"depends_on":["t.first"],"id":"${t.first.id}"}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	stack := testStack(t, false)
	add := func(parent constructs.Construct, key string, attributes Block) error {
		return Object(&object{}, parent, address.Policy.Named(key), func(s *Scope) error {
			s.Resource(Resource{ID: "r", Type: "t", Name: key, Attributes: attributes})
			return nil
		})
	}
	if err := add(stack, "web", nil); err != nil {
		t.Fatal(err)
	}
	nested := constructs.NewConstruct(stack, jsii.String("nested"))
	for want, err := range map[string]error{
		"already has it":        add(nested, "web", nil),
		"start with a letter":   add(stack, "web.1", nil),
		"CDKTF fails on it":     add(stack, "constructor", nil),
		"cannot name a secret":  add(stack, "a", Block{"x": token.Secret("a b")}),
		"already a Construct":   add(stack, "nested", nil),
		"the scope is nil":      add(nil, "b", nil),
		"No stack could be ide": add(cdktf.App_Of(stack), "c", nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "    at ") {
			t.Errorf("got %v, want an error with %q and no stack trace", err, want)
		}
	}
	t.Setenv("SYNTH_HCL_OUTPUT", "true")
	if err := add(testStack(t, false), "d", nil); err == nil || !strings.Contains(err.Error(), "--hcl is refused") {
		t.Errorf("with --hcl: got %v", err)
	}
}
