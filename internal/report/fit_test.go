package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/policy"
)

func created() Stack {
	return Stack{Name: "dev", Terraform: "  + a = 1\n\nPlan: 1 to add", Result: &guard.Result{Changes: true, Objects: []guard.Object{
		{Address: "firewall/a", Action: guard.Create, Notes: []string{"Mind it."}, Details: []guard.Detail{
			{Name: "project", Value: "acme"}, {Name: "interface 0", Value: "a new public IP", Public: true},
		}},
		{Address: "group/b", Action: guard.Delete, Details: []guard.Detail{{Name: "ports", Value: "p"}}},
	}}}
}

func TestEveryFormatHasTheDetails(t *testing.T) {
	stacks := []Stack{created()}
	equal(t, plan(stacks, Options{}), `
dev
  Terraform's plan:
      + a = 1

    Plan: 1 to add

  create    firewall/a
            What will exist (1 public):
              project: acme
              interface 0 (PUBLIC): a new public IP
            Mind it.
  delete    group/b
            What is lost:
              ports: p

Plan: 1 to create, 1 to delete.
`)
	equal(t, plan(stacks, Options{Format: Markdown}), strings.ReplaceAll(`
**Plan: 1 to create, 1 to delete.**

### dev

<details><summary>Terraform's plan</summary>

      + a = 1

    Plan: 1 to add

</details>

- **create** ~firewall/a~
  - Mind it.

  <details><summary>What will exist (1 public)</summary>

  - project: acme
  - interface 0 (PUBLIC): a new public IP

  </details>
- **delete** ~group/b~

  <details><summary>What is lost</summary>

  - ports: p

  </details>
`, "~", "`"))
	sameJSON(t, plan(stacks, Options{Format: JSON}), `{"version": 1, "refused": false, "changes": true, "held": false, "unused_accepts": [], "stacks": [{
		"name": "dev", "notes": [], "not_judged": [], "refusals": [], "terraform_plan": "  + a = 1\n\nPlan: 1 to add", "objects": [
		{"address": "firewall/a", "action": "create", "changes": [], "held": [], "notes": ["Mind it."],
		 "details": [{"name": "project", "value": "acme"}, {"name": "interface 0", "value": "a new public IP", "public": true}]},
		{"address": "group/b", "action": "delete", "changes": [], "held": [], "notes": [], "details": [{"name": "ports", "value": "p"}]}]}]}`)
}

func TestMarkdownFitsInAComment(t *testing.T) {
	const alone = "Do not approve the plan from this report alone."
	for _, test := range []struct {
		name                               string
		rules, objects, openings, refusals int
		whole                              bool // every opening and refusal is shown
		want                               string
	}{
		{"a long policy", 5000, 1, 20, 2, true, "of what will exist or is lost"},
		{"many objects", 1, 3000, 20, 2, true, alone},
		{"many openings", 1, 1, 2000, 2, false, "lines of what is newly allowed or public"},
		{"many refusals", 1, 1, 1, 3000, false, "lines of refusals"},
	} {
		stack := created()
		result := stack.Result
		long := guard.Object{Address: "policy/long", Action: guard.Create}
		for i := range test.rules {
			long.Details = append(long.Details, guard.Detail{Name: fmt.Sprint("rule ", i), Value: "allow any"})
		}
		opens := guard.Object{Address: "policy/open", Action: guard.Update, Traffic: []guard.Traffic{{Changes: slices.Repeat([]policy.Change{opened()}, test.openings)}}}
		result.Objects = slices.Concat(result.Objects, slices.Repeat([]guard.Object{long}, test.objects), []guard.Object{opens})
		result.Refusals = slices.Repeat([]guard.Refusal{{ID: "aaa", Cause: "It would go down.", Remedy: "Undo that."}}, test.refusals)

		got := plan([]Stack{stack}, Options{Format: Markdown})
		if len(got) > mostBytes || len(got) < mostBytes*9/10 {
			t.Errorf("%s: the report has %d bytes", test.name, len(got))
		}
		notice := strings.Split(got, "\n")[2]
		if !strings.Contains(notice, test.want) || !strings.Contains(got, "left out)") {
			t.Errorf("%s: the cut is not told; the notice is %q", test.name, notice)
		}
		whole := strings.Count(got, "now allow") == test.openings && strings.Count(got, "Undo that.") == test.refusals && strings.Contains(got, "(PUBLIC)")
		if whole != test.whole || !whole && !strings.Contains(notice, alone) {
			t.Errorf("%s: whole is %v, and the notice is %q", test.name, whole, notice)
		}
		if strings.Count(got, "<details>") != strings.Count(got, "</details>") {
			t.Errorf("%s: a fold is left open", test.name)
		}
	}
}
