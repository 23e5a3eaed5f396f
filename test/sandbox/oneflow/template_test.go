package oneflow_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/standpat/standpat/test/sandbox/oneflow"
)

func TestDefaults(t *testing.T) {
	onBoth(t, "filled in", func(c *cloud, vm string) {
		c.create(201, `{"name": "t", "description": null, "logo": "x", "registration_time": 1,
			"roles": [{"name": "a", "min_vms": null, "max_vms": "3", "cooldown": 1.7, `+vm+`}]}`)
		c.equalJSON("body", c.Template("t").Body, `{"name": "t", "description": "", "deployment": "none", "logo": "x", "registration_time": 946684800,
			"roles": [{"name": "a", "cardinality": 0, "min_vms": null, "max_vms": 3, "cooldown": 1, `+vm+`}]}`)
	})
}

func TestValidation(t *testing.T) {
	const limits = `"min_vms": 0, "max_vms": 2, `
	expression := func(s string) string {
		return fmt.Sprintf(limits+`"elasticity_policies": [{"type": "CHANGE", "adjust": 1, "expression": %q}]`, s)
	}
	schedule := func(key, s string) string {
		return fmt.Sprintf(limits+`"scheduled_policies": [{"type": "CHANGE", "adjust": 1, %q: %q}]`, key, s)
	}
	roles := map[int][]string{
		201: {`"parents": ["nobody"]`, `"unknown": 1`, `"elasticity_policies": []`},
		400: {
			`"name": "a-b"`, `"cardinality": -1`, `"cardinality": "x"`, `"min_vms": 1`, `"cardinality": 2, "max_vms": 1`,
			`"shutdown_action": "halt"`, `"parents": "a"`, expression("A>1")[len(limits):], schedule("cooldown", "1"),
		},
		500: {`"cardinality": true`},
	}
	for status, expressions := range map[int][]string{
		201: {`A>1`, `A>B`, `1>2`, `"A">1`, `A > 1.5 && (B<=-2 || !C=3)`, `!(A<>1)&B==2|C!=3`},
		400: {``, `CPU`, `true`, `A>.5`, `A>1e3`, `A+1>2`, `a.b>1`, `_A>1`, `A>1 and B>1`, "A>\t1", "A>1\n", `(A>1`, `A>1 B>1`, `#`},
	} {
		for _, s := range expressions {
			roles[status] = append(roles[status], expression(s))
		}
	}
	for status, byKey := range map[int]map[string][]string{
		201: {
			"recurrence": {"*/10 0-5,7 1 jan mon-fri", "0 0 * * 7", "0 0 * * * *", "@daily"},
			"start_time": {"1700000000", "2030-01-01 10:00:00", "2030-01-01T10:00:00Z", "10:00", "2nd oct 2013 15:45"},
		},
		400: {"recurrence": {"", "* * * *", "? * * * *", "@reboot", "60 * * * *"}, "start_time": {"", "soon"}},
	} {
		for key, values := range byKey {
			for _, s := range values {
				roles[status] = append(roles[status], schedule(key, s))
			}
		}
	}

	onBoth(t, "bodies", func(c *cloud, vm string) {
		for status, all := range roles {
			for _, role := range all {
				c.create(status, `{"name": "t", "roles": [{"name": "a", `+vm+`, `+role+`}]}`)
			}
		}
		c.create(201, `{"name": "", "roles": []}`)
		c.create(400, `null`)
		c.create(400, `{"roles": []}`)
		c.create(400, `{"name": "t", "roles": [], "deployment": "parallel"}`)
		c.create(400, `{"name": "t", "roles": [{"name": "a"}]}`)
		c.create(400, `{"name": "t", "roles": [{"name": "a", `+vm+`}, {"name": "a", `+vm+`}]}`)
		c.create(500, `{"name": "R&D", "roles": []}`)
		c.create(500, `{"name": "t", "description": "]]>", "roles": []}`)
	})
}

func TestDialects(t *testing.T) {
	const old, modern = `{"name": "a", "vm_template": 1}`, `{"name": "b", "type": "vm", "template_id": 1}`
	on(t, oneflow.V6, "refuses a newer body", func(c *cloud) { c.create(400, `{"name": "t", "roles": [`+modern+`]}`) })
	on(t, oneflow.V7, "refuses a mix", func(c *cloud) { c.create(400, `{"name": "t", "roles": [`+old+`, `+modern+`]}`) })
	on(t, oneflow.V7, "converts an older body", func(c *cloud) {
		c.create(201, `{"name": "t", "custom_attrs": {"A": "M|text"}, "roles": [{"name": "a", "template_id": 5,
			"custom_attrs_values": {"B": "b"}, "vm_template_contents": "CPU = 2\nNIC = [ NETWORK_ID = \"$net\" ]\n"}]}`)
		c.equalJSON("inputs", c.Template("t").Body["user_inputs"], `{"A": "M|text"}`)
		c.equalJSON("role", roleBody(c.Template("t"), 0), `{"name": "a", "type": "vm", "template_id": 0, "cardinality": 0,
			"template_contents": {"CPU": "2", "NIC": [{"NETWORK_ID": "$net"}]}}`)
	})
	on(t, oneflow.V7, "wants a floating IP for routers", func(c *cloud) {
		const router = `{"name": "t", "roles": [{"name": "r", "type": "vr", "template_id": 1, "cardinality": 2, "min_vms": 9, "template_contents": {"NIC": [%s]}}]}`
		c.create(400, fmt.Sprintf(router, `{}`))
		c.create(201, fmt.Sprintf(router, `{"FLOATING_IP": "yes"}`))
	})
}

func TestTemplateActionsHideTheirFailures(t *testing.T) {
	on(t, oneflow.V7, "actions", func(c *cloud) {
		const path = "/service_template/0"
		update := func(want int, body string) {
			c.act(want, path, "update", `{"append": false, "template_json": `+strconv.Quote(body)+`}`)
		}
		c.create(201, `{"name": "t", "roles": [], "logo": "x"}`)
		update(204, `{"name": "u", "roles": []}`)
		c.act(204, path, "chmod", `{"octet": "64"}`)
		c.act(204, path, "chown", `{"owner_id": 2, "group_id": -1}`)
		c.act(204, path, "chgrp", `{"group_id": 100}`)
		want := c.Template("t")
		c.equal("metadata", []string{want.Permissions, want.Owner, want.Group}, []string{"640", "alice", "ops"})
		c.equalJSON("body", want.Body, `{"name": "u", "roles": [], "deployment": "none", "description": "", "registration_time": 946684800}`)

		update(400, `{"name": "v"}`)
		update(204, `{"name": "v", "roles": [], "registration_time": 1}`)
		c.act(204, path, "rename", `{"name": "a/b"}`)
		c.act(204, path, "chgrp", `{"group_id": 77}`)
		c.act(204, "/service_template/9", "rename", `{"name": "a"}`)
		c.act(200, path, "polish", `{}`)
		c.call(500, "PUT", path, `{"name": "v", "roles": [], "registration_time": 1}`)
		c.SetFault(oneflow.UpdateIgnored)
		update(204, `{"name": "v", "roles": []}`)
		c.SetFault(oneflow.UpdateRefused)
		update(400, `{"name": "v", "roles": []}`)

		c.equal("the template", c.Template("t"), want)
		c.equal("swallowed errors", len(c.journal.All().Filter(oneflow.Swallowed)), 5)
		c.equal("updates", len(c.journal.All().Filter(oneflow.TemplateUpdates)), 5)
		c.call(500, "GET", "/service/0", "null")
		c.call(204, "DELETE", path, "null")
		c.call(404, "GET", path, "null")
		c.equal("empty pool", c.call(200, "GET", "/service_template", ""), `{"DOCUMENT_POOL":{}}`+"\n")
	})
}
