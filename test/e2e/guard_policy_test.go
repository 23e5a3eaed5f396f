package e2e

import (
	"fmt"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

const (
	guardBlock = "        - {name: block-lab, action: deny, source: 203.0.113.0/24}\n"
	guardWeb   = "        - {name: web, action: allow, protocol: tcp, destination: 10.0.1.0/24, destination_port: [80, 443]}\n"
	guardSSH   = "        - {name: ssh, action: allow, protocol: tcp, source: 198.51.100.0/24, destination_port: 22}\n"
	guardPing  = "        - {name: ping, action: allow, protocol: icmp}\n"

	guardPolicies = `version: 1
fwaas:
  policies:
    in:
      rules:
` + guardBlock + guardWeb + guardSSH + guardPing + `    out:
      rules: [{name: dns, action: allow, protocol: udp, destination_port: 53}]
    spare:
      rules: [{name: all, action: allow}]
  groups:
    perimeter: {ingress: in, egress: out, ports: [%s, %s]}
`
)

func TestGuardPolicies(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	kept, other := sb.Neutron.CreatePort(), sb.Neutron.CreatePort()
	stack := guardDeploy(t, sb, "dev-fwaas", fmt.Sprintf(guardPolicies, kept, other))
	sb.Neutron.Settle()

	t.Log("A change reads as rules by their written names, with the traffic that it affects.")
	stack.synth(
		guardPing, "",
		guardBlock, guardBlock+"        - {name: mail, action: allow, protocol: tcp, destination_port: 25}\n",
		guardWeb+guardSSH, guardSSH+guardWeb,
		"[80, 443]", "[443, 8443]",
	).guard().passes().does("update policy/in").says(
		"inserted mail after block-lab", "edited web", "removed ping", "moved ", "Newly allowed", "Newly blocked", "was allow by ping, now deny by default")

	t.Log("A move needs accepting only if it changes a verdict.")
	stack.synth(guardWeb+guardSSH+guardPing, guardPing+guardWeb+guardSSH).guard().passes().says("moved ping after block-lab", "No packet changes verdict.")
	stack.synth(guardBlock+guardWeb, guardWeb+guardBlock).guard().refuses("reorder policy/in").says("web comes before block-lab").acceptingAll().passes()

	t.Log("A group keeps its ports and policies, and takes one write.")
	stack.synth("ingress: in, egress: out", "ingress: spare", ", "+other, "").guard().
		refuses("detach group/perimeter", "detach group/perimeter", "detach group/perimeter", "second-write group/perimeter", "window group/perimeter").
		says("from policy/in to policy/spare", "Newly allowed on ingress", "Newly blocked on egress", other).acceptingAll().refuses("second-write group/perimeter")
	stack.synth(guardPing, "", "destination_port: 53", "destination_port: 853", "    spare:\n      rules: [{name: all, action: allow}]\n", "").guard().
		refuses("second-write group/perimeter", "delete policy/spare").acceptingAll().refuses("second-write group/perimeter")

	t.Log("Under a new key, a policy is a new policy.")
	stack.synth("    in:\n", "    inbound:\n", "ingress: in,", "ingress: inbound,", "version: 1", "version: 1\nretire: [policy/in]").guard().
		refuses("detach group/perimeter", "second-write group/perimeter", "window group/perimeter").
		does("create policy/inbound", "delete policy/in", "update group/perimeter").says("No packet changes verdict on ingress.")

	t.Log("A rule that was added by hand is not dropped in silence.")
	if _, err := sb.Neutron.AddRule("in", neutron.Rule{Name: "incident", Action: "deny"}); err != nil {
		t.Fatal(err)
	}
	sb.Neutron.Settle()
	stack.synth().guard().refuses("outside-rule policy/in").says("cannot tell", "added outside Terraform").acceptingAll().passes()
}

const guardPlainHCL = `
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "partner" {
  default   = "192.0.2.77"
  sensitive = true
}

resource "openstack_fw_rule_v2" "block" {
  name              = "block <b>lab</b>"
  action            = "deny"
  source_ip_address = "203.0.113.0/24"
}

resource "openstack_fw_rule_v2" "web" {
  name             = "web"
  action           = "allow"
  protocol         = "tcp"
  destination_port = "443"
}

resource "openstack_fw_rule_v2" "loose" { action = "deny" }

resource "openstack_fw_policy_v2" "in" {
  name  = "in"
  rules = [openstack_fw_rule_v2.block.id, openstack_fw_rule_v2.web.id]
}

resource "terraform_data" "other" {}
`

func TestGuardPlainHCL(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	root := sb.Root("legacy")
	sb.Write("legacy/main.tf", guardPlainHCL)
	root.Apply()
	edited := func(oldNew ...string) *guarded {
		t.Helper()
		sb.Write("legacy/main.tf", guardPlainHCL)
		sb.Edit("legacy/main.tf", oldNew...)
		return guardPlan(t, sb, root.Plan().JSON)
	}
	const (
		loose = `resource "openstack_fw_rule_v2" "loose" { action = "deny" }`
		other = `resource "terraform_data" "other" {}`
		order = "openstack_fw_rule_v2.block.id, openstack_fw_rule_v2.web.id"
	)

	edited(`"443"`, `"8443"`, other, "", loose, `resource "openstack_fw_rule_v2" "tight" { action = "deny" }
moved {
  from = openstack_fw_rule_v2.loose
  to   = openstack_fw_rule_v2.tight
}`).passes().does("update openstack_fw_policy_v2.in", "update openstack_fw_rule_v2.web", "move openstack_fw_rule_v2.tight").
		says("edited web", "Newly allowed", "terraform_data.other (not judged)")

	edited(order, "openstack_fw_rule_v2.web.id, openstack_fw_rule_v2.block.id", loose, "").
		refuses("reorder openstack_fw_policy_v2.in", "delete openstack_fw_rule_v2.loose").acceptingAll().passes()

	edited(order, order+", openstack_fw_rule_v2.new.id", loose, `resource "openstack_fw_rule_v2" "new" { source_ip_address = var.partner }
removed {
  from = openstack_fw_rule_v2.loose
  lifecycle { destroy = false }
}`).refuses("unknown-value openstack_fw_policy_v2.in", "forget openstack_fw_rule_v2.loose").says("cannot tell")

	importing := fmt.Sprintf("import {\n to = openstack_fw_policy_v2.again\n id = %q\n}\nresource \"openstack_fw_policy_v2\" \"again\"", sb.Neutron.Policy("in").ID)
	edited(`resource "openstack_fw_policy_v2" "in"`, importing).acceptingAll().refuses("import-and-delete openstack_fw_policy_v2.again")
}
