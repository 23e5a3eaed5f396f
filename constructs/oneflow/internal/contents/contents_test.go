package contents

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestFromText(t *testing.T) {
	attributes, err := FromText(`# a comment
MEMORY=2048 CPU = "0.5"
EMPTY =
NIC = [
  NAME = "a, b",  # another
  NETWORK_ID = $Public ]
NIC=[NETWORK_ID="2"]
SCRIPT = "echo \"#1\"
C:\dir"`)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"MEMORY": "2048", "CPU": "0.5", "EMPTY": "", "SCRIPT": "echo \"#1\"\nC:\\dir",
		"NIC": []any{map[string]any{"NAME": "a, b", "NETWORK_ID": "$Public"}, map[string]any{"NETWORK_ID": "2"}},
	}
	if diff := cmp.Diff(want, attributes.Object()); diff != "" {
		t.Error(diff)
	}
}

func TestFromTextSaysWhere(t *testing.T) {
	for text, want := range map[string]string{
		"A = 1\nB":             "line 2",
		"A = 1\nB = \"open":    "line 2",
		"A = [ B = 1\nC = 2 ]": "line 2 of it needs a comma or ]",
		"A = [ B = [ C = 1 ]]": "line 1",
		"A = two words":        "line 1",
	} {
		if _, err := FromText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBothFormsMeanTheSame(t *testing.T) {
	name := rapid.StringMatching(`[A-C_1]{1,2}`)
	text := rapid.StringMatching(`([a"\\,\[\]#= \n$é]{0,5}[a",\]#\n])?`).AsAny()
	value := rapid.OneOf(text, rapid.MapOfN(name, text, 1, 3).AsAny())
	object := rapid.MapOf(name, rapid.OneOf(value, rapid.SliceOfN(value, 2, 3).AsAny()))
	rapid.Check(t, func(t *rapid.T) {
		want := object.Draw(t, "object")
		attributes, err := FromObject(want)
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := FromText(attributes.Text(Escape))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, parsed.Object()); diff != "" {
			t.Fatal(diff)
		}
	})
}
