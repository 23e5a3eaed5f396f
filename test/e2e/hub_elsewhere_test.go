package e2e

import (
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// Another team keeps the host project of a Shared VPC, in a stack of its own.
const hubHost = `version: 1
vmseries:
  project: acme-host
  region: us-east1
  networks:
    outside: {cidr: 10.0.1.0/28, allow: {clients: {source: 203.0.113.0/24}}}
    trust: {cidr: 10.0.2.0/28}
`

const hubGuest = `version: 1
vmseries:
  project: acme-hub
  region: us-east1
  networks:
    trust:
      project: acme-host
      existing: true
      cidr: 10.0.2.0/28
      allow:
        spokes: {source: 10.1.0.0/16, target_tags: edge}
        google: {source: [35.191.0.0/16, 130.211.0.0/22]}
      routes:
        default: {destination: 0.0.0.0/0, via: outbound}
    app: {cidr: 10.1.0.0/24, hub: trust}
  load_balancers:
    inbound: {type: external, fleet: edge}
    outbound: {type: internal, fleet: edge, subnetwork: trust, probe: {allowed_elsewhere: true}}
  fleets:
    edge: &edge
      tags: [edge]
      network_interfaces:
        - network: projects/acme-host/global/networks/outside
          subnetwork: projects/acme-host/regions/us-east1/subnetworks/outside
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c}
`

func TestHubOnNetworksKeptElsewhere(t *testing.T) {
	t.Parallel()
	s := &hubSite{Sandbox: sandbox.NewLong(t), t: t, file: "dev.yaml"}
	s.Compute.EmptyProject("acme-host")
	s.Compute.EmptyProject(hubProject)
	s.Write("host.yaml", hubHost)
	s.Standpat("apply", "-f", "host.yaml", "--auto-approve").Want(0)
	s.Write(s.file, hubGuest)
	s.apply().Want(0)
	s.wantServing("fw-a fw-b", "app")
	s.run("status", "--detailed-exitcode").Want(0, "kept elsewhere")

	const peer, otherFleet = "        fw-b: {zone: us-east1-c}\n", "    other:\n      <<: *edge\n      create_instance_group: true\n      firewalls:\n"
	s.refuses([]string{", 130.211.0.0/22", "", "fw-a: {", "fw-a: {tags: [old], ", peer, otherFleet + peer},
		"blocked-packets network/trust", "blocked-probes load-balancer/outbound", "blocked-packets firewall/fw-a",
		"backend load-balancer/inbound", "backend load-balancer/outbound")
	s.refuses([]string{"external, fleet: edge", "external, fleet: other", peer, peer + otherFleet + "        fw-c: {zone: us-east1-d}\n"},
		"no-backend load-balancer/inbound")

	s.run("destroy", "--confirm", "dev").Want(0)
	firewallWant(t, "the networks left", s.Compute.Names("networks"), []string{"outside", "trust"})
	s.Standpat("plan", "-f", "host.yaml", "--detailed-exitcode").Want(0)
}
