package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

const adoptFirewallHCL = `
module "ngfw" {
  source   = %q
  for_each = { a = "us-east1-b", b = "us-east1-c" }

  name                  = "edge-${each.key}"
  project               = "acme-net"
  zone                  = each.value
  service_account       = "fw@acme-net.iam.gserviceaccount.com"
  create_instance_group = true
  named_ports           = [{ name = "http", port = 80 }]
  labels                = { team = "net", side = each.key }
  tags                  = ["fw"]
  bootstrap_options     = { type = "dhcp-client", hostname = "edge-${each.key}", vm-auth-key = "hunter2-key" }
  metadata              = { Owner = "NetOps", extra = sensitive("hunter2-${each.key}") }
  network_interfaces = [
    { subnetwork = "${local.subnetworks}/untrust", create_public_ip = true, private_ip_name = "outside-${each.key}" },
    { subnetwork = "${local.subnetworks}/trust", create_public_ip = false, private_ip_name = "inside-${each.key}" },
  ]
}

module "lab" {
  source      = "./lab"
  subnetworks = local.subnetworks
}
`

const adoptFirewallNested = `
variable "subnetworks" {}

module "fw" {
  source = %q
  count  = 1

  name                    = "lab"
  project                 = "acme-net"
  zone                    = "us-east1-d"
  machine_type            = "n2-standard-8"
  disk_type               = "pd-ssd"
  scopes                  = ["https://www.googleapis.com/auth/cloud-platform"]
  ssh_keys                = "admin:ssh-ed25519 AAAA"
  metadata_startup_script = "#!/bin/sh\necho $${HOME}\n"
  network_interfaces = [
    { subnetwork = "${var.subnetworks}/lab-out", stack_type = "IPV4_IPV6", create_public_ipv6 = true },
    { subnetwork = "${var.subnetworks}/lab-in", stack_type = "IPV4_IPV6", create_public_ipv6 = false },
  ]
}
`

const adoptFirewallRest = `
provider "google" {
  region = "us-east1"
}

locals {
  subnetworks = "https://www.googleapis.com/compute/v1/projects/acme-net/regions/us-east1/subnetworks"
}

resource "google_compute_address" "vip" {
  name    = "vip"
  project = "acme-net"
}
`

func TestAdoptFirewall(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Write("old/lab/main.tf", fmt.Sprintf(adoptFirewallNested, firewallModule(sb)))
	s := newAdoptSite(t, sb, fmt.Sprintf(adoptFirewallHCL, firewallModule(sb)), adoptFirewallRest)
	before := sb.Compute.Instances()

	run := s.adopt().Want(0, "firewall/edge-a", "firewall/lab", "google_compute_address.vip", "TF_VAR_vm_auth_key", "next_hop_instance")
	if config := s.Read("dev.yaml"); strings.Contains(run.Output()+config, "hunter2") || strings.Contains(config, "n2-standard-4") || strings.Count(config, "dhcp-client") != 1 {
		t.Fatal("the config has a secret, a default, or a shared setting twice")
	}
	s.Setenv("TF_VAR_edge_a_extra", "hunter2-a")
	s.Setenv("TF_VAR_edge_b_extra", "hunter2-b")

	t.Log("a secret with another value would change the firewalls, which the guard refuses")
	s.Setenv("TF_VAR_vm_auth_key", "mistyped")
	if run := s.apply().Want(3, "being adopted"); len(run.Journal) > 0 {
		t.Fatalf("a refused import wrote:\n%s", run.Journal)
	}

	s.Setenv("TF_VAR_vm_auth_key", "hunter2-key")
	if run := s.apply().Want(0); len(run.Journal) != len(run.Journal.Filter(journal.Match{Path: "/setLabels$"})) {
		t.Fatalf("the import wrote more than labels:\n%s", run.Journal)
	}
	s.forget()
	firewallWant(t, "the VMs after the import", sb.Compute.Instances(), before)

	t.Log("a new image plans nothing, and a redeploy works with the import entries left in")
	s.Write("dev.yaml", strings.ReplaceAll(s.Read("dev.yaml"), compute.OldImage, compute.NewImage))
	s.assertSettled("dev-vmseries")
	redeploy := func(keys ...string) {
		t.Helper()
		for _, key := range keys {
			s.Standpat("redeploy", "-f", "dev.yaml", "firewall/"+key).Want(0)
		}
		// Adopt writes protect and no health check, so a peer that was just redeployed has to be vouched for.
		run := s.apply()
		if run.Code == 3 {
			run = s.apply("--accept", applyAcceptID.FindStringSubmatch(run.Want(3, "may still be booting").Stdout)[1])
		}
		run.Want(0)
		for i, now := range sb.Compute.Instances() {
			if want := before[i]; slices.Contains(keys, want.Name) {
				want.Name, want.ID, want.Image = want.Name+"-r2", now.ID, compute.NewImage
				firewallWant(t, "the new VM", now, want)
			}
		}
	}
	redeploy("edge-a", "lab")

	t.Log("an entry that is left in would import an address that is added")
	config := s.Read("dev.yaml")
	s.Edit("dev.yaml", "private_ip_name: inside-b", "private_ip_name: inside-b, create_public_ip: true")
	s.assertSpentImport("firewall/edge-b")
	s.Write("dev.yaml", config)

	t.Log("and with them taken out")
	s.dropImports()
	s.assertSettled("dev-vmseries")
	redeploy("edge-b")
}
