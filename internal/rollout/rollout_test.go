package rollout

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func resource(t *testing.T, change string) *tfplan.Resource {
	t.Helper()
	plan, err := tfplan.Read([]byte(`{"format_version": "1.2", "resource_changes": [{"address": "a.b", "type": "a", "change": ` + change + `}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return plan.Resources[0]
}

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
		if !strings.Contains(test.approved, test.old) {
			t.Fatalf("%s: the change has no %s", test.name, test.old)
		}
		approved, change := resource(t, test.approved), resource(t, strings.ReplaceAll(test.approved, test.old, test.new))
		if got := allows(approved, change); got != test.want {
			t.Errorf("%s: allows = %v", test.name, got)
		}
	}
}

func TestAnImportAndItsUpdateMayComeInTwoSteps(t *testing.T) {
	plan := func(action, more string) *tf.Plan {
		change := fmt.Sprintf(`{"actions": [%q], "before": {"id": "p"}, "after": {"id": "p"}%s}`, action, more)
		return &tf.Plan{Plan: &tfplan.Plan{Resources: []*tfplan.Resource{resource(t, change)}}}
	}
	const importing = `, "importing": {"id": "p"}`
	approved := changesOf(plan("update", importing))
	for i, step := range []*tf.Plan{plan("no-op", importing), plan("update", "")} {
		if len(approved.excess(step)) > 0 {
			t.Fatalf("step %d is not allowed", i+1)
		}
		if approved.spend(step); len(approved.excess(step)) == 0 {
			t.Errorf("step %d is allowed twice", i+1)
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
