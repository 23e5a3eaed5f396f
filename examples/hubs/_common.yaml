# What the hubs with load balancers share. To use one, extend it and set your own project, bucket and
# addresses of administrators and clients. Give the secrets as TF_VAR_ssh_keys and TF_VAR_admin_hash.
version: 1
protect: true

vmseries:
  project: acme-hub
  region: us-east1
  networks:
    mgmt:
      cidr: 10.10.10.0/28
      internet: true
      allow:
        admins: {source: 198.51.100.0/24, protocol: tcp, ports: [22, 443]}
    untrust:
      cidr: 10.10.11.0/28
      internet: true
      allow:
        clients: {source: 203.0.113.0/24}
  service_accounts:
    vmseries: {}
  load_balancers:
    inbound: {type: external, fleet: edge, probe: {path: /php/login.php}}
  fleets:
    edge:
      image: vmseries-flex-byol-1114h7
      service_account: vmseries
      ssh_keys: {secret: ssh_keys}
      bootstrap_options: {type: dhcp-client, mgmt-interface-swap: enable, dns-primary: 8.8.8.8, dns-secondary: 8.8.4.4}
      bootstrap:
        bucket: acme-hub-bootstrap
        files: bootstrap/peering
        values: {spokes: 192.168.0.0/16, admin_hash: {secret: admin_hash}}
