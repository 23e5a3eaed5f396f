package watch_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
	"github.com/standpat/standpat/test/sandbox/oneflow"
	"github.com/standpat/standpat/test/sandbox/watch"
)

// A site is watched clouds, to which a test makes the calls that a provider would.
type site struct {
	*testing.T
	*watch.Watch
	compute *compute.Sim
	oneflow *oneflow.Sim
	neutron *neutron.Cloud
}

func newSite(t *testing.T) *site {
	j := new(journal.Journal)
	s := &site{t, watch.New(j), compute.New(j), oneflow.New(j), neutron.New(j)}
	s.Fleets(s.compute)
	s.Services(s.oneflow)
	s.Ports(s.neutron)
	return s
}

func (s *site) call(cloud http.Handler, method, path, body string) {
	s.Helper()
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.SetBasicAuth("oneadmin", "sandbox-password")
	if cloud.ServeHTTP(w, r); w.Code >= 300 {
		s.Fatalf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
}

// run is one command, whose outage must contain want. With no want it must cause none.
func (s *site) run(succeeds bool, want string, writes func()) {
	s.Helper()
	s.Begin(false)
	writes()
	s.End(succeeds)
	s.compute.Idle()
	if got := fmt.Sprint(s.Err()); !strings.Contains(got, cmp.Or(want, "<nil>")) {
		s.Errorf("got %s, want %q", got, want)
	}
}

// do takes steps such as "create a-r2". The firewalls a and b each have a group and a reserved public address.
func (s *site) do(steps ...string) {
	s.Helper()
	const zone = "/compute/v1/projects/p/zones/us-east1-b/"
	for _, step := range steps {
		verb, vm, _ := strings.Cut(step, " ")
		host := vm[0] - 'a' + 2
		member := fmt.Sprintf(`{"instances": [{"instance": "%sinstances/%s"}]}`, zone, vm)
		access := fmt.Sprintf(`{"natIP": "192.0.2.%d"}`, host)
		switch verb {
		case "prepare":
			s.compute.AddPublicAddress("p", "us-east1", vm, fmt.Sprint("192.0.2.", host))
			s.call(s.compute, "POST", zone+"instanceGroups", `{"name": "`+vm+`"}`)
		case "create":
			s.call(s.compute, "POST", zone+"instances", fmt.Sprintf(`{"name": %q, "machineType": "n2-standard-4",
				"networkInterfaces": [{"network": "lan", "networkIP": "10.0.0.%d", "accessConfigs": [%s]}],
				"disks": [{"initializeParams": {"sourceImage": "projects/%s/global/images/%s"}}]}`, vm, host, access, compute.VendorProject, compute.OldImage))
		case "delete":
			s.call(s.compute, "DELETE", zone+"instances/"+vm, "")
		case "addInstances", "removeInstances":
			s.call(s.compute, "POST", zone+"instanceGroups/"+vm[:1]+"/"+verb, member)
		case "probe":
			s.compute.Probe(vm)
		default:
			s.call(s.compute, "POST", zone+"instances/"+vm+"/"+verb+"?networkInterface=nic0&accessConfig=external-nat", access)
		}
	}
}

func pair(t *testing.T) *site {
	s := newSite(t)
	s.run(true, "", func() { s.do("prepare a", "prepare b", "create a", "create b", "addInstances a", "addInstances b") })
	return s
}

func TestFleets(t *testing.T) {
	for name, tc := range map[string]struct {
		steps string
		fails bool
		want  string
	}{
		"in turn":                      {steps: "delete a, create a-r2, addInstances a-r2, probe a-r2, delete b"},
		"both at once":                 {steps: "delete a, delete b, create a-r2", want: "nothing is left"},
		"no wait for the boot":         {steps: "delete a, create a-r2, addInstances a-r2, delete b", want: "a-r2 is still booting"},
		"nor after a restart":          {steps: "stop a, start a, stop b, start b", want: "a is still booting, b is stopped"},
		"not yet in its group":         {steps: "delete a, create a-r2, probe a-r2, stop b, addInstances a-r2", want: "a-r2 is out of its instance group"},
		"both lose an address briefly": {steps: "deleteAccessConfig a, deleteAccessConfig b, addAccessConfig a, addAccessConfig b", want: "a lacks 192.0.2.2/32"},
		"both lose it in a failed run": {steps: "deleteAccessConfig a, deleteAccessConfig b", fails: true, want: "b lacks 192.0.2.3/32"},
		"both give it up":              {steps: "deleteAccessConfig a, deleteAccessConfig b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := pair(t)
			s.run(!tc.fails, tc.want, func() { s.do(strings.Split(tc.steps, ", ")...) })
		})
	}
}

func TestAFirewallStaysDownBetweenRuns(t *testing.T) {
	s := pair(t)
	s.run(false, "", func() { s.do("deleteAccessConfig a") })
	s.run(false, "a lacks 192.0.2.2/32", func() { s.do("delete b") })

	s = pair(t)
	s.compute.RemoveFromGroup("a")
	s.run(true, "a is out of its instance group", func() { s.do("stop b", "addInstances a") })
}

func TestWhatWasDownByHandIsNobodysOutage(t *testing.T) {
	s := pair(t)
	s.compute.StopInstance("a")
	s.compute.SetSick("b", true)
	s.run(true, "", func() { s.do("delete b", "create b-r2") })
}

func TestNamingOutages(t *testing.T) {
	s := pair(t)
	s.Fleet("east", "a")
	s.Expect("fleet/east")
	s.run(true, "", func() { s.do("delete a", "create a-r2") })
	s.run(true, `Expect("fleet/east")`, func() { s.do("delete a-r2") })

	withdraw := s.Allow("fleet")
	s.run(true, "", func() { s.do("stop b", "start b") })
	withdraw()
	s.run(true, "b is stopped", func() { s.do("stop b") })

	s.Expect("service/shop")
	if err := s.Close(); !strings.Contains(fmt.Sprint(err), "expected an outage of service/shop") {
		t.Errorf("an outage that never came gave %v", err)
	}
}

func TestServices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		start := func(name string) {
			s.call(s.oneflow, "POST", "/service_template/0/action", `{"action": {"perform": "instantiate", "params": {"merge_template": {"name": "`+name+`"}}}}`)
		}
		s.run(true, "", func() {
			s.call(s.oneflow, "POST", "/service_template", `{"name": "t", "roles": [{"name": "web", "type": "vm", "template_id": 1, "cardinality": 1}]}`)
			start("old")
			time.Sleep(time.Minute)
		})
		s.run(true, "", func() {
			s.call(s.oneflow, "POST", "/service/1/action", `{"action": {"perform": "rename", "params": {"name": "shop"}}}`)
			start("shop-r2")
			time.Sleep(time.Minute)
			s.call(s.oneflow, "DELETE", "/service/1", "")
		})
		s.run(true, "service/shop went down", func() {
			start("shop-r3")
			s.call(s.oneflow, "DELETE", "/service/2", "")
			time.Sleep(time.Minute)
		})
	})
}

func TestPorts(t *testing.T) {
	s := newSite(t)
	var ids []string
	for _, port := range []string{"22", "23", "24"} {
		id, err := s.neutron.AddRule("", neutron.Rule{Action: "allow", Protocol: "tcp", DestinationPort: port})
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	write := func(method, path, body string, args ...any) {
		s.call(s.neutron, method, "/v2.0/fwaas/"+path, fmt.Sprintf(body, args...))
	}
	setRules := func(lists ...int) func() {
		return func() {
			for _, i := range lists {
				write("PUT", "firewall_policies/"+s.neutron.Policy("in").ID, `{"firewall_policy": {"firewall_rules": [%q]}}`, ids[i])
			}
		}
	}
	s.run(true, "", func() {
		write("POST", "firewall_policies", `{"firewall_policy": {"name": "in", "firewall_rules": [%q]}}`, ids[0])
		write("POST", "firewall_groups", `{"firewall_group": {"name": "g", "ingress_firewall_policy_id": %q, "ports": [%q]}}`, s.neutron.Policy("in").ID, s.neutron.CreatePort())
	})
	s.run(true, "", setRules(0, 1, 1))
	s.run(true, "neither the old", setRules(2, 0))
	s.run(true, "lets all ingress pass", func() { write("PUT", "firewall_groups/"+s.neutron.Group("g").ID, `{"firewall_group": {"ports": []}}`) })
}
