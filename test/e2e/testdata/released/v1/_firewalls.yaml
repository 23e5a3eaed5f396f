version: 1

vmseries:
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      service_account: fw@acme-net.iam.gserviceaccount.com
      create_instance_group: true
      named_ports: [{name: https, port: 443}]
      bootstrap_options:
        type: dhcp-client
        vm-auth-key: {secret: password}
      labels: {team: net}
      network_interfaces:
        - {network: untrust, subnetwork: untrust, create_public_ip: true}
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b, private_ips: [10.10.0.2, 10.10.1.2]}
        fw-b:
          zone: us-east1-c
          redeploy: r2
          metadata_startup_script: echo ${HOME}
          lifecycle: {on_change: redeploy, allow_restart: true, ignore_changes: [tags]}
          network_interfaces:
            - {network: untrust, subnetwork: untrust, stack_type: IPV4_IPV6, create_public_ipv6: true}
            - {subnetwork: trust, stack_type: IPV4_IPV6, private_ip_name: fw-b-inside}
