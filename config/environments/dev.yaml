# yaml-language-server: $schema=../schema.json
# One firewall that follows every new image, with state in state/.
extends: _base.yaml

vmseries:
  project: example-dev
  fleets:
    edge:
      lifecycle: {on_change: redeploy, allow_restart: true}
      firewalls:
        dev-fw: {zone: us-east1-b}

oneflow:
  services:
    portal-dev: {template: portal}

fwaas:
  groups:
    dev: {ingress: inbound}
