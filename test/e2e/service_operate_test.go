package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// run runs a command of standpat on the site's config.
func (s *serviceSite) run(args ...string) sandbox.Result {
	s.t.Helper()
	return s.Standpat(append(args, "-f", "dev.yaml")...)
}

func (s *serviceSite) apply() sandbox.Result {
	s.t.Helper()
	return s.run("apply", "--auto-approve")
}

func (s *serviceSite) lacks(run sandbox.Result, text string) {
	s.t.Helper()
	if strings.Contains(run.Output(), text) {
		s.t.Fatalf("the output has %q:\n%s", text, run.Output())
	}
}

// followTerraformAdvice runs the Terraform command that a report advises.
func (s *serviceSite) followTerraformAdvice(run sandbox.Result) {
	s.t.Helper()
	command := regexp.MustCompile(`run: terraform ((?:[a-z]+ )+(?:'[^']+' ?)+)`).FindStringSubmatch(run.Output())
	if command == nil {
		s.t.Fatalf("no Terraform command is advised:\n%s", run.Output())
	}
	s.stack.Run(strings.Fields(strings.ReplaceAll(command[1], "'", ""))...).Want(0)
}

const serviceCluster = `
  templates:
    shop:
      user_inputs: {MODE: "O|text|Mode", LOGIN: "O|password|Login"}
      roles: [{name: db, template_id: 3}, {name: web, template_id: 4, cardinality: 2, max_vms: 6}]
  services:
    shop: {template: shop, redeploy: r1, inputs: {MODE: calm, LOGIN: first-login}}
`

func TestServiceIsScaledByName(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.configure(serviceCluster)
		s.apply().Want(0)
		first := s.OneFlow.Service("shop-r1")

		s.t.Log("A new cardinality leads to scale, whatever the order of the roles.")
		s.Edit("dev.yaml", "{name: db, template_id: 3}, ", "", "cardinality: 2, max_vms: 6}", "cardinality: 4, max_vms: 6}, {name: db, template_id: 3}")
		s.lacks(s.run("plan").Want(0, "roles.web.cardinality: 2 -> 4", "scale: {web: 4}"), "standpat redeploy")
		s.Edit("dev.yaml", "redeploy: r1,", "redeploy: r1, scale: {web: 4},")
		s.apply().Want(0, "scale.web: 2 -> 4")
		grown := s.OneFlow.Service("shop-r1")
		s.equal("the service", fmt.Sprint(grown.ID, " ", serviceRoles(grown)), fmt.Sprint(first.ID, " db:3*1 web:4*4"))
		s.run("status", "--detailed-exitcode").Want(0, "RUNNING: db 1, web 4")

		var addresses []string
		for _, vm := range grown.Role("web").VMs {
			addresses = append(addresses, oneflow.Address(vm))
		}
		s.run("output").Want(0, `service_shop.roles.web.addresses = ["`+strings.Join(addresses, `","`)+`"]`)

		s.t.Log("The plan names the VMs that go.")
		vms := grown.Role("web").VMs
		s.Edit("dev.yaml", "web: 4", "web: 2")
		s.apply().Want(0, "scale.web: 4 -> 2", fmt.Sprintf("terminated: VM %d and VM %d.", vms[0], vms[1]))
		s.equal("the VMs", s.OneFlow.Service("shop-r1").Role("web").VMs, vms[2:])

		s.t.Log("The running service has its old bounds. A refused scale stays to be done, and a redeploy starts at that size.")
		s.Edit("dev.yaml", "max_vms: 6", "max_vms: 9", "web: 2", "web: 7")
		s.apply().Want(1, "OneFlow refused to scale role web to 7", "redeploy it")
		s.must(s.OneFlow.Scale(first.ID, "db", 3))
		s.Edit("dev.yaml", "calm", "busy", "first-login", "second-login")
		held := s.run("plan", "--detailed-exitcode").Want(2, "scale.web: 2 -> 7", "roles.web.max_vms: 6 -> 9", "inputs.MODE: calm -> busy", "inputs.LOGIN: differs (hidden)")
		s.lacks(held, "-login")
		s.run("redeploy", "service/shop").Want(0)
		redeployed := s.apply().Want(0, "roles.web.max_vms: 6 -> 9", "VMs of db: 3 -> 1", "VMs of web: 2 -> 7", "ready_status_gate: true")
		s.equal("the roles", serviceRoles(s.handedOver(redeployed, first, "shop-r2")), "web:4*7 db:3*1")
		s.equal("the scale calls", len(redeployed.Journal.Filter(oneflow.Scales)), 0)
	})
}

func TestServiceThatIsDownIsReported(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.configure(strings.Replace(servicePlain, "redeploy: r1", "redeploy: r1, scale: {web: 2}", 1))
		s.apply().Want(0)
		id := s.OneFlow.Service("shop-r1").ID
		status := func() sandbox.Result { return s.run("status", "--detailed-exitcode") }

		s.t.Log("Plain Terraform does not scale, and a scale that fails is not done.")
		s.edit("web: 2", "web: 3")
		s.equal("the writes", len(s.stack.Apply().Journal.Writes()), 0)
		s.OneFlow.RemoveVMTemplate(4)
		advice := fmt.Sprint("run: oneflow recover ", id)
		s.apply().Want(1, "FAILED_SCALING", advice)
		status().Want(2, "down", "FAILED_SCALING: db 1, web 2", "scale.web: has 2, wants 3")
		s.apply().Want(1, advice)
		s.OneFlow.RestoreVMTemplate(4)
		s.must(s.OneFlow.Recover(id))
		s.apply().Want(0)
		status().Want(0, "RUNNING: db 1, web 3")

		s.t.Log("A saved plan terminates no VM that it did not name.")
		s.Edit("dev.yaml", "web: 3", "web: 2")
		s.run("plan", "--out", "saved").Want(0)
		s.must(s.OneFlow.Scale(id, "web", 5))
		s.equal("the writes", len(s.run("apply", "saved", "--auto-approve").Want(1, "the plan is stale").Journal.Writes()), 0)

		s.t.Log("Scaled to nothing by hand, it is down until it has a scale.")
		s.Edit("dev.yaml", ", scale: {web: 2}", "")
		s.must(s.OneFlow.Scale(id, "web", 0))
		s.must(s.OneFlow.Scale(id, "db", 0))
		status().Want(2, "down", "RUNNING: db 0, web 0")
		s.apply().Want(1, "has no VMs", "scale")
		s.Edit("dev.yaml", "redeploy: r1", "redeploy: r1, scale: {db: 1, web: 1}")
		s.apply().Want(0)
		status().Want(0, "RUNNING: db 1, web 1")

		s.t.Log("One role takes over from another, so it grows before that shrinks.")
		s.Edit("dev.yaml", "db: 1, web: 1", "db: 1, web: 0")
		s.apply().Want(0)
		s.Edit("dev.yaml", "db: 1, web: 0", "db: 0, web: 1")
		s.apply().Want(0)

		s.t.Log("A node with no vm_info crashes the provider.")
		s.must(s.OneFlow.LoseVMInfo(id))
		lost := slices.Max(s.OneFlow.Service("shop-r1").VMs())
		status().Want(1, "service/shop", "vm_info", fmt.Sprint("oneflow recover ", id), fmt.Sprint("onevm terminate --hard ", lost))
		s.must(s.OneFlow.Recover(id))
		s.OneFlow.TerminateVM(lost)
		s.apply().Want(0)

		s.t.Log("The cloud's version and the provider's variables are checked before Terraform runs.")
		other, written := oneflow.V6, "7.0"
		if s.is6 {
			other, written = oneflow.V7, "6.10"
		}
		s.OneFlow.SetVersion(other)
		s.run("redeploy", "service/shop").Want(0)
		s.equal("the writes", len(s.apply().Want(1, "OpenNebula "+other, written, "oneflow.version").Journal.Writes()), 0)
		s.Setenv("OPENNEBULA_FLOW_ENDPOINT", "")
		s.equal("the calls", len(s.run("plan").Want(1, "OPENNEBULA_FLOW_ENDPOINT").Journal), 0)
	})
}

func TestServiceThatCannotRunTwice(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.configure(`
  templates:
    shop:
      roles: [{name: web, template_id: 4, template_contents: {NIC: [{NETWORK_ID: 1, IP: 10.0.1.5}]}}]
  services:
    shop: {template: shop, redeploy: r1}
`)
		s.apply().Want(0)
		old := s.OneFlow.Service("shop-r1")
		replaced := func(run sandbox.Result, name string) {
			s.t.Helper()
			if s.running(name); !run.Journal.InOrder(oneflow.ServiceGone(old.ID), oneflow.Instantiates) {
				s.t.Fatalf("%s was started before %s was gone:\n%s", name, old.Name, run.Journal)
			}
			old = s.OneFlow.Service(name)
		}

		s.edit("redeploy: r1", "redeploy: r2", "template_id: 4", "template_id: 5")
		s.run("plan").Want(0, "Warning: role web has the fixed IP 10.0.1.5", "overlap: false")

		s.t.Log("The setting comes with the bump, which plain Terraform cannot heed. A refused template costs nothing.")
		s.edit("redeploy: r2", "redeploy: r2, overlap: false")
		s.Write("plan.json", s.stack.Plan().JSON)
		s.Standpat("guard", "plan.json").Want(3, "would run twice", "standpat apply")
		s.OneFlow.SetFault(oneflow.UpdateRefused)
		s.apply().Want(1)
		s.untouched(old)
		s.OneFlow.SetFault(oneflow.NoFault)
		s.Watch.Expect("service/shop")
		replaced(s.apply().Want(0, "It will be down"), "shop-r2")
		s.run("status", "--detailed-exitcode").Want(0)

		s.t.Log("From then on plain Terraform keeps the order too.")
		s.edit("redeploy: r2", "redeploy: r3")
		s.Watch.Expect("service/shop")
		replaced(s.stack.Apply(), "shop-r3")

		s.t.Log("A start that fails leaves it down, and says so.")
		withdraw := s.Watch.Allow("service/shop")
		s.edit("redeploy: r3", "redeploy: r4")
		s.OneFlow.SetFault(oneflow.DeploymentFails)
		s.apply().Want(1, "service/shop is down")
		s.OneFlow.SetFault(oneflow.NoFault)
		s.apply().Want(0)
		s.running("shop-r4")
		withdraw()

		s.t.Log("Without the setting, the very next redeploy overlaps again.")
		old = s.OneFlow.Service("shop-r4")
		s.edit("redeploy: r4, overlap: false", "redeploy: r5", ", IP: 10.0.1.5", "")
		s.Write("plan.json", s.stack.Plan().JSON)
		s.Standpat("guard", "plan.json").Want(3, "would be down", "standpat apply")
		overlapped := s.apply().Want(0)
		s.handedOver(overlapped, old, "shop-r5")
		s.lacks(overlapped, "postcondition")
	})
}

func TestServiceIsKeptUnlessARedeployIsAskedFor(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.t.Log("The wait ends, and the service comes up afterwards.")
		s.configure(strings.Replace(servicePlain, "redeploy: r1", "redeploy: r1, timeouts: {create: 2s}", 1))
		s.OneFlow.SetFault(oneflow.DeploymentHangs)
		s.apply().Want(1)
		s.OneFlow.SetFault(oneflow.NoFault)
		s.must(s.OneFlow.FinishDeploying(s.OneFlow.Service("shop-r1").ID))
		shop := s.OneFlow.Service("shop-r1")
		s.Write("plan.json", s.stack.Plan().JSON)
		refused := s.Standpat("guard", "plan.json").Want(3, "tainted", "RUNNING")
		s.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
		s.lacks(s.run("plan").Want(0, "Once it runs, shop-r1"), "failed deployment")
		s.edit("redeploy: r2", "redeploy: r1")
		s.followTerraformAdvice(refused)
		s.apply().Want(0)
		s.untouched(shop)

		s.t.Log("It gets a new key, and only the resource is moved.")
		s.edit("    shop: {template: shop, redeploy: r1", "    store: {name: shop, template: shop, redeploy: r1")
		s.stack.Run("state", "mv", "opennebula_service.shop", "opennebula_service.store").Want(0)
		s.followTerraformAdvice(s.apply().Want(3, "service/store would be destroyed and rebuilt"))
		s.apply().Want(0)
		s.untouched(shop)
		s.run("status", "--detailed-exitcode").Want(0)
	})
}
