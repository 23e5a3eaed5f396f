package e2e

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// applyFleet has its firewalls on loopback, so that no probe can leave this machine.
const applyFleet = `version: 1
require_guard: true
vmseries:
  project: acme-net
  fleets:
    edge:
      image: ` + compute.OldImage + `
      redeploy: r1
      create_instance_group: true
      bootstrap_options: {vm-auth-key: {secret: vm_auth_key}}
      health: {command: [./healthy.sh], timeout: 1s}
      network_interfaces: [{network: untrust, subnetwork: untrust, create_public_ip: true}, {subnetwork: mgmt}]
      firewalls:
        fw-a: {zone: us-east1-b, private_ips: [127.0.0.2, 127.0.1.2]}
        fw-b: {zone: us-east1-c, private_ips: [127.0.0.3, 127.0.1.3]}
`

// applyHealthScript fails for a VM while there is a file sick/VM.
const applyHealthScript = `#!/bin/sh
echo "$STANDPAT_FIREWALL $STANDPAT_INSTANCE [$STANDPAT_PRIVATE_IPS] [$STANDPAT_PUBLIC_IPS] $#" >>asked.log
if [ -e "sick/$STANDPAT_INSTANCE" ]; then echo "no answer with the key $TF_VAR_vm_auth_key"; exit 1; fi
exec firewall-health
`

const applySecret = `s3cret "auth" <key>`

var applyVMCreate = journal.Match{Method: "POST", Path: "instances$"}

func applyVMDelete(name string) journal.Match {
	return journal.Match{Method: "DELETE", Path: "instances/" + name + "$"}
}

func applyVMJoins(name string) journal.Match {
	return journal.Match{Path: "addInstances$", Body: name}
}

func applyVMLeaves(name string) journal.Match {
	return journal.Match{Path: "removeInstances$", Body: name}
}

// applyDeployFleet deploys applyFleet, after the given edits.
func applyDeployFleet(sb *sandbox.Sandbox, oldNew ...string) {
	sb.Compute.AddSubnetwork("acme-net", "us-east1", "untrust", "untrust", "127.0.0.0/24")
	sb.Compute.AddSubnetwork("acme-net", "us-east1", "mgmt", "mgmt", "127.0.1.0/24")
	sb.Write("dev.yaml", applyFleet)
	sb.Edit("dev.yaml", oldNew...)
	sb.Write("healthy.sh", applyHealthScript)
	sb.Setenv("TF_VAR_vm_auth_key", applySecret)
	applyCommand(sb).Run().Want(0)
}

// applyWantFleet requires just these VMs, each running, on its own address and in its group.
func applyWantFleet(t *testing.T, sb *sandbox.Sandbox, run sandbox.Result, want ...string) {
	t.Helper()
	var got []string
	for _, vm := range sb.Compute.Instances() {
		got = append(got, vm.Name)
		ip := map[string]string{"fw-a": "127.0.0.2", "fw-b": "127.0.0.3"}[vm.Name[:4]]
		if !vm.Running || len(vm.Groups) != 1 || vm.PrivateIPs[0] != ip || vm.Metadata["vm-auth-key"] != applySecret {
			t.Fatalf("%s is not in service: %+v\n%s", vm.Name, vm, run)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the VMs are %v, want %v\n%s", got, want, run)
	}
	if strings.Contains(run.Output(), "s3cret") {
		t.Errorf("the secret was printed\n%s", run)
	}
}

func TestApplyRolling(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	applyDeployFleet(sb)

	t.Log("A new image is held, and status says so.")
	sb.Edit("dev.yaml", compute.OldImage, compute.NewImage)
	sb.Standpat("status", "-f", "dev.yaml", "--detailed-exitcode").Want(2, compute.OldImage, compute.NewImage, "standpat redeploy")

	t.Log("The first new firewall never gets healthy, so its peer is left alone.")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	sb.Write("sick/fw-a-r2", "")
	run := applyCommand(sb, "--rolling").Run().Want(1, "firewall/fw-a did not pass its health check", "stopped before taking down firewall/fw-b")
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r1")
	vm, _ := sb.Compute.Instance("fw-a-r2")
	if want := fmt.Sprintf("fw-a fw-a-r2 [127.0.0.2 127.0.1.2] [%s] 0\n", vm.PublicIPs[0]); !strings.Contains(sb.Read("asked.log"), want) {
		t.Errorf("the health command was given:\n%swant: %s", sb.Read("asked.log"), want)
	}
	applyWantTidy(t, sb)

	t.Log("A rerun does not take the healthy one down either.")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(1, "firewall/fw-a did not pass its health check"))

	t.Log("Nor does one that forgets --rolling, though only one firewall is left in its plan.")
	run = applyCommand(sb, "--format", "json").Run().Want(3, `"refused": true`, "unhealthy-peer", "firewall/fw-a does not pass its health check", "(sensitive)")
	applyWantNoWrites(t, run)
	applyWantOneDocument(t, run)

	t.Log("With a better image, the unhealthy firewall goes first.")
	applyMust(t, os.Rename(sb.Path("sick/fw-a-r2"), sb.Path("sick/fw-b-r1")))
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r3", compute.NewImage, compute.NewestImage)
	run = applyCommand(sb, "--rolling").Run().Want(0)
	applyWantFleet(t, sb, run, "fw-a-r3", "fw-b-r3")
	if !run.Journal.InOrder(applyVMDelete("fw-b-r1"), applyVMJoins("fw-b-r3"), applyVMLeaves("fw-a-r2"), applyVMJoins("fw-a-r3")) {
		t.Errorf("want fw-b back in its group before fw-a leaves its own\n%s", run)
	}
	for _, vm := range sb.Compute.Instances() {
		if vm.Image != compute.NewestImage {
			t.Errorf("%s booted %s", vm.Name, vm.Image)
		}
	}

	t.Log("If the last firewall does not stay healthy, a rerun has nothing to apply and still fails.")
	sb.Write("sick/fw-a-r3", "")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(1, "nothing to apply, but firewall/fw-a is not healthy"))
}

func TestApplyRollingInTheModuleWithProbes(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	port, unready := applyListenAsFleet(t, sb)
	applyDeployFleet(sb,
		"  fleets:", fmt.Sprintf("  module: {source: %q}\n  fleets:", firewallModule(sb)),
		"      health: {command: [./healthy.sh], timeout: 1s}\n", "      # health\n")

	t.Log("Two peers at once are refused, and so is a rollout that nobody watches.")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2")
	applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "standpat apply --rolling"))
	sb.Standpat("plan", "-f", "dev.yaml", "--rolling").Want(0, "An apply will ask, or refuse if it is unattended")
	applyWantNoWrites(t, applyCommand(sb, "--rolling", "--format", "json").Run().Want(3, `"refused": true`, "there is no health check for firewall/fw-b"))

	t.Log("So is a mistyped image, before the first firewall is touched.")
	sb.Edit("dev.yaml", "# health", fmt.Sprintf("health: {https: {port: %d, path: /ready, insecure: true}, timeout: 1m, interval: 100ms}", port),
		compute.OldImage, "vmseries-flex-byol-9999")
	applyWantNoWrites(t, applyCommand(sb, "--rolling").Run().Want(3, "vmseries-flex-byol-9999"))

	t.Log("A saved plan rolls in a job that has no secrets, and waits for the new firewall to answer.")
	sb.Edit("dev.yaml", "vmseries-flex-byol-9999", compute.NewImage)
	sb.Standpat("plan", "-f", "dev.yaml", "--rolling", "--out", "plan").Want(0, "one at a time")
	applyMust(t, os.RemoveAll(sb.Path("cdktf.out")))
	applyWantNoWrites(t, sb.Standpat("apply", "--auto-approve", "plan").Want(3, "run: standpat apply --rolling plan"))
	joining := sb.Journal.Hold(applyVMJoins("fw-a-r2"))
	command := sb.Command("standpat", "apply", "--auto-approve", "--rolling", "plan")
	command.Env = []string{"TF_VAR_vm_auth_key="}
	rolling := command.Start()
	rolling.WaitForFault(joining)
	unready.Store(true)
	joining.Clear()
	rolling.WaitForOutput("status 503")
	applyWantFleet(t, sb, sandbox.Result{}, "fw-a-r2", "fw-b-r1")
	unready.Store(false)
	applyWantFleet(t, sb, rolling.Wait().Want(0), "fw-a-r2", "fw-b-r2")

	t.Log("Restarts take turns too.")
	sb.Edit("dev.yaml", fmt.Sprintf("https: {port: %d, path: /ready, insecure: true}", port), fmt.Sprintf("tcp: %d", port),
		"redeploy: r2", "redeploy: r2\n      machine_type: n2-standard-8\n      lifecycle: {allow_restart: true}")
	run := applyCommand(sb, "--rolling").Run().Want(0)
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r2")
	if !run.Journal.InOrder(journal.Match{Path: "fw-a-r2/start$"}, journal.Match{Path: "fw-b-r2/stop$"}) {
		t.Errorf("want fw-a started before fw-b is stopped\n%s", run)
	}
	applyWantTidy(t, sb)
}

// applyListenAsFleet answers HTTPS on one port of both firewalls' addresses. While unready is set, fw-a answers 503.
func applyListenAsFleet(t *testing.T, sb *sandbox.Sandbox) (port int, unready *atomic.Bool) {
	t.Helper()
	unready = new(atomic.Bool)
	for _, host := range []string{"127.0.0.2", "127.0.0.3"} {
		listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", host, port))
		if err != nil {
			t.Skipf("cannot listen as a firewall, as on macOS, whose loopback has one address: %v", err)
		}
		port = listener.Addr().(*net.TCPAddr).Port
		handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/ready" || host == "127.0.0.2" && unready.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}}
		server.Config.ConnState = func(net.Conn, http.ConnState) {
			for _, vm := range sb.Compute.Instances() {
				if vm.PrivateIPs[0] == host {
					sb.Compute.Probe(vm.Name)
				}
			}
		}
		server.StartTLS()
		t.Cleanup(server.Close)
	}
	return port, unready
}

func TestApplyRollingReleasesEachAddressInItsTurn(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb)

	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2", ", create_public_ip: true", "")
	run := applyAccepting(sb, "--rolling").Want(0)
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r2")
	released := func(key string) journal.Match {
		return journal.Match{Method: http.MethodDelete, Path: "addresses/" + key}
	}
	if !run.Journal.InOrder(applyVMDelete("fw-a-r1"), released("fw-a"), applyVMDelete("fw-b-r1"), released("fw-b")) {
		t.Errorf("want each address released once its VM is gone\n%s", run)
	}
}

func TestApplyRollingWithFurtherChanges(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	applyDeployFleet(sb, "create_instance_group: true", "create_instance_group: false", "zone: us-east1-c", "zone: us-east1-c, labels: {turn: second}")

	t.Log("The peers get their groups as they are redeployed, and the later one is not touched before its turn.")
	sb.Edit("dev.yaml", "redeploy: r1", "redeploy: r2", "create_instance_group: false", "create_instance_group: true", "turn: second", "turn: last")
	run := applyCommand(sb, "--rolling").Run().Want(0)
	applyWantFleet(t, sb, run, "fw-a-r2", "fw-b-r2")
	if writes := run.Journal.Filter(journal.Match{Path: "instances/fw-b-r1"}); len(writes) != 1 || !run.Journal.InOrder(applyVMJoins("fw-a-r2"), applyVMDelete("fw-b-r1")) {
		t.Errorf("want fw-b-r1 only deleted, once fw-a is in its group\n%s", run)
	}

	t.Log("Both move to other zones, in the edit that also switches to the vendor's module.")
	sb.Edit("dev.yaml", "redeploy: r2", "redeploy: r3", "us-east1-c", "us-east1-d", "us-east1-b", "us-east1-c",
		"  fleets:", fmt.Sprintf("  module: {source: %q}\n  fleets:", firewallModule(sb)))
	run = applyAccepting(sb, "--rolling").Want(0)
	applyWantFleet(t, sb, run, "fw-a-r3", "fw-b-r3")
	if !run.Journal.InOrder(applyVMJoins("fw-a-r3"), applyVMLeaves("fw-b-r2")) {
		t.Errorf("want fw-a in its new group before fw-b leaves its old one\n%s", run)
	}
}
