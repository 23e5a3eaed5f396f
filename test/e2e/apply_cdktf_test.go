package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

func TestApplyUnderCDKTF(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	applyWritePolicies(sb, "require_guard: true\n")
	sb.Setenv("TERRAFORM_BINARY_NAME", sb.Program("standpat"))

	t.Log("One binary is both the app and Terraform, even with a terraform on PATH that is standpat again.")
	sb.Write("trap/keep", "")
	applyMust(t, os.Symlink(sb.Program("standpat"), sb.Path("trap/terraform")))
	sb.Setenv("PATH", sb.Path("trap")+":"+strings.TrimSpace(sb.Command("printenv", "PATH").Run().Stdout))
	sb.CDKTFDeploy("dev.yaml").Want(0, "first deployment", "policy_in")
	applyWantRule(t, sb, "in", "443")

	t.Log("With the variable exported, standpat's own commands are still its own.")
	sb.Edit("dev.yaml", "egress: out, ", "")
	sb.Standpat("plan", "-f", "dev.yaml").Want(3, "group/edge")

	t.Log("No command line gets that change past the guard.")
	stack := sb.In("cdktf.out/stacks/dev-fwaas")
	for _, try := range []struct {
		line string
		code int
		says string
	}{
		{"apply -auto-approve", 3, "group/edge"},
		{"plan -input=false -out plan", 3, "group/edge"},
		{"apply plan", 1, "only a plan that it has made itself"},
		{"apply -auto-approve -target=openstack_fw_group_v2.edge", 1, "does not take -target"},
		{"apply -auto-approve -replace=openstack_fw_group_v2.edge", 1, "does not take -replace"},
		{"apply -auto-approve -lock=false", 1, "does not take -lock"},
		{"apply -auto-approve -var=standpat_intent={}", 1, "does not let standpat_intent be set"},
		{"apply -auto-approve -destroy", 3, "standpat destroy"},
		{"destroy -auto-approve", 3, "standpat destroy"},
		{"-chdir=. apply -auto-approve", 1, "does not run"},
		{"state rm openstack_fw_group_v2.edge", 1, "does not run"},
		{"init -reconfigure", 1, "does not take -reconfigure"},
		{"init -migrate-state", 1, "does not take -migrate-state"},
	} {
		applyWantNoWrites(t, stack.Standpat(strings.Fields(try.line)...).Want(try.code, try.says))
	}
	applyWantTidy(t, sb)
	sb.Stack("dev-fwaas").TryApply().Want(1, "requires standpat's guard")

	t.Log("A wrapper that leads back to standpat ends in an error and not in a loop.")
	sb.Write("wrapper", "#!/bin/sh\nexec standpat \"$@\"\n")
	looping := stack.Command("standpat", "version", "-json")
	looping.Env = []string{"STANDPAT_TERRAFORM=" + sb.Path("wrapper")}
	looping.Run().Want(1, "in Terraform's place by another standpat")
}

func TestApplyUnderCDKTFRollsWithTheAppsHealthChecks(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("cdktf.json", `{"language": "go", "app": "standpat synth -f other/prod.yaml", "projectId": "sandbox", "sendCrashReports": false}`)
	sb.Write("other/prod.yaml", applyFleet)
	sb.Write("other/healthy.sh", applyHealthScript)
	sb.Compute.AddSubnetwork("acme-net", "us-east1", "untrust", "untrust", "127.0.0.0/24")
	sb.Compute.AddSubnetwork("acme-net", "us-east1", "mgmt", "mgmt", "127.0.1.0/24")
	sb.Setenv("TF_VAR_vm_auth_key", applySecret)
	sb.Standpat("apply", "-f", "other/prod.yaml", "--auto-approve").Want(0)

	sb.Setenv("TERRAFORM_BINARY_NAME", sb.Program("standpat"))
	sb.Setenv("STANDPAT_ROLLING", "true")
	sb.Edit("other/prod.yaml", "redeploy: r1", "redeploy: r2")
	sb.Write("sick/fw-a-r2", "")
	run := sb.CDKTFDeploy("").Want(1, "firewall/fw-a")
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r1")

	applyMust(t, os.Remove(sb.Path("sick/fw-a-r2")))
	applyWantFleet(t, sb, sb.CDKTFDeploy("").Want(0), "fw-a-r2", "fw-b-r2")
}

func TestApplyAsksOnATerminal(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyWritePolicies(sb, "require_guard: true\n")
	terminal := applyOpenTerminal(t, sb)

	t.Log("cdktf shows its menu for the stand-in's plan.")
	sb.CDKTF("dev.yaml") // for its cdktf.json
	terminal.enter("STANDPAT_FILE=dev.yaml TERRAFORM_BINARY_NAME=" + sb.Program("standpat") + " cdktf deploy --skip-provider-lock; echo cdktf=$?")
	terminal.await("Approve")
	if writes := sb.Journal.All().Writes(); len(writes) > 0 {
		t.Fatalf("written before the approval:\n%s", writes)
	}
	terminal.enter("")
	terminal.await("cdktf=0")
	applyWantRule(t, sb, "in", "443")

	t.Log("A rule that is added while the question is open is not dropped.")
	sb.Edit("dev.yaml", "port: 443", "port: 8443")
	terminal.enter("clear; standpat apply -f dev.yaml; echo stale=$?")
	terminal.await("Apply this plan?")
	for port := range sb.Neutron.Filters() {
		sb.Watch.Allow("port/" + port) // the watch does not see where a terminal's commands begin and end
	}
	_, err := sb.Neutron.AddRule("in", neutron.Rule{Name: "incident", Action: "deny", Source: "192.0.2.7"})
	applyMust(t, err)
	terminal.enter("yes")
	terminal.await("stale=1")
	terminal.await("the plan is stale")
	if names := sb.Neutron.Policy("in").Rules.Names(); names[0] != "incident" {
		t.Fatalf("the policy has %v", names)
	}

	t.Log("Destroying takes the name and not a yes.")
	terminal.enter("clear; standpat destroy -f dev.yaml; echo kept=$?")
	terminal.await("Type the environment's name")
	terminal.enter("yes")
	terminal.await("kept=1")
	applyWantRule(t, sb, "in", "443")

	t.Log("Without a health check, a rollout asks before each firewall, and stops at a no.")
	fleet := sb.In("fleet")
	applyDeployFleet(fleet, "      health: {command: [./healthy.sh], timeout: 1s}\n", "")
	fleet.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	terminal.enter("clear; cd fleet; TF_VAR_vm_auth_key='" + applySecret + "' standpat apply -f dev.yaml --rolling; echo rolling=$?")
	for _, exchange := range [][2]string{{"Apply this plan?", "yes"}, {"passing through firewall/fw-b?", "yes"}, {"passing through firewall/fw-a?", "no"}} {
		terminal.await(exchange[0])
		terminal.enter(exchange[1])
	}
	terminal.await("rolling=1")
	applyWantFleet(t, fleet, sandbox.Result{}, "fw-a-r2", "fw-b-r1")
}

// An applyTerminal is a shell in a tmux server of its own.
type applyTerminal struct {
	t  *testing.T
	sb *sandbox.Sandbox
}

func applyOpenTerminal(t *testing.T, sb *sandbox.Sandbox) applyTerminal {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("there is no tmux on PATH to be the terminal")
	}
	terminal := applyTerminal{t, sb}
	applyMust(t, terminal.tmux("-f", os.DevNull, "new-session", "-d", "-x", "200", "-y", "100", "/bin/sh", "-i").Run())
	t.Cleanup(func() { _ = terminal.tmux("kill-server").Run() })
	return terminal
}

func (a applyTerminal) tmux(args ...string) *exec.Cmd {
	cmd := exec.Command("tmux", append([]string{"-S", a.sb.Path("tmux.sock")}, args...)...)
	cmd.Dir, cmd.Env = a.sb.Dir, a.sb.Environ()
	return cmd
}

func (a applyTerminal) enter(line string) {
	a.t.Helper()
	applyMust(a.t, a.tmux("send-keys", "-l", line).Run())
	applyMust(a.t, a.tmux("send-keys", "Enter").Run())
}

func (a applyTerminal) await(text string) {
	a.t.Helper()
	var screen []byte
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		if screen, _ = a.tmux("capture-pane", "-p", "-J").Output(); strings.Contains(string(screen), text) {
			return
		}
	}
	a.t.Fatalf("the terminal never showed %q:\n%s", text, screen)
}
