package panos_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
)

const (
	zone   = "zones/us-east1-b/"
	region = "regions/us-east1/"

	deactivate = "<request><license><deactivate><VM-Capacity><mode>auto</mode></VM-Capacity></deactivate></license></request>"
	setKey     = "<request><license><api-key><set><key>" + panos.LicenseKey + "</key></set></api-key></license></request>"
	suspend    = "<request><high-availability><state><suspend/></state></high-availability></request>"
	systemInfo = "<show><system><info/></system></show>"
)

var addresses = map[string]string{"a": "127.0.1.2", "b": "127.0.1.3"}

// A lab is the firewalls a and b behind one load balancer, which a test works on by hand.
type lab struct {
	*panos.Sim
	t     *testing.T
	cloud *compute.Sim
	port  int
}

// newLab takes further fields of the backend service.
func newLab(t *testing.T, service string) *lab {
	t.Helper()
	j := new(journal.Journal)
	l := &lab{Sim: panos.New(j), t: t, cloud: compute.New(j)}
	l.cloud.Run(l.Sim)
	t.Cleanup(l.Close)
	var err error
	if l.port, _, err = l.Listen(); errors.Is(err, panos.ErrNoLoopback) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	l.cloud.AddSubnetwork("p", "us-east1", "lan", "net", panos.Range)
	l.google("POST", "global/firewalls", `{"name": "all", "network": "projects/p/global/networks/net", "sourceRanges": ["0.0.0.0/0"], "allowed": [{"IPProtocol": "all"}]}`)
	l.google("POST", zone+"instanceGroups", `{"name": "g"}`)
	l.google("POST", region+"backendServices", `{"name": "lb", "loadBalancingScheme": "EXTERNAL", `+service+`, "backends": [{"group": "projects/p/`+zone+`instanceGroups/g"}]}`)
	l.google("POST", region+"forwardingRules", `{"name": "lb", "backendService": "projects/p/`+region+`backendServices/lb"}`)
	for _, vm := range []string{"a", "b"} {
		l.create(vm)
		l.member("add", vm)
	}
	l.cloud.Idle()
	return l
}

func (l *lab) google(method, path, body string) string {
	l.t.Helper()
	w := httptest.NewRecorder()
	l.cloud.ServeHTTP(w, httptest.NewRequest(method, "/compute/v1/projects/p/"+path, strings.NewReader(body)))
	if w.Code != http.StatusOK {
		l.t.Fatalf("%s %s: %s", method, path, w.Body)
	}
	return w.Body.String()
}

func (l *lab) create(vm string) {
	l.t.Helper()
	l.google("POST", zone+"instances", fmt.Sprintf(`{"name": %q, "canIpForward": true, "machineType": "%smachineTypes/n2-standard-4",
		"networkInterfaces": [{"subnetwork": "projects/p/%ssubnetworks/lan", "networkIP": %q}],
		"disks": [{"initializeParams": {"sourceImage": "projects/%s/global/images/%s"}}]}`, vm, zone, region, addresses[vm], compute.VendorProject, compute.OldImage))
}

func (l *lab) member(verb, vm string) {
	l.t.Helper()
	l.google("POST", zone+"instanceGroups/g/"+verb+"Instances", `{"instances": [{"instance": "projects/p/`+zone+`instances/`+vm+`"}]}`)
}

func (l *lab) healthy() int {
	l.t.Helper()
	return strings.Count(l.google("POST", region+"backendServices/lb/getHealth", `{"group": "projects/p/`+zone+`instanceGroups/g"}`), `"HEALTHY"`)
}

// post returns "" for a dropped connection.
func (l *lab) post(vm, path string, form url.Values) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.PostForm(fmt.Sprintf("https://%s:%d%s", addresses[vm], l.port, path), form)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (l *lab) op(vm, command string) string {
	login := l.post(vm, "/api/", url.Values{"type": {"keygen"}, "user": {panos.User}, "password": {panos.Password}})
	key := regexp.MustCompile("<key>(.*)</key>").FindStringSubmatch(login)
	if key == nil {
		return login
	}
	return l.post(vm, "/api/", url.Values{"type": {"op"}, "cmd": {command}, "key": {key[1]}})
}

const longDrain = `"connectionDraining": {"drainingTimeoutSec": 3600}`

func TestANewFirewallLooksReadyBeforeItIs(t *testing.T) {
	l := newLab(t, longDrain)
	l.cloud.DeleteInstance("a")
	l.create("a")
	if first, second := l.post("a", "/", nil), l.post("a", "/", nil); first != "" || !strings.Contains(second, "Login") {
		t.Errorf("its web page gave %q and then %q, want nothing and then the login", first, second)
	}
	var seen []string
	for range 40 {
		_, license, _ := strings.Cut(l.op("a", systemInfo), "<vm-license>")
		license, _, _ = strings.Cut(license, "<")
		seen = append(seen, license)
	}
	if want := []string{"none", "VM-FLEX-4", "", "VM-FLEX-4"}; !slices.Equal(slices.Compact(seen), want) {
		t.Errorf("its licence was %q, want %q", slices.Compact(seen), want)
	}
	if state := l.Firewall("a"); !state.Ready || state.Version != "10.2.10-h9" {
		t.Errorf("it ended as %+v", state)
	}
	if l.member("add", "a"); l.healthy() != 1 || l.healthy() != 2 {
		t.Error("want it healthy from the second round of probes on")
	}
}

func TestDeactivation(t *testing.T) {
	for _, tc := range []struct {
		name     string
		faults   []panos.Fault
		commands []string
		reply    string // a part of the last; empty for none
		lost     int
	}{
		{"with the key", nil, []string{setKey, setKey, deactivate}, "Successfully deactivated", 0},
		{"without the key", nil, []string{deactivate}, `status="error"`, 1},
		{"unclear", []panos.Fault{panos.UnclearDeactivation}, []string{setKey, deactivate}, "", 0},
		{"lost", []panos.Fault{panos.LostDeactivation}, []string{setKey, deactivate}, "", 1},
		{"refused", []panos.Fault{panos.RefusedDeactivation}, []string{setKey, deactivate}, `status="error"`, 1},
		{"wrong password", []panos.Fault{panos.WrongPassword}, []string{setKey, deactivate}, "Invalid Credential", 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			l := newLab(t, longDrain)
			for _, fault := range tc.faults {
				l.SetFault(fault, true)
			}
			var reply string
			for _, command := range tc.commands {
				reply = l.op("a", command)
			}
			if !strings.Contains(reply, tc.reply) || tc.reply == "" && reply != "" {
				t.Errorf("the reply is %q, want %q", reply, tc.reply)
			}
			l.cloud.Idle()
			l.cloud.DeleteInstance("a")
			if got, want := l.Credits(), (panos.Credits{InUse: 1, Lost: tc.lost}); got != want {
				t.Errorf("the credits are %+v, want %+v", got, want)
			}
		})
	}
}

func TestTheWatchSeesEachMistakeOfAnUpgrade(t *testing.T) {
	const letsGo = `"connectionTrackingPolicy": {"connectionPersistenceOnUnhealthyBackends": "NEVER_PERSIST"}`
	rebuild := func(l *lab, faults ...panos.Fault) {
		l.member("remove", "a")
		time.Sleep(300 * time.Millisecond)
		l.google("DELETE", zone+"instances/a", "")
		for _, fault := range faults {
			l.SetFault(fault, true)
		}
		l.create("a")
		l.member("add", "a")
		l.cloud.Idle()
	}
	failOver := func(l *lab) { l.op("a", suspend) }
	for _, tc := range []struct {
		name, service string
		pair          bool
		act           func(*lab)
		failed, cut   bool
	}{
		{"a drain that is waited out", longDrain, false, func(l *lab) { rebuild(l) }, false, false},
		{"a delete during the drain", longDrain, false, func(l *lab) { l.member("remove", "a"); l.google("DELETE", zone+"instances/a", "") }, false, true},
		{"no draining timeout", `"timeoutSec": 30`, false, func(l *lab) { l.member("remove", "a") }, false, true},
		{"both out at once", longDrain, false, func(l *lab) { l.member("remove", "a"); l.member("remove", "b") }, true, false},
		{"joining with no licence", longDrain, false, func(l *lab) { rebuild(l, panos.ExpiredAuthKey) }, true, false},
		{"joining with no policy", longDrain, false, func(l *lab) { rebuild(l, panos.FailedCommit) }, true, false},
		{"a deactivation in the group", longDrain, false, func(l *lab) { l.op("a", setKey); l.op("a", deactivate) }, false, true},
		{"a failover", letsGo, true, failOver, false, false},
		{"a failover that the balancer does not follow", longDrain, true, failOver, false, true},
		{"a failover with no sync", letsGo, true, func(l *lab) { l.SetFault(panos.BrokenSync, true); failOver(l) }, false, true},
		{"both suspended", letsGo, true, func(l *lab) { l.op("b", suspend); failOver(l) }, true, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, tc.service)
			if tc.pair {
				l.Pair("a", "b")
				l.cloud.Idle()
			}
			lifetime := 250 * time.Millisecond
			if tc.cut {
				lifetime = time.Hour // so that a slow machine does not outlast them
			}
			traffic := watch.Connections(l.cloud, lifetime)
			tc.act(l)
			if got := traffic.Stop(); got.Opened == 0 || got.Failed > 0 != tc.failed || got.Cut > 0 != tc.cut {
				t.Errorf("got %+v, want failed %t and cut %t: %q", got, tc.failed, tc.cut, traffic.Troubles())
			}
		})
	}
}
