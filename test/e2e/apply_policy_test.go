package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

func TestApplyFromFirstDeploymentToDestroy(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	applyWritePolicies(sb, "require_guard: true\n")

	t.Log("Nobody is there to approve the first deployment.")
	run := sb.Standpat("apply", "-f", "dev.yaml").Want(1, "first deployment", "state/dev-fwaas.tfstate", "pass --auto-approve")
	applyWantNoWrites(t, run)
	run = applyCommand(sb, "--format", "json").Run().Want(0, "dev-fwaas: creating policy/in", "dev-fwaas: created group/edge in", "(3 of 3)", "dev-fwaas: applied in")
	applyWantOneDocument(t, run)
	if strings.Contains(run.Stderr, "openstack_fw") {
		t.Errorf("the progress speaks of resources:\n%s", run.Stderr)
	}
	applyWantRule(t, sb, "in", "443")

	t.Log("Both policies of a live group change, and its agent is slow.")
	sb.Edit("dev.yaml", "port: 443", "port: 8443", "port: 53", "port: 853", "203.0.113.0/24", "203.0.113.0/25")
	sb.Neutron.SetAgentDelay(time.Hour)
	mark := sb.Journal.Mark()
	staged := applyCommand(sb, "--verbose").Start()
	staged.WaitForOutput("for group/edge to leave PENDING_UPDATE")
	applyWantRule(t, sb, "in", "8443")
	applyWantRule(t, sb, "out", "53")
	sb.Neutron.SetAgentDelay(0)
	sb.Neutron.Settle()
	run = staged.Wait().Want(0, "policy/in, then policy/out", "openstack_fw_policy_v2.in: Modifications complete", "updated policy/out in", "(2 of 2)")
	applyWantRule(t, sb, "out", "853")
	pushes := sb.Neutron.Pushes(mark)
	if len(pushes) != 2 || slices.ContainsFunc(run.Journal, func(e journal.Entry) bool { return e.Status == 409 }) {
		t.Fatalf("want two pushes and no conflict, got %v\n%s", pushes, run)
	}
	for _, push := range pushes {
		if !slices.Equal(push.Ingress.Names(), []string{"block", "web"}) || len(push.Egress) != 1 {
			t.Errorf("the agent was sent a list that is neither the old nor the new one: %v", push)
		}
	}
	applyWantTidy(t, sb)

	t.Log("A rule that was added by hand stays until its removal is accepted.")
	_, err := sb.Neutron.AddRule("in", neutron.Rule{Name: "incident", Action: "deny", Source: "192.0.2.7"})
	applyMust(t, err)
	applyWantOneDocument(t, sb.Standpat("status", "-f", "dev.yaml", "--format", "json", "--detailed-exitcode").Want(2))
	run = applyCommand(sb).Run().Want(3, "policy/in", "--accept")
	applyWantNoWrites(t, run)
	applyCommand(sb, "--accept", applyAcceptID.FindStringSubmatch(run.Stdout)[1]).Run().Want(0)
	if names := sb.Neutron.Policy("in").Rules.Names(); !slices.Equal(names, []string{"block", "web"}) {
		t.Fatalf("the policy has %v", names)
	}

	t.Log("A second apply meets the lock of the first, which Ctrl-C then stops. The next one carries on.")
	sb.Edit("dev.yaml", "port: 8443", "port: 9443")
	slow := sb.Journal.HoldResponse(applyRuleCreate)
	first := applyCommand(sb).Start()
	first.WaitForFault(slow)
	applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "another run holds the lock on", "--lock-timeout"))
	sb.Standpat("status", "-f", "dev.yaml").Want(0, "policy/in")
	first.Interrupt()
	first.WaitForOutput("Stopping")
	slow.Clear()
	first.Wait().Want(1, "run the command again")
	applyCommand(sb).Run().Want(0)
	applyWantRule(t, sb, "in", "9443")
	applyWantTidy(t, sb)

	t.Log("Neither dropping the platform nor changing the backend loses sight of what runs.")
	config := sb.Read("dev.yaml")
	sb.Write("dev.yaml", "version: 1\n")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "dev-fwaas", "retire: [group/edge, policy/in, policy/out]"))
	sb.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, "dev-fwaas", "policy/in")
	sb.Write("dev.yaml", config+"backend: {local: {path: elsewhere}}\n")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "its backend has changed", "init -migrate-state"))
	applyMust(t, os.RemoveAll(sb.Path("cdktf.out")))
	applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "its backend has changed", "state push"))
	applyMust(t, os.RemoveAll(sb.Path("cdktf.out")))
	sb.Write("dev.yaml", config)

	t.Log("Destroying takes the environment's name.")
	applyWantNoWrites(t, sb.Standpat("destroy", "-f", "dev.yaml").Want(1, "policy/in", "pass --confirm dev"))
	sb.Standpat("destroy", "-f", "dev.yaml", "--confirm", "dev").Want(0)
	if left := len(sb.Neutron.Groups()) + len(sb.Neutron.Policies()); left > 0 {
		t.Errorf("%d groups and policies are left", left)
	}
}

func TestApplySavedPlanInAnotherJob(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	planning, applying := sb.In("runner-1"), sb.In("runner-2")
	applyWritePolicies(planning, "require_guard: true\nbackend: {local: {path: ../shared-state}}\n"+`
oneflow:
  version: "7.0"
  templates:
    shop: {roles: [{name: web, template_id: 4}], description: first}
`)
	applyCommand(planning).Run().Want(0)
	planning.Edit("dev.yaml", "port: 443", "port: 8443", "description: first", "description: second")
	planning.Standpat("plan", "-f", "dev.yaml", "--out", "plan", "--detailed-exitcode").Want(2, "template/shop", "policy/in")
	files, _ := filepath.Glob(planning.Path("plan/*"))
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: want mode 0600, got %v, %v", file, info, err)
		}
	}
	applyWantTidy(t, planning)
	apply := func() sandbox.Result { return applying.Standpat("apply", "--auto-approve", "plan") }

	t.Log("A plan that was altered on its way is refused.")
	applyCopy(t, planning.Path("plan"), applying.Path("plan"))
	applying.Write("plan/dev-fwaas.tfplan", applying.Read("plan/dev-oneflow.tfplan"))
	applyWantNoWrites(t, apply().Want(1, "dev-fwaas.tfplan is missing or is not as standpat plan wrote it"))
	applyCopy(t, planning.Path("plan"), applying.Path("plan"))

	t.Log("So is one that would drop a rule added since, and the stack before it is not applied either.")
	id, err := sb.Neutron.AddRule("in", neutron.Rule{Name: "incident", Action: "deny", Source: "192.0.2.7"})
	applyMust(t, err)
	applyWantNoWrites(t, apply().Want(1, "dev-fwaas: the plan is stale", "openstack_fw_policy_v2.in"))
	applyMust(t, sb.Neutron.Call("PUT", "firewall_policies/"+sb.Neutron.Policy("in").ID+"/remove_rule", map[string]string{"firewall_rule_id": id}, nil))

	t.Log("The other job needs no config, and can apply the plan once.")
	apply().Want(0)
	applyWantRule(t, sb, "in", "8443")
	if body := sb.OneFlow.Template("shop").Body; body["description"] != "second" {
		t.Errorf("the template is %v", body)
	}
	applyWantNoWrites(t, apply().Want(1, "the plan is stale"))

	t.Log("A refusal in one stack stops all of them, and leaves no plan to apply.")
	planning.Edit("dev.yaml", "description: second", "description: third", "egress: out, ", "")
	applyWantNoWrites(t, applyCommand(planning).Run().Want(3, "group/edge"))
	planning.Standpat("plan", "-f", "dev.yaml", "--out", "plan", "--stack", "fwaas").Want(3)
	planning.Standpat("apply", "--auto-approve", "plan").Want(1, "holds no saved plan")
	run := applyCommand(planning, "--stack", "dev-oneflow").Run().Want(0)
	if strings.Contains(run.Output(), "dev-fwaas") || sb.OneFlow.Template("shop").Body["description"] != "third" {
		t.Errorf("want that stack applied alone\n%s", run)
	}
}
