package intent

import "testing"

func TestParseRecord(t *testing.T) {
	const record = `{"booted_with":{"type":"0a1b2c3d"},"name":"fw","redeploy":"r2","written_by":"standpat","later":1}`
	if r, ok := ParseRecord(record, "fw-r2"); !ok || r.Name != "fw" || r.Suffix != "r2" || r.BootedWith["type"] != "0a1b2c3d" {
		t.Errorf("got %+v, %v", r, ok)
	}
	for _, description := range []string{record, "", "The edge firewall", `{"name":"copy"}`, "null"} {
		if r, ok := ParseRecord(description, "copy"); ok {
			t.Errorf("%q was taken for the record %+v", description, r)
		}
	}
}

func TestSuffixGoesBack(t *testing.T) {
	for _, earlierAndLater := range [][2]string{{"", "r2"}, {"r2", "r3"}, {"r9", "r10"}, {"v09", "v10"}, {"blue", "blue-2"}, {"2024-12", "2025-01"}} {
		if earlier, later := earlierAndLater[0], earlierAndLater[1]; !SuffixGoesBack(later, earlier) || SuffixGoesBack(earlier, later) {
			t.Errorf("want %q before %q", earlier, later)
		}
	}
	for _, unordered := range [][2]string{{"", ""}, {"r2", "r2"}, {"blue", "green"}, {"r3", "v2"}, {"blue", "blue-green"}} {
		if a, b := unordered[0], unordered[1]; SuffixGoesBack(a, b) || SuffixGoesBack(b, a) {
			t.Errorf("want no order between %q and %q", a, b)
		}
	}
}
