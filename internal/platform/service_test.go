package platform

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

func body(inner string) string { return `{"TEMPLATE":{"BODY":{` + inner + `}}}` }

func (d *draft) addService(key string) *change {
	name, _ := address.CutDigest(key)
	return d.add(address.TypeService, "shop", key, object{
		"id": "id-" + key, "name": name, "extra_template": `{"standpat_digest":"aaaa"}`,
		"state": 2, "roles": []any{object{"name": "web", "nodes": []any{7, 8, 9}}},
	})
}

func (c *change) inState(state any) *change {
	c.before["state"] = state
	return c
}

// content returns what a service with one role is started from.
func content(cardinality int, memory string) intent.Content {
	return intent.Content{"roles": object{"web": object{"name": "web", "cardinality": cardinality, "template_contents": object{"MEMORY": memory}}}}
}

// startedFrom gives a service the request of today's release, or without a record that of the first.
func (c *change) startedFrom(started intent.Content, record *intent.ServiceRecord) *change {
	request := object{intent.DigestKey: started.Digest(), "roles": []any{started["roles"].(object)["web"]}}
	if record != nil {
		record.Content = started
		request[intent.RecordKey] = record.String()
	}
	text, _ := json.Marshal(request)
	c.before["extra_template"] = string(text)
	return c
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
		wanted := d.intent.Services["shop"]
		name, _ := address.CutDigest(to)
		_, wanted.Suffix, _ = strings.Cut(name, "-")
		d.intent.Services["shop"] = wanted
		return d.addService(to).create()
	}
	want := func(d *draft, digest string, onChange bool) {
		d.intent.Services["shop"] = intent.Service{Name: "shop", Digest: digest, RedeployOnChange: onChange}
	}
	retry := func(d *draft, state int) {
		live(d).drop("delete")
		d.intent.Services["shop"] = intent.Service{Suffix: "r2"}
		d.addService("shop-r2").inState(state).replace(nil).taint()
	}
	from := func(d *draft, wanted intent.Content, scale ...int) {
		service := intent.Service{Name: "shop", Content: wanted, Digest: wanted.Digest()}
		for _, size := range scale {
			service.Scale = map[string]int{"web": size}
		}
		d.intent.Services["shop"] = service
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
		{name: "retry", edit: func(d *draft) { retry(d, 7) }, does: these("redeploy service/shop"), says: "tried again"},
		{name: "retry of one that half runs", edit: func(d *draft) { retry(d, 4) }, does: these("redeploy service/shop"), says: "tried again"},
		{name: "retry of one that came up", edit: func(d *draft) { retry(d, 2) }, refused: these("replace service/shop"), says: "terraform untaint"},
		{name: "tainted, and the only copy", edit: func(d *draft) { live(d).inState(4).replace(nil).taint() }, refused: these("replace service/shop")},
		{name: "tainted, in a state not known", edit: func(d *draft) { live(d).inState(nil).replace(nil).taint() }, refused: these("replace service/shop")},
		{name: "tainted, and bumped", edit: func(d *draft) { live(d).taint(); rekey(d, "shop", "shop-r2") }, does: these("redeploy service/shop")},
		{
			name:    "bump taken back to a copy that is down",
			edit:    func(d *draft) { live(d).inState(9); d.addService("shop-r2").drop("delete").taint() },
			refused: these("delete service/shop"),
		},
		{name: "a new key, with no record", edit: func(d *draft) { rekey(d, "store", "shop") }, refused: these("replace service/shop"), says: "state mv"},
		{
			name: "a shorter key, by the record",
			edit: func(d *draft) {
				live(d).startedFrom(content(3, "1"), &intent.ServiceRecord{})
				rekey(d, "shop-eu", "shop")
			},
			refused: these("replace service/shop"),
		},
		{name: "an old commit", edit: func(d *draft) { rekey(d, "shop-r3", "shop-r2") }, does: these("redeploy service/shop"), says: "goes back (r3 to r2)"},
		{name: "an old commit, protected", edit: func(d *draft) { d.intent.Protect = true; rekey(d, "shop-r3", "shop") }, refused: these("suffix-goes-back service/shop")},

		{name: "down", edit: func(d *draft) { live(d).inState(9) }, does: these(), says: "Down:true"},
		{name: "in its cooldown", edit: func(d *draft) { live(d).inState(10) }, does: these(), says: "Down:false"},
		{name: "scaled down", edit: func(d *draft) { from(d, content(3, "1"), 1) }, does: these("update service/shop"), says: "VM 7 and VM 8."},
		{name: "scaled as it is adopted", edit: func(d *draft) { from(d, content(3, "1"), 1); live(d).importing() }, refused: these("adoption service/shop")},
		{
			name: "a new cardinality, with no record",
			edit: func(d *draft) { live(d).startedFrom(content(2, "1"), nil); from(d, content(3, "1")) },
			says: "scale: {web: 3}",
		},
		{
			name: "and its advice followed",
			edit: func(d *draft) { live(d).startedFrom(content(2, "1"), nil); from(d, content(3, "1"), 3) },
			says: "Live:revision " + content(3, "1").Digest()[:8],
		},
		{
			name: "more than that, with no record",
			edit: func(d *draft) { live(d).startedFrom(content(2, "1"), nil); from(d, content(3, "2"), 3) },
			says: "State:held Why:an earlier standpat",
		},
		{
			name: "more than that, by the record",
			edit: func(d *draft) {
				live(d).startedFrom(content(3, "1"), &intent.ServiceRecord{})
				from(d, content(3, "2"))
			},
			says: "Changes:[{Attribute:roles.web.template_contents.MEMORY Before:1 After:2}] Advice:}",
		},

		{name: "template whose create failed", edit: func(d *draft) { template(d).replace(nil).taint() }, does: these("redeploy template/t"), says: "failed create"},
		{name: "bump taken back", edit: func(d *draft) { d.addService("shop-r2").inState(7).drop("delete").taint() }, does: these("update service/shop"), says: "failed deployment"},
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
			name: "import that follows a bump",
			edit: func(d *draft) {
				live(d).drop("delete")
				d.intent.Services["shop"] = intent.Service{Suffix: "r2"}
				d.addService("shop-r2").importing().before["id"] = "id-shop"
			},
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

func TestTemplateShowsWhatDiffers(t *testing.T) {
	const six = `"name":"t","deployment":"none","description":"","roles":[{"name":"web","cardinality":1,"vm_template":4,"vm_template_contents":"%s"}]`
	const seven = `"name":"t","deployment":"none","description":"","roles":[{"name":"web","cardinality":1,"type":"vm","template_id":4,"template_contents":{"CPU":"%s"}}]`
	long := strings.Repeat(`NIC = [ NETWORK_ID = 1 ]\n`, 20)
	edit := func(before, after string) func(*draft) {
		return func(d *draft) {
			template := d.find(address.TypeTemplate, "t")
			template.before["template"] = body(before)
			template.update(object{"template": body(after)})
		}
	}
	runStories(t, services, []story{
		{
			name: "a line in the middle",
			edit: edit(fmt.Sprintf(six, long+`CPU = 1\n`+long), fmt.Sprintf(six, long+`CPU = 2\n`+long)),
			says: "Changes:[{Attribute:roles[0].vm_template_contents, line 21 Before:CPU = 1 After:CPU = 2}]",
		},
		{
			name: "a line beside a password",
			edit: edit(fmt.Sprintf(six, `CPU = 1\nPASSWORD = hunter2`), fmt.Sprintf(six, `CPU = 2\nPASSWORD = hunter3`)),
			says: "CPU Before:1 After:2} {Attribute:roles[0].template_contents.PASSWORD Before:(hidden) After:(hidden)}]",
		},
		{
			name: "a body that the plan marks as sensitive",
			edit: func(d *draft) {
				template := d.find(address.TypeTemplate, "t")
				template.before["template"] = body(fmt.Sprintf(six, "LOGIN = hunter2"))
				template.update(object{"template": sensitive{body(fmt.Sprintf(seven, "hunter3"))}})
			},
			says: "Changes:[{Attribute:body Before:(hidden) After:(hidden)}]",
		},
		{name: "the dialect", edit: edit(fmt.Sprintf(six, "CPU = 1"), fmt.Sprintf(seven, "1")), says: "Only the dialect of its body changes, from OpenNebula 6.10 to 7.0."},
		{
			name: "the dialect and more",
			edit: edit(fmt.Sprintf(six, "CPU = 1"), fmt.Sprintf(seven, "2")),
			says: "Changes:[{Attribute:roles[0].template_contents.CPU Before:1 After:2}]",
		},
	})
}
