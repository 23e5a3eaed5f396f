# yaml-language-server: $schema=../schema.json
# The environment dev. Delete the platforms that you do not use, then run: standpat plan
version: 1
protect: true # plain cdktf deploy refuses what would lose a firewall or take a fleet down

# VM-Series firewalls. Credentials: GOOGLE_APPLICATION_CREDENTIALS.
vmseries:
  project: my-project
  fleets:
    edge: # peers that back each other up; a firewall may override any key here
      image: vmseries-flex-byol-1114h7 # a new one waits for: standpat redeploy firewall/fw-a
      network_interfaces:
        - {subnetwork: mgmt}
        - {subnetwork: untrust, create_public_ip: true}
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
