# What the three examples share. Set the project and the SSH key to your own.
version: 1
protect: true # plain cdktf deploy refuses what would lose a firewall or take a fleet down

vmseries:
  project: acme-net
  fleets:
    edge:
      ssh_keys: "admin:ssh-ed25519 AAAA"
      tags: [vmseries]
      scopes:
        - https://www.googleapis.com/auth/compute.readonly
        - https://www.googleapis.com/auth/cloud.useraccounts.readonly
        - https://www.googleapis.com/auth/devstorage.read_only
        - https://www.googleapis.com/auth/logging.write
        - https://www.googleapis.com/auth/monitoring
      bootstrap_options: {type: dhcp-client, dns-primary: 8.8.8.8, dns-secondary: 8.8.4.4}
      create_instance_group: true
      named_ports: [{name: http, port: 80}, {name: https, port: 443}]
