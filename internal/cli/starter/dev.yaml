# yaml-language-server: $schema=../schema.json
# The environment dev. Delete the platforms that you do not use, then run: standpat plan
version: 1
protect: true # plain cdktf deploy refuses what would lose a firewall or take a fleet down

# A hub of two VM-Series firewalls, for an empty project that has the APIs compute, iam and
# cloudresourcemanager enabled. Credentials: GOOGLE_APPLICATION_CREDENTIALS.
vmseries:
  project: my-project # put your own here
  region: us-east1
  networks:
    mgmt:
      cidr: 10.0.0.0/28
      internet: true
      allow: # put the addresses that you log in from here
        admins: {source: 198.51.100.0/24, protocol: tcp, ports: [22, 443]}
    untrust: {cidr: 10.0.1.0/28, internet: true}
    trust:
      cidr: 10.0.2.0/28
      allow:
        spokes: {source: 10.1.0.0/16}
      routes:
        default: {destination: 0.0.0.0/0, via: outbound}
    app: {cidr: 10.1.0.0/24, hub: trust} # for your VMs: what leaves it passes the firewalls
  load_balancers:
    outbound: {type: internal, fleet: edge, subnetwork: trust}
  service_accounts:
    edge-firewall: {}
  fleets:
    edge: # peers that back each other up; a firewall may override any key here
      image: vmseries-flex-byol-1114h7 # a new one waits for: standpat redeploy firewall/fw-a
      service_account: edge-firewall
      # To log in, set this before the first apply: export TF_VAR_ssh_keys="admin:$(cat ~/.ssh/id_rsa.pub)"
      # Then run ssh admin@ADDRESS, with the address that standpat output shows under public_ips.1.
      ssh_keys: {secret: ssh_keys}
      # PAN-OS is managed on the second interface, and passes no traffic until you configure it.
      bootstrap_options: {type: dhcp-client, mgmt-interface-swap: enable}
      network_interfaces:
        - {subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt, create_public_ip: true}
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c}

# OneFlow services. Credentials: OPENNEBULA_ENDPOINT, OPENNEBULA_FLOW_ENDPOINT,
# OPENNEBULA_USERNAME and OPENNEBULA_PASSWORD.
oneflow:
  version: "7.0"
  templates:
    web: # an edit waits for: standpat redeploy service/web
      ready_status_gate: true # a redeploy keeps the old service until the new VMs report READY=YES
      roles:
        - {name: frontend, template_id: 1, cardinality: 2}
  services:
    web: {template: web}

# OpenStack firewall policies. Credentials: OS_CLOUD, or OS_AUTH_URL and its companions.
fwaas:
  policies:
    ingress:
      rules: # the first match decides, and no match denies
        - {name: web, action: allow, protocol: tcp, destination_port: [80, 443]}
        - {name: ssh, action: allow, protocol: tcp, source: 198.51.100.0/24, destination_port: 22}
  groups:
    perimeter: {ingress: ingress}
