package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// These tests pin the provider's behaviour, faults included. They are true of the
// real provider too, which STANDPAT_TEST_OPENNEBULA_PROVIDER puts in the stand-in's place.

const requirements = `
terraform {
  required_providers {
    opennebula = { source = "OpenNebula/opennebula", version = "1.5.0" }
  }
}
provider "opennebula" {}
`

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantWrites compares a run's writes, as "METHOD PATH STATUS", in order.
func wantWrites(t *testing.T, run sandbox.Result, want ...string) {
	t.Helper()
	var got []string
	for _, e := range run.Journal.Writes() {
		got = append(got, fmt.Sprint(e.Method, " ", e.Path, " ", e.Status))
	}
	equal(t, "writes", got, want)
}

func TestDiffRule(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	const role = `"name": "a", "type": "vm", "template_id": 1`
	config, want := requirements, map[string]string{}
	for name, tc := range map[string]struct {
		top, role, arguments string
		diffsForEver         bool
	}{
		"complete":          {},
		"harmless":          {top: `"deployment": "none", "description": "", "on_hold": false, "networks": null, "x": {"é<": []},`},
		"registration_time": {top: `"deployment": "none", "registration_time": 1,`},
		"no_deployment":     {top: `"description": "d",`, diffsForEver: true},
		"null_description":  {top: `"deployment": "none", "description": null,`, diffsForEver: true},
		"no_cardinality":    {role: role, diffsForEver: true},
		"string_integer":    {role: role + `, "cardinality": "1"`, diffsForEver: true},
		"older_dialect":     {role: `"name": "a", "vm_template": 1, "cardinality": 1`, diffsForEver: true},
		"leading_zero":      {arguments: `permissions = "064"`, diffsForEver: true},
	} {
		body := fmt.Sprintf(`{"TEMPLATE": {"BODY": {"name": %q, %s "roles": [{%s}]}, "IGNORED": 1}}`,
			name, cmp.Or(tc.top, `"deployment": "none",`), cmp.Or(tc.role, role+`, "cardinality": 1`))
		config += fmt.Sprintf("resource \"opennebula_service_template\" %q {\ntemplate = %q\n%s\n}\n", name, body, tc.arguments)
		if tc.diffsForEver {
			want["opennebula_service_template."+name] = "update"
		}
	}
	sb.Write("main.tf", config)
	root := sb.Root(".")
	root.Apply()
	equal(t, "the second plan", root.Plan().Changes(), want)
	equal(t, "permissions", sb.OneFlow.Template("leading_zero").Permissions, "640")

	sb.Edit("main.tf", `\"registration_time\": 1,`, `\"registration_time\": 1, \"description\": \"lost\",`)
	root.Apply()
	equal(t, "an edit beside a stale registration_time", sb.OneFlow.Template("registration_time").Body["description"], "")
}

func TestTemplateCalls(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("main.tf", requirements+`
resource "opennebula_service_template" "t" {
  template    = jsonencode({ TEMPLATE = { BODY = { name = "inner", deployment = "none", roles = [] } } })
  name        = "outer"
  permissions = "640"
  gname       = "ops"
  uname       = "alice"
}`)
	const action = "POST /service_template/0/action/"
	root := sb.Root(".")
	wantWrites(t, root.Apply(), "POST /service_template 201", action+"chmod 204", action+"chown 204", action+"chown 204", action+"rename 204")

	sb.Edit("main.tf", `"none"`, `"straight"`, `"outer"`, `"renamed"`, `"640"`, `"644"`, `gname       = "ops"`, `gid = 101`, `"alice"`, `"bob"`)
	wantWrites(t, root.Apply(), action+"update 204", action+"rename 204", action+"chmod 204", action+"chgrp 204", action+"chown 204")
	got := sb.OneFlow.Template("renamed")
	equal(t, "the template", []any{got.Body["name"], got.Permissions, got.Group, got.Owner}, []any{"inner", "644", "web", "bob"})

	root.Run("state", "rm", "opennebula_service_template.t").Want(0)
	root.Run("import", "opennebula_service_template.t", "0").Want(0)
	root.AssertNoChanges()

	sb.Edit("main.tf", `gid = 101`, `gname = "ops"`)
	wantWrites(t, wantCrash(t, root.TryApply()))

	if err := sb.OneFlow.Delete(0); err != nil {
		t.Fatal(err)
	}
	root.Run("plan").Want(1)
	root.Run("destroy", "-auto-approve").Want(1)
}

const serviceConfig = requirements + `
resource "opennebula_service_template" "t" {
  template = jsonencode({ TEMPLATE = { BODY = {
    name       = "t"
    deployment = "straight"
    networks   = { lan = "M|network|| |id:7" }
    roles = [
      { name = "db", type = "vm", template_id = 1, cardinality = 1, max_vms = 3 },
      { name = "web", type = "vm", template_id = 2, cardinality = 1, parents = ["db"],
        template_contents = { CPU = 1, NIC = [{ NETWORK_ID = "$lan" }] } },
    ]
  } } })
}
resource "opennebula_service" "s" {
  template_id    = opennebula_service_template.t.id
  name           = "shop"
  extra_template = jsonencode({})
}
output "service" {
  value = "${opennebula_service.s.state} ${jsonencode(opennebula_service.s.networks)} ${jsonencode(opennebula_service.s.roles[*].nodes)}"
}`

func TestServiceScaling(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("main.tf", serviceConfig)
	root := sb.Root(".")
	wantWrites(t, root.Apply(), "POST /service_template 201", "POST /service_template/0/action/instantiate 201", "POST /service/1/action/rename 204")
	equal(t, "what is read back", root.Outputs()["service"], `2 {"lan":7} [[0],[1]]`)
	db := func() int { return sb.OneFlow.Service("shop").Role("db").Cardinality }

	sb.Edit("main.tf", `jsonencode({})`, `jsonencode({ roles = [{ name = "web", cardinality = 2 }] })`)
	wantWrites(t, root.Apply(), "POST /service/1/scale 204")
	equal(t, "db after asking to scale web", db(), 2)

	if err := sb.OneFlow.Scale(1, "db", 3); err != nil {
		t.Fatal(err)
	}
	wantWrites(t, root.Apply())
	sb.Edit("main.tf", `{ roles = [{ name = "web"`, `{ other = 1, roles = [{ name = "web"`)
	root.Apply()
	equal(t, "db after an unrelated edit", db(), 2)

	sb.Edit("main.tf", `cardinality = 2`, `cardinality = 4`)
	wantWrites(t, root.TryApply().Want(1), "POST /service/1/scale 500")
	equal(t, "the plan after a refused scale", root.Plan().Changes(), map[string]string{})
	sb.Edit("main.tf", `cardinality = 4`, `cardinality = "3"`)
	wantCrash(t, root.TryApply())

	root.Run("state", "rm", "opennebula_service.s").Want(0)
	root.Run("import", "opennebula_service.s", "1").Want(0)
	equal(t, "the plan after an import", root.Plan().Changes(), map[string]string{"opennebula_service.s": "delete,create"})

	if err := sb.OneFlow.Delete(1); err != nil {
		t.Fatal(err)
	}
	root.Run("plan").Want(1, "failed to get service")
}

func TestServiceFailures(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("main.tf", serviceConfig)
	root := sb.Root(".")

	sb.OneFlow.SetFault(oneflow.InstantiateRefused)
	if run := root.TryApply().Want(1, "failed to update service: 0"); strings.Contains(run.Output(), "sandbox was told") {
		t.Errorf("the server's reason is shown:\n%s", run)
	}
	sb.OneFlow.SetFault(oneflow.DeploymentFails)
	root.TryApply().Want(1, "entered failed_deploying state")

	sb.OneFlow.SetFault(oneflow.DeploymentHangs)
	sb.Edit("main.tf", `name           = "shop"`, `timeouts { create = "2s" }`)
	wantWrites(t, root.TryApply().Want(1, "context deadline exceeded"),
		"DELETE /service/1 500", "POST /service/1/action/recover 204", "POST /service_template/0/action/instantiate 201")
	equal(t, "the plan after a timeout", root.Plan().Changes(), map[string]string{"opennebula_service.s": "delete,create"})

	if err := sb.OneFlow.SetState(2, oneflow.Running); err != nil {
		t.Fatal(err)
	}
	wantWrites(t, root.Run("destroy", "-auto-approve").Want(0), "DELETE /service/2 204", "DELETE /service_template/0 204")
}

// wantCrash takes the stand-in's error, or the sign of a real crash that both Terraform and OpenTofu print.
func wantCrash(t *testing.T, run sandbox.Result) sandbox.Result {
	t.Helper()
	if output := run.Want(1).Output(); !strings.Contains(output, "crash") && !strings.Contains(output, "Plugin did not respond") {
		t.Fatalf("want a crash of the provider\n%s", run)
	}
	return run
}
