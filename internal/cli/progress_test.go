package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/internal/rollout"
)

func TestTerraformsLinesWaitForAFailure(t *testing.T) {
	var out strings.Builder
	p := progress{w: &out, named: true}
	p.tell("a", rollout.TerraformLine("of a stack that finished"))
	p.tell("a", rollout.Applied{Took: 61400 * time.Millisecond})
	p.showKept()
	for i := range 100 {
		p.tell("b", rollout.TerraformLine(fmt.Sprint("line ", i)))
	}
	if want := "a: applied in 1m1s\n"; out.String() != want {
		t.Fatalf("got %q, want %q", out.String(), want)
	}

	p.showKept()
	if got := out.String(); strings.Count(got, "  b: line ") != mostKept || !strings.HasSuffix(got, "line 99\n") {
		t.Errorf("want the last %d lines, got:\n%s", mostKept, got)
	}
}
