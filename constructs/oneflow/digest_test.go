package oneflow

import (
	"slices"
	"testing"

	"github.com/standpat/standpat/constructs/secret"
	"github.com/standpat/standpat/internal/model/intent"
)

func digestOf(t *testing.T, template TemplateProps, service ServiceProps) string {
	t.Helper()
	if err := template.Validate(); err != nil {
		t.Fatal(err)
	}
	v, problems := service.valuesFor(template)
	if problems != nil {
		t.Fatal(problems)
	}
	recorded, _ := intent.NewContent(content(template.Body, v), true)
	return recorded.Digest()
}

// These values stand in users' Terraform addresses. If this test fails, the change would redeploy
// running services: mend the change, and never the values.
func TestDigestsArePinned(t *testing.T) {
	template, web := shop()
	pin := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("the digest is %s, and was released as %s", got, want)
		}
	}
	pin(digestOf(t, *template, ServiceProps{}), "80a80d711f6a")

	template.Description, template.ShutdownAction, template.ReadyStatusGate, template.AutomaticDeletion = "é <\b>", TerminateHard, true, true
	template.Extra = object{"notes": []any{nil, 0.25, false, object{"": -1}}}
	template.NetworksValues = []map[string]object{{"Own": {"reserve_from": 2, "extra": "SIZE=4"}}}
	web.UserInputs, web.Cooldown, web.TemplateID = map[string]string{"KEY": "M|password"}, new(0), "${TfToken[TOKEN.7]}"
	web.ElasticityPolicies[0].Period, web.ElasticityPolicies[0].PeriodNumber, web.ElasticityPolicies[0].MinAdjustStep = new(60), new(3), new(1)
	template.Roles = append(template.Roles, Role{Name: "gw", Type: VirtualRouter, TemplateID: "9", VMTemplateContents: "A=[B=1]"})
	pin(digestOf(t, *template, ServiceProps{
		Inputs: map[string]string{"KEY": "key-" + secret.Variable("key")},
		Roles:  map[string]ServiceRole{"db": {Cardinality: new(0)}},
	}), "537894d255ad")

	elsewhere := ServiceProps{TemplateID: "7", Version: V6, Inputs: map[string]string{"A": "1"}, Networks: map[string]Network{"P": {ID: "2"}}}
	recorded, _ := intent.NewContent(elsewhere.source(nil, nil).content, true)
	pin(recorded.Digest(), "e96bbacd44c5")
}

func TestDigestFollowsMeaning(t *testing.T) {
	var (
		template *TemplateProps
		web      *Role
		service  *ServiceProps
	)
	after := func(edit func()) string {
		template, web = shop()
		template.UserInputs["KEY"], template.Roles[0].TemplateID = "M|password", "${TfToken[TOKEN.1]}"
		service = &ServiceProps{Inputs: map[string]string{"KEY": secret.Variable("key")}}
		edit()
		return digestOf(t, *template, *service)
	}
	before := after(func() {})

	for name, edit := range map[string]func(){
		"the dialect":        func() { template.Version = V6 },
		"the order of roles": func() { slices.Reverse(template.Roles) },
		"names and access":   func() { template.Name, template.Group, service.Name, service.Permissions = "a", "b", "c", "640" },
		"a default":          func() { template.Roles[0].Cardinality, web.Type, service.Inputs["DB_NAME"] = new(1), VM, "shop" },
		"empty keys": func() {
			template.Extra, web.Extra, web.ScheduledPolicies[0].Extra = object{"on_hold": false}, object{"cooldown": nil}, object{"x": []any{}}
		},
		"the contents' form": func() { web.TemplateContents, web.VMTemplateContents = nil, "NIC=[NETWORK_ID=$Public]\nMEMORY=512" },
		"scale and overlap":  func() { service.Scale, service.Overlap = map[string]int{"db": 3}, new(false) },
		"a secret's name":    func() { service.Inputs["KEY"] = secret.Variable("other") },
		"a token's number":   func() { template.Roles[0].TemplateID = "${TfToken[TOKEN.25]}" },
	} {
		if after(edit) != before {
			t.Errorf("%s changes the digest", name)
		}
	}

	seen := map[string]string{before: "nothing"}
	for name, edit := range map[string]func(){
		"a VM template":       func() { web.TemplateID = "5" },
		"a cardinality":       func() { web.Cardinality = new(3) },
		"a service's own":     func() { service.Roles = map[string]ServiceRole{"web": {Cardinality: new(4)}} },
		"a parent":            func() { web.Parents = nil },
		"a zero":              func() { web.Cooldown = new(0) },
		"an empty attribute":  func() { web.TemplateContents["A"] = "" },
		"a policy":            func() { web.ElasticityPolicies[0].Expression = "CPU > 90" },
		"an extra key":        func() { template.Extra = object{"logo": "a.png"} },
		"an input":            func() { service.Inputs["DB_NAME"] = "eu" },
		"a secret, emptied":   func() { service.Inputs["KEY"] = "" },
		"text around secrets": func() { service.Inputs["KEY"] += "!" },
		"a role's input":      func() { service.Roles = map[string]ServiceRole{"db": {Inputs: map[string]string{"DB_NAME": "eu"}}} },
		"a network":           func() { service.Networks = map[string]Network{"Public": {TemplateID: "1"}} },
	} {
		sum := after(edit)
		if other, ok := seen[sum]; ok {
			t.Errorf("changing %s and changing %s give one digest", name, other)
		}
		seen[sum] = name
	}
}
