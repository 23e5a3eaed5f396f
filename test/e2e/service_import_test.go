package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// Its services have a name that no rename would accept, and one has been scaled since.
const serviceLegacy = `
terraform {
  required_providers {
    opennebula = { source = "OpenNebula/opennebula" }
  }
}
resource "opennebula_service_template" "old" {
  name     = "Listed name"
  template = jsonencode({ TEMPLATE = { BODY = {
    name = "Shop: EU/1", deployment = "none", ready_status_gate = false
    roles = [
      { name = "db", cardinality = 1, %[1]s = 3, parents = [], min_vms = null },
      { name = "web", cardinality = 2, %[1]s = 4, elasticity_policies = [] },
    ]
  } } })
}
resource "opennebula_service" "old" {
  count       = 2
  template_id = opennebula_service_template.old.id
}
`

func TestServiceImport(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.Write("legacy/main.tf", fmt.Sprintf(serviceLegacy, map[bool]string{true: "vm_template", false: `type = "vm", template_id`}[s.is6]))
		s.Root("legacy").Apply()
		s.must(s.OneFlow.Scale(s.OneFlow.Services()[0].ID, "web", 4))
		template, old := s.OneFlow.Template("Listed name"), s.OneFlow.Services()
		s.writeJSON("shop.json", template.Body)
		s.Watch.Service("Europe", old[0].ID)
		s.Watch.Service("us", old[1].ID)

		imports := []string{
			fmt.Sprintf(", import: {id: %d}", template.ID),
			fmt.Sprintf(", import: {id: %d, redeploy: r1}", old[0].ID),
			fmt.Sprintf(", import: {id: %d}", old[1].ID),
		}
		adopted := s.deploy(fmt.Sprintf(`
  templates:
    shop: {body_file: shop.json, lifecycle: {ignore_changes: [name]}%s}
  services:
    eu: {template: shop, name: Europe, redeploy: r1, timeouts: {create: 5m}, roles: {db: {cardinality: 2}}%s}
    us: {template_id: %d%s}
`, imports[0], imports[1], template.ID, imports[2]))
		s.equal("the writes", adopted.Journal.String(), "")
		s.stack.AssertNoChanges()
		s.stack.Apply("-refresh-only") // records create_before_destroy

		// The first change is a bump that fails. Its import is left in, and the others are taken out.
		s.edit(imports[0], "", imports[2], "", "redeploy: r1, timeouts", "redeploy: r2, timeouts")
		s.Standpat("validate", "-f", "dev.yaml").Want(0, "this import is for another redeploy suffix")
		s.OneFlow.SetFault(oneflow.InstantiateRefused)
		s.stack.TryApply().Want(1)
		s.equal("the services", s.OneFlow.Services(), old)

		s.OneFlow.SetFault(oneflow.NoFault)
		s.equal("the roles", serviceRoles(s.handedOver(s.stack.Apply(), old[0], "Europe-r2")), "db:3*2 web:4*2")
		s.untouched(old[1])
		s.equal("the template", s.OneFlow.Template("Listed name"), template)

		s.edit("us: {", "us: {redeploy: r2, ")
		s.equal("the roles", serviceRoles(s.handedOver(s.stack.Apply(), old[1], "us-r2")), "db:3*1 web:4*2")
		s.stack.AssertNoChanges()
	})
}

func TestServiceFromGo(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		app := s.Build("test/e2e/apps/service")
		s.Setenv("ONE_VERSION", map[bool]string{true: "6.10", false: "7.0"}[s.is6])
		s.Command(app, "7", "0").Run().Want(0)
		s.stack.Apply()
		template, service := s.OneFlow.Template("shop"), s.OneFlow.Service("shop-eu")
		s.equal("the roles", serviceRoles(service), "db:3*1 web:7*1")
		s.equal("the networks", service.Networks, map[string]string{"Public": "7"})
		s.equal("the references", s.stack.Outputs()["ids"], fmt.Sprint(template.ID, service.ID))
		seen := fmt.Sprintf("[shop-eu 7 map[db:map[cardinality:1 vm_ids:%v] web:map[cardinality:1 vm_ids:%v]] %d]",
			service.Role("db").VMs, service.Role("web").VMs, service.Role("web").VMs[0])
		s.equal("the outputs", fmt.Sprint(s.stack.Outputs()["seen"]), seen)
		note := map[bool]string{true: `NOTE = "\"7\" after ${db.name}"`, false: `NOTE:"7" after ${db.name}`}[s.is6]
		if web := fmt.Sprint(serviceRoleBody(template, 1)); !strings.Contains(web, note) {
			s.t.Errorf("the role %s lacks %s", web, note)
		}

		// Other token numbers are no change, even to a service that is redeployed by any change.
		s.Command(app, "7", "5").Run().Want(0)
		s.stack.AssertNoChanges()

		s.Command(app, "8", "0").Run().Want(0)
		s.stack.Apply()
		s.equal("the VM template", s.OneFlow.Template("shop").Role("web").VMTemplate, 8)
		s.untouched(service)

		s.Stack("other").Apply()
		s.equal("the roles in another stack", serviceRoles(s.OneFlow.Service("shop-us")), "db:3*1 web:8*1")
		s.equal("the outputs in another stack", fmt.Sprint(s.Stack("other").Outputs()["seen"]), seen)
	})
}
