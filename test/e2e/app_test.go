package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// appBuild builds a program as ./network, in a module of its own that uses the library in a folder.
func appBuild(t *testing.T, sb *sandbox.Sandbox, library, source string) {
	t.Helper()
	const module = "github.com/standpat/standpat"
	sb.Write("go.mod", strings.Replace(sb.Read(library+"/go.mod"), "module "+module,
		"module example.com/network\n\nrequire "+module+" v0.0.0\n\nreplace "+module+" => "+library, 1))
	sb.Write("go.sum", sb.Read(library+"/go.sum"))
	sb.Write("main.go", source)
	installRun(t, sb.Dir, "go", "build", "-o", "network", ".")
}

func TestAppFromFirstDeploymentToDestroy(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	appBuild(t, sb, sb.Checkout("."), sb.Read(sb.Checkout("test/e2e/testdata/app/main.go")))
	sb.Write("healthy.sh", applyHealthScript)
	sb.Setenv("TF_VAR_key", applySecret)
	const (
		first  = "./network fw-a fw-b"
		held   = "./network -image " + compute.NewImage + " fw-a fw-b"
		bumped = "./network -image " + compute.NewImage + " fw-a=r2 fw-b=r2"
	)

	t.Log("A variable cannot approve.")
	unapproved := sb.Command("standpat", "apply", "--app", first)
	unapproved.Env = []string{"STANDPAT_AUTO_APPROVE=true"}
	applyWantNoWrites(t, unapproved.Run().Want(1, "firewall/fw-a", "pass --auto-approve"))
	sb.Standpat("apply", "--app", first, "--auto-approve").Want(0)

	t.Log("Its outputs are shown, but for the sensitive one.")
	vm, _ := sb.Compute.Instance("fw-a")
	for _, format := range []string{"text", "json"} {
		if run := sb.Standpat("output", "--app", first, "--format", format).Want(0, "password", vm.PrivateIPs[1]); strings.Contains(run.Output(), "hunter2") {
			t.Errorf("a sensitive output is shown\n%s", run)
		}
	}

	t.Log("Advice speaks of the program, and its commands work on the app.")
	if run := sb.Standpat("status", "--app", held, "--detailed-exitcode").Want(2, "Lifecycle.Redeploy"); strings.Contains(run.Output(), "standpat redeploy") {
		t.Errorf("a Go program is told to edit a config\n%s", run)
	}
	var refused struct {
		Stacks []struct{ Refusals []struct{ Command string } }
	}
	applyMust(t, json.Unmarshal([]byte(sb.Standpat("plan", "--app", bumped, "--format", "json").Want(3, "fleet-outage").Stdout), &refused))
	advised := refused.Stacks[0].Refusals[0].Command + " --auto-approve"

	t.Log("The rollout waits for the program's health check.")
	run := sb.Command("sh", "-c", advised).Run().Want(0, "firewall/fw-a is healthy")
	if !run.Journal.InOrder(applyVMDelete("fw-a"), applyVMJoins("fw-a-r2"), applyVMDelete("fw-b"), applyVMJoins("fw-b-r2")) {
		t.Errorf("the firewalls did not take turns\n%s", run)
	}

	t.Log("The check travels in a saved plan, and in the stack that cdktf hands to the stand-in.")
	sb.Write("sick/fw-a-r2", "")
	sb.Standpat("plan", "--app", strings.Replace(bumped, "fw-b=r2", "fw-b=r3", 1), "--out", "saved").Want(0)
	const sick = "firewall/fw-a does not pass its health check"
	applyWantNoWrites(t, sb.Standpat("apply", "--auto-approve", "saved").Want(3, sick))
	sb.Write("cdktf.json", "{}")
	standIn := sb.In("cdktf.out/stacks/edge").Command("standpat", "apply", "-auto-approve")
	standIn.Env = []string{"TERRAFORM_BINARY_NAME=standpat"}
	applyWantNoWrites(t, standIn.Run().Want(3, sick))
	applyMust(t, os.Remove(sb.Path("sick/fw-a-r2")))

	t.Log("A renamed stack would be a second deployment.")
	sb.Standpat("plan", "--app", strings.Replace(bumped, "-image", "-stack hub -image", 1)).Want(3, "The program no longer has the stack edge")

	t.Log("A firewall that leaves the program must be retired there.")
	sb.Standpat("plan", "--app", strings.TrimSuffix(bumped, " fw-b=r2")).Want(3, `lifecycle.Retire(stack, "firewall/fw-b")`)
	sb.Setenv("STANDPAT_APP", "./network -retire firewall/fw-b -image "+compute.NewImage+" fw-a=r2")
	sb.Standpat("apply", "--auto-approve").Want(0)
	if left := sb.Compute.Instances(); len(left) != 1 || left[0].Name != "fw-a-r2" {
		t.Fatalf("the VMs are %+v", left)
	}

	applyWantNoWrites(t, sb.Standpat("destroy", "--confirm", "dev").Want(1, "is edge"))
	sb.Standpat("destroy", "--confirm", "edge").Want(0)
	if left := sb.Compute.Instances(); len(left) > 0 {
		t.Errorf("the destroy left %+v", left)
	}
}

func TestAppWhoseStackReadsAnother(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Setenv("ONE_VERSION", "7.0")
	sb.Setenv("STANDPAT_APP", sb.Build("test/e2e/apps/service")+" 7 0")

	applyWantNoWrites(t, sb.Standpat("apply", "--auto-approve").Want(1, "apply dev-oneflow first, with --stack dev-oneflow"))
	sb.Standpat("apply", "--auto-approve", "--stack", "dev-oneflow").Want(0)
	sb.Standpat("apply", "--auto-approve").Want(0, "service/shop-us")
	sb.Standpat("plan", "--detailed-exitcode").Want(0, "No changes")

	template := journal.Match{Method: "DELETE", Path: "service_template/"}
	reader := journal.Match{Method: "DELETE", Path: "service/2$"} // the second to be made
	if run := sb.Standpat("destroy", "--confirm", "dev-oneflow,other").Want(0); !run.Journal.InOrder(reader, template) {
		t.Errorf("the template went before a service that was made from it\n%s", run)
	}
}
