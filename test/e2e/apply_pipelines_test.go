package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestApplyPipelineExamples(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/pipelines.md")
	applyMust(t, err)
	example := func(t *testing.T, heading string) string {
		t.Helper()
		match := regexp.MustCompile("(?s)## " + heading + "\n.*?```yaml\n(.*?)```").FindSubmatch(page)
		if match == nil {
			t.Fatalf("the page has no example under %s", heading)
		}
		return string(match[1])
	}

	t.Run("GitHub", func(t *testing.T) {
		actionlint, err := exec.LookPath("../../.tools/bin/actionlint")
		if err != nil {
			t.Skipf("%v; run make tools", err)
		}
		lint := exec.Command(actionlint, "-no-color", "-")
		lint.Stdin = strings.NewReader(example(t, "GitHub Actions"))
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("actionlint: %v\n%s", err, out)
		}
	})

	t.Run("GitLab", func(t *testing.T) {
		var pipeline struct {
			Plan, Apply struct {
				Script, Needs []string
				Artifacts     struct{ Paths []string }
			}
		}
		applyMust(t, yaml.Unmarshal([]byte(example(t, "GitLab")), &pipeline))
		plan, apply := pipeline.Plan, pipeline.Apply
		folder := strings.Join(plan.Artifacts.Paths, " ")
		if !strings.HasSuffix(strings.Join(plan.Script, "\n"), "--out "+folder) ||
			!strings.HasSuffix(strings.Join(apply.Script, "\n"), " "+folder) || strings.Join(apply.Needs, " ") != "plan" {
			t.Errorf("the plan does not reach the job that applies it: %+v", pipeline)
		}
	})
}
