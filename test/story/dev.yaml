version: 1

vmseries:
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      service_account: fw@acme-net.iam.gserviceaccount.com
      create_instance_group: true
      bootstrap_options: {type: dhcp-client, mgmt-interface-swap: enable}
      network_interfaces:
        - {network: untrust, subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt}
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c}

oneflow:
  version: "7.0"
  templates:
    shop:
      deployment: straight
      roles:
        - {name: db, template_id: 3, cardinality: 1}
        - {name: web, template_id: 4, cardinality: 2, parents: [db]}
  services:
    shop-eu: {template: shop}
    shop-us: {template: shop}

fwaas:
  policies:
    ingress:
      rules:
        - {name: block-lab, action: deny, source: 203.0.113.0/24}
        - {name: no-telnet, action: reject, protocol: tcp, destination_port: 23}
        - {name: https, action: allow, protocol: tcp, destination: 10.0.1.0/24, destination_port: 443}
        - {name: http, action: allow, protocol: tcp, destination: 10.0.1.0/24, destination_port: 80}
        - {name: ssh, action: allow, protocol: tcp, source: 198.51.100.0/24, destination_port: 22}
        - {name: dns, action: allow, protocol: udp, destination: 10.0.2.53/32, destination_port: 53}
        - {name: ntp, action: allow, protocol: udp, destination: 10.0.2.123/32, destination_port: 123}
        - {name: smtp, action: allow, protocol: tcp, destination: 10.0.2.25/32, destination_port: 25}
        - {name: ftp, action: allow, protocol: tcp, destination: 10.0.2.21/32, destination_port: 21}
        - {name: vpn, action: allow, protocol: udp, destination: 10.0.3.1/32, destination_port: 1194}
        - {name: ping, action: allow, protocol: icmp}
  groups:
    perimeter: {ingress: ingress, ports: [ROUTER_PORT]}
