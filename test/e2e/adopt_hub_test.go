package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

func TestAdoptHubAndUpgradeIt(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	sb.Compute.EmptyProject(hubProject)
	if err := os.CopyFS(sb.Path("old"), os.DirFS(sb.Checkout("test/e2e/testdata/adopt"))); err != nil {
		t.Fatal(err)
	}
	sb.Edit("old/main.tf", "FIREWALL_MODULE", firewallModule(sb))
	s := newAdoptSite(t, sb, sb.Read("old/main.tf"), sb.Read("old/rest.tf"))
	wantPaths := func(firewalls string) {
		t.Helper()
		(&hubSite{Sandbox: sb, t: t}).wantPaths(map[string]string{"from/shop-east": "inside: " + firewalls, "to/outside": "outside: " + firewalls})
	}
	wantPaths("fw-a fw-b")
	before := sb.Compute.Instances()

	s.adopt().Want(0, "network/shop", "network/mgmt", "load-balancer/inside", "load-balancer/outside", "service-account/edge-firewalls",
		"google_compute_network.mgmt a config cannot express", "release this one (fw-a-1-public)")

	t.Log("the import reserves the three addresses that nothing has reserved, and writes nothing else")
	run := s.apply().Want(0, "ephemeral public address "+before[0].PublicIPs[0]+" is reserved as fw-a-1-static", "10.2.0.100 is reserved as inside")
	reserved, labelled := run.Journal.Filter(journal.Match{Path: "/addresses$"}), run.Journal.Filter(journal.Match{Path: "/setLabels$"})
	if len(reserved) != 3 || len(reserved)+len(labelled) != len(run.Journal) {
		t.Fatalf("the import wrote:\n%s", run.Journal)
	}
	s.forget()
	firewallWant(t, "the VMs after the import", sb.Compute.Instances(), before)

	t.Log("without its import entries, and with a new image, the config plans nothing")
	s.dropImports()
	s.Edit("dev.yaml", compute.OldImage, compute.NewImage+"\n      health: {command: [firewall-health], interval: 50ms}")
	s.assertSettled("dev-vmseries")

	t.Log("the kind of health check cannot change")
	config := s.Read("dev.yaml")
	s.Edit("dev.yaml", "global: true", "global: false")
	s.apply().Want(3, "put probe.global back")
	s.Write("dev.yaml", config)

	t.Log("a rolling upgrade keeps every address")
	s.Standpat("redeploy", "-f", "dev.yaml", "firewall/fw-a", "firewall/fw-b").Want(0)
	run = s.apply("--rolling").Want(0)
	for i, now := range sb.Compute.Instances() {
		want := before[i]
		want.Name, want.ID, want.Image = want.Name+"-r2", now.ID, compute.NewImage
		firewallWant(t, "the new VM", now, want)
	}
	wantPaths("fw-a-r2 fw-b-r2")
	if text := run.Journal.String(); strings.Contains(text, "/addresses") || strings.Contains(text, "/forwardingRules") {
		t.Errorf("the upgrade wrote to an address or a forwarding rule:\n%s", text)
	}
}
