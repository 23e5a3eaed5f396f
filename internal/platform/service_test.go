package platform

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

func body(inner string) string { return `{"TEMPLATE":{"BODY":{` + inner + `}}}` }

func (d *draft) addService(key string) *change {
	name, _ := address.CutDigest(key)
	return d.add(address.TypeService, "shop", key, object{"id": "id-" + key, "name": name, "extra_template": `{"standpat_digest":"aaaa"}`})
}

func services() *draft {
	d := newDraft()
	d.intent.Templates["t"] = intent.Template{}
	d.intent.Services["shop"] = intent.Service{Name: "shop", Digest: "aaaa"}
	d.add(address.TypeTemplate, "t", "", object{"id": "0", "template": body(`"registration_time":1,"roles":[{"cardinality":1}]`)})
	d.addService("shop")
	d.add(address.TypeData, "service_shop", "", object{"id": "x"})
	return d
}

func TestService(t *testing.T) {
	live := func(d *draft) *change { return d.find(address.TypeService, "shop") }
	rekey := func(d *draft, from, to string) *change {
		live(d).drop("delete").key = from
		return d.addService(to).create()
	}
	want := func(d *draft, digest string, onChange bool) {
		d.intent.Services["shop"] = intent.Service{Name: "shop", Digest: digest, RedeployOnChange: onChange}
	}
	template := func(d *draft) *change { return d.find(address.TypeTemplate, "t") }
	runStories(t, services, []story{
		{name: "nothing", edit: func(*draft) {}, does: these(), says: "State:current"},
		{name: "held", edit: func(d *draft) { want(d, "bbbb", false) }, does: these(), says: "State:held"},
		{name: "with a secret", edit: func(d *draft) { d.intent.Services["shop"] = intent.Service{Digest: "aaaa", PartialDigest: true} }, says: "would not show"},
		{name: "adopted", edit: func(d *draft) { live(d).before["extra_template"] = nil }, says: "State:unknown"},
		{name: "bump", edit: func(d *draft) { want(d, "bbbb", false); rekey(d, "shop", "shop-r2") }, does: these("redeploy service/shop"), says: "State:pending"},
		{name: "on_change", edit: func(d *draft) { want(d, "bbbb", true); rekey(d, "shop@aaaa", "shop@bbbb") }, does: these("redeploy service/shop")},
		{name: "on_change switched on", edit: func(d *draft) { want(d, "bbbb", true); rekey(d, "shop", "shop@bbbb") }, refused: these("replace service/shop")},
		{name: "on_change switched off", edit: func(d *draft) { rekey(d, "shop@aaaa", "shop") }, refused: these("replace service/shop")},
		{name: "switched with a bump", edit: func(d *draft) { want(d, "aaaa", true); rekey(d, "shop", "shop-r2@aaaa") }},
		{name: "-replace", edit: func(d *draft) { live(d).replace(nil).more["action_reason"] = "replace_by_request" }, refused: these("replace service/shop"), says: "-replace"},
		{name: "retry", edit: func(d *draft) { live(d).drop("delete"); d.addService("shop-r2").replace(nil).taint() }, does: these("redeploy service/shop"), says: "tried again"},
		{name: "template whose create failed", edit: func(d *draft) { template(d).replace(nil).taint() }, does: these("redeploy template/t"), says: "failed create"},
		{name: "bump taken back", edit: func(d *draft) { d.addService("shop-r2").drop("delete").taint() }, does: these("update service/shop"), says: "failed deployment"},
		{name: "old one left over", edit: func(d *draft) { d.addService("shop-r0").drop("delete") }, says: "left over"},
		{
			name:    "bump taken back too late",
			edit:    func(d *draft) { live(d).before["state"] = 6; d.addService("shop-r2").drop("delete") },
			refused: these("delete service/shop"),
			says:    "nothing running",
		},
		{name: "deposed", edit: func(d *draft) { d.addService("shop").drop("delete").more["deposed"] = "1f" }, says: "left over"},
		{name: "old one forgotten", edit: func(d *draft) { d.addService("shop-r0").drop("forget") }, refused: these("forget service/shop")},
		{
			name:    "import that follows a bump",
			edit:    func(d *draft) { live(d).drop("delete"); d.addService("shop-r2").importing().before["id"] = "id-shop" },
			refused: these("import-and-delete service/shop", "adoption service/shop"),
		},
		{name: "deleted", edit: func(d *draft) { clear(d.intent.Services); live(d).drop("delete") }, refused: these("delete service/shop")},
		{name: "retired", edit: func(d *draft) { clear(d.intent.Services); live(d).drop("delete"); d.retire(address.Service, "shop") }, does: these("delete service/shop")},
		{
			name: "template edited",
			edit: func(d *draft) { template(d).update(object{"template": body(`"roles":[{"cardinality":2}]`)}) },
			says: "Changes:[{Attribute:roles[0].cardinality Before:1 After:2}]",
		},
		{name: "template replaced", edit: func(d *draft) { template(d).replace(nil) }, refused: these("replace template/t")},
		{name: "template deleted", edit: func(d *draft) { clear(d.intent.Templates); template(d).drop("delete") }, refused: these("delete template/t")},
	})
}

// The plans were made by the real provider against a real OneFlow, from plain HCL.
func TestPlansOfRealOneFlow(t *testing.T) {
	for file, want := range map[string][]string{
		"1-create.json":              nil,
		"2-steady.json":              nil,
		"3-template-edit.json":       nil,
		"4-redeploy-that-fails.json": {"delete"},
		"5-retry.json":               {"delete", "replace"},
	} {
		plan, err := os.ReadFile(filepath.Join("../../../shared/data/oneflow/plans", file))
		if err != nil {
			t.Skipf("the recorded plans are not beside the checkout: %v", err)
		}
		result, err := judge(plan, guard.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var kinds []string
		for _, refusal := range result.Refusals {
			kinds = append(kinds, refusal.Kind.Name)
		}
		same(t, file, kinds, want)
	}
}
