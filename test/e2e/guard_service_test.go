package e2e

import (
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

const guardServices = `version: 1
oneflow:
  version: "7.0"
  templates:
    shop:
      user_inputs: {DB_KEY: "M|password|Database key"}
      roles: [{name: web, template_id: 4, cardinality: 1}]
    spare:
      roles: [{name: idle, template_id: 3}]
  services:
    eu: &service {template: shop, inputs: {DB_KEY: {secret: db_key}}}
    us: {<<: *service, redeploy: r2}
    asia: {<<: *service, lifecycle: {on_change: redeploy}}
`

func TestGuardServices(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	sb.Setenv("TF_VAR_db_key", guardSecret)
	stack := guardDeploy(t, sb, "dev-oneflow", guardServices)

	t.Log("A template edit reaches the services that ask for it, and waits for the others.")
	stack.synth("cardinality: 1", "cardinality: 2", "redeploy: r2", "redeploy: r3").guard().passes().
		does("update template/shop", "redeploy service/us", "redeploy service/asia", "held service/eu template").
		says("roles[0].cardinality: 1 -> 2", "name: us-r2 -> us-r3", "scale: {web: 2}")

	t.Log("Nothing else replaces or deletes a service.")
	stack.synth(
		"redeploy: r2}", "redeploy: r2, lifecycle: {on_change: redeploy}}",
		"    asia: {<<: *service, lifecycle: {on_change: redeploy}}\n", "",
		"    spare:\n      roles: [{name: idle, template_id: 3}]\n", "",
	).guard(`-replace=opennebula_service.eu["eu"]`).
		refuses("replace service/eu", "replace service/us", "delete service/asia", "delete template/spare").
		says("switching lifecycle.on_change", "-replace", "retire: [service/asia]").acceptingAll().passes()

	t.Log("After a failed redeploy it may be tried again, or taken back.")
	sb.OneFlow.SetFault(oneflow.DeploymentFails)
	stack.synth("redeploy: r2", "redeploy: r3").TryApply().Want(1)
	stack.guard().passes().does("redeploy service/us").says("tried again")
	stack.synth().guard().passes().does("update service/us").says("The failed deployment us-r3")
}

func TestGuardDeposedAndErrored(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Setenv("TF_VAR_db_key", guardSecret)
	sb.Write("dev.yaml", guardServices)
	applyCommand(sb).Run().Want(0)
	stack := sb.Stack("dev-oneflow")

	t.Log("A replacement could not delete the old service, which Terraform keeps as deposed.")
	sb.Journal.Fail(journal.Match{Method: "DELETE"}, 403)
	sb.Journal.Fail(journal.Match{Path: "recover$"}, 403)
	stack.TryApply(`-replace=opennebula_service.eu["eu"]`).Want(1, "deposed")
	sb.Journal.ClearFaults()
	applyCommand(sb).Run().Want(0, "is left over from a redeploy")
	if n := len(sb.OneFlow.Services()); n != 3 {
		t.Errorf("%d services run, want 3", n)
	}

	t.Log("Terraform saves a plan that prevent_destroy has cut short.")
	sb.Edit("dev.yaml", "redeploy: r2}", "redeploy: r3, lifecycle: {prevent_destroy: true}}")
	sb.Standpat("plan", "-f", "dev.yaml").Want(1, "lifecycle.prevent_destroy keeps service/us from")
	stack.Run("plan", "-out=errored").Want(1)
	sb.Write("plan.json", stack.Run("show", "-json", "errored").Want(0).Stdout)
	sb.Standpat("guard", "plan.json").Want(3, "the plan is not whole")
}
