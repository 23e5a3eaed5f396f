# Production differs by its addresses and by one rule set.
extends: _base.yaml

fwaas:
  networks:
    dmz: [10.0.1.0/24, "2001:db8:1::/64"]
    databases: 10.0.2.0/24
  rule_sets:
    public:
      - {name: web, action: allow, destination: dmz, service: web, owner: shop, ticket: CHG-1042}
  groups:
    perimeter: {ports: [prod-router-dmz, prod-router-databases]}
