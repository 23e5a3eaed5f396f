# The vendor's vpc_peering_common_with_network_tags: a fleet in each of two regions. A VM in the spoke
# chooses its fleet by a tag, which is the name of its region.
version: 1
protect: true

vmseries:
  project: acme-hub
  networks:
    mgmt:
      internet: true
      subnetworks:
        mgmt-east: {cidr: 10.10.10.0/28, region: us-east1}
        mgmt-west: {cidr: 10.20.10.0/28, region: us-west1}
      allow:
        admins: {source: 198.51.100.0/24, protocol: tcp, ports: [22, 443]}
    untrust:
      internet: true
      subnetworks:
        untrust-east: {cidr: 10.10.11.0/28, region: us-east1}
        untrust-west: {cidr: 10.20.11.0/28, region: us-west1}
      allow:
        clients: {source: 203.0.113.0/24}
    trust:
      subnetworks:
        trust-east: {cidr: 10.10.12.0/28, region: us-east1}
        trust-west: {cidr: 10.20.12.0/28, region: us-west1}
      allow:
        spokes: {source: 192.168.0.0/16}
    spoke:
      hub: trust
      subnetworks:
        spoke-east: {cidr: 192.168.1.0/28, region: us-east1}
        spoke-west: {cidr: 192.168.2.0/28, region: us-west1}
      allow:
        inside: {source: [192.168.0.0/16, 10.10.12.0/28, 10.20.12.0/28]}
        iap: {source: 35.235.240.0/20, protocol: tcp, ports: 22}
      routes: # a route with tags passes no peering, so these stand in the spoke
        east: {destination: 0.0.0.0/0, via: outbound-east, tags: us-east1}
        west: {destination: 0.0.0.0/0, via: outbound-west, tags: us-west1}
  service_accounts:
    vmseries: {}
  load_balancers:
    inbound-east: {type: external, fleet: east, probe: {path: /php/login.php}}
    inbound-west: {type: external, fleet: west, probe: {path: /php/login.php}}
    outbound-east: {type: internal, fleet: east, subnetwork: trust-east, ip: 10.10.12.5}
    outbound-west: {type: internal, fleet: west, subnetwork: trust-west, ip: 10.20.12.5}
  fleets:
    east:
      <<: &fleet
        image: vmseries-flex-byol-1114h7
        service_account: vmseries
        ssh_keys: {secret: ssh_keys}
        bootstrap_options: {type: dhcp-client, mgmt-interface-swap: enable}
      bootstrap: {bucket: acme-hub-bootstrap, location: US, files: bootstrap/east}
      network_interfaces:
        - {subnetwork: untrust-east, create_public_ip: true}
        - {subnetwork: mgmt-east, create_public_ip: true}
        - {subnetwork: trust-east}
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c}
    west:
      <<: *fleet
      bootstrap: {bucket: acme-hub-bootstrap, location: US, files: bootstrap/west}
      network_interfaces:
        - {subnetwork: untrust-west, create_public_ip: true}
        - {subnetwork: mgmt-west, create_public_ip: true}
        - {subnetwork: trust-west}
      firewalls:
        fw-c: {zone: us-west1-b}
        fw-d: {zone: us-west1-c}
