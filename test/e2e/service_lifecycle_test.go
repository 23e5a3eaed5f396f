package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// A serviceSite is one environment, dev.yaml, on a OneFlow of one dialect.
type serviceSite struct {
	*sandbox.Sandbox
	t     *testing.T
	stack *sandbox.Root
	is6   bool
}

// serviceDialects runs a scenario once for each dialect.
func serviceDialects(t *testing.T, open func(testing.TB) *sandbox.Sandbox, scenario func(*serviceSite)) {
	t.Parallel()
	for _, version := range []string{"6.10", "7.0"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			scenario(newServiceSite(t, open(t), version))
		})
	}
}

func newServiceSite(t *testing.T, sb *sandbox.Sandbox, version string) *serviceSite {
	s := &serviceSite{Sandbox: sb, t: t, stack: sb.Stack("dev-oneflow"), is6: version == "6.10"}
	if s.is6 {
		sb.OneFlow.SetVersion(oneflow.V6)
	}
	sb.Write("_version.yaml", fmt.Sprintf("version: 1\noneflow: {version: %q}\n", version))
	return s
}

// deploy writes the oneflow section and applies it.
func (s *serviceSite) deploy(section string) sandbox.Result {
	s.t.Helper()
	s.configure(section)
	return s.stack.Apply()
}

func (s *serviceSite) configure(section string) {
	s.t.Helper()
	s.Write("dev.yaml", "version: 1\nextends: _version.yaml\noneflow:"+section)
	s.Synth("dev.yaml")
}

// edit changes the config and synthesizes it.
func (s *serviceSite) edit(oldNew ...string) {
	s.t.Helper()
	s.Edit("dev.yaml", oldNew...)
	s.Synth("dev.yaml")
}

func (s *serviceSite) equal(what string, got, want any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *serviceSite) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// running requires that exactly these services exist, and that each of them runs.
func (s *serviceSite) running(names ...string) {
	s.t.Helper()
	var got []string
	for _, service := range s.OneFlow.Services() {
		got = append(got, service.Name)
		s.equal("the state of "+service.Name, service.State, oneflow.Running)
	}
	s.equal("the services", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(names)))
}

// untouched requires that a service is just as it was.
func (s *serviceSite) untouched(before ...oneflow.Service) {
	s.t.Helper()
	for _, service := range before {
		s.equal("service "+service.Name, s.OneFlow.Service(service.Name), service)
	}
}

// handedOver requires that the service of that name ran before the old one began to stop.
func (s *serviceSite) handedOver(run sandbox.Result, old oneflow.Service, name string) oneflow.Service {
	s.t.Helper()
	service := s.OneFlow.Service(name)
	if !run.Journal.InOrder(oneflow.ServiceRunning(service.ID), oneflow.ServiceStopping(old.ID), oneflow.ServiceGone(old.ID)) {
		s.t.Fatalf("%s did not run before %s stopped:\n%s", name, old.Name, run.Journal)
	}
	return service
}

// serviceRoles describes each role as NAME:VM_TEMPLATE*VMS.
func serviceRoles(service oneflow.Service) string {
	var roles []string
	for _, role := range service.Roles {
		roles = append(roles, fmt.Sprintf("%s:%d*%d", role.Name, role.VMTemplate, len(role.VMs)))
	}
	return strings.Join(roles, " ")
}

func serviceRoleBody(document oneflow.Document, i int) map[string]any {
	return document.Body["roles"].([]any)[i].(map[string]any)
}

const (
	serviceDB = `
        - {name: db, template_id: 3, user_inputs: {POOL: "M|number|Connections| |20"}}`
	serviceWeb = `
        - name: web
          template_id: 4
          parents: [db]
          cardinality: 2
          min_vms: 1
          max_vms: 6
          template_contents:
            DB_HOST: "${db.template.context.eth0_ip}"
            NIC: [{NETWORK_ID: $Public}, {NETWORK_ID: $Private}]
            CONTEXT: {API_KEY: {secret: api_key}, MOTD: '100% "up"'}
          elasticity_policies: [{type: CHANGE, adjust: 1, expression: CPU > 80}]`
	serviceShop = `
  templates:
    blog:
      roles: [{name: www, template_id: 0}]
    shop:
      deployment: straight
      ready_status_gate: true
      group: ops
      permissions: 640
      user_inputs: {DB_NAME: "M|text|Database", DB_PASSWORD: "O|password|Password", THEME: "O|text|Theme| |dark"}
      networks: {Public: "M|network|Outside| |id:1", Private: "M|network|Inside"}
      networks_values: [{Public: {id: "2"}}]
      roles:` + serviceDB + serviceWeb + `
  services:
    shop:
      template: shop
      inputs: {DB_NAME: eu, DB_PASSWORD: {secret: db_password}}
      networks: {Private: {reserve_from: 7, extra: SIZE=8}}
      roles: {web: {cardinality: 3}}
      owner: alice
      group: web
      timeouts: {create: 5m, delete: 5m}
    shop-us: {template: shop, redeploy: r2, inputs: {DB_NAME: us}, networks: {Private: {id: 5}}}
`
	servicePassword = `pa"ss\ ${word}`
	serviceAPIKey   = `k"ey-%s-1`
)

func TestServiceEditsWaitForARedeploy(t *testing.T) {
	serviceDialects(t, sandbox.New, func(s *serviceSite) {
		s.Setenv("TF_VAR_db_password", servicePassword)
		s.Setenv("TF_VAR_api_key", serviceAPIKey)
		created := s.deploy(serviceShop)
		s.stack.AssertNoChanges()
		s.running("shop", "shop-us-r2")

		template, shop := s.OneFlow.Template("shop"), s.OneFlow.Service("shop")
		s.equal("the template's access", template.Group+" "+template.Permissions, "ops 640")
		if web := serviceRoleBody(template, 1); s.is6 {
			s.equal("the contents", web["vm_template_contents"], `CONTEXT = [ API_KEY = "k\"ey-%s-1", MOTD = "100% \"up\"" ]
DB_HOST = "${db.template.context.eth0_ip}"
NIC = [ NETWORK_ID = "$Public" ]
NIC = [ NETWORK_ID = "$Private" ]
`)
		} else {
			s.equal("the contents", web["template_contents"], map[string]any{
				"CONTEXT": map[string]any{"API_KEY": serviceAPIKey, "MOTD": `100% "up"`},
				"DB_HOST": "${db.template.context.eth0_ip}",
				"NIC":     []any{map[string]any{"NETWORK_ID": "$Public"}, map[string]any{"NETWORK_ID": "$Private"}},
			})
		}
		s.equal("the roles", serviceRoles(shop), "db:3*1 web:4*3")
		s.equal("the service's access", shop.Owner+" "+shop.Group, "alice web")
		s.equal("the inputs", shop.Inputs, map[string]any{"DB_NAME": "eu", "DB_PASSWORD": servicePassword, "THEME": "dark"})
		s.equal("the networks", s.OneFlow.Service("shop-us-r2").Networks, map[string]string{"Public": "2", "Private": "5"})
		output := s.stack.Outputs()["service_shop"].(map[string]any)
		s.equal("the output", fmt.Sprint(output["id"], " ", output["roles"], output["networks"]),
			fmt.Sprintf("%d map[db:map[cardinality:1 vm_ids:%v] web:map[cardinality:3 vm_ids:%v]] %v",
				shop.ID, shop.Role("db").VMs, shop.Role("web").VMs, shop.Networks))

		// OneFlow scales a role. Then everything is edited that a service is made from.
		s.must(s.OneFlow.Scale(shop.ID, "web", 5))
		shop, us := s.OneFlow.Service("shop"), s.OneFlow.Service("shop-us-r2")
		s.edit(
			serviceDB+serviceWeb, serviceWeb+serviceDB,
			"template_id: 4", "template_id: 8",
			"      ready_status_gate: true\n", "      name: Shop front\n",
			"{DB_NAME: eu, DB_PASSWORD: {secret: db_password}}", "{DB_NAME: europe, POOL: 50}",
			"{cardinality: 3}", "{cardinality: 4}",
			"{template: shop, redeploy: r2, inputs: {DB_NAME: us}, networks: {Private: {id: 5}}}", "{template: blog, redeploy: r2}",
		)
		edited := s.stack.Apply()
		s.equal("the writes", len(edited.Journal.Writes()), 2) // the body and the name
		s.equal("the template's ID", s.OneFlow.Template("Shop front").ID, template.ID)
		s.equal("the removed key", s.OneFlow.Template("Shop front").Body["ready_status_gate"], nil)
		s.untouched(shop, us)

		s.edit("    shop:\n      template: shop\n", "    shop:\n      template: shop\n      redeploy: r1\n")
		bumped := s.stack.Apply()
		s.stack.AssertNoChanges()
		s.running("shop-r1", "shop-us-r2")
		s.untouched(us)
		next := s.handedOver(bumped, shop, "shop-r1")
		s.equal("the new roles", serviceRoles(next), "web:8*4 db:3*1")
		s.equal("the new inputs", next.Inputs, map[string]any{"DB_NAME": "europe", "DB_PASSWORD": "", "THEME": "dark"})
		values := serviceRoleBody(next.Document, 1)[map[bool]string{true: "custom_attrs_values", false: "user_inputs_values"}[s.is6]]
		s.equal("the role's inputs", values, map[string]any{"POOL": "50"})
		s.equal("the scale calls", len(s.Journal.All().Filter(oneflow.Scales)), 0)

		// The last run deleted a service whose secret the config no longer has.
		shown := created.Output() + edited.Output() + bumped.Output() + s.Read("cdktf.out/stacks/dev-oneflow/cdk.tf.json")
		for _, secret := range []string{"${word}", "ey-%s-1"} {
			if strings.Contains(shown, secret) {
				s.t.Errorf("the secret %q was shown:\n%s", secret, shown)
			}
		}
	})
}

const servicePlain = `
  templates:
    shop:
      roles: [{name: db, template_id: 3}, {name: web, template_id: 4, cardinality: 2}]
  services:
    shop: {template: shop, redeploy: r1}
`

func TestServiceRedeployIsNeverLost(t *testing.T) {
	serviceDialects(t, sandbox.New, func(s *serviceSite) {
		s.deploy(servicePlain)
		old := s.OneFlow.Service("shop-r1")
		s.edit("template_id: 4", "template_id: 8", "redeploy: r1", "redeploy: r2")

		for _, step := range []struct {
			fault        oneflow.Fault
			says         string
			instantiates int
		}{
			{oneflow.UpdateRefused, "with opennebula_service_template.shop,", 0},
			{oneflow.UpdateIgnored, "OneFlow did not store the body of template/shop", 0},
			{oneflow.InstantiateRefused, `with opennebula_service.shop["shop-r2"],`, 1},
			{oneflow.DeploymentFails, `with opennebula_service.shop["shop-r2"],`, 1},
		} {
			s.OneFlow.SetFault(step.fault)
			run := s.stack.TryApply().Want(1, step.says)
			s.equal("the instantiates after "+step.says, len(run.Journal.Filter(oneflow.Instantiates)), step.instantiates)
			s.untouched(old)
		}

		s.OneFlow.SetFault(oneflow.NoFault)
		retry := s.stack.Apply()
		s.running("shop-r2")
		s.equal("the new roles", serviceRoles(s.handedOver(retry, old, "shop-r2")), "db:3*1 web:8*2")
		s.stack.AssertNoChanges()
	})
}

func TestServiceLifecycleOptions(t *testing.T) {
	serviceDialects(t, sandbox.New, func(s *serviceSite) {
		s.Setenv("TF_VAR_token", "one")
		s.deploy(`
  templates:
    shop:
      user_inputs: {MODE: "O|text|Mode", TOKEN: "O|password|Token"}
      roles: [{name: db, template_id: 3}, {name: web, template_id: 4}]
  services:
    eager: {template: shop, inputs: {MODE: a, TOKEN: {secret: token}}, lifecycle: {on_change: redeploy}}
    kept:
      template: shop
      name: Kept
      permissions: 600
      group: ops
      lifecycle: {prevent_destroy: true, ignore_changes: [permissions]}
`)
		eager, kept := s.OneFlow.Service("eager"), s.OneFlow.Service("Kept")

		// Neither a secret, nor the order of roles, nor an ignored attribute is a change.
		s.Setenv("TF_VAR_token", "two")
		s.edit("{name: db, template_id: 3}, {name: web, template_id: 4}", "{name: web, template_id: 4}, {name: db, template_id: 3, cardinality: 1}",
			"permissions: 600", "permissions: 660")
		s.stack.Apply()
		s.untouched(eager, kept)

		s.edit("MODE: a", "MODE: b")
		eager = s.handedOver(s.stack.Apply(), eager, "eager")
		s.equal("the inputs", eager.Inputs, map[string]any{"MODE": "b", "TOKEN": "two"})
		s.untouched(kept)

		s.edit("name: Kept", "name: Kept\n      redeploy: r2")
		s.equal("the writes", len(s.stack.TryApply().Want(1, "prevent_destroy").Journal.Writes()), 0)

		// The provider would crash on this.
		s.edit("\n      redeploy: r2", "", "group: ops", "group: web")
		s.equal("the writes", len(s.stack.TryApply().Want(1, "Give the group's ID as group instead").Journal.Writes()), 0)

		s.edit("group: web", "group: 101\n      owner: bob", "name: Kept", "name: Still kept", "template_id: 4", "template_id: 8")
		run := s.stack.Apply()
		s.equal("the roles", serviceRoles(s.handedOver(run, eager, "eager")), "web:8*1 db:3*1")
		moved := s.OneFlow.Service("Still kept")
		s.equal("the service", fmt.Sprint(moved.ID, moved.VMs(), moved.Owner, moved.Group), fmt.Sprint(kept.ID, kept.VMs(), "bob", "web"))
		s.stack.AssertNoChanges()
	})
}

// The steps are those of docs/services.md.
func TestServiceRecovery(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.deploy(servicePlain)
		s.must(s.OneFlow.Delete(s.OneFlow.Service("shop-r1").ID))
		s.stack.TryApply().Want(1)
		s.stack.Run("state", "rm", "opennebula_service.shop").Want(0)
		s.stack.Apply()
		s.running("shop-r1")
		old := s.OneFlow.Service("shop-r1")

		// A template that comes back has a new ID, which must not replace its services.
		s.must(s.OneFlow.Delete(s.OneFlow.Template("shop").ID))
		s.stack.TryApply().Want(1)
		s.stack.Run("state", "rm", "opennebula_service_template.shop").Want(0)
		s.stack.Apply()
		s.untouched(old)

		// A redeploy that hangs is given up, by going back to the old suffix.
		s.OneFlow.SetFault(oneflow.DeploymentHangs)
		s.edit("redeploy: r1", "redeploy: r2, timeouts: {create: 2s}")
		s.stack.TryApply().Want(1, `with opennebula_service.shop["shop-r2"],`)
		s.OneFlow.SetFault(oneflow.NoFault)
		s.edit("redeploy: r2, timeouts: {create: 2s}", "redeploy: r1")
		s.stack.Apply()
		s.running("shop-r1")
		s.untouched(old)

		// One edit moves the service to a new template, bumps it and removes the old template.
		// The first attempt to delete the old service fails.
		s.edit("    shop:\n", "    store:\n", "{template: shop, redeploy: r1}", "{template: store, redeploy: r3}")
		refusal := s.Journal.Fail(journal.Match{Service: oneflow.Name, Path: fmt.Sprintf(`^/service/%d(/|$)`, old.ID)}, 500)
		s.stack.TryApply().Want(1)
		s.running("shop-r1", "shop-r3")
		refusal.Clear()
		s.equal("the instantiates", len(s.stack.Apply().Journal.Filter(oneflow.Instantiates)), 0)
		s.running("shop-r3")
		s.equal("the templates", len(s.OneFlow.Templates()), 1)
		s.stack.AssertNoChanges()

		s.edit("    store:\n", "    store:\n      lifecycle: {prevent_destroy: true}\n")
		s.equal("the writes", len(s.stack.TryApply("-destroy").Want(1, "prevent_destroy").Journal.Writes()), 0)
		s.edit("prevent_destroy: true", "prevent_destroy: false")
		s.stack.Apply("-destroy")
		s.running()
		s.equal("the templates", len(s.OneFlow.Templates()), 0)
	})
}

func TestServiceOutlastsAnUpgradeOfOpenNebula(t *testing.T) {
	t.Parallel()
	s := newServiceSite(t, sandbox.NewExtended(t), "6.10")
	s.deploy(`
  templates:
    shop:
      user_inputs: {MODE: "O|text|Mode"}
      roles: [{name: web, template_id: 4, vm_template_contents: 'CONTEXT=[HOSTS="a, b", MODE=$MODE]'}]
  services:
    shop: {template: shop, lifecycle: {on_change: redeploy}}
`)
	old := s.OneFlow.Service("shop")
	s.OneFlow.SetVersion(oneflow.V7)

	// The new server converts what it is sent, so the config must follow it.
	s.edit("template_id: 4", "template_id: 5")
	run := s.stack.TryApply().Want(1, "Check that the server is OpenNebula 6.10")
	s.equal("the instantiates", len(run.Journal.Filter(oneflow.Instantiates)), 0)

	s.Edit("_version.yaml", "6.10", "7.2")
	s.edit("template_id: 5", "template_id: 4")
	s.equal("the writes", len(s.stack.Apply().Journal.Writes()), 1)
	s.equal("the contents", serviceRoleBody(s.OneFlow.Template("shop"), 0)["template_contents"],
		map[string]any{"CONTEXT": map[string]any{"HOSTS": "a, b", "MODE": "$MODE"}})
	s.equal("the service", s.OneFlow.Service("shop").ID, old.ID)
	s.stack.AssertNoChanges()
}

func TestServiceUnderTheGuard(t *testing.T) {
	t.Parallel()
	s := newServiceSite(t, sandbox.NewExtended(t), "7.0")
	apply := func() sandbox.Result { return s.Standpat("apply", "-f", "dev.yaml", "--auto-approve") }
	s.configure(servicePlain)
	apply().Want(0)
	old := s.OneFlow.Service("shop-r1")

	s.Edit("dev.yaml", "template_id: 4", "template_id: 8")
	apply().Want(0)
	s.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, "standpat redeploy", "service/shop")

	// A redeploy that failed is given up, and a service that was deleted by hand is made anew.
	s.OneFlow.SetFault(oneflow.InstantiateRefused)
	s.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	apply().Want(1, "Read oneflow.log")
	s.OneFlow.SetFault(oneflow.DeploymentFails)
	apply().Want(1)
	s.OneFlow.SetFault(oneflow.NoFault)
	s.Edit("dev.yaml", "redeploy: r2", "redeploy: r1")
	apply().Want(0)
	s.running("shop-r1")
	s.untouched(old)
	s.must(s.OneFlow.Delete(old.ID))
	apply().Want(0, "OneFlow no longer has service/shop")
	s.running("shop-r1")
	old = s.OneFlow.Service("shop-r1")

	// Switching on_change gives the service another key, so it is a redeploy and needs a bump.
	s.Edit("dev.yaml", "redeploy: r1", "redeploy: r1, lifecycle: {on_change: redeploy}")
	apply().Want(3, "service/shop")
	s.untouched(old)
	s.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	old = s.handedOver(apply().Want(0), old, "shop-r2")

	s.Edit("dev.yaml", "template_id: 8", "template_id: 9")
	s.equal("the roles", serviceRoles(s.handedOver(apply().Want(0), old, "shop-r2")), "db:3*1 web:9*2")
	s.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(0)
}
