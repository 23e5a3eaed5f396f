# Two active firewalls, with public IPv6 on the outside and private IPv6 on the inside.
extends: _common.yaml

vmseries:
  fleets:
    edge:
      image: vmseries-flex-byol-1114h7
      service_account: sa-vmseries-01@acme-net.iam.gserviceaccount.com
      bootstrap_options: {mgmt-interface-swap: enable}
      network_interfaces:
        - network: fw-untrust-vpc
          subnetwork: fw-untrust-sub
          stack_type: IPV4_IPV6
          create_public_ip: true
          create_public_ipv6: true
        - {subnetwork: fw-mgmt-sub, create_public_ip: true}
        - {subnetwork: fw-trust-sub, stack_type: IPV4_IPV6}
      firewalls:
        fw-vmseries-01:
          zone: us-east1-b
          private_ips: [10.10.11.2, 10.10.10.2, 10.10.12.2]
          bootstrap_options: {vmseries-bootstrap-gce-storagebucket: acme-bootstrap/fw-vmseries-01/}
        fw-vmseries-02:
          zone: us-east1-c
          private_ips: [10.10.11.3, 10.10.10.3, 10.10.12.3]
          bootstrap_options: {vmseries-bootstrap-gce-storagebucket: acme-bootstrap/fw-vmseries-02/}
