package quota

import (
	"fmt"
	"strings"
	"testing"
)

func TestWarnings(t *testing.T) {
	for i, test := range []struct {
		warning error
		want    string
	}{
		{CheckRules(0, []int{48}), "<nil>"},
		{CheckRules(0, []int{49}), "leave room for 47 more in the quota of 100"},
		{CheckRules(0, []int{30, 30}), "<nil>"},
		{CheckRules(0, []int{144}), "pass the quota of 100, so the apply would fail partway; have the project's firewall_rule quota raised to 292"},
		{CheckRules(292, []int{144}), "<nil>"},
		{CheckRules(Unlimited, []int{10_000}), "<nil>"},
		{CheckChange(0, 90, 6), "<nil>"},
		{CheckChange(0, 90, 7), "90 old rules, 7 new ones"},
		{CheckChange(0, 200, 0), "<nil>"},
	} {
		if got := fmt.Sprint(test.warning); !strings.Contains(got, test.want) {
			t.Errorf("%d: got %s, want %s", i, got, test.want)
		}
	}
}
