package image

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]Ref{
		"golden":                      {"here", "golden", false},
		"global/images/golden":        {"here", "golden", false},
		"family/golden":               {"here", "golden", true},
		"global/images/family/golden": {"here", "golden", true},
		"there/golden":                {"there", "golden", false},
		"projects/example.com:there/global/images/golden":                                 {"example.com:there", "golden", false},
		"https://compute.googleapis.com/compute/beta/projects/there/global/images/golden": {"there", "golden", false},
		"":                             {},
		"Golden":                       {},
		"projects/there/images/golden": {},
		"gs://bucket/golden":           {},
	} {
		got, ok := Parse(text, "here")
		if got != want || ok != (want != Ref{}) {
			t.Errorf("Parse(%q) = %v, %t, want %v", text, got, ok, want)
		}
		if again, _ := Parse(got.URL(), "elsewhere"); ok && again != got {
			t.Errorf("%s reads as %v, want %v", got.URL(), again, got)
		}
	}
}
