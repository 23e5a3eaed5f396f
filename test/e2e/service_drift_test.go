package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

func TestServiceInputsReachVMsAsWritten(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		const key, motd = "a \"key\"\n\\1 \\\\share", `say "hi" to \0`
		s.Setenv("TF_VAR_key", key)
		s.deploy(`
  templates:
    shop:
      user_inputs: {KEY: "M|password"}
      roles:
        - {name: web, template_id: 4, user_inputs: {MOTD: "M|text"}, template_contents: {CONTEXT: {KEY: $KEY, MOTD: $MOTD}}}
  services:
    shop: {template: shop, inputs: {KEY: {secret: key}, MOTD: '` + motd + `'}}
`)
		shop := s.OneFlow.Service("shop")
		if web := serviceRoleBody(shop.Document, 0); s.is6 {
			quoted := strings.NewReplacer(`"`, `\"`).Replace
			s.equal("the contents", web["vm_template_contents"], fmt.Sprintf("CONTEXT = [ KEY = \"%s\", MOTD = \"%s\" ]\n", quoted(key), quoted(motd)))
		} else {
			contents := web["template_contents"].(map[string]any)
			s.equal("the attributes", []any{contents["KEY"], contents["MOTD"]}, []any{key, motd})
		}

		// An input that becomes a secret, or stops being one, changes only how Terraform marks the request.
		for _, edit := range [][]string{{"{secret: key}", "plain"}, {"KEY: plain", "KEY: {secret: key}"}} {
			s.edit(edit...)
			run := s.stack.Apply()
			s.equal("the writes", run.Journal.String(), "")
			s.equal("whether the secret was shown", strings.Contains(run.Output(), "share"), false)
			s.stack.AssertNoChanges()
		}
	})
}

func TestServiceOutlastsEditsByHand(t *testing.T) {
	t.Parallel()
	s := newServiceSite(t, sandbox.NewExtended(t), "7.0")
	s.deploy(`
  templates:
    empty: {roles: []}
    shop:
      roles: [{name: gw, type: vr, template_id: 3}, {name: web, template_id: 4, cardinality: 0}]
  services:
    empty: {template: empty, owner: alice, group: ops, lifecycle: {ignore_changes: [uid, gid]}}
    shop: {template: shop}
`)
	template, empty, shop := s.OneFlow.Template("shop"), s.OneFlow.Service("empty"), s.OneFlow.Service("shop")

	// The provider plans no update for a missing description, so it must not stop a plan either.
	s.must(s.OneFlow.DropTemplateKey(s.OneFlow.Template("empty").ID, "description"))
	s.must(s.OneFlow.UpdateTemplate(template.ID, `{"name": "by hand", "roles": [{"name": "other", "type": "vm", "template_id": 9}]}`))
	s.edit("owner: alice, group: ops", "owner: bob, group: web", "{template: shop}", "{template: shop, redeploy: r2}")
	run := s.stack.Apply()
	s.equal("the template", s.OneFlow.Template("shop"), template)
	s.equal("the roles", serviceRoles(s.handedOver(run, shop, "shop-r2")), "gw:3*1 web:4*0")
	s.untouched(empty)
	s.stack.AssertNoChanges()
}

func TestServiceRedeployCannotBeTakenBackTooLate(t *testing.T) {
	t.Parallel()
	s := newServiceSite(t, sandbox.NewExtended(t), "7.0")
	apply := func() sandbox.Result { return s.Standpat("apply", "-f", "dev.yaml", "--auto-approve") }
	s.deploy(servicePlain)
	old := s.OneFlow.Service("shop-r1")

	refusal := s.Journal.Fail(journal.Match{Service: oneflow.Name, Path: fmt.Sprintf(`^/service/%d(/|$)`, old.ID)}, 500)
	s.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	apply().Want(1)
	refusal.Clear()
	s.must(s.OneFlow.SetState(old.ID, oneflow.FailedUndeploying))

	s.Edit("dev.yaml", "redeploy: r2", "redeploy: r1")
	s.equal("the writes", len(apply().Want(3, "nothing running").Journal.Writes()), 0)
	s.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	apply().Want(0)
	s.running("shop-r2")
}
