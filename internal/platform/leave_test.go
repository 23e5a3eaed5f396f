package platform

import (
	"slices"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func TestImportLeavesRulesOnlyIfNothingElseChanges(t *testing.T) {
	list := func(d *draft, leave []string, keys ...string) {
		d.intent.Policies["in"] = intent.Policy{Rules: keys, Leave: leave}
	}
	leave := these("id-off", "id-shared")
	for name, test := range map[string]struct {
		edit    func(d *draft, outside object)
		allowed bool
	}{
		"as adopt writes it": {func(*draft, object) {}, true},
		"not asked for":      {edit: func(d *draft, _ object) { list(d, leave[:1], "copy@1", "web@1") }},
		"not looked up":      {edit: func(_ *draft, outside object) { clear(outside) }},
		"enabled meanwhile":  {edit: func(_ *draft, outside object) { outside["id-off"].(object)["enabled"] = true }},
		"an unequal copy":    {edit: func(_ *draft, outside object) { outside["id-shared"].(object)["destination_port"] = "23" }},
		"another order":      {edit: func(d *draft, _ object) { list(d, leave, "web@1", "copy@1") }},
		"a new name":         {edit: func(d *draft, _ object) { d.find(address.TypePolicy, "in").update(object{"name": "x"}) }},
		"an edited rule":     {edit: func(d *draft, _ object) { d.find(address.TypeRule, "web@1").update(object{"action": "deny"}) }},
	} {
		d := newDraft()
		d.addRule("in", "copy@1", "deny", "22").create()
		d.addRule("in", "web@1", "allow", "80").importing()
		d.addPolicy("in", "off", "shared", "web@1")
		d.find(address.TypePolicy, "in").importing().update(object{"rules": unknown{}})
		list(d, leave, "copy@1", "web@1")
		outside := object{
			"id-off":    object{"id": "id-off", "action": "allow", "enabled": false},
			"id-shared": object{"id": "id-shared", "action": "deny", "protocol": "tcp", "enabled": true, "destination_port": "22"},
		}
		test.edit(d, outside)

		plan, err := tfplan.Read(d.json())
		if err != nil {
			t.Fatal(err)
		}
		plan.Answers = map[string]tfplan.Answer{"the rules added by hand": {Data: outside}}
		result, err := guard.Judge(plan, guard.Options{Rules: Rules()})
		if err != nil {
			t.Fatal(err)
		}
		if refused := slices.ContainsFunc(result.Blocking(), func(r guard.Refusal) bool { return r.Kind == guard.Adoption }); refused == test.allowed {
			t.Errorf("%s: the refusals are %+v", name, result.Blocking())
		}
	}
}
