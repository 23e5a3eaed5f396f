# The vendor's vpc_peering_common: two spokes peer with the trust network, and one fleet inspects
# inbound, outbound and spoke-to-spoke traffic.
extends: _common.yaml

vmseries:
  networks:
    trust:
      cidr: 10.10.12.0/28
      allow:
        spokes: {source: 192.168.0.0/16}
      routes:
        default: {destination: 0.0.0.0/0, via: outbound}
    spoke1:
      cidr: 192.168.1.0/28
      hub: trust
      allow: &spoke
        inside: {source: [192.168.0.0/16, 10.10.12.0/28]}
        iap: {source: 35.235.240.0/20, protocol: tcp, ports: 22}
    spoke2: {cidr: 192.168.2.0/28, hub: trust, allow: *spoke}
  load_balancers:
    outbound: {type: internal, fleet: edge, subnetwork: trust, ip: 10.10.12.5}
  fleets:
    edge:
      network_interfaces:
        - {subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt, create_public_ip: true}
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b, private_ips: [10.10.11.2, 10.10.10.2, 10.10.12.2]}
        fw-b: {zone: us-east1-c, private_ips: [10.10.11.3, 10.10.10.3, 10.10.12.3]}
