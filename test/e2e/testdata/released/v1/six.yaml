extends: seven.yaml

vmseries:
  project: acme-wrapped
  module: {source: ../../firewall/module}

oneflow:
  version: "6.10"

fwaas: null
