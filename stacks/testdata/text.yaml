# Wherever a config takes free text, this one has text that CDKTF or Terraform could take for a reference.
version: 1
x-text: &text "${TfToken[TOKEN.1]} #{TfToken[TOKEN.2]} ${var.x} %{if true}"

accept: [{id: abc, reason: *text}]

vmseries:
  project: acme-net
  fleets:
    edge:
      metadata: {note: *text}
      metadata_startup_script: *text
      network_interfaces: [{subnetwork: trust}]
      firewalls:
        fw-a: {zone: us-east1-b}

oneflow:
  version: "7.0"
  templates:
    shop:
      description: *text
      user_inputs: {NOTE: "M|text|A note"}
      roles: [{name: web, template_id: 4}]
  services:
    shop: {template: shop, inputs: {NOTE: *text}}

fwaas:
  policies:
    web:
      description: *text
      rules: [{name: all, description: *text, action: allow}]
  groups:
    web: {description: *text, ingress: web}
