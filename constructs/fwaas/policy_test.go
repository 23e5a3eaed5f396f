package fwaas

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

type synthesized struct {
	Resource map[string]map[string]map[string]any
	Import   []struct{ To, ID string }
}

func newStack(t testing.TB) cdktf.TerraformStack {
	return cdktf.NewTerraformStack(cdktf.NewApp(&cdktf.AppConfig{Outdir: jsii.String(t.TempDir())}), jsii.String("s"))
}

func synthesize(t testing.TB, stack cdktf.TerraformStack) (out synthesized) {
	t.Helper()
	if err := json.Unmarshal([]byte(*cdktf.Testing_Synth(stack, nil)), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestRuleImportLapsesWithAnEdit(t *testing.T) {
	props := PolicyProps{Rules: []Rule{{Name: "kept"}, {Name: "edited"}}}
	keys := mustKeys(t, props)
	props.Import = &PolicyImport{ID: "p1", Rules: map[string]string{keys[0]: "r1", keys[1]: "r2"}}
	props.Rules[1].Action = Reject

	stack := newStack(t)
	if _, err := NewPolicy(stack, "p", props); err != nil {
		t.Fatal(err)
	}
	want := []struct{ To, ID string }{{"openstack_fw_policy_v2.p", "p1"}, {fmt.Sprintf("openstack_fw_rule_v2.p[%q]", keys[0]), "r1"}}
	if diff := cmp.Diff(want, synthesize(t, stack).Import); diff != "" {
		t.Error(diff)
	}
	if warnings := props.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0].Error(), `"edited" has changed`) {
		t.Errorf("got the warnings %v", warnings)
	}
}

func TestReferences(t *testing.T) {
	stack := newStack(t)
	one := cdktf.NewTerraformVariable(stack, jsii.String("one"), &cdktf.TerraformVariableConfig{})
	many := cdktf.NewTerraformVariable(stack, jsii.String("many"), &cdktf.TerraformVariableConfig{})

	_, err := NewPolicy(stack, "p", only(Rule{Description: "for " + *one.StringValue()}))
	if err == nil || !strings.Contains(err.Error(), "policy/p: rules[0]: a secret or a reference") {
		t.Errorf("got %v", err)
	}

	for key, ports := range map[string][]string{"one": {*one.StringValue()}, "many": {*(*many.ListValue())[0]}} {
		if _, err := NewGroup(stack, "g-"+key, GroupProps{Ports: ports}); err != nil {
			t.Fatal(err)
		}
	}
	groups := synthesize(t, stack).Resource["openstack_fw_group_v2"]
	if diff := cmp.Diff([]any{[]any{"${var.one}"}, "${var.many}"}, []any{groups["g-one"]["ports"], groups["g-many"]["ports"]}); diff != "" {
		t.Error(diff)
	}
}

func TestGroupRefusals(t *testing.T) {
	stack := newStack(t)
	for _, test := range []struct {
		key   string
		props GroupProps
		want  string
	}{
		{"default", GroupProps{}, "reserved"},
		{"g", GroupProps{Ports: list("a", "a")}, "ports[1]: this port is listed twice"},
		{"g", GroupProps{Ports: list("a, b")}, "is not an ID"},
		{"g", GroupProps{Egress: &Policy{}, EgressID: "a"}, "egress and egress_id both"},
		{"g", GroupProps{Import: &GroupImport{}}, "import.id"},
	} {
		if _, err := NewGroup(stack, test.key, test.props); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func BenchmarkSynthesis(b *testing.B) {
	for _, rules := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(rules), func(b *testing.B) {
			props := manyRules(rules)
			for b.Loop() {
				stack := newStack(b)
				if _, err := NewPolicy(stack, "p", props); err != nil {
					b.Fatal(err)
				}
				synthesize(b, stack)
			}
		})
	}
}
