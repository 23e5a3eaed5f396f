# Sets every key that becomes an attribute, a block or a meta-argument of a resource.
version: 1
require_guard: true

vmseries:
  project: acme-net
  region: us-east1
  networks:
    outside: {cidr: 10.30.0.0/24, internet: true, import: {internet: default-route-1}}
    inside:
      name: inner
      mtu: 1500
      routing_mode: GLOBAL
      subnetworks:
        inside: {cidr: 10.30.1.0/24, stack_type: IPV4_IPV6, ipv6_access_type: INTERNAL}
      allow:
        web: {name: inner-https, source: 10.31.0.0/16, protocol: tcp, ports: [443, 8000-8100], target_tags: core, priority: 900}
      routes:
        default: {destination: 0.0.0.0/0, via: outbound, priority: 50}
      import: {routes: {default: to-the-firewalls}}
    spoke:
      project: acme-host
      existing: true
      cidr: 10.31.0.0/24
      hub: inside
      export_routes: true
      routes:
        tagged: {destination: 198.51.100.0/24, via: outbound, tags: inspected}
      import: {to_hub: up, from_hub: down}
  load_balancers:
    inbound: {type: external, fleet: core, protocol: tcp, ports: [443], probe: {port: 8080, path: /php/login.php}}
    outbound:
      type: internal
      fleet: core
      subnetwork: inside
      ip: 10.30.1.10
      global_access: true
      session_affinity: CLIENT_IP
      probe: {global: true, path: /php/login.php}
      import: {address: ilb-ip, backend_service: ilb, health_check: ilb-80}
  service_accounts:
    core-firewall: {roles: [roles/logging.logWriter], import: {}}
  fleets:
    core:
      service_account: core-firewall
      ha: true
      health: {panos: {user: standpat, password: {secret: panos_password}}}
      bootstrap_options: {mgmt-interface-swap: enable}
      bootstrap: {bucket: acme-net-bootstrap, location: US, files: bootstrap, values: {hash: {secret: admin_hash}}, import: {}}
      network_interfaces: [{subnetwork: outside}, {subnetwork: mgmt}, {subnetwork: inside}]
      firewalls:
        balanced: {zone: us-east1-b}
        passive: {zone: us-east1-c}
    edge:
      image: vmseries-flex-byol-1114h7
      machine_type: n2-standard-8
      min_cpu_platform: Intel Ice Lake
      disk_type: pd-ssd
      service_account: fw@acme-net.iam.gserviceaccount.com
      scopes: [https://www.googleapis.com/auth/cloud-platform]
      ssh_keys: {secret: ssh_keys}
      bootstrap_options: {type: dhcp-client}
      metadata: {Owner: NetOps}
      metadata_startup_script: echo started
      labels: {team: net}
      tags: [edge]
      resource_policies: [projects/acme-net/regions/us-east1/resourcePolicies/spread]
      deletion_protection: true
      create_instance_group: true
      named_ports: [{name: https, port: 443}]
      firewalls:
        reserved:
          zone: us-east1-b
          import: {}
          lifecycle: {prevent_destroy: true, allow_restart: true, ignore_changes: [labels, 'metadata["ssh-keys"]']}
          network_interfaces:
            - network: untrust
              subnetwork: untrust
              stack_type: IPV4_IPV6
              create_public_ip: true
              public_ip_region: us-east1
              public_ptr_domain_name: fw.example.com.
              create_public_ipv6: true
              public_ipv6_ptr_domain_name: fw6.example.com.
            - subnetwork: trust
              stack_type: IPV4_IPV6
              private_ip: 10.10.2.2
              alias_ip_ranges: [{ip_cidr_range: 10.20.0.0/28, subnetwork_range_name: pods}]
        given:
          zone: us-east1-c
          redeploy: r2
          lifecycle: {on_change: redeploy}
          network_interfaces:
            - {subnetwork: untrust, stack_type: IPV4_IPV6, public_ip: 192.0.2.7, public_ipv6: "2001:db8:0:1::/96"}

oneflow:
  version: "7.0"
  templates:
    shop:
      owner: alice
      group: ops
      permissions: "640"
      import: {id: 7}
      lifecycle: {prevent_destroy: true, ignore_changes: [name]}
      user_inputs: {DB_PASSWORD: "M|password|Database password"}
      roles: [{name: web, template_id: 4}]
    numbered:
      owner: 2
      group: 100
      roles: [{name: web, template_id: 4}]
  services:
    named:
      template: shop
      name: shop
      owner: alice
      group: ops
      permissions: "640"
      import: {id: 8}
      inputs: {DB_PASSWORD: {secret: db_password}}
      roles: {web: {cardinality: 2}}
      timeouts: {create: 30m, update: 5m, delete: 10m}
      lifecycle: {prevent_destroy: true, ignore_changes: [permissions]}
    numbered: {template: numbered, owner: 2, group: 100, redeploy: r2, lifecycle: {on_change: redeploy}}
    foreign: {template_id: 9}

fwaas:
  policies:
    ingress:
      description: From outside
      shared: true
      import: {id: 11111111-1111-4111-8111-111111111111}
      rules:
        - name: dns
          description: Zone transfers
          action: allow
          protocol: tcp
          source: 198.51.100.0/24
          source_port: 1024-65535
          destination: 10.0.2.53
          destination_port: 53
        - {name: rest, action: reject, ip_version: both}
    egress: {}
  groups:
    own:
      description: The router
      shared: true
      ingress: ingress
      egress: egress
      ports: [22222222-2222-4222-8222-222222222222]
      import: {id: 33333333-3333-4333-8333-333333333333}
    foreign: {ingress_id: 44444444-4444-4444-8444-444444444444, egress_id: 55555555-5555-4555-8555-555555555555}
