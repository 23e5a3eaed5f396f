# yaml-language-server: $schema=../schema.json
# What dev and prod share. Put your own project, networks and VM templates here.
version: 1
protect: true # plain cdktf deploy refuses what would lose a firewall or take a fleet down

vmseries:
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      create_instance_group: true
      bootstrap_options:
        type: dhcp-client
        mgmt-interface-swap: enable
      network_interfaces:
        - {network: untrust, subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt}
        - {subnetwork: trust}

oneflow:
  version: "7.0"
  templates:
    portal:
      deployment: straight
      roles:
        - {name: db, template_id: 3}
        - {name: web, template_id: 4, cardinality: 2, parents: [db]}

fwaas:
  networks:
    office: [198.51.100.0/24]
    portal: [10.0.1.0/24]
  policies:
    inbound:
      rules:
        - {name: quarantine, action: deny, source: 203.0.113.0/24}
        - {name: web, action: allow, protocol: tcp, destination: portal, destination_port: [80, 443]}
        - {name: ssh, action: allow, protocol: tcp, source: office, destination_port: 22}
        - {name: ping, action: allow, protocol: icmp}
      expect:
        - {flow: "tcp office -> portal:443", verdict: allow}
        - {flow: "tcp 203.0.113.0/24 -> portal:443", verdict: deny}
