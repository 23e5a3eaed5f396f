# What development and production share. Each of them fills in `dmz`, `databases` and its ports.
version: 1
protect: true # plain cdktf deploy refuses to delete a policy or group that is not retired

fwaas:
  networks:
    head-office: [198.51.100.0/25, "2001:db8:10::/48"]
    branch: 198.51.100.128/26
    office: [head-office, branch]
    blocklist: [203.0.113.0/24]
    resolvers: [192.0.2.53, "2001:db8:53::1"]

  services:
    web: [tcp/80, tcp/443]
    ssh: tcp/22
    dns: [udp/53, tcp/53]

  rule_sets:
    head:
      - {name: blocklist-in, action: deny, source: blocklist, owner: security}
      - {name: blocklist-out, action: deny, destination: blocklist, owner: security}
    admin:
      - {name: ssh, action: allow, source: office, destination: [dmz, databases], service: ssh, owner: operations}
      - {name: ping, action: allow, source: office, service: icmp, owner: operations}
    public: []

  policies:
    ingress:
      rules:
        - include: head
        - include: admin
        - include: public
        - file: applications.csv
        - {name: rest, action: reject, ip_version: both, owner: security}
      expect:
        - {flow: "tcp any except office -> any:22", verdict: blocked}
        - {flow: "any any except office -> any except any any -> dmz:web", verdict: blocked}
    egress:
      rules:
        - include: head
        - {name: dns, action: allow, destination: resolvers, service: dns, owner: operations}
        - {name: updates, action: allow, source: dmz, service: web, owner: operations}

  groups:
    perimeter: {ingress: ingress, egress: egress}
