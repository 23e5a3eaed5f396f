package adopt

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/internal/tf"
)

const (
	asFile = `{"version": 4, "resources": [
		{"mode": "data", "type": "t", "name": "read", "instances": [{"attributes": {}}]},
		{"module": "module.a[\"x.]y\"].module.b[0]", "mode": "managed", "type": "t", "name": "n", "instances": [
			{"index_key": 1, "status": "tainted", "attributes": {"m":[{"k":"v"}]}, "dependencies": ["t.other"], "sensitive_attributes": [[
				{"type": "get_attr", "value": "m"},
				{"type": "index", "value": {"value": 0, "type": "number"}},
				{"type": "index", "value": {"value": "k", "type": "string"}}]]}]}]}`
	asShown = `{"format_version": "1.0", "values": {"root_module": {
		"resources": [{"mode": "data", "type": "t", "name": "read"}],
		"child_modules": [{"address": "module.a[\"x.]y\"]", "child_modules": [{"address": "module.a[\"x.]y\"].module.b[0]", "resources": [
			{"mode": "managed", "type": "t", "name": "n", "index": 1, "tainted": true, "values": {"m":[{"k":"v"}]},
				"depends_on": ["t.other"], "sensitive_values": {"m": [{"k": true}], "other": [false]}}]}]}]}}}`
)

func TestBothFormatsReadAlike(t *testing.T) {
	want := []*Resource{{
		Module: `module.a["x.]y"].module.b[0]`, Call: "module.a.module.b", Type: "t", Name: "n",
		Instance: tf.Instance{
			Key: json.Number("1"), Status: tf.Tainted, Attributes: map[string]any{"m": []any{map[string]any{"k": "v"}}},
			Sensitive: []tf.Path{{"m", "0", "k"}}, Dependencies: []string{"t.other"},
		},
	}}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(asShown, ""), "\x00") + "\x00"
	for _, text := range []string{asFile, asShown, utf16} {
		got, err := Resources([]byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
	if r := want[0]; !r.IsSet("m", "*", "k") || !r.IsSet(r.Sensitive[0]...) || r.IsSet("m", "1") || r.IsSet("m", "*", "z") {
		t.Error("IsSet does not follow paths")
	}
}

func TestWhatIsNoStateIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                            "empty",
		asFile[:200]:                     "cut short, at line 3",
		asFile + "\n" + asFile:           "not JSON",
		`password = "hunter2"`:           "not JSON",
		`["hunter2"]`:                    "not a Terraform state",
		`{"resources": "hunter2"}`:       "not a Terraform state",
		`{}`:                             "not a Terraform state",
		`{"version": 3, "modules": []}`:  "state version 3",
		`{"version": 3, "backend": {}}`:  "where the state is kept",
		`{"encrypted_data": "aHVudGVy"}`: "encrypted",
		`{"format_version": "2.0"}`:      "newer",
		`{"format_version": "1.2", "planned_values": {}}`: "a plan",
		strings.Replace(asFile, `"n"`, `"n\n}"`, 1):       "damaged",
	} {
		if _, err := Resources([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}
