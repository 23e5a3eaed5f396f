package vmseries

import (
	"testing"

	"github.com/standpat/standpat/internal/tf/tfplan"
)

func TestWhichSourcesArePublic(t *testing.T) {
	for _, test := range []struct {
		sources []any
		public  bool
	}{
		{[]any{"10.1.0.0/16", "172.31.0.0/16", "192.168.0.1", "fd20::/20"}, false},
		{[]any{"10.1.0.0/16", "198.51.100.7"}, true},
		{[]any{"10.0.0.0/7"}, true},
		{[]any{"0.0.0.0/0"}, true},
		{[]any{"::/0"}, true},
		{[]any{"unreadable"}, true},
		{nil, true},
	} {
		if got := admitsPublicSources(tfplan.Value{Data: map[string]any{"source_ranges": test.sources}}); got != test.public {
			t.Errorf("%v: public is %v", test.sources, got)
		}
	}
}
