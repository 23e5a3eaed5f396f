package adopt_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
)

const (
	global   = "projects/p/global/"
	regional = "projects/p/regions/us-east1/"
	trust    = global + "networks/trust"
	spoke    = global + "networks/spoke"
)

func backends(firewalls ...string) (all []values) {
	for _, name := range firewalls {
		all = append(all, values{"group": "projects/p/zones/us-east1-b/instanceGroups/" + name + "-us-east1-b"})
	}
	return all
}

// A state has resources by their names.
type state map[string]*adopt.Resource

// hubState has firewalls in the network trust, a load balancer in front of a and b, a route to it, and a spoke.
func hubState(firewalls ...string) state {
	s := state{}
	add := func(resourceType, name, link string, attributes values) {
		s[name] = resource(resourceType, name, values{"name": name, "self_link": link, "region": "us-east1"}, attributes)
	}
	add(address.TypeNetwork, "trust", trust, nil)
	add(address.TypeNetwork, "spoke", spoke, nil)
	add(address.TypeSubnetwork, "inside", regional+"subnetworks/inside", values{"network": trust, "ip_cidr_range": "10.0.0.0/24"})
	add(address.TypeAllowRule, "rule", "", values{
		"network": trust, "direction": "INGRESS", "priority": 1000, "source_ranges": []string{"10.0.0.0/8"}, "allow": []values{{"protocol": "all"}},
	})
	add(address.TypePeering, "down", "", values{"network": trust, "peer_network": spoke, "export_custom_routes": true})
	add(address.TypePeering, "up", "", values{"network": spoke, "peer_network": trust, "import_custom_routes": true})
	add(address.TypeGlobalHealthCheck, "check", global+"healthChecks/check", values{
		"check_interval_sec": 5, "timeout_sec": 5, "healthy_threshold": 2, "unhealthy_threshold": 2, "tcp_health_check": []values{{"port": 22}},
	})
	add(address.TypeBackendService, "service", regional+"backendServices/service", values{
		"network": trust, "protocol": "TCP", "health_checks": []string{global + "healthChecks/check"}, "backend": backends("a", "b"),
	})
	add(address.TypeForwardingRule, "lb", regional+"forwardingRules/lb", values{
		"network": trust, "subnetwork": regional + "subnetworks/inside", "backend_service": regional + "backendServices/service",
		"load_balancing_scheme": "INTERNAL", "ip_address": "10.0.0.5", "ip_protocol": "TCP", "all_ports": true,
	})
	add(address.TypeRoute, "route", "", values{"network": trust, "dest_range": "0.0.0.0/0", "priority": 100, "next_hop_ilb": regional + "forwardingRules/lb"})
	add(address.TypeAccount, "account", "", values{"account_id": "firewalls", "project": "p", "email": "firewalls@p.iam.gserviceaccount.com"})
	add(address.TypeRole, "role", "", values{"project": "p", "role": "roles/viewer", "member": "serviceAccount:firewalls@p.iam.gserviceaccount.com"})

	for _, name := range append(firewalls, "a", "b") {
		parts := vendorModule(name, values{"service_account": []values{{"email": "firewalls@p.iam.gserviceaccount.com"}}})
		nic := parts[0].Attributes["network_interface"].([]any)[0].(values)
		nic["network"], nic["subnetwork"] = trust, regional+"subnetworks/inside"
		group := resource(address.TypeInstanceGroup, "this", values{"name": name + "-us-east1-b", "instances": []string{name}})
		group.Module, group.Call, group.Key = parts[0].Module, parts[0].Call, json.Number("0")
		s[name], s[name+" address"], s[name+" group"] = parts[0], parts[1], group
	}
	return s
}

func (s state) survey() *adopt.Adoption {
	var resources []*adopt.Resource
	for _, name := range slices.Sorted(maps.Keys(s)) {
		resources = append(resources, s[name])
	}
	return survey(resources)
}

// set changes one resource's attributes, and keeps it under a name that may be new.
func (s state) set(name, from string, changes values) {
	s[name] = resource(s[from].Type, name, s[from].Attributes, changes)
}

func TestWhatAConfigCannotExpressIsLeftAlone(t *testing.T) {
	change := func(name, attribute string, value any) func(state) {
		return func(s state) { s.set(name, name, values{attribute: value}) }
	}
	const balancer = "check lb route service"
	for _, test := range []struct {
		edit         func(state)
		reason, left string
	}{
		{func(state) {}, "", ""},
		{change("trust", "auto_create_subnetworks", true), "its VPC is not taken over", "inside trust"},
		{change("inside", "log_config", []values{{"flow_sampling": 1}}), "its log_config", "inside"},
		{change("rule", "source_tags", []string{"web"}), "its source_tags", "rule"},
		{change("rule", "direction", "EGRESS"), "its direction", "rule"},
		{change("rule", "source_ranges", []string{"10.0.0.1"}), `send "10.0.0.1" as it is written`, "rule"},
		{change("up", "import_custom_routes", false), "export and import routes", "down up"},
		{change("up", "export_custom_routes", true), "export and import routes", "down up"},
		{func(s state) { delete(s, "up") }, "other half is not in this state", "down spoke"},
		{change("route", "next_hop_ilb", ""), "lead to a load balancer", "route"},
		{change("route", "dest_range", "::/0"), "would be invalid", "route"},
		{change("check", "check_interval_sec", 2), "default times", balancer},
		{change("service", "failover_policy", []values{{"failover_ratio": 1}}), "its failover_policy", balancer},
		{change("service", "backend", backends("a")), "not the firewalls of one fleet", balancer},
		{change("service", "backend", backends("a", "b", "other")), "not the firewalls of one fleet", balancer},
		{func(s state) { s.set("second", "lb", values{"ip_address": "10.0.0.6"}) }, "shares its backend service", "check lb route second service"},
		{func(s state) {
			s["web"] = resource("google_compute_backend_service", "web", values{"health_checks": []string{global + "healthChecks/check"}})
		}, "shares its health check", balancer + " web"},
		{change("role", "project", "other"), "own project", "role"},
		{change("account", "disabled", true), "its disabled", "account role"},

		// The old root could forget these only together.
		{func(s state) {
			s.set("deny", "rule", values{"deny": []values{{"protocol": "all"}}})
			s["deny"].Name, s["deny"].Key = "rule", "second"
		}, "the same block as", `rule rule["second"]`},
		{func(s state) {
			s["nat"] = resource("google_compute_router_nat", "nat")
			for _, name := range []string{"nat", "trust", "inside"} {
				s[name].Module, s[name].Call = "module.vpc", "module.vpc"
			}
		}, "the same block as module.vpc.google_compute_router_nat.nat", "inside nat trust"},
	} {
		s := hubState()
		test.edit(s)
		a := s.survey()
		_, shown := written(t, t.TempDir(), a)
		var left []string
		for _, row := range a.LeftAlone() {
			resource, _, _ := strings.Cut(row, "\t")
			left = append(left, resource[strings.LastIndexByte(resource, '.')+1:])
		}
		slices.Sort(left)
		if strings.Join(left, " ") != test.left || !strings.Contains(shown, test.reason) || strings.Contains(shown, "FORGETS") || len(a.Refused) > 0 {
			t.Errorf("want %q left alone for %q:\n%s%s", test.left, test.reason, a.Refusals(), shown)
		}
	}
}

func TestBalancersShowWhichFirewallsArePeers(t *testing.T) {
	for _, test := range []struct {
		second []values // the backends of another service
		want   map[string]int
	}{
		{backends("c", "d"), map[string]int{"fw": 2, "fw-2": 2}},
		{backends("b", "c", "d"), map[string]int{"fw": 4}},
		{backends("c"), map[string]int{"fw": 4}},
	} {
		s := hubState("c", "d")
		s.set("second", "service", values{"self_link": "second", "health_checks": nil, "backend": test.second})
		env, _ := written(t, t.TempDir(), s.survey())
		sizes := map[string]int{}
		for name, fleet := range env.VMSeries.Fleets {
			sizes[name] = len(fleet.Firewalls)
		}
		if diff := cmp.Diff(test.want, sizes); diff != "" {
			t.Errorf("with %v:\n%s", test.second, diff)
		}
	}
}

func TestFleetKeepsTheDrainOfItsBalancer(t *testing.T) {
	for _, seconds := range []int{0, 90} {
		s := hubState()
		s.set("service", "service", values{"connection_draining_timeout_sec": seconds})
		env, shown := written(t, t.TempDir(), s.survey())
		if upgrade := env.VMSeries.Firewalls()["a"].Upgrade; upgrade == nil || time.Duration(*upgrade.Drain) != time.Duration(seconds)*time.Second {
			t.Errorf("want a drain of %d s:\n%s", seconds, shown)
		}
	}
}

func TestBootstrapBucketIsLeftAndNamed(t *testing.T) {
	s := hubState()
	s["a"].Attributes["metadata"].(values)["vmseries-bootstrap-gce-storagebucket"] = "files/a/"
	s["bucket"] = resource(address.TypeBucket, "files")
	if _, shown := written(t, t.TempDir(), s.survey()); !strings.Contains(shown, "bootstrap files stay in the old root") || !strings.Contains(shown, "Keep the bootstrap bucket") {
		t.Error(shown)
	}
}

func TestPublicIPIsReservedOnlyOnce(t *testing.T) {
	const ip, doubt = "192.0.2.9", "this state does not show it"
	unused, own := publicIP("a"), resource(address.TypeIP, "own", values{"address": ip})
	for name, test := range map[string]struct {
		reservations     []*adopt.Resource
		promoted, doubts bool
	}{
		"ephemeral":          {reservations: []*adopt.Resource{unused}, promoted: true},
		"promoted before":    {reservations: []*adopt.Resource{unused, own}},
		"given":              {reservations: []*adopt.Resource{own}},
		"given or ephemeral": {doubts: true},
	} {
		env, shown := written(t, t.TempDir(), survey(append(withPublicIP(values{"nat_ip": ip}), test.reservations...)))
		p := env.VMSeries.Firewalls()["a"]
		if strings.Contains(shown, "reserve_ips: ["+ip+"]") != test.promoted || (p.NetworkInterfaces[0].PublicIP == ip) == test.promoted ||
			strings.Contains(shown, doubt) != test.doubts || strings.Contains(shown, "so keep it") != slices.Contains(test.reservations, own) {
			t.Errorf("%s:\n%s", name, shown)
		}
	}
}

func TestGroupsThatARedeployWouldEmptyAreNamed(t *testing.T) {
	s := hubState()
	s["own"] = resource(address.TypeInstanceGroup, "own", values{"instances": []string{"a", "b"}})
	if _, shown := written(t, t.TempDir(), s.survey()); !strings.Contains(shown, "This state has google_compute_instance_group.own.\n") {
		t.Error(shown)
	}
}
