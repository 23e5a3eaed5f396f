package compute_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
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
	return fmt.Sprintf(`{"name": %q, "deletionProtection": true, "machineType": "zones/us-east1-b/machineTypes/n2-standard-4",
		"networkInterfaces": [{"subnetwork": %q, %s}],
		"disks": [{"initializeParams": {"sourceImage": "projects/%s/global/images/%s"}}]}`, name, subnet, nic, compute.VendorProject, image)
}

// vmWith returns a sound VM b with further fields, which win over its own.
func vmWith(fields string) string {
	return strings.TrimSuffix(vm("b", compute.OldImage, `"networkIP": ""`), "}") + ", " + fields + "}"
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
	must(t, sim, "POST", zone+"instances", vm("a", compute.OldImage, `"networkIP": "10.0.0.2", "aliasIpRanges": [{"ipCidrRange": "10.0.0.16/28"}]`))
	sim.DeprecateImage(compute.VendorProject, compute.NewestImage, "OBSOLETE")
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
		{"obsolete image", "POST", zone + "instances", vm("b", compute.NewestImage, `"networkIP": ""`), "is obsolete"},
		{"unknown zone", "POST", "zones/us-east1-a/instances", vmWith(`"description": ""`), "Unknown zone"},
		{"unknown machine type", "POST", zone + "instances", vmWith(`"machineType": "n2-standrd-4"`), "does not exist"},
		{"custom type with an odd size", "POST", zone + "instances", vmWith(`"machineType": "n2-custom-3-4096"`), "does not exist"},
		{"CPU platform of another series", "POST", zone + "instances", vmWith(`"minCpuPlatform": "AMD Milan"`), "minCpuPlatform"},
		{"disk type that the series lacks", "POST", zone + "instances", vmWith(`"machineType": "n4-standard-4"`), "pd-standard disk type"},
		{"missing resource policy", "POST", zone + "instances", vmWith(`"resourcePolicies": ["no-such"]`), "not found"},
		{"bad tag", "POST", zone + "instances", vmWith(`"tags": {"items": ["Edge"]}`), "tags"},
		{"long metadata", "POST", zone + "instances", vmWith(`"metadata": {"items": [{"key": "k", "value": "` + strings.Repeat("x", 300_000) + `"}]}`), "too large"},
		{"PTR on a later interface", "POST", zone + "instances", vmWith(`"networkInterfaces": [{}, {"accessConfigs": [{"publicPtrDomainName": "a.example."}]}]`), "first network interface"},
		{"missing subnetwork", "POST", zone + "instances", vmWith(`"networkInterfaces": [{"subnetwork": "projects/p/` + region + `subnetworks/no-such"}]`), "not found"},
		{"alias outside the subnetwork", "POST", zone + "instances", vm("b", compute.OldImage, `"aliasIpRanges": [{"ipCidrRange": "10.9.0.0/28"}]`), "not within"},
		{"alias in use", "POST", zone + "instances", vm("b", compute.OldImage, `"aliasIpRanges": [{"ipCidrRange": "10.0.0.20"}]`), "already being used"},
		{"unknown secondary range", "POST", zone + "instances", vm("b", compute.OldImage, `"aliasIpRanges": [{"ipCidrRange": "/28", "subnetworkRangeName": "x"}]`), "no secondary range"},
		{"address outside its subnetwork", "POST", region + "addresses", internalAddress("other", "10.9.0.2"), "outside the range"},
		{"the gateway's address", "POST", region + "addresses", internalAddress("other", "10.0.0.1"), "is reserved"},
		{"public address of one's choice", "POST", region + "addresses", `{"name": "other", "address": "192.0.2.9"}`, "not allocated"},
		{"filter that mixes its two syntaxes", "GET", zone + "machineTypes?filter=name+eq+a+OR+name+eq+b", "", "filter"},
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

func TestAnEphemeralAddressOutlastsAStopOnlyIfPromoted(t *testing.T) {
	sim := balanced(t)
	publicIP := func() string {
		b, _ := sim.Instance("b")
		return b.PublicIPs[0]
	}
	restart := func() {
		must(t, sim, "POST", zone+"instances/b/stop", "")
		must(t, sim, "POST", zone+"instances/b/start", "")
	}
	must(t, sim, "POST", zone+"instances", vm("b", compute.OldImage, `"accessConfigs": [{}]`))
	first := publicIP()
	restart()
	second := publicIP()
	must(t, sim, "POST", region+"addresses", `{"name": "kept", "address": "`+second+`"}`)
	restart()
	if kept, _ := sim.Address("kept"); first == second || publicIP() != second || kept.User != "b" {
		t.Errorf("the VM had %s, %s and %s, and the reservation is %+v", first, second, publicIP(), kept)
	}
}

func TestABootLastsUntilItIsProbedOrTimePasses(t *testing.T) {
	sim := balanced(t)
	sim.SetBootProbes(2)
	restart := func() {
		sim.StopInstance("a")
		sim.StartInstance("a")
	}
	restart()
	got := []bool{sim.Probe("a"), sim.Probe("a")}
	restart()
	sim.HoldBoots()
	sim.Idle()
	got = append(got, sim.Probe("a"), sim.Probe("a"))
	sim.FinishBoots()
	got = append(got, sim.Probe("a"))
	sim.BreakImage(compute.OldImage)
	got = append(got, sim.Probe("a"))
	if want := "[false true false false true false]"; fmt.Sprint(got) != want {
		t.Errorf("the probes gave %v, want %s", got, want)
	}
}

func TestFilters(t *testing.T) {
	sim := compute.New(new(journal.Journal))
	for filter, want := range map[string]int{
		`name = "n2-standard-4"`:       1,
		`name = n2-custom-4-16384`:     0,
		`name eq 'e2-.*-2'`:            3,
		`(name eq e2.*) (name ne .*2)`: 9,
		`(guestCpus = 176) AND (name = c3-highmem-176) OR (name = c3-highcpu-176) OR (name = e2-standard-2)`: 2,
	} {
		if _, answer := call(sim, "GET", zone+"machineTypes?filter="+url.QueryEscape(filter), ""); strings.Count(answer, "selfLink") != want {
			t.Errorf("%s gave %s, want %d types", filter, answer, want)
		}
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
