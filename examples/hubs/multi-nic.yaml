# The vendor's multi_nic_common: no peering. Each spoke has an interface of every firewall, and its
# own load balancer and route.
extends: _common.yaml

vmseries:
  networks:
    spoke1:
      cidr: 192.168.1.0/28
      subnetworks:
        spoke1-inside: {cidr: 10.10.12.0/28}
      allow:
        inside: {source: [192.168.0.0/16, 10.10.12.0/28]}
        iap: &iap {source: 35.235.240.0/20, protocol: tcp, ports: 22}
      routes:
        default: {destination: 0.0.0.0/0, via: spoke1}
    spoke2:
      cidr: 192.168.2.0/28
      subnetworks:
        spoke2-inside: {cidr: 10.10.13.0/28}
      allow:
        inside: {source: [192.168.0.0/16, 10.10.13.0/28]}
        iap: *iap
      routes:
        default: {destination: 0.0.0.0/0, via: spoke2}
  load_balancers:
    spoke1: {type: internal, fleet: edge, subnetwork: spoke1-inside, ip: 10.10.12.5}
    spoke2: {type: internal, fleet: edge, subnetwork: spoke2-inside, ip: 10.10.13.5}
  fleets:
    edge:
      bootstrap: {files: bootstrap/multi-nic}
      network_interfaces:
        - {subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt, create_public_ip: true}
        - {subnetwork: spoke1-inside}
        - {subnetwork: spoke2-inside}
      firewalls:
        fw-a: {zone: us-east1-b, private_ips: [10.10.11.2, 10.10.10.2, 10.10.12.2, 10.10.13.2]}
        fw-b: {zone: us-east1-c, private_ips: [10.10.11.3, 10.10.10.3, 10.10.12.3, 10.10.13.3]}
