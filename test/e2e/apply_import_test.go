package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

const applyServices = `
oneflow:
  version: "7.0"
  templates:
    shop:
      roles: [{name: web, template_id: 4}]
  services:
    shop-eu:
      template: shop
`

// An applyInstance is one instance in a state file.
type applyInstance struct {
	Key                 string `json:"index_key"`
	CreateBeforeDestroy bool   `json:"create_before_destroy"`
	Attributes          struct{ ID string }
}

// applyInstances returns the instances in a stack's state, by the address of their resource.
func applyInstances(t *testing.T, sb *sandbox.Sandbox, stack string) map[string][]applyInstance {
	t.Helper()
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []applyInstance
		}
	}
	applyMust(t, json.Unmarshal([]byte(sb.Read("state/"+stack+".tfstate")), &state))
	instances := map[string][]applyInstance{}
	for _, r := range state.Resources {
		instances[r.Type+"."+r.Name] = r.Instances
	}
	return instances
}

// applyDisown deploys policies and a service, loses their state, and leaves a config that imports them.
func applyDisown(t *testing.T, sb *sandbox.Sandbox) {
	t.Helper()
	applyWritePolicies(sb, applyServices)
	applyCommand(sb).Run().Want(0)
	live := applyInstances(t, sb, "dev-fwaas")
	for _, policy := range []string{"in", "out"} {
		var rules []string
		for _, rule := range live["openstack_fw_rule_v2."+policy] {
			rules = append(rules, fmt.Sprintf("%q: %s", rule.Key, rule.Attributes.ID))
		}
		heading := "    " + policy + ":\n"
		sb.Edit("dev.yaml", heading, fmt.Sprintf("%s      import: {id: %s, rules: {%s}}\n", heading, sb.Neutron.Policy(policy).ID, strings.Join(rules, ", ")))
	}
	sb.Edit("dev.yaml",
		"ingress: in", fmt.Sprintf("import: {id: %s}, ingress: in", sb.Neutron.Group("edge").ID),
		"    shop:\n", fmt.Sprintf("    shop:\n      import: {id: %d}\n", sb.OneFlow.Template("shop").ID),
		"    shop-eu:\n", fmt.Sprintf("    shop-eu:\n      import: {id: %d}\n", sb.OneFlow.Service("shop-eu").ID))
	applyMust(t, os.RemoveAll(sb.Path("state")))
}

func TestApplyRefreshesAfterAnImport(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDisown(t, sb)
	recorded := func() bool {
		instances := slices.Concat(applyInstances(t, sb, "dev-fwaas")["openstack_fw_rule_v2.in"], applyInstances(t, sb, "dev-oneflow")["opennebula_service.shop-eu"])
		return len(instances) == 3 && !slices.ContainsFunc(instances, func(i applyInstance) bool { return !i.CreateBeforeDestroy })
	}

	t.Log("An import is followed by its refresh.")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(0))
	if !recorded() {
		t.Fatal("create_before_destroy is not in the state")
	}
	sb.Stack("dev-oneflow").AssertNoChanges()

	t.Log("Plain Terraform leaves the state as a run does that is cut off between the two.")
	applyMust(t, os.RemoveAll(sb.Path("state")))
	sb.Stack("dev-fwaas").Apply()
	sb.Stack("dev-oneflow").Apply()
	if recorded() {
		t.Log("This Terraform records create_before_destroy on import.")
	}

	t.Log("The very next change edits a deny rule, and the agent never goes without one.")
	sb.Edit("dev.yaml", "203.0.113.0/24", "203.0.113.0/25", "      template: shop\n", "      template: shop\n      redeploy: r2\n")
	mark := sb.Journal.Mark()
	run := applyCommand(sb, "--stack", "fwaas").Run().Want(0)
	if pushes := sb.Neutron.Pushes(mark); len(pushes) != 1 || !slices.Equal(pushes[0].Ingress.Names(), []string{"block", "web"}) {
		t.Fatalf("want one push with both rules, got %v\n%s", pushes, run)
	}

	t.Log("It also bumps the service, through a saved plan. That fails, and the old one runs on.")
	sb.Standpat("plan", "-f", "dev.yaml", "--stack", "oneflow", "--out", "plan").Want(0)
	old := sb.OneFlow.Service("shop-eu")
	sb.OneFlow.SetFault(oneflow.DeploymentFails)
	run = applyCommand(sb, "plan").Run().Want(1, "plan again")
	if run.Journal.Index(oneflow.ServiceStopping(old.ID)) >= 0 {
		t.Fatalf("the running service was stopped\n%s", run)
	}
	sb.OneFlow.SetFault(oneflow.NoFault)
	run = applyCommand(sb, "--stack", "oneflow").Run().Want(0)
	if !run.Journal.InOrder(oneflow.ServiceRunning(sb.OneFlow.Service("shop-eu-r2").ID), oneflow.ServiceStopping(old.ID)) {
		t.Fatalf("want the new service running before the old one stops\n%s", run)
	}
	applyWantTidy(t, sb)
}

func TestApplyAfterACutOffImport(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDisown(t, sb)
	sb.Synth("dev.yaml")
	sb.Stack("dev-fwaas").Apply()
	sb.Stack("dev-oneflow").Apply()

	t.Log("Under cdktf, the refresh can be asked for by itself.")
	refresh := sb.In("cdktf.out/stacks/dev-oneflow").Command("standpat", "apply", "-auto-approve", "-refresh-only")
	refresh.Env = []string{"TERRAFORM_BINARY_NAME=" + sb.Program("standpat")}
	outputs := fmt.Sprint(sb.Stack("dev-oneflow").Outputs())
	applyWantNoWrites(t, refresh.Run().Want(0))
	if service := applyInstances(t, sb, "dev-oneflow")["opennebula_service.shop-eu"]; !service[0].CreateBeforeDestroy || fmt.Sprint(sb.Stack("dev-oneflow").Outputs()) != outputs {
		t.Errorf("want create_before_destroy recorded and the outputs kept, got %+v", service)
	}

	t.Log("The group switches to a new policy while its other one is edited, and the old one goes last.")
	sb.Write("dev.yaml", "version: 1\nretire: [policy/in]\n"+strings.Replace(applyPolicies, "PORT", sb.Neutron.Group("edge").Ports[0], 1))
	sb.Edit("dev.yaml", "    in:\n", "    fresh:\n", "ingress: in", "ingress: fresh", "port: 53", "port: 853")
	mark := sb.Journal.Mark()
	run := applyAccepting(sb, "--stack", "fwaas").Want(0)
	pushes := sb.Neutron.Pushes(mark)
	for _, push := range pushes {
		if !slices.Equal(push.Ingress.Names(), []string{"block", "web"}) || len(push.Egress) != 1 {
			t.Errorf("the agent was sent a list that is neither the old nor the new one: %v\n%s", push, run)
		}
	}
	if len(pushes) != 2 || len(sb.Neutron.Policies()) != 2 || sb.Neutron.Group("edge").IngressPolicyID != sb.Neutron.Policy("fresh").ID {
		t.Errorf("want two pushes, and the old policy gone; got %v and %v\n%s", pushes, sb.Neutron.Policies(), run)
	}
	sb.Standpat("plan", "-f", "dev.yaml", "--stack", "fwaas", "--detailed-exitcode").Want(0)
}

func TestApplyWhenOneFlowDoesNotConfirmADeletion(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("dev.yaml", "version: 1\n"+applyServices)
	applyCommand(sb).Run().Want(0)
	applyMust(t, sb.OneFlow.Delete(sb.OneFlow.Service("shop-eu").ID))

	noList := sb.Journal.Fail(journal.Match{Read: true, Path: "/service$"}, 404)
	run := applyCommand(sb).Run().Want(1, "OneFlow has not confirmed that it is gone")
	noList.Clear()
	applyWantNoWrites(t, run)
	applyFollowAdvice(t, sb, run, "state rm")
	applyCommand(sb).Run().Want(0)
	if sb.OneFlow.Service("shop-eu").State != oneflow.Running {
		t.Error("the service was not made again")
	}
}
