# The vendor's vmseries_ha: the peering hub with an active and a passive firewall, which share their
# sessions over a fourth network.
extends: peering.yaml

vmseries:
  networks:
    mgmt:
      allow:
        ha1: {source: 10.10.10.0/28}
    ha2:
      cidr: 10.10.13.0/28
      allow:
        peers: {source: 10.10.13.0/28}
  fleets:
    edge:
      bootstrap: {files: bootstrap/ha}
      network_interfaces:
        - {subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt, create_public_ip: true}
        - {subnetwork: trust}
        - {subnetwork: ha2}
      firewalls:
        fw-a:
          private_ips: [10.10.11.2, 10.10.10.2, 10.10.12.2, 10.10.13.2]
          bootstrap: {values: {peer: 10.10.10.3}}
        fw-b:
          private_ips: [10.10.11.3, 10.10.10.3, 10.10.12.3, 10.10.13.3]
          bootstrap: {values: {peer: 10.10.10.2}}
