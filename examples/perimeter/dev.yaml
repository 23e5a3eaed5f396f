# Development is open to the office alone.
extends: _base.yaml

fwaas:
  networks:
    dmz: 10.1.1.0/24
    databases: 10.1.2.0/24
  rule_sets:
    public:
      - {name: web, action: allow, source: office, destination: dmz, service: web, owner: shop}
  groups:
    perimeter: {ports: [dev-router-dmz, dev-router-databases]}
