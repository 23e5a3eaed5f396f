package platform

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/model/intent"
)

func (d *draft) addRule(policy, key, action, port string) *change {
	return d.add(address.TypeRule, policy, key, object{"id": "id-" + key, "action": action, "protocol": "tcp", "ip_version": 4, "enabled": true, "destination_port": port})
}

func ids(keys []string) []any {
	var ids []any
	for _, key := range keys {
		ids = append(ids, "id-"+key)
	}
	return ids
}

func (d *draft) addPolicy(key string, rules ...string) {
	d.intent.Policies[key] = intent.Policy{Rules: rules}
	d.add(address.TypePolicy, key, "", object{"id": "id-" + key, "rules": ids(rules)})
}

// reorder gives a policy a new list, which a new rule makes unknown.
func (d *draft) reorder(key string, rules ...string) *change {
	d.intent.Policies[key] = intent.Policy{Rules: rules}
	var list any = ids(rules)
	if slices.ContainsFunc(rules, func(rule string) bool { return d.find(address.TypeRule, rule).before == nil }) {
		list = unknown{}
	}
	return d.find(address.TypePolicy, key).update(object{"rules": list})
}

// has gives a resource an attribute that the plan leaves as it is.
func (c *change) has(name string, value any) *change {
	c.before[name], c.after[name] = value, value
	return c
}

func (d *draft) useDriver(name string) {
	for key, p := range d.intent.Policies {
		p.Driver = name
		d.intent.Policies[key] = p
	}
	for key, g := range d.intent.Groups {
		g.Driver = name
		d.intent.Groups[key] = g
	}
}

func policies() *draft {
	d := newDraft()
	d.addRule("in", "low@1", "deny", "1:100")
	d.addRule("in", "web@80", "allow", "80")
	d.addRule("in", "web@443", "allow", "443")
	d.addRule("in", "db@1", "allow", "5432")
	d.addPolicy("in", "low@1", "web@80", "web@443", "db@1")
	d.addPolicy("out")
	d.intent.Groups["g"] = intent.Group{Ingress: "in", Egress: "out"}
	d.add(address.TypeGroup, "g", "", object{"id": "id-g", "ingress_firewall_policy_id": "id-in", "egress_firewall_policy_id": "id-out", "ports": []any{"p1", "p2"}})
	return d
}

func TestPolicy(t *testing.T) {
	in := func(d *draft) *change { return d.find(address.TypePolicy, "in") }
	byHand := func(d *draft) { in(d).before["rules"] = ids(these("x", "low@1", "web@80", "web@443", "db@1")) }
	nameOffice := func(d *draft) {
		d.intent.Policies["in"] = intent.Policy{Rules: d.intent.Policies["in"].Rules, Networks: map[string][]string{"office": {"198.51.100.0/24"}}}
	}
	keepOnlyDB := func(d *draft) {
		for _, key := range these("low@1", "web@80", "web@443") {
			d.find(address.TypeRule, key).drop("delete")
		}
		d.reorder("in", "db@1")
	}
	runStories(t, policies, []story{
		{name: "nothing", edit: func(*draft) {}, does: these(), says: "Live:low, web, db Wanted:low, web, db State:current"},
		{name: "harmless move", edit: func(d *draft) { d.reorder("in", "db@1", "low@1", "web@80", "web@443") }, says: "Rules:[{Rule:db Edit:moved Detail:to the top}] Traffic:[{Direction: Undecided: Changes:[] "},
		{name: "move over a deny", edit: func(d *draft) { d.reorder("in", "web@80", "web@443", "low@1", "db@1") }, refused: these("reorder policy/in")},
		{
			name: "move beside an insert",
			edit: func(d *draft) {
				d.addRule("in", "new@1", "allow", "25").create()
				d.reorder("in", "web@80", "web@443", "low@1", "db@1", "new@1")
			},
			refused: these("reorder policy/in"), says: "{Rule:new Edit:inserted Detail:after db",
		},
		{
			name: "a new description does not hide a move",
			edit: func(d *draft) {
				d.find(address.TypeRule, "low@1").drop("delete")
				d.addRule("in", "low@2", "deny", "1:100").create().after["description"] = "x"
				d.reorder("in", "web@80", "web@443", "low@2", "db@1")
			},
			refused: these("reorder policy/in"), says: "it matches the same packets",
		},
		{
			name: "nor does a new name",
			edit: func(d *draft) {
				d.find(address.TypeRule, "low@1").drop("delete")
				d.addRule("in", "small@1", "deny", "1:100").create()
				d.reorder("in", "web@80", "web@443", "small@1", "db@1")
			},
			refused: these("reorder policy/in"), says: "{Rule:small Edit:renamed Detail:(was low)}",
		},
		{
			name: "an insert shadows a rule",
			edit: func(d *draft) {
				d.addRule("in", "high@1", "deny", "5000:6000").create()
				d.reorder("in", "high@1", "low@1", "web@80", "web@443", "db@1")
			},
			says: "leaves 1 rule shadowed, which no packet will reach: db (by high).",
		},
		{
			name: "an insert is told in the config's names",
			edit: func(d *draft) {
				d.addRule("in", "mail@1", "allow", "587").create()
				d.reorder("in", "low@1", "web@80", "web@443", "db@1", "mail@1")
				nameOffice(d)
			},
			says: "Names:{Networks:map[office:",
		},
		{
			name: "an edit is not, as it may be to what a name means",
			edit: func(d *draft) {
				d.find(address.TypeRule, "db@1").drop("delete")
				d.addRule("in", "db@2", "allow", "5433").create()
				d.reorder("in", "low@1", "web@80", "web@443", "db@2")
				nameOffice(d)
			},
			says: "Names:{Networks:map[] ",
		},
		{name: "most rules lost", edit: keepOnlyDB, says: "Warning: policy/in would lose 2 of its 3 rules: low and web."},
		{name: "most rules lost under protect", edit: func(d *draft) { keepOnlyDB(d); d.intent.Protect = true }, refused: these("rules-lost policy/in")},
		{
			name: "OVS ignores addresses",
			edit: func(d *draft) {
				d.useDriver(driver.OVS)
				d.find(address.TypeRule, "low@1").has("source_ip_address", "203.0.113.0/24")
				d.find(address.TypeRule, "db@1").has("destination_ip_address", "10.0.0.5/32")
			},
			does: these(), says: "low matches every address, as OVS ignores those of a rule; filter by address in a security group. The same goes for db.",
		},
		{name: "OVN blocks replies", edit: func(d *draft) { d.useDriver(driver.OVN) }, says: "Warning: web gets no reply"},
		{
			name: "an edit may change verdicts",
			edit: func(d *draft) {
				d.find(address.TypeRule, "low@1").drop("delete")
				d.addRule("in", "low@2", "deny", "1:50").create()
				d.reorder("in", "low@2", "web@80", "web@443", "db@1")
			},
			does: these("update policy/in"), says: "Before:deny by low After:allow by web",
		},
		{name: "rule added by hand", edit: func(d *draft) { byHand(d); in(d).actions = "update" }, refused: these("outside-rule policy/in"), says: "Undecided:the plan does not show"},
		{
			name:    "it does not hide a move",
			edit:    func(d *draft) { byHand(d); d.reorder("in", "web@80", "web@443", "low@1", "db@1") },
			refused: these("outside-rule policy/in", "reorder policy/in"),
		},
		{
			name: "rule disabled by hand",
			edit: func(d *draft) { d.find(address.TypeRule, "low@1").update(nil).before["enabled"] = false },
			does: these("update policy/in"), says: "Before:allow by web After:deny by low",
		},
		{
			name: "a move over a rule that cannot be read",
			edit: func(d *draft) {
				d.find(address.TypeRule, "db@1").before["destination_port"] = sensitive{"5432"}
				d.reorder("in", "db@1", "low@1", "web@80", "web@443")
			},
			refused: these("unknown-value policy/in"),
		},
		{name: "rule deleted before it is replaced", edit: func(d *draft) { d.find(address.TypeRule, "low@1").replace(nil) }, refused: these("replace policy/in")},
		{name: "policy replaced", edit: func(d *draft) { in(d).replace(object{"region": "two"}) }, refused: these("replace policy/in")},
		{
			name: "quota",
			edit: func(d *draft) {
				d.addRule("out", "new@1", "allow", "25").create()
				d.reorder("out", "new@1")
				for key, p := range d.intent.Policies {
					d.intent.Policies[key] = intent.Policy{Rules: p.Rules, Quota: 8}
				}
			},
			says: "pass the quota of 8",
		},
	})
}

func TestGroup(t *testing.T) {
	g := func(d *draft) *change { return d.find(address.TypeGroup, "g") }
	describe := func(d *draft, policy string) { d.find(address.TypePolicy, policy).update(object{"description": "x"}) }
	addPort := func(d *draft) { g(d).update(object{"ports": []any{"p1", "p2", unknown{}}}) }
	inSteps, detached := these("second-write group/g", "window group/g"), these("detach group/g", "second-write group/g", "window group/g")
	runStories(t, policies, []story{
		{name: "tainted while it filters", edit: func(d *draft) { g(d).replace(nil).taint().before["status"] = "ACTIVE" }, refused: these("replace group/g"), says: "untaint"},
		{name: "failed create", edit: func(d *draft) { g(d).replace(nil).taint().before["status"] = "ERROR" }, says: "failed create"},
		{name: "port added", edit: addPort, refused: inSteps, says: "may leave p1 and p2 with no firewall"},
		{name: "first port of a group with one policy", edit: func(d *draft) {
			g(d).has("egress_firewall_policy_id", "").has("ports", []any{}).update(object{"ports": []any{"p1"}})
		}, says: "all egress traffic is dropped on the ports that it gains"},
		{name: "port added under OVN", edit: func(d *draft) { addPort(d); d.useDriver(driver.OVN) }, says: "apply to open ones at once"},
		{name: "port added in plain HCL", edit: func(d *draft) { addPort(d); d.intent = nil }, says: "may leave this group on the wrong ports"},
		{name: "port removed", edit: func(d *draft) { g(d).update(object{"ports": []any{"p2"}}) }, refused: detached, says: "1 port: p1"},
		{name: "ports unknown", edit: func(d *draft) { g(d).update(object{"ports": unknown{}}) }, refused: these("unknown-value group/g")},
		{name: "policy removed", edit: func(d *draft) { g(d).update(object{"ingress_firewall_policy_id": nil}) }, refused: detached, says: "After:deny by default"},
		{name: "policy from elsewhere", edit: func(d *draft) { g(d).update(object{"ingress_firewall_policy_id": "x"}) }, refused: detached, says: "Undecided:the plan"},
		{name: "first policy", edit: func(d *draft) { g(d).update(nil).before["ingress_firewall_policy_id"] = "" }, refused: inSteps, says: "After:allow by db"},
		{name: "deleted", edit: func(d *draft) { clear(d.intent.Groups); g(d).drop("delete") }, refused: these("delete group/g")},
		{name: "retired", edit: func(d *draft) { clear(d.intent.Groups); g(d).drop("delete"); d.retire(address.Group, "g") }},
		{
			name: "forgotten, and its policy retired",
			edit: func(d *draft) {
				clear(d.intent.Groups)
				delete(d.intent.Policies, "out")
				g(d).drop("forget")
				d.intent.Forget = append(d.intent.Forget, address.Group.Named("g"))
				d.find(address.TypePolicy, "out").drop("delete")
				d.retire(address.Policy, "out")
			},
			refused: these("policy-in-use policy/out"),
		},
		{name: "one write", edit: func(d *draft) { describe(d, "in") }, says: "Writers:[policy/in]"},
		{name: "both policies", edit: func(d *draft) { describe(d, "in"); describe(d, "out") }, refused: these("second-write group/g"), says: "Stageable:true"},
		{name: "policy and group", edit: func(d *draft) { describe(d, "in"); g(d).update(object{"name": "x"}) }, refused: these("second-write group/g"), says: "Writers:[policy/in group/g]"},
		{name: "no ports", edit: func(d *draft) { describe(d, "in"); describe(d, "out"); g(d).before["ports"] = nil }},
		{name: "one policy both ways", edit: func(d *draft) { describe(d, "in"); g(d).has("egress_firewall_policy_id", "id-in") }},
		{
			name: "policy and a rule edited by hand",
			edit: func(d *draft) {
				describe(d, "in")
				d.find(address.TypeRule, "db@1").update(nil).before["action"] = "deny"
			},
			refused: these("second-write group/g"), says: "Stageable:false",
		},
		{name: "plain HCL", edit: func(d *draft) { describe(d, "in"); describe(d, "out"); d.intent = nil }, says: "may fail halfway"},
	})
}

func TestGroupThatMayNotFilter(t *testing.T) {
	g := func(d *draft) *change { return d.find(address.TypeGroup, "g") }
	second := func(d *draft, policyID string) {
		d.intent.Groups["h"] = intent.Group{}
		d.add(address.TypeGroup, "h", "", object{"id": "id-h", "ingress_firewall_policy_id": policyID, "ports": []any{"p3"}})
	}
	runStories(t, policies, []story{
		{name: "no policy", edit: func(d *draft) { second(d, "") }, refused: these("no-policy group/h"), says: "explicit_deny: true"},
		{name: "no policy under OVN", edit: func(d *draft) { second(d, ""); d.useDriver(driver.OVN) }},
		{name: "routers unknown", edit: func(d *draft) { second(d, "id-in") }, says: "Warning: group/g may share a router with group/h"},
		{
			name:    "routers unknown under protect",
			edit:    func(d *draft) { second(d, "id-in"); d.intent.Protect = true },
			refused: these("shared-router group/g", "shared-router group/h"),
		},
		{name: "agent failed", edit: func(d *draft) { g(d).has("status", "ERROR") }, says: "Down:true Outage:is ERROR"},
		{name: "agent silent", edit: func(d *draft) { g(d).has("status", "PENDING_UPDATE") }, says: "Down:true Outage:is PENDING_UPDATE"},
		{name: "switched off", edit: func(d *draft) { g(d).has("status", "ACTIVE").has("admin_state_up", false) }, says: "Outage:is switched off"},
	})
}

// editByHand changes what runs since the last apply, which the plan then undoes.
func (d *draft) editByHand(c *change, attributes object) *change {
	applied := maps.Clone(c.before)
	maps.Copy(c.update(nil).before, attributes)
	d.top["resource_drift"] = []any{object{
		"address": c.address(), "mode": "managed", "type": c.resourceType, "name": c.name,
		"change": object{"actions": these("update"), "before": applied, "after": c.before},
	}}
	return c
}

func TestChangesByHand(t *testing.T) {
	protected := func() *draft {
		d := policies()
		d.intent.Protect = true
		return d
	}
	moveDB := func(d *draft) {
		d.editByHand(d.find(address.TypePolicy, "in"), object{"rules": ids(these("db@1", "low@1", "web@80", "web@443"))})
	}
	editGroup := func(d *draft, attributes object) *change {
		return d.editByHand(d.find(address.TypeGroup, "g"), attributes)
	}
	undone := these("hand-edit group/g")
	runStories(t, protected, []story{
		{name: "rules moved", edit: moveDB, refused: these("hand-edit policy/in"), says: "To keep it, move db to the top."},
		{name: "only a warning without protect", edit: func(d *draft) { moveDB(d); d.intent.Protect = false }, says: "Warning: policy/in would undo"},
		{
			name: "the config has the move, and a new rule",
			edit: func(d *draft) {
				moveDB(d)
				d.addRule("in", "new@1", "allow", "2525").create()
				d.reorder("in", "db@1", "low@1", "web@80", "web@443", "new@1")
			},
			does: these("update policy/in"),
		},
		{
			name:    "one part of a rule edited",
			edit:    func(d *draft) { d.editByHand(d.find(address.TypeRule, "web@443"), object{"destination_port": "8443"}) },
			refused: these("hand-edit policy/in"), says: `add before it: {name: "web-by-hand", action: allow, protocol: tcp, destination_port: 8443`,
		},
		{name: "group described", edit: func(d *draft) { editGroup(d, object{"description": "ticket 4"}) }, refused: undone, says: `write: description: "ticket 4"`},
		{
			name:    "port taken off",
			edit:    func(d *draft) { editGroup(d, object{"ports": []any{"p1"}}); d.useDriver(driver.OVS) },
			refused: undone, says: "write: ports: [p1]",
		},
		{
			name: "the config has that, and another port",
			edit: func(d *draft) {
				editGroup(d, object{"ports": []any{"p1"}}).update(object{"ports": []any{"p1", "p3"}})
				d.useDriver(driver.OVS)
			},
			does: these("update group/g"),
		},
	})
}

func BenchmarkJudgePolicy(b *testing.B) {
	d := newDraft()
	var keys []string
	for i := range 10_000 {
		keys = append(keys, fmt.Sprintf("rule-%d@1", i))
		d.addRule("in", keys[i], "allow", fmt.Sprint(i+1))
	}
	d.addPolicy("in", keys...)
	d.find(address.TypePolicy, "in").update(object{"rules": ids(slices.Concat(keys[100:], keys[:100]))})
	plan := d.json()
	for b.Loop() {
		if _, err := judge(plan, guard.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
