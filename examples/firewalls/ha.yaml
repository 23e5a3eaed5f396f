# An active/passive pair, with a fourth interface for HA2, bootstrapped from a bucket.
extends: _common.yaml

vmseries:
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      service_account: sa-vmseries-01@acme-net.iam.gserviceaccount.com
      bootstrap_options: {mgmt-interface-swap: enable}
      network_interfaces:
        - {network: fw-untrust-vpc, subnetwork: fw-untrust-sub, create_public_ip: true}
        - {subnetwork: fw-mgmt-sub, create_public_ip: true}
        - {subnetwork: fw-trust-sub}
        - {subnetwork: fw-ha2-sub}
      firewalls:
        fw-vmseries-01:
          zone: us-east1-b
          private_ips: [10.10.11.2, 10.10.10.2, 10.10.12.2, 10.10.13.2]
          bootstrap_options: {vmseries-bootstrap-gce-storagebucket: acme-bootstrap/fw-vmseries-01/}
        fw-vmseries-02:
          zone: us-east1-c
          private_ips: [10.10.11.3, 10.10.10.3, 10.10.12.3, 10.10.13.3]
          bootstrap_options: {vmseries-bootstrap-gce-storagebucket: acme-bootstrap/fw-vmseries-02/}
