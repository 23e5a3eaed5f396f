package vmseries

import "testing"

func TestSuffixChanged(t *testing.T) {
	for _, test := range []struct {
		live, name, suffix string
		want               bool
	}{
		{"fw", "fw", "", false},
		{"fw", "fw", "r2", true},
		{"fw-r2", "fw", "r2", false},
		{"fw-r2", "fw", "r3", true},
		{"fw-r2", "fw", "", true},
		{"fw", "edge", "", false},
		{"fw", "fw-new", "", false},
		{"fw-r2", "edge", "r2", false},
		{"fw-r2", "edge", "r3", true},
		{"", "fw", "r2", false},
	} {
		if got := suffixChanged(test.live, test.name, test.suffix); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
