package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

const adoptServiceHCL = `
resource "opennebula_service_template" "shop" {
  name = "Shop v2"
  template = jsonencode({ TEMPLATE = { BODY = {
    name              = "shop"
    deployment        = "straight"
    logo              = "images/shop.png"
    ready_status_gate = false
    networks          = { lan = "M|network|LAN| |id:" }
    INPUTS            = { DB_NAME = "M|text|Database", DB_PASS = "M|password|Password" }
    roles = [
      { name = "db", cardinality = 1, %s },
      { name = "web", cardinality = 2, parents = ["db"], %s },
    ]
  } } })
}

resource "opennebula_service" "shop" {
  for_each    = { eu = "Shop EU" }
  name        = each.value
  template_id = opennebula_service_template.shop.id
  permissions = "640"
  gname       = "ops"
  extra_template = jsonencode({
    INPUTS_values   = { DB_NAME = "shop_eu", DB_PASS = "hunter2-hunter2" }
    networks_values = [{ lan = { id = "7" } }]
    roles           = [{ name = "db", cardinality = 1 }, { name = "web", cardinality = 3 }]
  })
}
`

const adoptServiceRest = `
terraform {
  required_providers {
    opennebula = { source = "OpenNebula/opennebula" }
  }
}
`

func TestAdoptService(t *testing.T) {
	t.Parallel()
	for version, hcl := range map[string]string{
		oneflow.V7: strings.ReplaceAll(fmt.Sprintf(adoptServiceHCL,
			`type = "vm", template_id = 0, template_contents = { NIC = [{ NETWORK_ID = "$lan" }], CPU = 0.5, CONTEXT = { TOKEN = "YES", ROOT_PASSWORD = "hunter2-root" } }`,
			`type = "vm", template_id = 4, elasticity_policies = [], template_contents = { DB = "$${db.template.context.eth0_ip}" }`), "INPUTS", "user_inputs"),
		oneflow.V6: strings.ReplaceAll(fmt.Sprintf(adoptServiceHCL,
			`vm_template = 0, vm_template_contents = "NIC = [\n  NAME = \"_NIC0\",\n  NETWORK_ID = \"$lan\" ]\n"`,
			`vm_template = 4, scheduled_policies = []`), "INPUTS", "custom_attrs"),
	} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			sb := sandbox.New(t)
			sb.OneFlow.SetVersion(version)
			adoptService(t, newAdoptSite(t, sb, hcl, adoptServiceRest), version == oneflow.V6)
		})
	}
}

// adoptService imports with standpat apply, or byHand as adopt tells users of cdktf deploy to.
func adoptService(t *testing.T, s *adoptSite, byHand bool) {
	old := s.OneFlow.Service("Shop EU")
	run := s.adopt().Want(0, "template/shop-v2", "service/shop-eu", "TF_VAR_db_pass")
	if strings.Contains(run.Output()+s.Read("dev.yaml"), "hunter2") {
		t.Fatal("a password was written in clear")
	}
	s.Setenv("TF_VAR_db_pass", "hunter2-hunter2")
	s.Setenv("TF_VAR_root_password", "hunter2-root")
	stack, mark := s.Stack("dev-oneflow"), s.Journal.Mark()
	if byHand {
		s.Synth("dev.yaml")
		stack.Apply()
		stack.Apply("-refresh-only")
	} else {
		s.apply().Want(0)
	}
	if calls := s.Journal.Since(mark); len(calls) > 0 {
		t.Fatalf("the import wrote to OneFlow:\n%s", calls)
	}
	s.forget()
	s.assertSettled("dev-oneflow")

	t.Log("the very first change is a redeploy that fails, under plain Terraform")
	first := s.Read("dev.yaml")
	s.Standpat("redeploy", "-f", "dev.yaml", "service/shop-eu").Want(0)
	s.Synth("dev.yaml")
	s.OneFlow.SetFault(oneflow.DeploymentFails)
	if run := stack.TryApply().Want(1); run.Journal.Index(oneflow.ServiceStopping(old.ID)) >= 0 {
		t.Fatalf("the adopted service was stopped:\n%s", run.Journal)
	}

	s.OneFlow.SetFault(oneflow.NoFault)
	run = stack.Apply()
	services := s.OneFlow.Services()
	if len(services) != 1 || !run.Journal.InOrder(oneflow.ServiceRunning(services[0].ID), oneflow.ServiceStopping(old.ID)) {
		t.Fatalf("the new service did not run before the old one went:\n%s", run.Journal)
	}
	describe := func(s oneflow.Service) string {
		return fmt.Sprint(s.Inputs, s.Networks, s.Group, s.Permissions, len(s.Role("db").VMs), len(s.Role("web").VMs))
	}
	if now := services[0]; describe(now) != describe(old) || !strings.HasPrefix(now.Name, "Shop EU-") {
		t.Errorf("%s has %s, and the adopted service had %s", now.Name, describe(now), describe(old))
	}

	t.Log("going back to the first suffix revives an entry for a service that is gone")
	redeployed := s.Read("dev.yaml")
	s.Write("dev.yaml", first)
	s.assertSpentImport("service/shop-eu")
	s.Write("dev.yaml", redeployed)

	s.dropImports()
	s.assertSettled("dev-oneflow")
}
