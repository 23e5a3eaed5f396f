package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

const recoverServices = `
oneflow:
  version: "7.0"
  templates:
    shop: {roles: [{name: web, template_id: 4, cardinality: 1}]}
  services:
    shop: {template: shop, redeploy: r1}
`

var recoverInstantiate = journal.Match{Method: "POST", Path: "instantiate$"}

// recoverKillAfter loses the machine once the cloud has done a write, and before Terraform hears of it.
func recoverKillAfter(sb *sandbox.Sandbox, write journal.Match, args ...string) {
	lost := sb.Journal.HoldResponse(write)
	killed := applyCommand(sb, args...).Start()
	killed.WaitForFault(lost)
	killed.Kill()
	lost.Clear()
}

func recoverWantSettled(sb *sandbox.Sandbox) {
	sb.Standpat("plan", "-f", "dev.yaml", "--detailed-exitcode").Want(0)
}

func recoverWantServices(t *testing.T, sb *sandbox.Sandbox, run sandbox.Result, want string) {
	t.Helper()
	var got []string
	for _, service := range sb.OneFlow.Services() {
		if got = append(got, service.Name); service.State != oneflow.Running {
			t.Fatalf("%s is in state %v\n%s", service.Name, service.State, run)
		}
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the services are %v, want %s\n%s", got, want, run)
	}
}

func TestRecoverServices(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("dev.yaml", "version: 1\nprotect: true\n"+recoverServices)
	applyCommand(sb).Run().Want(0)

	t.Log("A read that fails is not taken for a deletion.")
	broken := sb.Journal.Fail(journal.Match{Read: true, Path: `/service/\d+$`}, 404)
	applyWantNoWrites(t, applyCommand(sb).Run().Want(1, "has not confirmed"))
	broken.Clear()

	t.Log("A service and its template are deleted by hand. Planning leaves the state alone, and the saved plan mends it.")
	applyMust(t, sb.OneFlow.Delete(sb.OneFlow.Service("shop-r1").ID))
	applyMust(t, sb.OneFlow.Delete(sb.OneFlow.Template("shop").ID))
	state := sb.Read("state/dev-oneflow.tfstate")
	sb.Standpat("plan", "-f", "dev.yaml", "--out", "plan", "--detailed-exitcode").Want(2, "OneFlow no longer has service/shop (ID 1)", "template/shop (ID 0)")
	if sb.Read("state/dev-oneflow.tfstate") != state {
		t.Error("the plan wrote to the state")
	}
	recoverWantServices(t, sb, sb.Standpat("apply", "--auto-approve", "plan").Want(0), "shop-r1")
	applyWantTidy(t, sb)
	// The saved plan has written the stack's folder again, and that still has the checks.
	applyWantNoWrites(t, sb.Stack("dev-oneflow").TryApply("-destroy").Want(1, "run standpat destroy"))

	t.Log("A redeploy is killed just as the new service is started.")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	recoverKillAfter(sb, recoverInstantiate)
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r1")
	sb.Standpat("plan", "-f", "dev.yaml").Want(0, "the service shop-r2", "oneflow delete")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	run := applyCommand(sb).Run().Want(0, "Applying takes it in first")
	if recoverWantServices(t, sb, run, "shop-r2"); run.Journal.Index(recoverInstantiate) >= 0 {
		t.Errorf("want no further service started\n%s", run)
	}

	t.Log("One that failed after the kill is replaced, and the old service runs until then.")
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r3")
	sb.OneFlow.SetFault(oneflow.DeploymentFails)
	recoverKillAfter(sb, recoverInstantiate)
	sb.OneFlow.SetFault(oneflow.NoFault)
	recoverWantServices(t, sb, applyCommand(sb).Run().Want(0, "Applying takes it in first"), "shop-r3")
	recoverWantSettled(sb)

	t.Log("One that comes up after Terraform has stopped waiting is kept.")
	sb.Edit("dev.yaml", "redeploy: r3", "redeploy: r4, timeouts: {create: 2s}")
	sb.OneFlow.SetFault(oneflow.DeploymentHangs)
	applyCommand(sb).Run().Want(1)
	sb.OneFlow.SetFault(oneflow.NoFault)
	applyMust(t, sb.OneFlow.FinishDeploying(sb.OneFlow.Service("shop-r4").ID))
	run = applyCommand(sb).Run().Want(0, "keeps it")
	if recoverWantServices(t, sb, run, "shop-r4"); run.Journal.Index(recoverInstantiate) >= 0 {
		t.Errorf("want no further service started\n%s", run)
	}

	t.Log("Destroying gets past a deletion by hand too.")
	applyMust(t, sb.OneFlow.Delete(sb.OneFlow.Service("shop-r4").ID))
	sb.Standpat("destroy", "-f", "dev.yaml", "--confirm", "dev").Want(0)
	if left := sb.OneFlow.Templates(); len(left) > 0 {
		t.Errorf("templates are left: %v", left)
	}
}

func TestRecoverAServiceBesideAFailedOne(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("dev.yaml", "version: 1\n"+recoverServices+"    till: {template: shop}\n")
	sb.OneFlow.SetFault(oneflow.DeploymentFails)
	applyCommand(sb).Run().Want(1)
	sb.OneFlow.SetFault(oneflow.NoFault)
	sb.Stack("dev-oneflow").Run("state", "rm", "opennebula_service.till").Want(0) // as after a kill

	run := applyCommand(sb).Run().Want(0, "Applying takes it in first")
	services := sb.OneFlow.Services()
	if len(services) != 2 || services[0].State != oneflow.Running || services[1].State != oneflow.Running {
		t.Errorf("want two services that run, got %v\n%s", services, run)
	}
	recoverWantSettled(sb)
}

func TestRecoverAServiceWhileAnotherWaitsForItsRedeploy(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("dev.yaml", "version: 1\n"+recoverServices)
	applyCommand(sb).Run().Want(0)
	sb.Edit("dev.yaml", "  services:\n", "  services:\n    till: {template: shop}\n")
	recoverKillAfter(sb, recoverInstantiate)

	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	recoverWantServices(t, sb, applyCommand(sb).Run().Want(0, "Applying takes it in first"), "till shop-r2")
	recoverWantSettled(sb)
}

func TestRecoverADeletedTemplateWhileARefreshIsDue(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("dev.yaml", "version: 1\n"+strings.Replace(recoverServices, "redeploy: r1", "redeploy: r1, overlap: false", 1))
	applyCommand(sb).Run().Want(0)
	applyMust(t, sb.OneFlow.Delete(sb.OneFlow.Template("shop").ID))

	sb.Edit("dev.yaml", "redeploy: r1, overlap: false", "redeploy: r2")
	recoverWantServices(t, sb, applyCommand(sb).Run().Want(0, "refreshing the state"), "shop-r2")
	recoverWantSettled(sb)
}

func TestRecoverLeavesAnotherEnvironmentsServiceAlone(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	prod := sb.In("prod")
	sb.Write("dev.yaml", "version: 1\n"+recoverServices)
	prod.Write("dev.yaml", sb.Read("dev.yaml"))
	prod.Edit("dev.yaml", "  services:\n    shop: {template: shop, redeploy: r1}\n", "")
	applyCommand(prod).Run().Want(0)
	applyCommand(sb).Run().Want(0, "Warning: The cloud already has the template shop")

	prod.Write("dev.yaml", sb.Read("dev.yaml"))
	recoverWantServices(t, sb, applyCommand(prod).Run().Want(0), "shop-r1 shop-r1")
}

func TestRecoverPoliciesAndGroups(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyWritePolicies(sb, "protect: true\n")
	sb.Edit("dev.yaml", "    out:\n      rules:\n        - {name: \"dns ${odd}\", action: allow, protocol: udp, destination_port: 53}\n", "", "egress: out", "egress: in")
	// OpenTofu does not save its state after each write, so a run that ends in order records the rules first.
	createPolicy := journal.Match{Method: "POST", Path: "firewall_policies$"}
	refused := sb.Journal.Fail(createPolicy, 400)
	applyCommand(sb).Run().Want(1)
	refused.Clear()
	recoverKillAfter(sb, createPolicy)

	t.Log("The policy is taken in. The new group then reports CREATED, which the provider takes for a failure.")
	sb.Neutron.SetDistributed()
	sb.Neutron.SetAgentDelay(time.Hour)
	applyCommand(sb).Run().Want(1, "An earlier run made policy/in", "CREATED", "run the command again")
	sb.Neutron.SetAgentDelay(0)
	sb.Neutron.Settle()
	applyWantNoWrites(t, applyCommand(sb).Run().Want(0, "An earlier run made group/edge"))
	if len(sb.Neutron.Policies()) != 1 || len(sb.Neutron.Groups()) != 1 {
		t.Errorf("want one of each, got %v and %v", sb.Neutron.Policies(), sb.Neutron.Groups())
	}
	recoverWantSettled(sb)
}

func TestRecoverAStateUnderAnotherName(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyWritePolicies(sb, "protect: true\n")
	sb.Write("dev.yaml", sb.Read("dev.yaml")+recoverServices)
	applyCommand(sb).Run().Want(0)

	t.Log("The file is renamed.")
	sb.Write("test.yaml", sb.Read("dev.yaml"))
	applyWantNoWrites(t, sb.Standpat("apply", "-f", "test.yaml", "--auto-approve").
		Want(3, "the service shop-r1", "the policy in", "state/dev-oneflow.tfstate", "state/dev-fwaas.tfstate", "environment: dev"))
	sb.Write("test.yaml", sb.Read("dev.yaml")+"environment: dev\n")
	sb.Standpat("plan", "-f", "test.yaml", "--detailed-exitcode").Want(0)

	t.Log("A clone has no state. Without protect that is a warning.")
	clone := sb.In("clone")
	clone.Write("dev.yaml", sb.Read("dev.yaml"))
	applyWantNoWrites(t, applyCommand(clone, "--stack", "fwaas").Run().Want(3, "would make a second of each", "another checkout", "--accept"))
	clone.Edit("dev.yaml", "protect: true\n", "")
	clone.Standpat("plan", "-f", "dev.yaml", "--stack", "fwaas").Want(0, "Warning: The cloud already has")
}

func TestRecoverAfterAColleagueMovesTheState(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	mine, theirs := sb.In("mine"), sb.In("theirs")
	applyWritePolicies(mine, "backend: {local: {path: "+sb.Path("old")+"}}\n")
	applyCommand(mine).Run().Want(0)
	theirs.Write("dev.yaml", mine.Read("dev.yaml"))
	recoverWantSettled(theirs)

	t.Log("They move the state as they are told to, and apply a change. An old copy stays, as it does in a bucket.")
	old := sb.Read("old/dev-fwaas.tfstate")
	theirs.Edit("dev.yaml", sb.Path("old"), sb.Path("new"), "port: 443", "port: 8443")
	applyFollowAdvice(t, theirs, applyCommand(theirs).Run().Want(1, "holds nothing"), "init")
	applyCommand(theirs).Run().Want(0)
	sb.Write("old/dev-fwaas.tfstate", old)

	t.Log("I pull, and do as I am told.")
	mine.Write("dev.yaml", theirs.Read("dev.yaml"))
	applyFollowAdvice(t, mine, applyCommand(mine).Run().Want(1, "already holds a state"), "init")
	recoverWantSettled(mine)
}

func TestRecoverFirewallsWithoutTheirState(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "        fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}\n", "", "require_guard", "protect")

	t.Log("While another state has them, nothing takes them from it.")
	sb.Write("test.yaml", sb.Read("dev.yaml"))
	run := sb.Standpat("apply", "-f", "test.yaml", "--auto-approve").Want(3, "the VM fw-a-r1", "state/dev-vmseries.tfstate", "environment: dev")
	if applyWantNoWrites(t, run); strings.Contains(run.Output(), "--accept") {
		t.Errorf("want a refusal that cannot be accepted\n%s", run)
	}

	t.Log("Once the state is lost for good, accepting takes everything in as it runs.")
	applyMust(t, os.RemoveAll(sb.Path("state")))
	run = applyAccepting(sb).Want(0, "as was accepted")
	applyWantFleet(t, sb, run, "fw-a-r1")
	if writes := run.Journal.Writes(); len(writes) != len(writes.Filter(journal.Match{Path: "setLabels$"})) {
		t.Errorf("want no write but the provider's own label\n%s", run)
	}
	sb.Stack("dev-vmseries").AssertNoChanges() // with the stack's checks
}

func TestRecoverAVMAfterTheConfigIsReverted(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "require_guard", "protect")
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, redeploy: r2")
	state := sb.Read("state/dev-vmseries.tfstate")
	recoverKillAfter(sb, applyVMCreate)
	sb.Write("state/dev-vmseries.tfstate", state) // a remote backend is written only now and then, so it still has the old VM

	sb.Edit("dev.yaml", ", redeploy: r2", "")
	run := applyAccepting(sb).Want(0, "The VM fw-a-r2", "Applying takes it in first", "suffix goes back")
	applyWantFleet(t, sb, run, "fw-a-r1", "fw-b-r1")
	applyWantUntouched(t, run, "fw-b")

	t.Log("A kill just after the VM has joined its group.")
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, redeploy: r3")
	recoverKillAfter(sb, applyVMJoins("fw-a-r3"))
	applyWantNoWrites(t, applyCommand(sb).Run().Want(0, "already in its instance group"))
	sb.Stack("dev-vmseries").AssertNoChanges() // with the stack's checks
}

func TestRecoverLeavesAStrangersVMAlone(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDeployFleet(sb, "        fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}\n", "")
	sb.Compute.DeleteInstance("fw-a-r1")
	sb.Write("theirs/main.tf", `resource "google_compute_instance" "debug" {
  name         = "fw-a-debug"
  project      = "acme-net"
  zone         = "us-east1-b"
  machine_type = "n2-standard-4"
  boot_disk {
    initialize_params { image = "projects/paloaltonetworksgcp-public/global/images/`+compute.OldImage+`" }
  }
  network_interface {
    subnetwork = "projects/acme-net/regions/us-east1/subnetworks/untrust"
    network_ip = "127.0.0.2"
  }
}`)
	sb.Root("theirs").Run("init").Want(0)
	sb.Root("theirs").Run("apply", "-auto-approve").Want(0)

	run := applyCommand(sb).Run().Want(1, "the VM fw-a-debug holds a reserved address of firewall/fw-a")
	if _, there := sb.Compute.Instance("fw-a-debug"); !there || strings.Contains(sb.Read("state/dev-vmseries.tfstate"), `"name": "fw-a-debug"`) {
		t.Errorf("want the VM running, and outside the state\n%s", run)
	}
}
