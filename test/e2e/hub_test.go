package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

func TestHubFromBirthToDestroy(t *testing.T) {
	t.Parallel()
	s := newHubSite(t, sandbox.NewExtended(t), "peering")
	const template, fileSecret = "bootstrap/peering/config/bootstrap.xml.tmpl", "I1234567"
	s.Write("bootstrap/peering/license/authcodes", fileSecret+"\n")
	s.Edit("_common.yaml", compute.NewImage, compute.OldImage+"\n      health: {command: [firewall-health]}\n      upgrade: {drain: 0s}")
	printed := s.apply().Want(0).Output()
	s.wantServing("fw-a fw-b", "spoke1", "spoke2")
	inbound, _ := s.Compute.Address("inbound")
	s.wantBootFile("fw-a", "config/bootstrap.xml", `<phash>$5$&lt;salt&gt;&amp;&quot;${spokes}%{if}hash</phash>`,
		inbound.IP+"/32 10.10.12.5/32", `destination="192.168.0.0/16" nexthop="10.10.12.1"`)
	s.wantBootFile("fw-b", "config/init-cfg.txt", "mgmt-interface-swap=enable\n")
	s.wantBootFile("fw-b", "license/authcodes", fileSecret)
	s.run("status", "--detailed-exitcode").Want(0, "network/spoke1", "peering with trust is ACTIVE",
		"internal at 10.10.12.5, with 2 of 2 firewalls running", "with 5 roles", "bucket/"+hubBucket)

	t.Log("A route is edited with no gap, a rule's change is told as packets, and changed files are held.")
	s.Edit(s.file, "via: outbound}", "via: outbound, priority: 90}", "    spoke2:", "    spoke3: {cidr: 192.168.3.0/28, hub: trust}\n    spoke2:")
	s.Edit("_common.yaml", "ports: [22, 443]", "ports: [22, 443, 3978]", compute.OldImage, compute.NewImage)
	s.Edit(template, "<config>", "<config><edited/>")
	s.run("plan", "--out", "saved").Want(0)
	printed += s.Standpat("apply", "--auto-approve", "saved").Want(0, "at priority 100 -> 0.0.0.0/0 via outbound (10.10.12.5) at priority 90",
		"Newly allowed:", "tcp 198.51.100.0/24 -> any:3978", "bootstrap_files").Output()
	s.wantServing("fw-a fw-b", "spoke1", "spoke2", "spoke3")

	t.Log("A redeploy behind the load balancers takes one apply, and so does a retirement.")
	s.run("redeploy", "firewall/fw-a").Want(0)
	s.Edit(s.file, "        fw-b:", "        fw-c: {zone: us-east1-d}\n        fw-b:")
	printed += s.apply().Want(0).Output()
	s.wantBootFile("fw-a-r2", "config/bootstrap.xml", "<edited/>")
	status := s.run("status", "--format", "json").Want(0)
	if held := strings.Count(status.Stdout, `"bootstrap_files"`); held != 1 {
		t.Errorf("want the files of fw-b alone to be held:\n%s", status)
	}
	s.Edit(s.file, "        fw-b: {zone: us-east1-c, private_ips: [10.10.11.3, 10.10.10.3, 10.10.12.3]}\n", "",
		"    spoke3: {cidr: 192.168.3.0/28, hub: trust}\n", "", "vmseries:", "retire: [firewall/fw-b, network/spoke3]\nvmseries:")
	s.Watch.Expect("from/spoke3")
	printed += s.apply().Want(0).Output()
	s.wantServing("fw-a-r2 fw-c", "spoke1", "spoke2")

	s.Synth(s.file)
	applyMust(t, filepath.WalkDir(s.Path("cdktf.out"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var text []byte
			text, err = os.ReadFile(path)
			printed += string(text)
		}
		return err
	}))
	if all := printed + status.Output(); strings.Contains(all, "salt") || strings.Contains(all, fileSecret) {
		t.Error("a secret of the bootstrap files stands in a report or a synthesized file")
	}

	s.run("destroy", "--confirm", "peering").Want(0)
	firewallWant(t, "what is left", len(s.Compute.Names("networks"))+len(s.Compute.Addresses())+len(s.Compute.Accounts())+len(s.Compute.Buckets()), 0)
}

// smallHub has each kind once, in one file.
const smallHub = `version: 1
protect: true
vmseries:
  project: acme-hub
  region: us-east1
  networks:
    mgmt: {cidr: 10.0.0.0/28, internet: true}
    trust:
      cidr: 10.0.2.0/28
      allow:
        spokes: {source: [10.1.0.0/16, 10.2.0.0/16]}
        ping: {source: 10.9.0.0/16, protocol: icmp}
      routes:
        default: {destination: 0.0.0.0/0, via: outbound}
    app: {cidr: 10.1.0.0/24, hub: trust}
  load_balancers:
    outbound: {type: internal, fleet: edge, subnetwork: trust, ip: 10.0.2.10}
  service_accounts:
    firewall: {roles: [roles/logging.logWriter]}
  fleets:
    edge:
      service_account: firewall
      bootstrap: {bucket: acme-hub-bootstrap, files: boot}
      upgrade: {drain: 0s}
      network_interfaces: [{subnetwork: mgmt, create_public_ip: true}, {subnetwork: trust}]
      firewalls:
        fw-a: {zone: us-east1-b}
        fw-b: {zone: us-east1-c}
`

func newSmallHub(t *testing.T, newSandbox func(testing.TB) *sandbox.Sandbox) *hubSite {
	t.Helper()
	s := &hubSite{Sandbox: newSandbox(t), t: t, file: "dev.yaml"}
	s.Compute.EmptyProject(hubProject)
	s.Write(s.file, smallHub)
	s.Write("boot/config/bootstrap.xml.tmpl", "<loopback>${load_balancers.outbound} ${gateways.trust}</loopback>\n")
	s.Write("boot/license/authcodes", "I1234567\n")
	return s
}

func TestHubIsMovedForgottenAndImported(t *testing.T) {
	t.Parallel()
	s := newSmallHub(t, sandbox.NewLong)
	s.apply().Want(0)

	t.Log("Each kind gets a new key.")
	namesRename(s.Sandbox, "network/trust", "inside", "network/app", "shop", "load-balancer/outbound", "egress", "service-account/firewall", "edge-account")
	applyWantNoWrites(t, s.apply().Want(0, "Plan: 4 to move."))

	t.Log("All of it is handed back, and keeps running.")
	s.Write(s.file, "version: 1\nprotect: true\nforget: [network/mgmt, network/inside, network/shop, load-balancer/egress, "+
		"service-account/edge-account, bucket/acme-hub-bootstrap, firewall/fw-a, firewall/fw-b]\n")
	applyWantNoWrites(t, s.apply().Want(0, "Plan: 8 to forget."))

	t.Log("Its names are then taken, until the config imports them.")
	s.Write(s.file, smallHub)
	applyWantNoWrites(t, s.apply().Want(3, "network/trust", "load-balancer/outbound", "service-account/firewall", "bucket/acme-hub-bootstrap"))
	s.Edit(s.file, "mgmt: {", "mgmt: {import: {}, ", "    trust:\n", "    trust:\n      import: {}\n", "app: {", "app: {import: {}, ",
		"outbound: {", "outbound: {import: {}, ", "firewall: {", "firewall: {import: {}, ", "bootstrap: {", "import: {}\n      bootstrap: {import: {}, ")
	refused, accept := s.refusals()
	firewallWant(t, "the refusals", refused, []string{"bootstrap-file firewall/fw-a", "bootstrap-file firewall/fw-b"})
	filesAndLabels := regexp.MustCompile(`/upload/storage/|/setLabels|PATCH /storage/v1/b/[^/]+ `)
	for _, write := range s.apply(accept...).Want(0, "Plan: 8 to import.").Journal {
		if !filesAndLabels.MatchString(write.String()) {
			t.Errorf("the import wrote more than files and the provider's label: %s", write)
		}
	}
	s.run("plan", "--detailed-exitcode").Want(0)
	s.wantPaths(map[string]string{"from/app": "outbound: fw-a fw-b"})
}
