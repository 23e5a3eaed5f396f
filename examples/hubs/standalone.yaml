# The vendor's standalone_vmseries_with_metadata_bootstrap: one firewall in a network of its own,
# configured through its metadata. Give your key as TF_VAR_ssh_keys, written admin:KEY.
version: 1
protect: true

vmseries:
  project: acme-hub
  region: us-central1
  networks:
    mgmt:
      cidr: 10.10.10.0/24
      internet: true
      allow:
        admins: {source: 198.51.100.0/24, protocol: tcp, ports: [22, 443]}
  fleets:
    lab:
      image: vmseries-flex-byol-1114h7
      ssh_keys: {secret: ssh_keys}
      bootstrap_options: {type: dhcp-client, dns-primary: 8.8.8.8, dns-secondary: 8.8.4.4}
      network_interfaces:
        - {subnetwork: mgmt, private_ip: 10.10.10.2, create_public_ip: true}
      firewalls:
        fw-a: {zone: us-central1-b}
