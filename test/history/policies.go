package history

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/standpat/standpat/test/sandbox/neutron"
)

const (
	lists  = "fwaas.policies."
	groups = "fwaas.groups."
)

// Every rule is about one of these TCP ports, or about all, so they tell any two lists apart.
var probedPorts = []int{22, 25, 53, 80, 443, 8080, 8443, 9999}

// The ports web and app are on one router, and db is on another.
var policies = platform{
	name: "fwaas",
	config: `version: 1
fwaas:
  policies:
    in:
      rules:
        - {name: no-ssh, action: deny, protocol: tcp, destination_port: 22}
        - {name: https, action: allow, protocol: tcp, destination_port: 443}
        - {name: dns, action: allow, protocol: tcp, destination_port: 53}
    out:
      rules:
        - {name: no-mail, action: reject, protocol: tcp, destination_port: 25}
        - {name: tcp, action: allow, protocol: tcp}
  groups:
    edge: {ingress: in, egress: out, ports: [web]}
    core: {ingress: in, ports: [db]}
`,
	requests: changes{
		"http first":   rule("in", 0, "{name: http, action: allow, protocol: tcp, destination_port: 80}"),
		"tcp last":     rule("in", -1, "{name: tcp, action: allow, protocol: tcp}"),
		"no-ssh again": rule("in", -1, "{name: no-ssh-again, action: deny, protocol: tcp, destination_port: 22}"),
		"no-dns out":   rule("out", 0, "{name: no-dns, action: deny, protocol: tcp, destination_port: 53}"),
		"edit in":      cycle(lists+"in.rules.1.destination_port", "443", "8443"),
		"edit out":     cycle(lists+"out.rules.0.action", "reject", "deny"),
	},
	edits: changes{
		"rotate in":      rotate("in"),
		"rotate out":     rotate("out"),
		"no-ssh":         rule("in", 0, "{name: no-ssh, action: deny, protocol: tcp, destination_port: 22}"),
		"describe in":    toggle(lists+"in.description", "From outside"),
		"describe edge":  toggle(groups+"edge.description", "The edge"),
		"name of out":    toggle(lists+"out.name", "outbound"),
		"explicit deny":  toggle("fwaas.explicit_deny", "true"),
		"egress of core": toggle(groups+"core.egress", "out"),
		"egress of edge": cycle(groups+"edge.egress", "out", "in"),
		"port app":       cycle(groups+"edge.ports", "[web]", "[web, app]"),
		"core":           object("group/core", groups+"core", "{ingress: in, ports: [db]}"),
	},
	byHand: changes{
		"add a rule": onPolicy("in", func(s *site, p neutron.Policy) error {
			_, err := s.Neutron.AddRule(p.Name, neutron.Rule{Name: "hotfix", Action: "allow", Protocol: "tcp", DestinationPort: "8080"})
			return err
		}),
		"change a rule": onPolicy("in", func(s *site, p neutron.Policy) error {
			return s.Neutron.Call(http.MethodPut, "firewall_rules/"+p.Rules[0].ID, s.decode("firewall_rule: {action: reject}"), nil)
		}),
		"take a rule out": onPolicy("in", func(s *site, p neutron.Policy) error {
			return s.Neutron.Call(http.MethodPut, "firewall_policies/"+p.ID+"/remove_rule", s.decode("firewall_rule_id: "+p.Rules[0].ID), nil)
		}),
	},
	troubles: changes{
		"slow agent":    func(s *site) { s.Neutron.SetAgentDelay(300 * time.Millisecond) },
		"failing agent": func(s *site) { s.Neutron.SetAgentFailing(true) },
	},
	needGuard: []string{"failing agent", "egress of core", "egress of edge", "port app", "explicit deny"},
	otherRun:  "insist",
	writes:    5,

	prepare: func(s *site) {
		first, second := s.Neutron.CreateRouter(), s.Neutron.CreateRouter()
		s.ports = map[string]string{"web": first.CreatePort("web"), "app": first.CreatePort("app"), "db": second.CreatePort("db")}
	},
	mend: func(s *site) {
		s.Neutron.SetAgentDelay(0)
		s.Neutron.SetAgentFailing(false)
	},
	settle:  func(s *site) { s.Neutron.Settle() },
	observe: observePorts,
	amiss:   func(s *site) string { return s.portsAmiss(nil, nil) },
}

// rule returns the edit that takes a rule out of a policy, or else puts it first (0) or last (-1).
func rule(policy string, at int, text string) func(*site) {
	return func(s *site) {
		path, wanted := lists+policy+".rules", s.decode(text)
		rules := as[[]any](s.get(path))
		switch i := slices.IndexFunc(rules, func(r any) bool { return child(r, "name") == child(wanted, "name") }); {
		case i >= 0:
			s.put(path, slices.Delete(rules, i, i+1))
		case at == 0:
			s.put(path, slices.Insert(rules, 0, wanted))
		default:
			s.put(path, append(rules, wanted))
		}
	}
}

func rotate(policy string) func(*site) {
	return func(s *site) {
		rules := as[[]any](s.get(lists + policy + ".rules"))
		s.put(lists+policy+".rules", append(rules[1:], rules[0]))
	}
}

// onPolicy returns the change that is made to a policy, if it exists and has a rule.
func onPolicy(name string, change func(*site, neutron.Policy) error) func(*site) {
	return func(s *site) {
		if p := s.Neutron.Policy(name); len(p.Rules) > 0 {
			s.must(change(s, p))
		}
	}
}

// A way is one direction of one port.
type way struct{ port, direction string }

// verdicts returns what becomes of a packet to each of probedPorts, on every way.
func (s *site) verdicts(verdict func(way, int) neutron.Verdict) map[way]string {
	all := map[way]string{}
	for port := range s.ports {
		for _, w := range []way{{port, "ingress"}, {port, "egress"}} {
			for _, probed := range probedPorts {
				all[w] += fmt.Sprintf(" %d:%s", probed, verdict(w, probed))
			}
		}
	}
	return all
}

func (s *site) liveVerdicts() map[way]string {
	filters := s.Neutron.Filters()
	return s.verdicts(func(w way, probed int) neutron.Verdict {
		direction := map[string]neutron.Direction{"ingress": neutron.In, "egress": neutron.Out}[w.direction]
		return filters[s.ports[w.port]].Verdict(direction, neutron.NewPacket(neutron.TCP, "198.51.100.1:49152", fmt.Sprint("10.0.0.5:", probed)))
	})
}

// configuredVerdicts reads the config as its manual says: the first rule that matches decides, and the rest is denied.
func (s *site) configuredVerdicts() map[way]string {
	section := s.get("fwaas")
	return s.verdicts(func(w way, probed int) neutron.Verdict {
		for _, group := range as[map[string]any](child(section, "groups")) {
			if !slices.Contains(as[[]any](child(group, "ports")), any(w.port)) {
				continue
			}
			policy := child(child(section, "policies"), as[string](child(group, w.direction)))
			for _, r := range as[[]any](child(policy, "rules")) {
				if port := child(r, "destination_port"); port == nil || port == probed {
					return neutron.Verdict(as[string](child(r, "action")))
				}
			}
			return neutron.Deny
		}
		return neutron.Allow
	})
}

// portsAmiss names a way whose verdicts are neither the configured ones nor those before.
func (s *site) portsAmiss(before map[way]string, allowed []string) string {
	wanted := s.configuredVerdicts()
	for w, live := range s.liveVerdicts() {
		if live != wanted[w] && live != before[w] && !slices.Contains(allowed, "port/"+s.ports[w.port]) {
			return fmt.Sprintf("the %s of %s gives\n %s, and the config says\n %s", w.direction, w.port, live, wanted[w])
		}
	}
	return ""
}

// observePorts checks that even a run that stops halfway leaves each port its old rules or its new ones.
func observePorts(s *site, r run) (allowed []string, check func() string) {
	if s.get(groups+"core") == nil && (s.get("retire") != nil || r.agreesTo("group/core would be deleted")) {
		allowed = append(allowed, "port/"+s.ports["db"])
	}
	if r.agreesTo("would no longer protect") {
		allowed = append(allowed, "port/"+s.ports["app"])
	}
	// An agent that failed has missed a list, which it gets with the next push.
	behind := slices.ContainsFunc(s.Neutron.Groups(), func(g neutron.Group) bool { return g.Status == neutron.Failed })
	if behind || r.agreesTo("at a time when that can be borne") {
		for id := range maps.Values(s.ports) {
			allowed = append(allowed, "port/"+id)
		}
	}
	before := s.liveVerdicts()
	return allowed, func() string { return s.portsAmiss(before, allowed) }
}
