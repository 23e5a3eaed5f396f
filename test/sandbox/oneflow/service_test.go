package oneflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox/oneflow"
)

func TestServiceLife(t *testing.T) {
	onBoth(t, "from start to end", func(c *cloud, vm string) {
		c.create(201, `{"name": "t", "deployment": "straight", "roles": [
			{"name": "web", "cardinality": 2, "max_vms": 3, "parents": ["db"], `+vm+`}, {"name": "db", "cardinality": 1, `+vm+`}]}`)
		reply := c.act(201, "/service_template/0", "instantiate", `{"merge_template": {"name": "s"}}`)
		c.equal("nodes in the reply", strings.Contains(reply, "nodes"), false)
		scale := func(want int, role string, n int) {
			c.call(want, "POST", "/service/1/scale", fmt.Sprintf(`{"role_name": %q, "cardinality": %d}`, role, n))
		}
		scale(500, "web", 3)
		c.settle()
		c.equal("VMs, parents first", c.Service("s").VMs(), []int{1, 2, 0})

		c.call(204, "DELETE", "/service_template/0", "null")
		scale(500, "web", 2)
		scale(500, "web", 4)
		scale(500, "cache", 1)
		scale(204, "web", 1)
		c.call(500, "DELETE", "/service/1", "null")
		c.settle()
		c.equal("the newest VM stays", c.Service("s").Role("web").VMs, []int{2})
		c.equal("scaling by hand", c.Scale(1, "web", 2), nil)
		c.equal("VMs after that", c.Service("s").Role("web").VMs, []int{2, 3})

		c.act(500, "/service/1", "rename", `{"name": "a/b"}`)
		c.call(204, "DELETE", "/service/1", "null")
		c.equal("state", c.Service("s").State, oneflow.Undeploying)
		c.settle()
		c.call(404, "GET", "/service/1", "null")
		if all := c.journal.All(); !all.InOrder(oneflow.Instantiates, oneflow.ServiceRunning(1), oneflow.ServiceStopping(1), oneflow.ServiceGone(1)) {
			c.Errorf("events are out of order:\n%s", all)
		}
	})
}

func TestAFixedAddressServesOneServiceAtATime(t *testing.T) {
	onBoth(t, "a second copy fails", func(c *cloud, vm string) {
		contents := `"template_contents": {"NIC": [{"IP": "10.0.1.5"}]}`
		if strings.Contains(vm, "vm_template") {
			contents = `"vm_template_contents": "NIC = [ IP = \"10.0.1.5\" ]"`
		}
		c.create(201, `{"name": "t", "roles": [{"name": "web", "cardinality": 1, `+contents+", "+vm+`}]}`)
		first := c.instantiate(201, "{}")
		c.equal("the second", c.instantiate(201, "{}").State, oneflow.FailedDeploying)
		c.equal("deleting the first", c.Delete(first.ID), nil)
		c.equal("the third", c.instantiate(201, "{}").State, oneflow.Running)
	})
}

func TestDeploymentsThatNeverRun(t *testing.T) {
	for name, tc := range map[string]struct {
		top, role string
		arrange   func(*oneflow.Sim)
		want      oneflow.State
		deleting  int
	}{
		"cycle":               {top: `"deployment": "straight",`, role: `"parents": ["a"],`, want: oneflow.DeployingNets, deleting: 500},
		"unknown parent":      {top: `"deployment": "straight",`, role: `"parents": ["b"],`, want: oneflow.Deploying, deleting: 500},
		"unordered cycle":     {role: `"parents": ["a"],`, want: oneflow.Running, deleting: 204},
		"on hold":             {top: `"on_hold": true,`, want: oneflow.Hold, deleting: 204},
		"missing VM template": {arrange: func(s *oneflow.Sim) { s.RemoveVMTemplate(1) }, want: oneflow.FailedDeploying, deleting: 500},
		"told to fail":        {arrange: func(s *oneflow.Sim) { s.SetFault(oneflow.DeploymentFails) }, want: oneflow.FailedDeploying, deleting: 500},
		"told to hang":        {arrange: func(s *oneflow.Sim) { s.SetFault(oneflow.DeploymentHangs) }, want: oneflow.Deploying, deleting: 500},
	} {
		onBoth(t, name, func(c *cloud, vm string) {
			if tc.arrange != nil {
				tc.arrange(c.Sim)
			}
			c.create(201, `{"name": "t", `+tc.top+` "roles": [{"name": "a", "cardinality": 1, `+tc.role+vm+`}]}`)
			c.equal("state", c.instantiate(201, `{}`).State, tc.want)
			c.call(tc.deleting, "DELETE", "/service/1", "null")
			c.act(204, "/service/1", "recover", `{"delete": true}`)
			c.settle()
			c.equal("services left", len(c.Services()), 0)
		})
	}
}

func TestInputs(t *testing.T) {
	on(t, oneflow.V6, "inputs", func(c *cloud) {
		c.create(201, `{"name": "t", "custom_attrs": {"A": "O|text|||x"}, "custom_attrs_values": {"A": "stored"},
			"roles": [{"name": "a", "vm_template": 1, "custom_attrs": {"B": "M|text"}, "vm_template_contents": "X=$A$B$C"}]}`)
		const role = `"roles": [{"name": "a", "custom_attrs_values": {"B": "b"}}]`
		c.instantiate(400, `{`+role+`}`)
		c.instantiate(400, `{"custom_attrs_values": {"A": "a"}, "roles": [{"name": "other"}]}`)
		c.instantiate(500, `{"custom_attrs_values": {"A": 1}, `+role+`}`)
		s := c.instantiate(201, `{"custom_attrs_values": {"A": "a"}, `+role+`}`)
		c.equal("contents", roleBody(s.Document, 0)["vm_template_contents"], "X=ab$C")
	})
	on(t, oneflow.V7, "inputs", func(c *cloud) {
		c.create(201, `{"name": "t", "user_inputs": {"A": "M|text"},
			"roles": [{"name": "a", "type": "vm", "template_id": 1, "user_inputs": {"B": "M|text"}}]}`)
		c.instantiate(400, `{"user_inputs_values": {"A": "a"}}`)
		s := c.instantiate(201, `{"custom_attrs_values": {"A": "a"}, "roles": [{"name": "other"}]}`)
		c.equalJSON("inputs", s.Inputs, `{"A": "a"}`)
		c.equalJSON("contents", roleBody(s.Document, 0)["template_contents"], `{"A": "a", "CONTEXT": {"A": "$A"}}`)
	})
}

func TestNetworks(t *testing.T) {
	onBoth(t, "networks", func(c *cloud, _ string) {
		template := func(spec string) {
			c.create(201, `{"name": "t", "roles": [], "networks": {"n": "`+spec+`"}, "networks_values": [{"n": {"id": "1"}}]}`)
		}
		template("M|network|d| |id:7")
		c.equal("the default wins", c.instantiate(201, `{}`).Networks, map[string]string{"n": "7"})
		c.instantiate(400, `{"networks_values": []}`)
		template("M|network|d")
		c.instantiate(400, `{}`)

		c.create(201, `{"name": "t", "roles": [], "networks": {"n": "M|network|d| |reserve_from:7:SIZE=3"}}`)
		c.equal("a reservation", c.instantiate(201, `{"networks_values": [{"n": {"reserve_from": "7", "extra": "SIZE=3"}}]}`).Networks,
			map[string]string{"n": "1000"})
		c.equal("the orphan", c.instantiate(500, `{}`).State, oneflow.Pending)
	})
}

func TestMerging(t *testing.T) {
	const swapped = `{"roles": [{"name": "web", "cardinality": 2}, {"name": "db", "cardinality": 0}]}`
	const onlyWeb = `{"roles": [{"name": "web", "parents": ["db"]}]}`
	on(t, oneflow.V6, "by position", func(c *cloud) {
		c.create(201, `{"name": "t", "roles": [{"name": "db", "vm_template": 1}, {"name": "web", "vm_template": 2}]}`)
		c.equal("roles", c.instantiate(201, swapped).Roles, []oneflow.Role{
			{Name: "web", VMTemplate: 1, Cardinality: 2, VMs: []int{0, 1}}, {Name: "db", VMTemplate: 2},
		})
		c.instantiate(500, onlyWeb)
	})
	on(t, oneflow.V7, "by name", func(c *cloud) {
		c.create(201, `{"name": "t", "roles": [{"name": "db", "type": "vm", "template_id": 1},
			{"name": "web", "type": "vm", "template_id": 2, "parents": ["db"], "max_vms": 2}]}`)
		c.equal("roles", c.instantiate(201, swapped).Roles, []oneflow.Role{
			{Name: "db", VMTemplate: 1}, {Name: "web", VMTemplate: 2, Cardinality: 2, VMs: []int{0, 1}},
		})
		c.equalJSON("parents", roleBody(c.instantiate(201, onlyWeb).Document, 1)["parents"], `["db", "db"]`)
		c.instantiate(500, `{"roles": [{"name": "web", "cardinality": 3}]}`)
	})
}
