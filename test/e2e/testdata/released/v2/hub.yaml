version: 1
protect: true

vmseries:
  project: acme-hub
  region: us-east1
  networks:
    mgmt:
      cidr: 10.0.0.0/28
      internet: true
      allow:
        admins: {source: 198.51.100.0/24, protocol: tcp, ports: [22, 443], target_tags: edge}
    untrust: {cidr: 10.0.1.0/28, internet: true, allow: {clients: {source: 203.0.113.0/24}}}
    trust:
      cidr: 10.0.2.0/28
      allow: {spokes: {source: 10.1.0.0/16}}
      routes:
        default: {destination: 0.0.0.0/0, via: outbound}
    shop:
      hub: trust
      subnetworks:
        web: {cidr: 10.1.0.0/24}
      routes:
        tagged: {destination: 192.0.2.0/24, via: outbound, tags: web, priority: 50}
  load_balancers:
    inbound: {type: external, fleet: edge, probe: {path: /php/login.php}}
    outbound: {type: internal, fleet: edge, subnetwork: trust, ip: 10.0.2.10}
  service_accounts:
    edge-firewall: {}
  fleets:
    edge:
      image: vmseries-flex-byol-1114h7
      service_account: edge-firewall
      tags: [edge]
      bootstrap_options: {type: dhcp-client, mgmt-interface-swap: enable}
      bootstrap: {bucket: acme-hub-bootstrap, files: boot, values: {hash: {secret: password}}}
      network_interfaces:
        - {subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt, create_public_ip: true}
        - {subnetwork: trust}
      health: {panos: {user: standpat, password: {secret: panos_password}, insecure: true}, interface: 1}
      upgrade: {drain: 10m, license_api_key: {secret: license_api_key}}
      firewalls:
        fw-a: {zone: us-east1-b, redeploy: r2}
        fw-b: {zone: us-east1-c}

oneflow:
  version: "7.0"
  templates:
    cluster:
      ready_status_gate: true
      roles:
        - {name: head, template_id: 3}
        - {name: worker, template_id: 4, max_vms: 10}
      template_ids: {head: 5}
  services:
    cluster: {template: cluster, scale: {worker: 3}}
    single: {template: cluster, overlap: false, redeploy: r2}

fwaas:
  services:
    web: [tcp/80, udp/443]
  rule_sets:
    head:
      - {name: block-lab, action: deny, source: 203.0.113.0/24, owner: security}
  policies:
    ingress:
      rules:
        - include: head
        - {name: web, action: allow, destination: 10.0.1.0/24, service: web}
  groups:
    perimeter: {ingress: ingress}
