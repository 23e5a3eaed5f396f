package tfplan

import "testing"

func TestWhatAnUnknownValueIsMadeFrom(t *testing.T) {
	plan, err := Read([]byte(`{"format_version": "1.2", "resource_changes": [
		{"address": "a.vm", "type": "a", "change": {"actions": ["create"]}},
		{"address": "b.net[\"x\"]", "type": "b", "change": {"actions": ["create"]}},
		{"address": "b.net[\"y\"]", "type": "b", "change": {"actions": ["create"]}}],
		"configuration": {"root_module": {"resources": [{"address": "a.vm", "expressions": {"nic": [{
			"one": {"references": ["b.net[\"y\"].id", "b.net[\"y\"]", "b.net"]},
			"two": {"references": ["b.net[\"x\"]", "b.net[\"y\"]"]}}]}}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	vm, y := plan.Resources[0], plan.Resources[2]
	if plan.Referent(vm, "nic", 0, "one") != y || plan.Referent(vm, "nic", 0, "two") != nil || plan.Referent(nil) != nil {
		t.Error("want a referent only where there is exactly one")
	}
	if !plan.LeavesUnset(vm, "nic", 0, "none") || plan.LeavesUnset(vm, "nic", 0, "one") || plan.LeavesUnset(y, "any") {
		t.Error("want unset only what a block that was found lacks")
	}
}
