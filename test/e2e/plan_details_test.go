package e2e

import (
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

const detailedFirewall = `
vmseries:
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-1114h7
      service_account: fw@acme-net.iam.gserviceaccount.com
      bootstrap_options: {type: dhcp-client, vm-auth-key: {secret: key}}
      metadata: {db-password: hunter2-in-metadata}
      metadata_startup_script: "echo\nlogin hunter2-in-a-script\n"
      network_interfaces: [{subnetwork: untrust, create_public_ip: true}, {subnetwork: mgmt, private_ip: 10.10.1.9}]
      firewalls: {fw-a: {zone: us-east1-b}}
`

const detailedOthers = `
oneflow:
  version: "7.0"
  templates:
    shop:
      user_inputs: {COLOUR: "M|text|Colour||", LOGIN: "M|password|Login||"}
      roles:
        - {name: db, template_id: 3, cardinality: 1}
        - {name: web, template_id: 4, cardinality: 2, parents: [db]}
  services:
    shop: {template: shop, inputs: {COLOUR: green, LOGIN: {secret: key}}}
fwaas:
  policies:
    in:
      rules:
        - {name: block, action: deny, source: 203.0.113.0/24}
        - {name: web, action: allow, protocol: tcp, destination_port: [80, 443]}
  groups:
    edge: {ingress: in, ports: [ROUTER_PORT]}
`

func TestPlanListsWhatWillExistAndWhatIsLost(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	sb.Setenv("TF_VAR_key", "hunter2-in-a-variable")
	port := sb.Neutron.CreatePort()
	others := "version: 1" + strings.Replace(detailedOthers, "ROUTER_PORT", port, 1)
	wantNoSecret := func(run sandbox.Result) {
		t.Helper()
		if t.Log(run.Output()); strings.Contains(run.Output(), "hunter2") {
			t.Error("a secret is shown")
		}
	}
	inBoth := []string{
		"input COLOUR: green", "input LOGIN: (hidden)", "role web: cardinality 2, VM template 4, after [db]",
		"rule 1: block (deny any 203.0.113.0/24 -> any) rule 2: web (allow tcp 0.0.0.0/0 -> any:80,443)",
		"ports: [" + port + "] ingress: policy/in egress: no policy, so all egress traffic is dropped",
	}

	sb.Write("dev.yaml", others+detailedFirewall)
	wantNoSecret(sb.Standpat("plan", "-f", "dev.yaml", "--show-terraform").Want(0, inBoth...).Want(0,
		"What will exist (1 public):", "project: acme-net", "machine_type: n2-standard-4", "service_account: fw@acme-net.iam.gserviceaccount.com",
		"interface 0 (PUBLIC): subnetwork untrust, a new private IP, a new public IP", "interface 1: subnetwork mgmt, private IP 10.10.1.9",
		"# google_compute_instance.fw-a will be created", `"db-password" = (hidden)`, `"type" = "dhcp-client"`))

	t.Log("A failure shows Terraform's own lines.")
	sb.Write("dev.yaml", others)
	fault := sb.Journal.Fail(journal.Match{Path: "firewall_groups"}, 403)
	applyCommand(sb).Run().Want(1, "created policy/in", "Terraform's last lines", "openstack_fw_group_v2.edge: Creation errored")
	fault.Clear()
	applyCommand(sb).Run().Want(0)

	wantNoSecret(sb.Standpat("destroy", "-f", "dev.yaml", "--confirm", "dev", "--show-terraform").Want(0, inBoth...).Want(0,
		"What is lost:", "role web: 2 VMs, ID", "# openstack_fw_group_v2.edge will be destroyed", "deleted service/shop"))
}
