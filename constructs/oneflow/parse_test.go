package oneflow

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func mustParse(t *testing.T, text string) Body {
	t.Helper()
	body, _, err := ParseBody([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// wantProblem requires exactly one problem, which starts with the path in want and then has its text.
func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	path, text, _ := strings.Cut(want, ": ")
	if got := fmt.Sprint(err); err == nil || strings.Contains(got, "\n") || !strings.HasPrefix(got, path) || !strings.Contains(got, text) {
		t.Errorf("got %v, want only %q", err, want)
	}
}

func TestParseBodyReadsEveryWrapping(t *testing.T) {
	const bare = `{"name": "shop", "registration_time": 1700000000, "description": null, /* kept */ "logo": "http://x/y.png",
		"custom_attrs": {"A": "M|text"}, "roles": [
			{"name": "db", "vm_template": "0", "cardinality": "1", "vm_template_contents": "A = \"$A\"\n"}, // the first
			{"name": "web", "vm_template": 4, "max_vms": 2.0}]}`
	want := Body{
		Name: "shop", UserInputs: map[string]string{"A": "M|text"}, Extra: object{"logo": "http://x/y.png"},
		Roles: []Role{
			{Name: "db", TemplateID: "0", TemplateContents: object{"A": "$A"}},
			{Name: "web", TemplateID: "4", Cardinality: new(0), MaxVMs: new(2)},
		},
	}
	for _, text := range []string{
		bare,
		"\xff\xfe" + strings.Join(strings.Split(bare, ""), "\x00") + "\x00",
		"\ufeff" + bare + "// no line break follows",
		`{"BODY": ` + bare + `}`,
		`{"TEMPLATE": {"BODY": ` + bare + `}}`,
		`{"DOCUMENT": {"ID": "7", "TYPE": "101", "TEMPLATE": {"BODY": ` + bare + `}}}`,
		`{"DOCUMENT": {"TEMPLATE": {"BODY": ` + strconv.Quote(bare) + `}}}`,
	} {
		body, version, err := ParseBody([]byte(text))
		if diff := cmp.Diff(want, body); err != nil || version != V6 || diff != "" {
			t.Errorf("%s\ngave version %q, error %v and\n%s", text, version, err, diff)
		}
	}
}

func TestParseBodyRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "it is not JSON",
		"{\n  \"roles\": [}":      "it is not JSON: line 2, column 13",
		"{\xe9}":                  "it is not UTF-8",
		`[]`:                      "it has no roles",
		`{"DOCUMENT_POOL": {}}`:   "it has no roles",
		`{"roles": {"db": {}}}`:   "roles: write an array",
		`{"roles": [null]}`:       "roles[0]: write an object",
		`{"roles": [], "name":1}`: "name: write text",
		`{"roles": [], "name": "\u0000secret key\u0000"}`:                      "OpenNebula cannot store",
		`{"DOCUMENT": {"TYPE": "100", "TEMPLATE": {"BODY": {"roles": []}}}}`:   "it describes a running service",
		`{"roles": [{"vm_template": 1}, {"template_id": 1}]}`:                  "roles[1]: one dialect",
		`{"roles": [{"vm_template": 1, "template_id": 2}]}`:                    "roles[0].vm_template: two dialects",
		`{"roles": [{"vm_template": 1, "user_inputs_values": {"A": "1"}}]}`:    "roles[0].user_inputs_values: VM attributes",
		`{"roles": [{"template_id": 1, "cardinality": 1.7}]}`:                  "roles[0].cardinality: whole number",
		`{"roles": [{"template_id": 1, "cardinality": true}]}`:                 "roles[0].cardinality: whole number",
		`{"roles": [{"template_id": 1, "template_contents": "MEMORY = 512"}]}`: "roles[0].template_contents: write an object",
	} {
		_, _, err := ParseBody([]byte(text))
		wantProblem(t, err, want)
	}
}

// Taking over a template must not write to it.
func TestStoredBodyIsSentBackUnchanged(t *testing.T) {
	for version, text := range map[Version]string{
		V6: `{"name": "a", "deployment": "none", "description": "", "ready_status_gate": false, "custom_attrs": {}, "networks": null,
			"custom_attrs_values": {"N": 1}, "networks_values": [{"P": {"id": 3}}], "extra": {"is": ["a key too"]}, "roles": [
				{"name": "db", "vm_template": 0, "cardinality": 0, "parents": [], "min_vms": null, "vm_template_contents": ""},
				{"name": "web", "vm_template": 1, "cardinality": 1, "min_vms": 0, "max_vms": 2, "elasticity_policies": [],
				 "scheduled_policies": [{"type": "CHANGE", "adjust": 0, "recurrence": "@daily", "start_time": null, "cooldown": 5}],
				 "vm_template_contents": "NIC = [\n  NETWORK_ID = \"$P\" ]\n"}]}`,
		V7: `{"name": "a", "deployment": "straight", "description": "d", "on_hold": false, "user_inputs_metadata": [{"TYPE": "APP"}], "roles": [
				{"name": "gw", "type": "vr", "template_id": 0, "cardinality": 1, "template_contents": {}, "elasticity_policies": []},
				{"name": "web", "type": "vm", "template_id": 1, "cardinality": 3, "networks": ["P"],
				 "template_contents": {"CPU": 0.5, "CONTEXT": [{"A": "1"}], "NIC": [{"NETWORK_ID": 3}]}}]}`,
	} {
		props := TemplateProps{Version: version, Body: mustParse(t, text)}
		if err := props.Validate(); err != nil {
			t.Fatal(err)
		}
		want, _ := decodeJSON([]byte(text))
		if diff := cmp.Diff(want, any(props.render(version, nil))); diff != "" {
			t.Errorf("%s: %s", version, diff)
		}
	}
}

func FuzzParseBody(f *testing.F) {
	f.Add(`{"custom_attrs": {"A": "M|text"}, "roles": [{"name": "a", "vm_template": 1, "vm_template_contents": "NIC=[A=\"$A\"]"}]}`)
	f.Add(`{"networks": {"P": "M|network|||id:1"}, "roles": [{"name": "a", "template_id": 1, "parents": [], "template_contents": {"A": [1]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		body, version, err := ParseBody([]byte(text))
		template := TemplateProps{Version: version, Body: body}
		if err != nil || template.Validate() != nil || (ServiceProps{}).ValidateFor(template) != nil || strings.Contains(text, "TfToken") {
			return
		}
		template.Warnings()
		for _, version := range []Version{V6, V7} {
			body.render(version, nil)
		}
		digestOf(t, template, ServiceProps{})
	})
}
