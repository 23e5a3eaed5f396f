package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
)

const adoptPolicyHCL = `
resource "openstack_fw_rule_v2" "lab" {
  name              = "Block the lab"
  action            = "deny"
  source_ip_address = "203.0.113.7/24"
}

resource "openstack_fw_rule_v2" "web" {
  for_each               = { http = "80:80", alt = "8000:8100" }
  name                   = "Allow web"
  description            = "Ticket #12: \"$${urgent}\""
  action                 = "allow"
  protocol               = "tcp"
  source_ip_address      = "0.0.0.0/0"
  destination_ip_address = "10.0.1.5"
  destination_port       = each.value
}

resource "openstack_fw_rule_v2" "ping6" {
  action     = "allow"
  protocol   = "icmp"
  ip_version = 6
}

resource "openstack_fw_policy_v2" "in" {
  name    = "Edge (inbound)"
  audited = true
  rules   = [openstack_fw_rule_v2.lab.id, openstack_fw_rule_v2.web["http"].id, openstack_fw_rule_v2.ping6.id, openstack_fw_rule_v2.web["alt"].id]
}

resource "openstack_fw_policy_v2" "out" {}

resource "openstack_fw_group_v2" "edge" {
  name                       = "edge"
  ingress_firewall_policy_id = openstack_fw_policy_v2.in.id
  egress_firewall_policy_id  = openstack_fw_policy_v2.out.id
  ports                      = [%q]
}
`

const adoptPolicyRest = `
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

resource "openstack_fw_rule_v2" "spare" {
  name = "spare"
}
`

func TestAdoptPolicy(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	s := newAdoptSite(t, sb, fmt.Sprintf(adoptPolicyHCL, sb.Neutron.CreatePort()), adoptPolicyRest)
	before := sb.Neutron.Policy("Edge (inbound)")

	s.adopt().Want(0, "policy/edge-inbound", "group/edge", "openstack_fw_rule_v2.spare in no policy", "apply -refresh-only")
	if run := s.apply().Want(0); len(run.Journal) > 0 {
		t.Fatalf("the import wrote to Neutron:\n%s", run.Journal)
	}
	s.forget()

	// Any plan or apply in between could record create_before_destroy, and hide its absence.
	t.Log("the very first change edits a deny rule, under plain Terraform and a slow agent")
	sb.Neutron.SetAgentDelay(time.Hour)
	mark := sb.Journal.Mark()
	s.Edit("dev.yaml", "203.0.113.7/24", "203.0.112.0/23")
	s.Synth("dev.yaml").Want(0, `"Block the lab" has changed`)
	run := s.Stack("dev-fwaas").Apply()
	pushes := sb.Neutron.Pushes(mark)
	if len(pushes) != 1 || len(run.Journal.Writes()) != 3 || !run.Journal.InOrder(policyRuleCreates, policyWrites, policyRuleDeletes) {
		t.Fatalf("the edit was not one step:\n%s", run.Journal)
	}
	if after := pushes[0].Ingress; after[0].Source != "203.0.112.0/23" || !slices.Equal(after[1:], before.Rules[1:]) {
		t.Errorf("the rules went from %+v to %+v", before.Rules, after)
	}
	sb.Neutron.Settle()

	s.assertSettled("dev-fwaas")

	t.Log("reverting the edit revives an entry for a rule that is gone")
	s.Edit("dev.yaml", "203.0.112.0/23", "203.0.113.7/24")
	s.assertSpentImport("policy/edge-inbound")
	s.Edit("dev.yaml", "203.0.113.7/24", "203.0.112.0/23")

	s.dropImports()
	s.assertSettled("dev-fwaas")
}
