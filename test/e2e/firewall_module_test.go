package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

const firewallModuleConfig = `version: 1
vmseries:
  module: {source: SOURCE}
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      network_interfaces: [{subnetwork: mgmt}]
      firewalls:
        fw-a: {zone: us-east1-b}
`

// firewallRepository makes a git repository with the module in modules/vmseries, tagged v2.0.13.
func firewallRepository(t *testing.T, sb *sandbox.Sandbox) (dir string) {
	t.Helper()
	repository := sb.In("repository")
	if err := os.CopyFS(repository.Path("modules/vmseries"), os.DirFS(firewallModule(sb))); err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m module", "tag v2.0.13"} {
		repository.Command("git", strings.Fields(args)...).Run().Want(0)
	}
	return repository.Dir
}

func TestFirewallModuleTravelsWithItsStack(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	s, repository := newFirewallSite(t, sb, firewallModuleConfig, false), firewallRepository(t, sb)
	s.Edit("dev.yaml", "SOURCE", fmt.Sprintf(`"git::file://%s//modules/vmseries", version: v2.0.14`, repository))
	s.Standpat("synth", "-f", "dev.yaml").Want(1, "could not be fetched", "v2.0.14")
	s.Edit("dev.yaml", "v2.0.14", "v2.0.13")
	s.Synth("dev.yaml")
	firewallWant(t, "the copy's main.tf", s.Read(filepath.Join(s.stack.Dir, "modules/fw-a/main.tf")), s.Read(filepath.Join(firewallModule(sb), "main.tf")))

	// A second job has the synthesized folder and nothing else.
	job := sb.In("job")
	handOver := func() {
		t.Helper()
		if err := os.RemoveAll(job.Path("cdktf.out")); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(s.Path("cdktf.out"), job.Path("cdktf.out")); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.RemoveAll(repository); err != nil {
		t.Fatal(err)
	}
	handOver()
	stack := job.Stack("dev-vmseries")
	stack.Apply()
	firewallWant(t, "the image", s.vm("fw-a").Image, compute.OldImage)

	s.Edit("dev.yaml", compute.OldImage, compute.NewImage)
	s.Synth("dev.yaml") // from the cache
	handOver()
	stack.Init("-upgrade")
	stack.AssertNoChanges()
}

func TestFirewallModuleFromARegistry(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	repository := firewallRepository(t, sb)
	routes := http.NewServeMux()
	routes.HandleFunc("/modules/acme/swfw/google/versions", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"modules": [{"versions": [{"version": "2.0.13"}]}]}`)
	})
	routes.HandleFunc("/modules/acme/swfw/google/2.0.13/download", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Terraform-Get", "git::file://"+repository+"?ref=v2.0.13")
		w.WriteHeader(http.StatusNoContent)
	})
	registry := httptest.NewServer(routes)
	defer registry.Close()
	sb.Write("terraformrc", fmt.Sprintf("host \"registry.example.com\" {\n  services = { \"modules.v1\" = %q }\n}\n", registry.URL+"/modules/"))
	sb.Setenv("TF_CLI_CONFIG_FILE", sb.Path("terraformrc"))

	sb.Write("dev.yaml", strings.Replace(firewallModuleConfig, "SOURCE", "registry.example.com/acme/swfw/google, version: 2.0.13", 1))
	sb.Standpat("synth", "-f", "dev.yaml").Want(1, "lacks", "google_compute_instance.this", "modules/vmseries")

	sb.Edit("dev.yaml", "/google,", "/google//modules/vmseries,")
	sb.Synth("dev.yaml")
	registry.Close()
	sb.Standpat("synth", "-f", "dev.yaml", "-o", "again").Want(0)
	firewallWant(t, "the copy's main.tf", sb.Read("again/stacks/dev-vmseries/modules/fw-a/main.tf"), sb.Read(filepath.Join(firewallModule(sb), "main.tf")))
}

func TestFirewallModuleUnderTheCommands(t *testing.T) {
	t.Parallel()
	config := strings.Replace(firewallModuleConfig, "  module: {source: SOURCE}\n", "", 1)
	s := newFirewallSite(t, sandbox.NewLong(t), config, true)
	apply := func(oldNew ...string) sandbox.Result {
		t.Helper()
		s.Edit("dev.yaml", oldNew...)
		return s.Standpat("apply", "-f", "dev.yaml", "--auto-approve")
	}
	s.Edit("dev.yaml", "fw-a: {", "fw-a: {dependencies: [nothing], ")
	s.CDKTFDeploy("dev.yaml").Want(0)
	before := s.vm("fw-a")

	refused := apply(compute.OldImage, "vmseries-flex-byol-mistyped", "fw-a: {", "fw-a: {redeploy: r2, ").Want(3, "vmseries-flex-byol-mistyped")
	firewallWantCalls(t, "a bump onto a missing image", refused.Journal)

	s.Watch.Expect("fleet") // It has no peer.
	apply("vmseries-flex-byol-mistyped", compute.NewImage, "{subnetwork: mgmt}", "{subnetwork: mgmt, stack_type: IPV4_IPV6}").Want(0)
	vm := s.vm("fw-a-r2")
	reserved, _ := s.Compute.Address("fw-a-0-private-ipv6")
	firewallWant(t, "a redeploy to dual stack",
		[]string{vm.Image, vm.PrivateIPs[0], vm.Interfaces[0].PrivateIPv6}, []string{compute.NewImage, before.PrivateIPs[0], reserved.IP})

	s.switchWay()
	firewallWantCalls(t, "leaving the module", apply().Want(0).Journal)
	s.Standpat("plan", "-f", "dev.yaml", "--detailed-exitcode").Want(0)
}

func TestFirewallModuleInAMovedCheckout(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewLong(t)
	first := sb.In("first")
	if err := os.CopyFS(first.Path("vendor/vmseries"), os.DirFS(firewallModule(sb))); err != nil {
		t.Fatal(err)
	}
	const peer = "        fw-b: {zone: us-east1-c, dependencies: [nothing], create_instance_group: true}\n"
	first.Write("dev.yaml", strings.Replace(firewallModuleConfig, "SOURCE", "./vendor/vmseries", 1)+peer)
	first.Standpat("apply", "-f", "dev.yaml", "--auto-approve").Want(0)
	if err := os.Rename(first.Dir, sb.Path("moved")); err != nil {
		t.Fatal(err)
	}

	moved := sb.In("moved")
	moved.Edit("dev.yaml", peer, "retire: [firewall/fw-b]\n")
	firewallWantCalls(t, "retiring the peer", moved.Standpat("apply", "-f", "dev.yaml", "--auto-approve").Want(0).Journal,
		"POST fw-b-us-east1-c/removeInstances", "DELETE instanceGroups/fw-b-us-east1-c", "DELETE instances/fw-b", "DELETE addresses/fw-b-0-private")
	copies, _ := filepath.Glob(moved.Path("cdktf.out/stacks/dev-vmseries/modules/*"))
	firewallWant(t, "the copies", copies, []string{moved.Path("cdktf.out/stacks/dev-vmseries/modules/fw-a")})

	moved.Write("dev.yaml", "version: 1\nretire: [firewall/fw-a]\n")
	sb.Watch.Expect("fleet")
	firewallWantCalls(t, "retiring the last", moved.Standpat("apply", "-f", "dev.yaml", "--auto-approve").Want(0).Journal,
		"DELETE instances/fw-a", "DELETE addresses/fw-a-0-private")
	copies, _ = filepath.Glob(moved.Path("cdktf.out/stacks/dev-vmseries/modules"))
	firewallWant(t, "the copies at the end", copies, nil)
}
