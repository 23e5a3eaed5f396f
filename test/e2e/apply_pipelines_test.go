package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/standpat/standpat/test/sandbox"
)

func pipelineExample(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/pipelines.md")
	applyMust(t, err)
	match := regexp.MustCompile("(?s)## " + heading + "\n.*?```yaml\n(.*?)```").FindSubmatch(page)
	if match == nil {
		t.Fatalf("the page has no example under %s", heading)
	}
	return string(match[1])
}

func TestPipelineOnGitHub(t *testing.T) {
	t.Parallel()
	example := pipelineExample(t, "GitHub Actions")
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			If, Needs, Environment string
			Steps                  []struct {
				Uses, Run string
				With, Env map[string]string
			}
		}
	}
	applyMust(t, yaml.Unmarshal([]byte(example), &workflow))
	check, plan, apply := workflow.Jobs["check"], workflow.Jobs["plan"], workflow.Jobs["apply"]
	if strings.Contains(fmt.Sprint(workflow.Env, check), "secrets.") || check.Environment != "" ||
		plan.If != "github.event_name == 'push'" || apply.Needs != "plan" || apply.If != "" {
		t.Errorf("a pull request can reach a secret: %+v", workflow)
	}

	scripts, artifact := map[string][]string{}, ""
	for name, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if strings.HasPrefix(step.Uses, "actions/upload-artifact") {
				artifact = step.With["path"]
			} else if !strings.HasPrefix(step.Run, "go install") {
				scripts[name] = append(scripts[name], step.Run)
			}
		}
	}
	pipelineRun(t, scripts, artifact)

	actionlint, err := exec.LookPath("../../.tools/bin/actionlint")
	if err != nil {
		t.Skipf("%v; run make tools", err)
	}
	lint := exec.Command(actionlint, "-no-color", "-")
	lint.Stdin = strings.NewReader(example)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}

func TestPipelineOnGitLab(t *testing.T) {
	t.Parallel()
	var pipeline struct {
		Check, Plan, Apply struct {
			Script, Needs []string
			Rules         []struct{ If string }
			Environment   any
			Artifacts     struct{ Paths []string }
		}
	}
	applyMust(t, yaml.Unmarshal([]byte(pipelineExample(t, "GitLab")), &pipeline))
	check, plan, apply := pipeline.Check, pipeline.Plan, pipeline.Apply
	if check.Environment != nil || strings.Contains(fmt.Sprint(plan.Rules, apply.Rules), "merge_request") {
		t.Errorf("a merge request can reach a secret: %+v", pipeline)
	}
	if len(plan.Artifacts.Paths) != 1 || strings.Join(apply.Needs, " ") != "plan" {
		t.Fatalf("the plan does not reach the job that applies it: %+v", pipeline)
	}
	pipelineRun(t, map[string][]string{"check": check.Script, "plan": plan.Script, "apply": apply.Script}, plan.Artifacts.Paths[0])
}

// pipelineRun runs each job's commands in a checkout of its own. Only the artifact passes between them.
func pipelineRun(t *testing.T, scripts map[string][]string, artifact string) {
	t.Helper()
	sb := sandbox.New(t)
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skipf("the examples encrypt the plan with OpenSSL: %v", err)
	}
	applyWritePolicies(sb, fmt.Sprintf("backend: {local: {path: %q}}\n", sb.Path("state")))
	job := func(name, key string) sandbox.Result {
		sb.In(name).Write("config/environments/prod.yaml", sb.Read("dev.yaml"))
		shell := sb.In(name).Command("bash", "-eo", "pipefail", "-c", strings.Join(scripts[name], "\n"))
		shell.Env = []string{"STANDPAT_ENV=prod", "GITHUB_STEP_SUMMARY=summary.md", "PLAN_KEY=" + key}
		return shell.Run()
	}
	if run := job("check", "").Want(0); len(run.Journal) > 0 {
		t.Errorf("the check calls a cloud\n%s", run)
	}
	if run := job("plan", ""); run.Code == 0 {
		t.Errorf("the plan is passed on without a key\n%s", run)
	}
	applyWantNoWrites(t, job("plan", "the key").Want(0))
	sb.In("apply").Write(artifact, sb.In("plan").Read(artifact))
	if run := job("apply", "another key"); run.Code == 0 {
		t.Errorf("the artifact can be read without the key\n%s", run)
	}
	job("apply", "the key").Want(0)
	applyWantRule(t, sb, "in", "443")
}
