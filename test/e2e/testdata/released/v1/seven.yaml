extends: _firewalls.yaml

oneflow:
  version: "7.0"
  templates:
    shop:
      deployment: straight
      user_inputs: {DB_NAME: "M|text|Database name", DB_PASSWORD: "M|password|Database password"}
      roles:
        - {name: db, template_id: 3}
        - name: web
          template_id: 4
          parents: [db]
          cardinality: 2
          min_vms: 2
          max_vms: 6
          template_contents: {DB_HOST: "${db.template.context.eth0_ip}"}
          elasticity_policies: [{type: CHANGE, adjust: 1, expression: CPU > 80, period: 60, period_number: 3}]
  services:
    shop:
      template: shop
      inputs: {DB_NAME: shop, DB_PASSWORD: {secret: password}}
    shop-next:
      template: shop
      redeploy: r2
      inputs: {DB_NAME: next, DB_PASSWORD: plain}
      roles: {web: {cardinality: 3}}
      lifecycle: {on_change: redeploy}

fwaas:
  networks:
    office: [198.51.100.0/24, "2001:db8:10::/48"]
  policies:
    ingress:
      rules:
        - {name: block-lab, action: deny, source: 203.0.113.7/24, description: Lab machines}
        - {name: web, action: allow, protocol: tcp, destination: 10.0.1.5, destination_port: [80, 443]}
        - {name: admin, action: allow, protocol: tcp, source: office, source_port: 1024-65535, destination_port: "8000:8100"}
        - {name: old-vpn, action: allow, protocol: udp, destination_port: 1194, enabled: false}
        - {name: ping, neutron_name: "", action: allow, protocol: icmp, ip_version: 6}
        - {name: rest, action: reject, ip_version: both}
    egress: {}
  groups:
    perimeter: {ingress: ingress, egress: egress}
