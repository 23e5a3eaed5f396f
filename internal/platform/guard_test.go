package platform

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func TestWhatIsNoPlanIsAnError(t *testing.T) {
	whole := string(firewalls().json())
	for input, want := range map[string]string{
		"":                      "empty",
		" \n":                   "empty",
		"{}":                    "not a plan",
		"null":                  "not a plan",
		"[]":                    "not a plan",
		"Terraform will perfor": "not JSON",
		"PK\x03\x04":            "binary plan",
		whole[:len(whole)/2]:    "cut short",
		whole + whole:           "more follows",
		whole + "}":             "more follows",

		`{"format_version":"1.0"}`:                                                                     "not a plan",
		`{"format_version":"1.0","values":{}}`:                                                         "a state",
		`{"version":4,"lineage":"x","resources":[]}`:                                                   "a state",
		`{"format_version":"1.0","provider_schemas":{}}`:                                               "not a plan",
		`{"resource_changes":[]}`:                                                                      "not a plan",
		`{"format_version":"1.2","planned_values":{},"resource_changes":{}}`:                           "wrong type",
		`{"format_version":"1.2","resource_changes":[null]}`:                                           "lacks",
		`{"format_version":"1.2","resource_changes":[{"address":"a.b"}]}`:                              "lacks",
		strings.Replace(whole, `{\"version\":1`, `{\"version\":9`, 1):                                  "version 9",
		strings.Replace(whole, `{\"version\":1`, `\"version\":1`, 1):                                   intent.Variable,
		`{"format_version":"1.2","planned_values":{"root_module":{"resources":[{"mode":"managed"}]}}}`: "no resource_changes",
	} {
		if _, err := judge([]byte(input), guard.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want an error with %q", input, err, want)
		}
	}
	if _, err := judge([]byte("\ufeff"+whole+"\r\n"), guard.Options{}); err != nil {
		t.Errorf("a byte order mark: %v", err)
	}
	powerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(whole))
	if _, err := judge(powerShell, guard.Options{}); err != nil {
		t.Errorf("UTF-16, as PowerShell saves it: %v", err)
	}
}

func TestWholePlan(t *testing.T) {
	destroy := func(d *draft) {
		d.changes = d.parts("a")
		for _, c := range d.changes {
			delete(c.drop("delete").more, "action_reason")
		}
	}
	runStories(t, firewalls, []story{
		{name: "errored", edit: func(d *draft) { d.top["errored"] = true }, refused: these("errored")},
		{name: "incomplete", edit: func(d *draft) { d.top["complete"] = false }, refused: these("partial")},
		{name: "deferred", edit: func(d *draft) { d.top["deferred_changes"] = []any{object{}} }, refused: these("partial")},
		{name: "targeted in OpenTofu", edit: func(d *draft) { d.changes = d.parts("a") }, refused: these("partial"), does: these("unknown firewall/b", "unknown firewall/c")},
		{name: "refresh only", edit: func(d *draft) { d.changes = nil }, says: "-refresh-only"},
		{name: "newer format", edit: func(d *draft) { d.top["format_version"] = "1.3" }, refused: these("newer-format")},
		{name: "other format", edit: func(d *draft) { d.top["format_version"], d.top["resource_changes"] = "2.0", 7 }, refused: these("unknown-format")},
		{name: "unknown action", edit: func(d *draft) { d.vm("a").actions = "forget,create" }, refused: these("unknown-action firewall/a"), does: these("unknown firewall/a")},
		{name: "unknown action elsewhere", edit: func(d *draft) { d.add("other", "x", "", object{}).actions = "melt" }, refused: these("unknown-action other.x")},
		{name: "invoked action", edit: func(d *draft) { d.top["action_invocations"] = []any{object{"address": "action.x.y"}} }, refused: these("unknown-action")},
		{name: "other types", edit: func(d *draft) { d.add("other", "x", "", object{}).drop("delete") }, says: "Others:[{Address:other.x Action:delete}]"},
		{
			name: "a read is no change",
			edit: func(d *draft) {
				read := d.add("google_compute_image", "x", "", object{})
				read.actions, read.more["mode"], read.before = "read", "data", nil
			},
			says: "Changes:false",
		},
		{name: "an output is a change", edit: func(d *draft) { d.top["output_changes"] = object{"x": object{"actions": these("create")}} }, says: "Changes:true"},
		{name: "destroy plan", edit: destroy, refused: these("delete firewall/a"), says: "standpat destroy"},
		{name: "destroy as asked", edit: func(d *draft) { destroy(d); d.options.Destroy = true }, does: these("delete firewall/a")},
	})
}

func onlyID(t *testing.T, edit func(*draft)) string {
	t.Helper()
	d := firewalls()
	edit(d)
	refusals := d.judge(t).Refusals
	if len(refusals) != 1 {
		t.Fatalf("got %+v, want one refusal", refusals)
	}
	return refusals[0].ID
}

// IDs stand in users' configs. If this fails, every accept entry has just stopped working.
func TestIDsNeverChange(t *testing.T) {
	var got []string
	for _, d := range []*draft{everyFirewallFinding(), everyPolicyFinding()} {
		for _, refusal := range d.judge(t).Refusals {
			got = append(got, fmt.Sprint(refusal.Kind.Name, " ", refusal.ID))
		}
	}
	same(t, "IDs", got, these(
		"address 68331cc6d2eb",
		"detach 18fde44aef6b",
		"forget 23cf77e73fcd",
		"instance-group c3395d6df3a0",
		"invalid-setting a313e885a2ff", "outside-rule 5604875fd427",
		"partial 510741d63179",
		"public-ip b3509cd8edbf",
		"reorder 7cedeb867512",
		"replace b728334610e2",
		"restart 6007af3ded65",
	))
}

func everyFirewallFinding() *draft {
	d := firewalls()
	d.top["complete"] = false
	d.rebuild("a", object{"zone": "d"})
	d.find(address.TypeIP, "a_0_private").drop("delete")
	d.find(address.TypeInstanceGroup, "a").drop("delete")
	d.vm("c").update(object{"machine_type": "large", "network_interface": nic("untrust", nil)})
	d.remove("b", "forget")
	return d
}

func everyPolicyFinding() *draft {
	d := policies()
	d.reorder("in", "web@80", "web@443", "low@1", "db@1").before["rules"] = ids(these("x", "low@1", "web@80", "web@443", "db@1"))
	d.find(address.TypeGroup, "g").update(object{"egress_firewall_policy_id": nil}).before["ports"] = nil
	return d
}

func TestAnIDCoversOneFinding(t *testing.T) {
	move := func(d *draft) *change { return d.rebuild("a", object{"zone": "d"}) }
	id := onlyID(t, func(d *draft) { move(d) })
	for name, edit := range map[string]func(*draft){
		"a change to another firewall": func(d *draft) { move(d); d.bump("c") },
		"another secret":               func(d *draft) { move(d).after["metadata"] = object{"authcodes": "other"} },
		"another Terraform":            func(d *draft) { move(d); d.top["terraform_version"], d.top["timestamp"] = "9", "later" },
	} {
		if onlyID(t, edit) != id {
			t.Errorf("%s changes the ID", name)
		}
	}
	for name, edit := range map[string]func(*draft){
		"another zone":     func(d *draft) { d.rebuild("a", object{"zone": "e"}) },
		"another cause":    func(d *draft) { d.rebuild("a", object{"zone": "d", "project": "q"}) },
		"another image":    func(d *draft) { move(d).after["boot_disk"] = disk(newImage) },
		"another firewall": func(d *draft) { d.rebuild("b", object{"zone": "d"}) },
		"the next VM":      func(d *draft) { move(d).before["instance_id"] = "2a" },
		"another stack":    func(d *draft) { move(d); d.intent.Name = "prod" },
	} {
		if onlyID(t, edit) == id {
			t.Errorf("%s has the same ID", name)
		}
	}

	d := firewalls()
	move(d)
	d.intent.Accept[id] = "the zone closes"
	if result := d.judge(t); result.Refused() || result.Refusals[0].Reason != "the zone closes" {
		t.Errorf("the stack accepts it, yet: %+v", result.Refusals)
	}
}

func TestSecretsReachNeitherResultNorID(t *testing.T) {
	for name, hide := range map[string]func(secret string) (before, after object){
		"marked": func(s string) (_, _ object) { return nil, object{"description": sensitive{s}} },
		"marked now": func(s string) (_, _ object) {
			return object{"description": s}, object{"description": sensitive{"other"}}
		},
		"marked before": func(s string) (_, _ object) {
			return object{"description": sensitive{"other"}}, object{"description": s}
		},
		"in a list":    func(s string) (_, _ object) { return nil, object{"tags": []any{"x", sensitive{s}}} },
		"a map's key":  func(s string) (_, _ object) { return nil, object{"metadata": sensitive{object{s: "x"}}} },
		"a secret key": func(s string) (_, _ object) { return object{"metadata": object{"VM-Auth-Key": s}}, nil },
		"a copy": func(s string) (_, _ object) {
			return nil, object{"metadata": object{"authcodes": s}, "description": "has " + s}
		},
		"a script": func(s string) (_, _ object) { return nil, object{"metadata_startup_script": s} },
		"a file": func(s string) (_, _ object) {
			return nil, object{"metadata": object{"init-cfg": "type=dhcp\nvm-auth-key=" + s}}
		},
		"a password": func(s string) (_, _ object) { return nil, object{"metadata": object{"DB_PASSWORD": s}} },
		"what restarts": func(s string) (_, _ object) {
			return nil, object{"service_account": []any{object{"email": sensitive{s}}}}
		},
		"a whole secret": func(s string) (_, _ object) {
			return nil, object{"service_account": sensitive{[]any{object{"email": s}}}}
		},
	} {
		for _, action := range []func(*change, object) *change{(*change).update, (*change).replace} {
			judged := func(secret string) string {
				d := firewalls()
				d.top["complete"] = false // whose ID covers every change
				before, after := hide(secret)
				vm := action(d.vm("a"), after)
				for attribute, value := range before {
					vm.before[attribute] = value
				}
				return fmt.Sprintf("%+v", *d.judge(t))
			}
			if one, other := judged("hunter2"), judged("swordfish"); one != other {
				t.Errorf("%s: the result depends on the secret:\n%s\n%s", name, one, other)
			}
		}
	}
}

func TestASensitiveVariableIsHiddenWhereverItLands(t *testing.T) {
	d := firewalls()
	d.intent = nil
	d.top["variables"] = object{"key": object{"value": "hunter2"}}
	d.top["configuration"] = object{"root_module": object{"variables": object{"key": object{"sensitive": true}}}}
	d.vm("a").update(object{"description": "key hunter2"})
	if all := fmt.Sprintf("%+v", *d.judge(t)); strings.Contains(all, "hunter2") || !strings.Contains(all, tfplan.Hidden) {
		t.Error(all)
	}
}

func TestAnyMixOfActionsIsJudged(t *testing.T) {
	for _, deployed := range []func() *draft{firewalls, services, policies} {
		for i := range deployed().changes {
			for _, actions := range these("create", "update", "delete", "forget", "delete,create", "create,delete", "melt", "") {
				for _, plain := range []bool{false, true} {
					d := deployed()
					if plain {
						d.intent = nil
					}
					c := d.changes[i]
					c.actions, c.before, c.after = actions, nil, nil
					if actions == "" {
						d.changes = slices.Delete(d.changes, i, i+1)
					}
					lost := strings.Contains(actions, "delete") || actions == "forget" || actions == "melt"
					if !d.judge(t).Refused() && lost && c.resourceType != address.TypeData && (plain || c.resourceType != address.TypeRule) {
						t.Errorf("%s of %s passes", actions, c.address())
					}
				}
			}
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, d := range []*draft{everyFirewallFinding(), everyPolicyFinding(), services()} {
		f.Add(d.json())
	}
	f.Fuzz(func(t *testing.T, plan []byte) {
		if result, err := judge(plan, guard.Options{}); (result == nil) == (err == nil) {
			t.Errorf("got %v and %v", result, err)
		}
	})
}
