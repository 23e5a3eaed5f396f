package oneflow

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/secret"
)

func TestServiceRefusals(t *testing.T) {
	var (
		template *TemplateProps
		web      *Role
		p        *ServiceProps
	)
	public := func(n Network) { p.Networks = map[string]Network{"Public": n} }
	for want, spoil := range map[string]func(){
		"template_id: both name":                    func() { p.TemplateID = "3" },
		"version: its template for 7.0":             func() { p.Version = V6 },
		"name: for its #":                           func() { p.Name = "shop #1" },
		"name: 128 bytes":                           func() { p.Name, p.Lifecycle.Redeploy = strings.Repeat("a", 126), "r2" },
		"inputs: DB_NAME is mandatory":              func() { template.UserInputs["DB_NAME"] = "M|text|Database" },
		"inputs: POOL of role web":                  func() { web.UserInputs = map[string]string{"POOL": "M|number"} },
		`inputs.DB_NAM: did you mean "DB_NAME"`:     func() { p.Inputs = map[string]string{"DB_NAM": "a"} },
		"inputs.DB_NAME: ]]>":                       func() { p.Inputs = map[string]string{"DB_NAME": "]]>"} },
		"networks.Public: no default":               func() { template.Networks["Public"] = "M|network|Outside| |id:" },
		"networks.Public: without a size":           func() { template.Networks["Public"] = "M|network|Outside| |reserve_from:2" },
		"networks.Public: exactly one":              func() { public(Network{ID: "1", TemplateID: "2"}) },
		"networks.Public.id: not an ID":             func() { public(Network{ID: "public"}) },
		"networks.Public.extra: without a size":     func() { public(Network{ReserveFrom: "2"}) },
		"networks.Public.extra: existing one":       func() { public(Network{ID: "2", Extra: "SIZE=1"}) },
		"networks.Inside: has no network":           func() { p.Networks = map[string]Network{"Inside": {ID: "1"}} },
		"roles.www: has no role":                    func() { p.Roles = map[string]ServiceRole{"www": {}} },
		"roles.web.cardinality: above max_vms":      func() { p.Roles = map[string]ServiceRole{"web": {Cardinality: new(7)}} },
		"roles.db.cardinality: 0 or more":           func() { p.Roles = map[string]ServiceRole{"db": {Cardinality: new(-1)}} },
		"roles.db.inputs.A: has no input":           func() { p.Roles = map[string]ServiceRole{"db": {Inputs: map[string]string{"A": ""}}} },
		"scale.www: has no role":                    func() { p.Scale = map[string]int{"www": 1} },
		"scale.db: 0 or more":                       func() { p.Scale = map[string]int{"db": -1} },
		"scale.db: above max_vms (2)":               func() { p.Scale, template.Roles[0].MaxVMs = map[string]int{"db": 3}, new(2) },
		"scale.db: below min_vms (1)":               func() { p.Scale, template.Roles[0].MinVMs = map[string]int{"db": 0}, new(1) },
		"scale.db: virtual router":                  func() { p.Scale, template.Roles[0].Type = map[string]int{"db": 1}, VirtualRouter },
		"scale.web: policies":                       func() { p.Scale = map[string]int{"web": 3} },
		"timeouts.create: not a duration":           func() { p.Timeouts.Create = "20" },
		"lifecycle.ignore_changes[0]: no attribute": func() { p.Lifecycle.IgnoreChanges = []string{"labels"} },
		"import: on_change: redeploy cannot apply":  func() { p.Import, p.Lifecycle.OnChange = &ServiceImport{ID: "1"}, lifecycle.Redeploy },
		"networks.Public: 6.10 would mix this with the id": func() {
			template.Version, template.NetworksValues = V6, []map[string]object{{"Public": {"id": "1"}}}
			public(Network{TemplateID: "2"})
		},
		"inputs.DB_NAME: backslash at the end": func() { p.Inputs = map[string]string{"DB_NAME": `C:\`} },
		"inputs.DB_NAME: escaped quote": func() {
			template.Version, web.TemplateContents["A"] = V6, "$DB_NAME"
			p.Inputs = map[string]string{"DB_NAME": `a"b\`}
		},
	} {
		template, web = shop()
		p = &ServiceProps{}
		if err := p.ValidateFor(*template); err != nil {
			t.Fatal(err)
		}
		spoil()
		wantProblem(t, p.ValidateFor(*template), want)
	}

	wantProblem(t, ServiceProps{}.Validate(), "a service needs a template")
	wantProblem(t, ServiceProps{TemplateID: "1"}.Validate(), "version: is required")
	wantProblem(t, ServiceProps{TemplateID: "1", Version: V6, Roles: map[string]ServiceRole{"web": {}}}.Validate(), "roles: by position")
}

func TestPasswordInClearIsWarnedOf(t *testing.T) {
	template, web := shop()
	template.UserInputs["A"], template.UserInputs["B"] = "M|password", "M|password"
	p := ServiceProps{Inputs: map[string]string{"A": "hunter2", "B": secret.Variable("b")}}
	wantProblem(t, errors.Join(p.WarningsFor(*template)...), "inputs.A: make it a secret")

	web.UserInputs = map[string]string{"C": "M|password"}
	p.Inputs = map[string]string{"C": "hunter2"}
	wantProblem(t, errors.Join(p.WarningsFor(*template)...), "inputs.C: make it a secret")
}

func TestInputEscapedByHandIsWarnedOf(t *testing.T) {
	p := ServiceProps{TemplateID: "1", Version: V6, Inputs: map[string]string{"A": `say \"hi\"`, "B": `say "hi"`}}
	wantProblem(t, errors.Join(p.Warnings()...), "inputs.A: get this backslash too")
}

func TestRequestHasEveryValueInTheTemplatesOrder(t *testing.T) {
	template, web := shop()
	template.UserInputs = map[string]string{"GIVEN": "M|text|||no", "STORED": "M|text|||no", "DEFAULT": "M|list||a,b|b", "EMPTY": "O|text"}
	template.UserInputsValues = object{"GIVEN": "no", "STORED": 5}
	template.Networks["Own"] = "M|network|| |reserve_from:2:SIZE=4"
	template.NetworksValues = []map[string]object{{"Zone": {"template_id": 3, "extra": "A=1"}}}
	web.UserInputs = map[string]string{"GIVEN": "M|text|||no", "STORED": "M|text", "OWN": "M|text"}
	v, problems := ServiceProps{
		Inputs:   map[string]string{"GIVEN": "yes", "OWN": "no"},
		Networks: map[string]Network{"Zone": {TemplateID: "4"}},
		Roles:    map[string]ServiceRole{"web": {Cardinality: new(3), Inputs: map[string]string{"OWN": "yes", "EMPTY": "here"}}},
	}.valuesFor(*template)
	if problems != nil {
		t.Fatal(problems)
	}
	for version, key := range map[Version]string{V6: "custom_attrs_values", V7: "user_inputs_values"} {
		want := object{
			key: object{"GIVEN": "yes", "STORED": "5", "DEFAULT": "b", "EMPTY": ""},
			"networks_values": []any{
				object{"Zone": object{"template_id": "4", "extra": ""}},
				object{"Own": object{"reserve_from": "2", "extra": "SIZE=4"}},
				object{"Public": object{"id": "1"}},
			},
			"roles": []any{
				object{"name": "db", "cardinality": 1},
				object{"name": "web", "cardinality": 3, key: object{"GIVEN": "yes", "STORED": "5", "OWN": "yes", "EMPTY": "here"}},
			},
		}
		if diff := cmp.Diff(want, v.request(version)); diff != "" {
			t.Errorf("%s: %s", version, diff)
		}
	}
}

func TestFixedAddressIsWarnedOf(t *testing.T) {
	template, web := shop()
	web.TemplateContents["NIC"] = []any{object{"NETWORK_ID": "$Public", "IP": "10.0.1.5"}}
	wantProblem(t, errors.Join(ServiceProps{}.WarningsFor(*template)...), "role web has the fixed IP 10.0.1.5")

	for name, p := range map[string]ServiceProps{
		"overlap: false":       {Overlap: new(false)},
		"overlap: true":        {Overlap: new(true)},
		"a network of its own": {Networks: map[string]Network{"Public": {TemplateID: "2"}}},
	} {
		if warnings := p.WarningsFor(*template); warnings != nil {
			t.Errorf("%s: %v", name, warnings)
		}
	}
}

func TestScaleIsTheSizeAtTheStart(t *testing.T) {
	scale := map[string]int{"web": 5}
	for version, want := range map[Version]any{V6: nil, V7: []any{object{"name": "web", "cardinality": 5}}} {
		request := ServiceProps{TemplateID: "1", Version: version, Scale: scale}.source(nil, nil).request
		if diff := cmp.Diff(want, request["roles"]); diff != "" {
			t.Errorf("%s: %s", version, diff)
		}
	}
}
