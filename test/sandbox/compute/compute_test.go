package compute_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

const (
	zone   = "zones/us-east1-b/"
	region = "regions/us-east1/"
	subnet = "projects/p/" + region + "subnetworks/lan"
)

func call(sim *compute.Sim, method, path, body string) (int, string) {
	w := httptest.NewRecorder()
	sim.ServeHTTP(w, httptest.NewRequest(method, "/compute/v1/projects/p/"+path, strings.NewReader(body)))
	return w.Code, w.Body.String()
}

func must(t *testing.T, sim *compute.Sim, method, path, body string) {
	t.Helper()
	if status, answer := call(sim, method, path, body); status != http.StatusOK {
		t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
}

func vm(name, image, nic string) string {
	return fmt.Sprintf(`{"name": %q, "deletionProtection": true, "networkInterfaces": [{"subnetwork": %q, %s}],
		"disks": [{"initializeParams": {"sourceImage": "projects/%s/global/images/%s"}}]}`, name, subnet, nic, compute.VendorProject, image)
}

func internalAddress(name, ip string) string {
	return fmt.Sprintf(`{"name": %q, "addressType": "INTERNAL", "address": %q, "subnetwork": %q}`, name, ip, subnet)
}

// balanced returns a cloud with one protected VM on a reserved address, in a group behind a backend service.
func balanced(t *testing.T) *compute.Sim {
	t.Helper()
	sim := compute.New(new(journal.Journal))
	sim.AddSubnetwork("p", "us-east1", "lan", "net", "10.0.0.0/24")
	must(t, sim, "POST", region+"addresses", internalAddress("ip", "10.0.0.2"))
	must(t, sim, "POST", zone+"instances", vm("a", compute.OldImage, `"networkIP": "10.0.0.2"`))
	must(t, sim, "POST", zone+"instanceGroups", `{"name": "g"}`)
	must(t, sim, "POST", zone+"instanceGroups/g/addInstances", `{"instances": [{"instance": "projects/p/`+zone+`instances/a"}]}`)
	must(t, sim, "POST", region+"backendServices", `{"name": "lb", "backends": [{"group": "projects/p/`+zone+`instanceGroups/g"}]}`)
	return sim
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct{ name, method, path, body, want string }{
		{"name taken", "POST", zone + "instances", vm("a", compute.OldImage, `"networkIP": ""`), "already exists"},
		{"bad name", "POST", zone + "instances", vm("B", compute.OldImage, `"networkIP": ""`), "match of regex"},
		{"IP in use", "POST", zone + "instances", vm("b", compute.OldImage, `"networkIP": "10.0.0.2"`), "already being used"},
		{"IP outside the subnetwork", "POST", zone + "instances", vm("b", compute.OldImage, `"networkIP": "10.9.0.2"`), "outside the range"},
		{"subnetwork of another region", "POST", "zones/us-west1-a/instances", vm("b", compute.OldImage, `"networkIP": ""`), "must be in region"},
		{"unreserved public IP", "POST", zone + "instances", vm("b", compute.OldImage, `"accessConfigs": [{"natIP": "192.0.2.9"}]`), "not found in region"},
		{"missing image", "POST", zone + "instances", vm("b", "typo", `"networkIP": ""`), "images/typo' was not found"},
		{"IP reserved twice", "POST", region + "addresses", internalAddress("other", "10.0.0.2"), "already reserved"},
		{"address in use", "DELETE", region + "addresses/ip", "", "instances/a"},
		{"group in use", "DELETE", zone + "instanceGroups/g", "", "backendServices/lb"},
		{"deletion protection", "DELETE", zone + "instances/a", "", "protected"},
		{"machine type while running", "POST", zone + "instances/a/setMachineType", "{}", "must be stopped"},
		{"service account while running", "POST", zone + "instances/a/setServiceAccount", "{}", "must be stopped"},
		{"stale fingerprint", "POST", zone + "instances/a/setMetadata", `{"fingerprint": "old"}`, "fingerprint"},
		{"bad label", "POST", zone + "instances/a/setLabels", `{"labels": {"Owner": "x"}}`, "format constraints"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			sim := balanced(t)
			before := fmt.Sprint(sim.Instances(), sim.Addresses(), sim.Groups())
			if status, answer := call(sim, tc.method, tc.path, tc.body); status < 400 || !strings.Contains(answer, tc.want) {
				t.Errorf("got %d %s, want a refusal with %q", status, answer, tc.want)
			}
			if after := fmt.Sprint(sim.Instances(), sim.Addresses(), sim.Groups()); after != before {
				t.Errorf("the refused call changed\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestDeletedInstanceLeavesItsGroupAndAddress(t *testing.T) {
	sim := balanced(t)
	sim.DeleteInstance("a")
	must(t, sim, "POST", zone+"instances", vm("a", compute.NewImage, `"networkIP": ""`))
	g, _ := sim.Group("g")
	if a, _ := sim.Address("ip"); len(g.Members) != 0 || a.User != "" {
		t.Errorf("a namesake inherited the group %+v or the address %+v", g, a)
	}
}

func TestAllocationIsRepeatableAndShowsALostAddress(t *testing.T) {
	reserve := func(sim *compute.Sim, names ...string) string {
		for _, name := range names {
			must(t, sim, "POST", region+"addresses", `{"name": "`+name+`"}`)
		}
		a, _ := sim.Address("a")
		return a.IP
	}
	sim := compute.New(new(journal.Journal))
	first := reserve(sim, "a", "b")
	if again := reserve(compute.New(new(journal.Journal)), "b", "a"); again != first {
		t.Errorf("the order of calls changed the address from %s to %s", first, again)
	}
	must(t, sim, "DELETE", region+"addresses/a", "")
	if again := reserve(sim, "a"); again == first {
		t.Errorf("a released address %s came back", first)
	}
}
