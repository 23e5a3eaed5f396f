package rollout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

func TestAllows(t *testing.T) {
	const (
		update = `{"actions": ["update"], "before": {"id": "p", "rules": ["a"], "name": "x", "status": "ACTIVE"},
			"after": {"id": "p", "name": "x", "status": "ACTIVE"}, "after_unknown": {"rules": true}}`
		replace = `{"actions": ["delete", "create"], "before": {"id": "vm", "cpu": "old"},
			"after": {"name": "r2", "nics": [{"subnet": "s"}], "labels": {"a": "1"}}, "after_unknown": {"id": true, "nics": [{"ip": true}]}}`
	)
	for _, test := range []struct {
		name, approved, old, new string
		want                     bool
	}{
		{"the same update", update, "", "", true},
		{"drift in what is not written", update, "ACTIVE", "PENDING_UPDATE", true},
		{"a rule added by hand", update, `["a"]`, `["by-hand", "a"]`, false},
		{"a further attribute", update, `"name": "x", "status": "ACTIVE"},` + "\n", `"name": "edited", "status": "ACTIVE"},`, false},
		{"another action", update, `"update"`, `"delete", "create"`, false},
		{"an import as well", update, `"before"`, `"importing": {"id": "p"}, "before"`, false},
		{"a value that has become known", replace, `{"subnet": "s"}`, `{"subnet": "s", "ip": "10.0.0.2"}`, true},
		{"drift in what is deleted anyway", replace, `"old"`, `"migrated"`, true},
		{"another object at the address", replace, `"vm"`, `"other"`, false},
		{"another value", replace, `"r2"`, `"r3"`, false},
		{"another nested value", replace, `"subnet": "s"`, `"subnet": "t"`, false},
		{"a further item", replace, `{"subnet": "s"}`, `{"subnet": "s"}, {"subnet": "t"}`, false},
		{"a key less", replace, `{"a": "1"}`, `{}`, false},
	} {
		var approved, change tfjson.Change
		if err := cmp.Or(
			json.Unmarshal([]byte(test.approved), &approved),
			json.Unmarshal([]byte(strings.ReplaceAll(test.approved, test.old, test.new)), &change),
		); err != nil || !strings.Contains(test.approved, test.old) {
			t.Fatalf("%s: bad test: %v", test.name, err)
		}
		if got := allows(&approved, &change); got != test.want {
			t.Errorf("%s: allows = %v", test.name, got)
		}
	}
}

func TestWaves(t *testing.T) {
	type group struct{ writers, ingress, egress string }
	for _, test := range []struct {
		name   string
		groups map[string]group
		want   string
	}{
		{"one write each", map[string]group{"g": {"policy/a", "a", "x"}, "h": {"policy/b", "b", "x"}}, "[[policy/a policy/b]]"},
		{"both policies and the group", map[string]group{"g": {"policy/a policy/b group/g", "a", "b"}}, "[[policy/a] [policy/b] [group/g]]"},
		{"a shared policy", map[string]group{"g": {"policy/a policy/b", "a", "b"}, "h": {"policy/b policy/c", "b", "c"}}, "[[policy/a policy/c] [policy/b]]"},
		{"a group leaves a policy before it is edited", map[string]group{"g": {"policy/a group/g", "b", "x"}}, "[[group/g] [policy/a]]"},
		{
			"and joins one after it is",
			map[string]group{"g": {"group/g", "b", "x"}, "h": {"policy/a policy/b", "a", "b"}},
			"[[policy/a] [policy/b] [group/g]]",
		},
		{
			"a swap of edited policies has no safe order",
			map[string]group{"g": {"policy/a group/g", "b", "x"}, "h": {"policy/b group/h", "a", "x"}},
			"[[policy/a policy/b group/g group/h]]",
		},
	} {
		result, wanted := new(guard.Result), intent.New("")
		for key, g := range test.groups {
			object := guard.Object{Object: address.Group.Named(key)}
			for _, writer := range strings.Fields(g.writers) {
				parsed, _ := address.Parse(writer)
				object.Writers = append(object.Writers, parsed)
			}
			result.Objects, wanted.Groups[key] = append(result.Objects, object), intent.Group{Ingress: g.ingress, Egress: g.egress}
		}
		if got := fmt.Sprint(waves(result, wanted)); got != test.want {
			t.Errorf("%s: waves = %s, want %s", test.name, got, test.want)
		}
	}
}

func TestPreventDestroyIsToldByObject(t *testing.T) {
	got := prevented(`Resource opennebula_service.eu["eu"] has lifecycle.prevent_destroy set, but the plan calls for ...
		Resource module.fw-a.google_compute_instance.this has lifecycle.prevent_destroy set, but ...
		Resource instance google_compute_route.default has prevent_destroy set, but ...`)
	if want := "[firewall/fw-a google_compute_route.default service/eu]"; fmt.Sprint(got) != want {
		t.Errorf("prevented = %s, want %s", got, want)
	}
}
