# One firewall with one interface, bootstrapped from its metadata.
extends: _common.yaml

vmseries:
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      bootstrap_options:
        dhcp-accept-server-hostname: "yes"
        dhcp-accept-server-domain: "yes"
        dhcp-send-hostname: "yes"
        dhcp-send-client-id: "yes"
      firewalls:
        fw-vmseries-01:
          zone: us-central1-b
          network_interfaces:
            - {network: firewall-vpc, subnetwork: vmseries-subnet, private_ip: 10.10.10.2, create_public_ip: true}
