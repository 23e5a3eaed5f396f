package e2e

import (
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

func TestApplyKeepsTheLastHealthyFirewall(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDeployFleet(sb)
	deployed := sb.Read("dev.yaml")
	const a = "        fw-a: {zone: us-east1-b, private_ips: [127.0.0.2, 127.0.1.2]}\n"

	t.Log("A rollout does not retire a firewall whose peer is unhealthy.")
	sb.Write("sick/fw-b-r1", "")
	sb.Edit("dev.yaml", a, "", "vmseries:\n", "retire: [firewall/fw-a]\nvmseries:\n")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(3, "firewall/fw-a would be deleted while firewall/fw-b does not pass"))

	t.Log("Nor the whole fleet, in the apply that makes its successor.")
	sb.Edit("dev.yaml", "[firewall/fw-a]", "[firewall/fw-a, firewall/fw-b]",
		"fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}", "fw-c: {zone: us-east1-c, private_ips: [127.0.0.4, 127.0.1.4]}")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(3, "firewall/fw-a would be deleted while firewall/fw-c has no VM"))

	t.Log("A saved plan heeds the checks too.")
	sb.Write("dev.yaml", deployed)
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, redeploy: r2")
	sb.Standpat("plan", "-f", "dev.yaml", "--out", "plan").Want(0)
	applyWantNoWrites(t, sb.Standpat("apply", "--auto-approve", "plan").Want(3, "firewall/fw-a would go down while firewall/fw-b does not pass"))

	t.Log("So does cdktf deploy.")
	deploy := sb.CDKTF("dev.yaml", "deploy", "*", "--auto-approve", "--skip-provider-lock")
	deploy.Env = append(deploy.Env, "TERRAFORM_BINARY_NAME="+sb.Program("standpat"))
	applyWantNoWrites(t, deploy.Run().Want(1, "firewall/fw-a would go down while"))

	t.Log("When the whole fleet is unhealthy, one firewall can be rebuilt. The other still fails the apply.")
	sb.Write("sick/fw-a-r1", "")
	applyWantFleet(t, sb, sb.Standpat("apply", "--auto-approve", "plan").Want(1, "Nor does firewall/fw-a", "everything was applied, but firewall/fw-b is not healthy"), "fw-a-r2", "fw-b-r1")

	t.Log("A firewall that was stopped by hand fails a plan that was saved before, and shows in status. And an edit to it is no arrival to wait for.")
	sb.Edit("dev.yaml", "zone: us-east1-b", "zone: us-east1-b, labels: {state: active}")
	sb.Standpat("plan", "-f", "dev.yaml", "--out", "plan").Want(0)
	sb.Compute.StopInstance("fw-b-r1")
	sb.Standpat("apply", "--auto-approve", "plan").Want(1, "everything was applied, but firewall/fw-b is not running")
	sb.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, "down firewall/fw-b")
	sb.Edit("dev.yaml", "zone: us-east1-c", "zone: us-east1-c, labels: {state: spare}")
	sb.Setenv("TF_CLI_ARGS_plan", "-refresh-only") // left over in the shell, and not heeded
	applyCommand(sb, "--rolling").Run().Want(1, "everything was applied, but firewall/fw-b is not running")
}
