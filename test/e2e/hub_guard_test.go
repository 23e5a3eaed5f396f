package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// refusals plans the config, and returns each refusal as KIND OBJECT, with the flags that accept them all.
func (s *hubSite) refusals() (found, accept []string) {
	s.t.Helper()
	var report struct {
		Stacks []struct {
			Refusals []struct {
				ID, Kind, Cause, Remedy string
				Objects                 []string
			}
		}
	}
	applyMust(s.t, json.Unmarshal([]byte(s.run("plan", "--format", "json").Want(3).Stdout), &report))
	for _, r := range report.Stacks[0].Refusals {
		s.t.Log(r.Cause, r.Remedy)
		found, accept = append(found, r.Kind+" "+strings.Join(r.Objects, " ")), append(accept, "--accept", r.ID)
	}
	return slices.Compact(slices.Sorted(slices.Values(found))), accept
}

// refuses requires exactly those refusals of an edit, and undoes the edit.
func (s *hubSite) refuses(oldNew []string, want ...string) {
	s.t.Helper()
	before := s.Read(s.file)
	s.Edit(s.file, oldNew...)
	got, _ := s.refusals()
	firewallWant(s.t, "the refusals", got, slices.Sorted(slices.Values(want)))
	s.Write(s.file, before)
}

const (
	hubRoute    = "        default: {destination: 0.0.0.0/0, via: outbound}\n"
	hubSpoke    = "    app: {cidr: 10.1.0.0/24, hub: trust}\n"
	hubBalancer = "    outbound: {type: internal, fleet: edge, subnetwork: trust, ip: 10.0.2.10}\n"
)

func TestHubGuard(t *testing.T) {
	t.Parallel()
	s := newSmallHub(t, sandbox.NewExtended)
	s.apply().Want(0)

	t.Log("Each edit below is to another object, so one plan judges several.")
	s.refuses([]string{hubRoute, "", "      routes:\n", "", ", hub: trust", "", ", internet: true", "", "roles/logging.logWriter", "roles/viewer", "ip: 10.0.2.10", "ip: 10.0.2.10, probe: {port: 22}"},
		"part network/trust", "part network/app", "part network/mgmt", "part service-account/firewall", "disruptive load-balancer/outbound")
	s.refuses([]string{"ip: 10.0.2.10", "ip: 10.0.2.11", "app: {", "app: {name: shop, ", "mgmt: {", "mgmt: {mtu: 1500, ", "files: boot", "files: boot, location: EU"},
		"never-rebuilt load-balancer/outbound", "never-rebuilt network/app", "disruptive network/mgmt", "never-rebuilt bucket/acme-hub-bootstrap")
	s.refuses([]string{hubSpoke, "", "destination: 0.0.0.0/0", "destination: 10.0.0.0/8", "firewall: {", "firewall: {name: another, "},
		"delete network/app", "route network/trust", "in-use service-account/firewall", "restart firewall/fw-a", "restart firewall/fw-b", "fleet-outage firewall/fw-a firewall/fw-b")
	s.refuses([]string{hubBalancer, "", "  load_balancers:\n", "", "via: outbound", "via: 10.0.2.10", "protect:", "retire: [load-balancer/outbound]\nprotect:",
		"files: boot", "files: boot, values: {load_balancers.outbound: 10.0.2.10}", "upgrade:", "create_instance_group: true\n      upgrade:"},
		"in-use load-balancer/outbound")

	t.Log("A source that moves to another rule would be shut out between the two writes.")
	s.refuses([]string{"[10.1.0.0/16, 10.2.0.0/16]}", "10.2.0.0/16}\n        app: {source: 10.1.0.0/16}", "hub: trust", "hub: trust, routes: {own: {destination: 0.0.0.0/1, via: 10.1.0.9}}"},
		"blocked-packets network/trust", "route network/app")

	t.Log("A firewall may lose a file, but not in the apply that rebuilds it.")
	applyMust(t, os.Remove(s.Path("boot/license/authcodes")))
	s.refuses([]string{"fw-a: {", "fw-a: {redeploy: r2, "}, "boot-without-file firewall/fw-a", "bootstrap-file firewall/fw-b")

	t.Log("A load balancer gets a new address as its refusal advises, and traffic goes on.")
	s.Edit(s.file, hubBalancer, hubBalancer+strings.NewReplacer("outbound", "second", "2.10", "2.11").Replace(hubBalancer), "[10.1.0.0/16, 10.2.0.0/16]", "10.1.0.0/16")
	s.refuses([]string{"via: outbound", "via: second"}, "no-backend network/trust", "blocked-packets network/trust", "bootstrap-file firewall/fw-a", "bootstrap-file firewall/fw-b")
	_, accept := s.refusals()
	s.apply(accept...).Want(0, "Newly blocked:", "10.2.0.0/16")
	s.Edit(s.file, "via: outbound", "via: second")
	_, accept = s.refusals()
	s.apply(accept...).Want(0)
	s.Edit(s.file, hubBalancer, "", "protect:", "retire: [load-balancer/outbound]\nprotect:")
	s.Edit("boot/config/bootstrap.xml.tmpl", "outbound", "second")
	s.apply().Want(0)
	s.wantPaths(map[string]string{"from/app": "second: fw-a fw-b"})
}

func TestHubUnderPlainTerraform(t *testing.T) {
	t.Parallel()
	hub := newSmallHub(t, sandbox.NewExtended)
	s := &firewallSite{Sandbox: hub.Sandbox, t: t, stack: hub.Stack("dev-vmseries")}
	reserved := func(name string) journal.Match { return journal.Match{Path: "/addresses/" + name + "/setLabels"} }
	if writes := s.deploy(); !writes.InOrder(reserved("outbound"), reserved("fw-.-1-private")) {
		t.Errorf("Google could have picked the load balancer's address for a firewall:\n%s", writes)
	}

	s.stops([]string{hubSpoke, ""}, "network/app"+protectLeft)
	s.stops([]string{"destination: 0.0.0.0/0", "destination: 10.0.0.0/8", "10.1.0.0/24", "10.1.1.0/24", ", internet: true", "", "roles/logging.logWriter", "roles/viewer"},
		"network_trust", "network_app", "network_mgmt", "service-account_firewall", protectLoss)
	s.stops([]string{"ip: 10.0.2.10", "ip: 10.0.2.11", "files: boot", "files: boot, location: EU"}, "load-balancer_outbound", "bucket_acme-hub-bootstrap", protectLoss)

	t.Log("What is harmless or asked for passes, in one apply.")
	s.deploy("via: outbound}", "via: outbound, priority: 90}", "10.1.0.0/24", "10.1.0.0/23", "fw-a: {", "fw-a: {redeploy: r2, ")
	s.deploy("        fw-b: {zone: us-east1-c}\n", "", "protect:", "retire: [firewall/fw-b]\nprotect:")
	s.stack.AssertNoChanges()
	hub.wantPaths(map[string]string{"from/app": "outbound: fw-a-r2"})
}

func TestHubRecovers(t *testing.T) {
	t.Parallel()
	s := newSmallHub(t, sandbox.NewExtended)

	t.Log("A VPC that kept Google's default route is not built on.")
	fault := s.Journal.Fail(journal.Match{Method: http.MethodDelete, Path: "/routes/"}, http.StatusBadRequest)
	s.apply().Want(1)
	fault.Clear()
	const remedy = "gcloud compute networks delete app --project acme-hub"
	if run := s.apply().Want(3, remedy); !strings.Contains(run.Output(), remedy+"\n") {
		t.Errorf("want none of standpat's flags after gcloud's\n%s", run)
	}
	for _, collection := range []string{"routes", "networks"} { // a VPC takes its default route with it
		for _, name := range s.Compute.Names(collection) {
			s.Compute.Delete(collection, name)
		}
	}

	t.Log("A first apply that fails halfway is finished by the next.")
	fault = s.Journal.Fail(journal.Match{Method: http.MethodPost, Path: "/forwardingRules$"}, http.StatusBadRequest)
	s.apply().Want(1)
	fault.Clear()
	s.apply().Want(0)

	t.Log("What was deleted by hand counts as down, and is made again.")
	s.Compute.Delete("routes", s.Compute.Names("routes")[1])
	s.Compute.Delete("firewalls", "outbound-probes")
	s.run("status", "--detailed-exitcode").Want(2, "has lost its route default", "has lost its allow rule for probes")
	s.apply().Want(0, "Its route default was deleted outside Terraform.")
	s.wantPaths(map[string]string{"from/app": "outbound: fw-a fw-b"})
}

func TestHubAfterAKilledFirstApply(t *testing.T) {
	t.Parallel()
	s := newSmallHub(t, sandbox.NewLong)
	s.Setenv("TF_VAR_password", "hunter2")
	s.Edit(s.file, "files: boot", "files: boot, values: {password: {secret: password}}")
	s.Write("boot/config/bootstrap.xml.tmpl", "<a>${password}</a>")
	const oddName = `content/a ${b} %{c} "(1).txt`
	s.Write("boot/"+oddName, "odd")

	// None of the three VPCs gets as far as losing its default route, and the health check is not made.
	for range 3 {
		s.Journal.Hold(journal.Match{Method: http.MethodDelete, Path: "/routes/"})
	}
	s.Journal.Fail(journal.Match{Method: http.MethodPost, Path: "/healthChecks$"}, http.StatusBadRequest)
	recoverKillAfter(s.Sandbox, journal.Match{Method: http.MethodPost, Path: "/v1/b$"})
	s.Journal.ClearFaults()

	refused := s.apply().Want(3, "may still have Google's default route", "overwrites the files")
	for _, route := range s.Compute.Names("routes") {
		s.Compute.Delete("routes", route)
	}
	fault := s.Journal.Fail(journal.Match{Method: http.MethodPost, Path: "/upload/"}, http.StatusBadRequest)
	accept := regexp.MustCompile(`--accept (\w+)`).FindStringSubmatch(refused.Stdout)[1]
	if failed := s.apply("--accept", accept, "--verbose", "--show-terraform").Want(1, "was told to fail"); strings.Contains(failed.Output(), "hunter2") {
		t.Errorf("a failed upload shows the secret:\n%s", failed)
	}
	fault.Clear()
	s.apply().Want(0)
	s.wantPaths(map[string]string{"from/app": "outbound: fw-a fw-b"})
	s.wantBootFile("fw-a", oddName, "odd")

	t.Log("An instance group cannot follow its firewall into another network.")
	s.Edit(s.file, hubSpoke, hubSpoke+"    other: {cidr: 10.0.5.0/28}\n", "fw-b: {", "fw-b: {redeploy: r2, network_interfaces: [{subnetwork: other, create_public_ip: true}, {subnetwork: trust}], ")
	s.run("plan").Want(3, "while the old one still has its name")
}
