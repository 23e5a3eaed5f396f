package e2e

import (
	"regexp"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

// TestReadmeShowsARealReport deploys the README's config as it was before the edits that its comments name.
func TestReadmeShowsARealReport(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	shown := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?\\$ standpat plan --env prod\n(.*?)```").FindStringSubmatch(sb.Read(sb.Checkout("README.md")))
	if shown == nil {
		t.Fatal("the README has no config with a report after it")
	}
	const (
		file = "config/environments/prod.yaml"
		web  = "        - {name: web, action: allow, protocol: tcp, destination_port: 443}\n"
	)
	sb.Write(file, shown[1])
	sb.Edit(file, compute.NewImage, compute.OldImage, ", redeploy: r2", "", web, "")
	sb.Write(file, sb.Read(file)+web)
	sb.Standpat("apply", "--auto-approve").Want(0)

	sb.Write(file, shown[1])
	if report := sb.Standpat("plan", "--env", "prod").Want(3).Stdout; withoutIDs(report) != withoutIDs(shown[2]) {
		t.Errorf("the README's report is not what standpat prints:\n%s", report)
	}
}

// A refusal's ID covers the policy's ID in Neutron, which differs from run to run.
func withoutIDs(report string) string {
	return regexp.MustCompile(`--accept \w+`).ReplaceAllString(report, "--accept ID")
}
