package oneflow

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/secret"
)

// shop returns a valid template, and its role web.
func shop() (*TemplateProps, *Role) {
	template := &TemplateProps{Version: V7, Body: Body{
		Name:       "shop",
		Deployment: Straight,
		UserInputs: map[string]string{"DB_NAME": "M|text|Database| |shop"},
		Networks:   map[string]string{"Public": "M|network|Outside| |id:1"},
		Roles: []Role{
			{Name: "db", TemplateID: "0"},
			{
				Name: "web", TemplateID: "4", Parents: []string{"db"}, Cardinality: new(2), MinVMs: new(1), MaxVMs: new(6),
				TemplateContents:   object{"MEMORY": 512, "NIC": []any{object{"NETWORK_ID": "$Public"}}},
				ElasticityPolicies: []ElasticityPolicy{{Type: Change, Adjust: new(1), Expression: "CPU > 80"}},
				ScheduledPolicies:  []ScheduledPolicy{{Type: Cardinality, Adjust: new(2), Recurrence: "@daily"}},
			},
		},
	}}
	return template, &template.Roles[1]
}

func TestTemplateRefusals(t *testing.T) {
	var (
		p   *TemplateProps
		web *Role
	)
	router := func(nic object) Role {
		return Role{Name: "gw", Type: VirtualRouter, TemplateID: "1", Cardinality: new(2), TemplateContents: object{"NIC": nic}}
	}
	floating := object{"FLOATING_IP": "YES"}
	for want, spoil := range map[string]func(){
		"version: is required":                           func() { p.Version = "" },
		"version: is not supported":                      func() { p.Version = "6.8" },
		"name: for its /":                                func() { p.Name = "a/b" },
		"name: for its &":                                func() { p.Name, p.Lifecycle.IgnoreChanges = "a/b&c", []string{"name"} },
		"name: control character":                        func() { p.Name = "a\tb" },
		"name: 128 bytes":                                func() { p.Name = strings.Repeat("é", 65) },
		"description: ]]>":                               func() { p.Description = "a[b[0]]>1" },
		`deployment: did you mean "straight"`:            func() { p.Deployment = "strait" },
		"shutdown_action: not a choice":                  func() { p.ShutdownAction = "halt" },
		"on_hold: time out":                              func() { p.OnHold = true },
		"permissions: leading 0":                         func() { p.Permissions = "064" },
		"permissions: three digits":                      func() { p.Permissions = "680" },
		"user_inputs.a-b: cannot name an input":          func() { p.UserInputs["a-b"] = "O|text" },
		"user_inputs_values.A: single value":             func() { p.UserInputsValues = object{"A": []string{"a"}} },
		"networks_values[0]: for one network":            func() { p.NetworksValues = []map[string]object{{"A": nil, "B": nil}} },
		"networks_values[1].A: already has":              func() { p.NetworksValues = []map[string]object{{"A": nil}, {"A": nil}} },
		"extra.registration_time: discards":              func() { p.Extra = object{"registration_time": 1} },
		"extra.on_hold: knows the key":                   func() { p.Extra = object{"on_hold": true} },
		"extra.shutdown_action: knows the key":           func() { p.Extra = object{"shutdown_action": ""} },
		"extra.custom_attrs: 6.10 name":                  func() { p.Extra = object{"custom_attrs": object{}} },
		"serial: round a number":                         func() { p.Extra = object{"serial": int64(1) << 60} },
		"ratio: cannot be written as JSON":               func() { p.Extra = object{"ratio": math.NaN()} },
		"lifecycle: never redeployed":                    func() { p.Lifecycle.OnChange = lifecycle.Redeploy },
		"lifecycle.ignore_changes[0]: another body":      func() { p.Lifecycle.IgnoreChanges = []string{"template"} },
		"import.id: needs the ID":                        func() { p.Import = &TemplateImport{} },
		"roles[1].name: needs a name":                    func() { web.Name = "" },
		"roles[1].name: cannot name a role":              func() { web.Name = "web\nx" },
		"roles[2].name: another role":                    func() { p.Roles = append(p.Roles, *web) },
		"roles[1].type: not a choice":                    func() { web.Type = "VM" },
		"roles[1].template_id: needs a VM template":      func() { web.TemplateID = "" },
		"roles[1].template_id: not an ID":                func() { web.TemplateID = "-1" },
		"roles[1].template_id: cannot be a secret":       func() { web.TemplateID = secret.Variable("id") },
		"roles[1].on_hold: time out":                     func() { web.OnHold = true },
		`roles[1].parents[0]: did you mean "db"`:         func() { web.Parents = []string{"dbs"} },
		"roles[0].parents: (db -> web -> db)":            func() { p.Roles[0].Parents = []string{"web"} },
		"roles[1].parents: (web -> web)":                 func() { web.Parents = []string{"db", "web"} },
		"roles[1].cardinality: 0 or more":                func() { web.Cardinality = new(-1) },
		"roles[1].cardinality: is 1, which is below":     func() { web.Cardinality, web.MinVMs = nil, new(2) },
		"roles[1].cardinality: above max_vms":            func() { web.Cardinality = new(7) },
		"roles[1].min_vms: above max_vms":                func() { web.MinVMs = new(7) },
		"roles[1].cooldown: 0 or more":                   func() { web.Cooldown = new(-1) },
		"roles[1]: both min_vms and max_vms":             func() { web.MaxVMs = nil },
		"roles[1].elasticity_policies[0].type: required": func() { web.ElasticityPolicies[0].Type = "" },
		"roles[1].elasticity_policies[0].adjust":         func() { web.ElasticityPolicies[0].Adjust = nil },
		"roles[1].elasticity_policies[0].expression":     func() { web.ElasticityPolicies[0].Expression = "CPU" },
		"roles[1].elasticity_policies[0].period":         func() { web.ElasticityPolicies[0].Period = new(-1) },
		"roles[1].scheduled_policies[0].min_adjust_step": func() { web.ScheduledPolicies[0].MinAdjustStep = new(0) },
		"roles[1].scheduled_policies[0].recurrence":      func() { web.ScheduledPolicies[0].Recurrence = "* * * *" },
		"roles[1].scheduled_policies[0]: exactly one":    func() { web.ScheduledPolicies[0].StartTime = "10:00" },
		"roles[1].scheduled_policies[0].start_time": func() {
			web.ScheduledPolicies[0].StartTime, web.ScheduledPolicies[0].Recurrence = "soon", ""
		},
		"roles[1].template_contents.a b: cannot name":                       func() { web.TemplateContents["a b"] = 1 },
		"roles[1].template_contents.A: null":                                func() { web.TemplateContents["A"] = nil },
		"roles[1].template_contents.A: backslash":                           func() { web.TemplateContents["A"] = `C:\` },
		"roles[1].template_contents.A.B: nest":                              func() { web.TemplateContents["A"] = object{"B": object{"C": 1}} },
		"roles[1].template_contents.CONTEXT: one map":                       func() { web.TemplateContents["CONTEXT"] = []object{{"A": 1}} },
		`roles[1].template_contents.NIC[0].NETWORK_ID: "Public"`:            func() { p.Networks = nil },
		"roles[1].vm_template_contents: keep one":                           func() { web.VMTemplateContents = "A = 1" },
		"roles[0].vm_template_contents: line 1":                             func() { p.Roles[0].VMTemplateContents = "A" },
		"roles[1].cardinality: floating IP":                                 func() { *web = router(object{"NETWORK_ID": 1}) },
		"roles[1].type: no virtual-router roles":                            func() { *web, p.Version = router(floating), V6 },
		"roles[1].scheduled_policies: ignores":                              func() { *web = router(floating); web.ScheduledPolicies = []ScheduledPolicy{{}} },
		"name: adding name to lifecycle.ignore_changes":                     func() { p.Name = "Shop: EU" },
		`networks_values[0].A.idd: did you mean "id"`:                       func() { p.NetworksValues = []map[string]object{{"A": {"idd": 1, "note": ""}}} },
		"networks_values[0].A.extra: single value":                          func() { p.NetworksValues = []map[string]object{{"A": {"extra": object{"SIZE": 1}}}} },
		`roles[1].template_contents.nic_alias.network_id: no network "Lan"`: func() { web.TemplateContents["nic_alias"] = object{"network_id": "$Lan"} },
		"roles[1].template_contents.NIC.NETWORK_ID: reads $Public-2 as $Public": func() {
			p.Networks["Public-2"], web.TemplateContents["NIC"] = "M|network", object{"NETWORK_ID": "$Public-2"}
		},
	} {
		p, web = shop()
		if err := p.Validate(); err != nil {
			t.Fatal(err)
		}
		spoil()
		wantProblem(t, p.Validate(), want)
	}
}

func TestPlaceholderWarnings(t *testing.T) {
	for _, test := range []struct {
		version  Version
		contents object
		want     string
	}{
		{V7, object{"A": "${db.name}", "B": "${TfToken[TOKEN.1]}", "CONTEXT": object{"C": "$DB_NAME"}}, ""},
		{V6, object{"A": "$DB_NAME", "CONTEXT": object{"C": "two\nlines"}}, ""},
		{V6, object{"A": "cd ${HOME}"}, "roles[1].template_contents.A: not among this role's parents"},
		{V6, object{"A": "$Public $Public2"}, "roles[1].template_contents.A: start of $Public2"},
		{V7, object{"A": "$DB_NAME"}, "roles[1].template_contents.A: only under CONTEXT"},
		{V7, object{"DB_NAME": "$DB_NAME"}, ""},
		{V7, object{"DB_NAME": "db-$DB_NAME"}, "roles[1].template_contents.DB_NAME: only under CONTEXT"},
		{V7, object{"DISK": []object{{"DB_NAME": "$DB_NAME"}}}, "roles[1].template_contents.DISK[0].DB_NAME: write the value itself"},
		{V7, object{"NIC_ALIAS": object{"NETWORK_ID": "$Public"}}, "roles[1].template_contents.NIC_ALIAS.NETWORK_ID: only as the NETWORK_ID of a NIC"},
		{V6, object{"NIC_ALIAS": object{"NETWORK_ID": "$Public"}}, ""},
		{V7, object{"CONTEXT": object{"C": "two\nlines"}}, "roles[1].template_contents.CONTEXT.C: comma"},
	} {
		p, web := shop()
		p.Version, web.TemplateContents = test.version, test.contents
		if got := errors.Join(p.Warnings()...); test.want != "" || got != nil {
			wantProblem(t, got, test.want)
		}
	}
}

// The template is shaped like those of the marketplace: 7.x's inputs, 6.10's contents, and no VM template.
func TestPublishedTemplateTakesTemplateIDs(t *testing.T) {
	body, version, err := ParseBody([]byte(`{"user_inputs": {"CNI": "O|text|Plugin"},
		"roles": [{"name": "master", "vm_template_contents": "CNI = \"$CNI\"\n"}, {"name": "worker", "vm_template": 1}]}`))
	if err != nil || version != V6 {
		t.Fatal(version, err)
	}
	p := TemplateProps{Version: V7, Body: body}
	wantProblem(t, p.Validate(), "roles[0].template_id: template_ids")
	p.TemplateIDs = map[string]string{"master": "five"}
	wantProblem(t, p.Validate(), "template_ids.master: not an ID")
	p.TemplateIDs = map[string]string{"master": "5", "workers": "6"}
	wantProblem(t, p.Validate(), `template_ids.workers: did you mean "worker"`)

	p.TemplateIDs = map[string]string{"master": "5", "worker": "6"}
	sent, err := p.JSON()
	if err != nil || !regexp.MustCompile(`"template_id":5.*"template_id":6`).Match(sent) || p.Warnings() != nil {
		t.Errorf("sent %s, with the error %v and the warnings %v", sent, err, p.Warnings())
	}
	if body.Roles[1].TemplateID != "1" {
		t.Error("the caller's body was changed")
	}
}

func TestTemplateWarnings(t *testing.T) {
	var (
		p   *TemplateProps
		web *Role
	)
	for want, spoil := range map[string]func(){
		`extra.Deployment: did you mean "deployment"`:            func() { p.Extra = object{"Deployment": "straight", "user_inputs_metadata": 1, "logo": 1} },
		`roles[1].extra.parent: did you mean "parents"`:          func() { web.Extra = object{"parent": "db", "time": 1, "min_vms": nil} },
		`roles[1].elasticity_policies[0].extra.peroid: "period"`: func() { web.ElasticityPolicies[0].Extra = object{"peroid": 1} },
		`roles[1].scheduled_policies[0].extra.adjusts: "adjust"`: func() { web.ScheduledPolicies[0].Extra = object{"adjusts": 1, "cooldown": 1} },
		"roles[1].cooldown: ignores":                             func() { *web = Role{Name: "gw", Type: VirtualRouter, TemplateID: "1", Cooldown: new(60)} },
		"user_inputs_values.KEY: make it a secret":               func() { p.UserInputs["KEY"], p.UserInputsValues = "M|password", object{"KEY": 1234} },
		"roles[1].user_inputs_values.KEY: make it a secret":      func() { p.UserInputs["KEY"], web.UserInputsValues = "M|password", object{"KEY": "a"} },
	} {
		p, web = shop()
		spoil()
		if err := p.Validate(); err != nil {
			t.Error(err)
		}
		wantProblem(t, errors.Join(p.Warnings()...), want)
	}
}
