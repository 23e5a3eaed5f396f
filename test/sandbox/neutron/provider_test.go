package neutron_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

const plainResources = `
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
resource "openstack_fw_rule_v2" "block" {
  name              = "block"
  source_ip_address = "10.0.0.1/24"
}
resource "openstack_fw_rule_v2" "ssh" {
  name             = "ssh"
  action           = "allow"
  protocol         = "tcp"
  destination_port = "22"
}
resource "openstack_fw_rule_v2" "odd" {
  for_each         = toset(["0:1023", "80:80", "080"])
  name             = each.key
  protocol         = "tcp"
  destination_port = each.key
  enabled          = false
}
resource "openstack_fw_policy_v2" "in" {
  name  = "in"
  rules = [openstack_fw_rule_v2.block.id, openstack_fw_rule_v2.ssh.id]
}
resource "openstack_fw_group_v2" "edge" {
  name                       = "edge"
  ingress_firewall_policy_id = openstack_fw_policy_v2.in.id
  ports                      = [%q]
}`

// TestPlainResourcesGoWrong shows that a Cloud springs the traps of the real
// provider, without which no scenario could prove that standpat avoids them.
func TestPlainResourcesGoWrong(t *testing.T) {
	sb := sandbox.NewExtended(t)
	p := &project{t, sb.Neutron, sb.Journal}
	sb.Write("main.tf", fmt.Sprintf(plainResources, p.CreatePort()))
	root := sb.Root(".")
	root.Apply()
	p.equal("order", p.Policy("in").Rules.Names(), []string{"block", "ssh"})
	wide := p.Rules()[1]
	p.equal("a disabled rule for ports 0:1023", wide, neutron.Rule{
		ID: wide.ID, Name: "0:1023", Action: "deny", Protocol: "tcp", IPVersion: 4, Enabled: true,
	})
	sb.Edit("main.tf", "enabled          = false", "")
	p.equal("the second plan", root.Plan().Changes(), map[string]string{
		`openstack_fw_rule_v2.odd["0:1023"]`: "update",
		`openstack_fw_rule_v2.odd["80:80"]`:  "update",
		`openstack_fw_rule_v2.odd["080"]`:    "update",
	})

	sb.Edit("main.tf", `source_ip_address = "10.0.0.1/24"`, "", "\"tcp\"\n  destination_port = \"22\"", `"icmp"`)
	refused := 0
	for _, write := range root.TryApply().Want(1).Journal.Writes() {
		if write.Status == 400 {
			refused++
		}
	}
	p.equal("edits in place that are refused", refused, 2)

	sb.Write("main.tf", fmt.Sprintf(plainResources, p.Group("edge").Ports[0]))
	sb.Edit("main.tf", `"block" {`, `"moved" {`, ".block.id", ".moved.id")
	p.SetAgentDelay(time.Hour)
	mark := sb.Journal.Mark()
	root.TryApply().Want(1, "FirewallGroupInPendingState")
	pushes := p.Pushes(mark)
	if len(pushes) != 1 {
		t.Fatalf("want one push:\n%s", sb.Journal.Since(mark))
	}
	p.equal("what the agent enforces after a failed rename", pushes[0].Ingress.Names(), []string{"ssh"})

	p.Settle()
	p.SetAgentDelay(0)
	root.Run("destroy", "-auto-approve").Want(0)
	p.equal("what is left", len(p.Rules())+len(p.Policies())+len(p.Groups()), 0)
}
