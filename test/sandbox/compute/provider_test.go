package compute_test

import (
	_ "embed"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

//go:embed testdata/main.tf
var everyFeature string

func TestRealProviderCreatesUpdatesAndDestroys(t *testing.T) {
	sb := sandbox.NewExtended(t)
	sb.Compute.AddImage("p", "hardened-1", "hardened")
	sb.Compute.AddImage("p", "hardened-2", "hardened")
	sb.Compute.AddImage("p", "hardened-3", "hardened")
	sb.Compute.DeprecateImage("p", "hardened-3", "OBSOLETE")
	sb.Write("main.tf", everyFeature)
	root := sb.Root(".")

	sb.Setenv("TF_VAR_step", "1")
	root.Apply()
	root.AssertNoChanges()
	created, _ := sb.Compute.Instance("vm")

	if got, want := root.Outputs()["found"], "hardened-1 hardened-2 n2-standard-8:8 us-east1-b us-east1-c us-east1-d 10.10.2.0/24 pods"; got != want {
		t.Errorf("the data sources found %q, want %q", got, want)
	}

	// The provider makes every change, and then cannot start the VM. It never tries again.
	sb.Setenv("TF_VAR_step", "2")
	sb.Compute.SetStockout("n2-standard-8", true)
	sb.Watch.Expect("fleet")
	root.TryApply().Want(1, "does not have enough resources")
	sb.Compute.SetStockout("n2-standard-8", false)
	root.Apply()
	if vm, _ := sb.Compute.Instance("vm"); vm.Running || !sb.Compute.StartInstance("vm") {
		t.Error("want the VM stopped until it is started by hand")
	}
	root.AssertNoChanges()

	ip := func(name string) string {
		a, _ := sb.Compute.Address(name)
		if a.User != "vm" {
			t.Errorf("address %s is used by %q, want vm", name, a.User)
		}
		return a.IP
	}
	want := compute.Instance{
		Name: "vm", Project: "p", Zone: "us-east1-b", ID: created.ID, Running: true,
		Image: "hardened-2", ImageProject: "p", DiskType: "pd-ssd", MachineType: "n2-standard-8", MinCPUPlatform: "Intel Ice Lake",
		ServiceAccount: "fw@p.iam.gserviceaccount.com", Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"},
		Metadata: map[string]string{"step": "2"}, Labels: map[string]string{"step": "2", "goog-terraform-provisioned": "true"},
		Tags: []string{"step-2"}, ResourcePolicies: []string{"step-2"}, Groups: []string{"group"},
		PrivateIPs: []string{ip("private"), "10.2.0.2", "10.3.2.2"}, PublicIPs: []string{ip("public")},
		Interfaces: []compute.Interface{
			{
				Network: "net", Subnetwork: "front", StackType: "IPV4_IPV6", PrivateIP: ip("private"),
				PublicIP: ip("public"), PTR: "step-2.example.com.", PublicIPv6: ip("public-ipv6"), IPv6PTR: "v6.example.com.",
			},
			{
				Network: "back", Subnetwork: "back", StackType: "IPV4_IPV6", PrivateIP: "10.2.0.2", PrivateIPv6: ip("private-ipv6"),
				AliasRanges: []compute.AliasRange{{CIDR: "10.2.2.0/24"}},
			},
			{Network: "side-2", Subnetwork: "side-2", StackType: "IPV4_ONLY", PrivateIP: "10.3.2.2"},
		},
	}
	if diff := cmp.Diff([]compute.Instance{want}, sb.Compute.Instances()); diff != "" {
		t.Errorf("instances (-want +got):\n%s", diff)
	}
	if g, _ := sb.Compute.Group("group"); !slices.Equal(g.NamedPorts, []compute.NamedPort{{Name: "https", Port: 8443}}) {
		t.Errorf("group = %+v, want https on 8443", g)
	}
	if got := sb.Compute.Backends("balancer"); !slices.Equal(got, []string{"group"}) {
		t.Errorf("backends = %v, want the group", got)
	}

	root.Apply("-destroy")
	if left := len(sb.Compute.Instances()) + len(sb.Compute.Addresses()) + len(sb.Compute.Groups()); left != 0 {
		t.Errorf("%d resources are left after destroy", left)
	}
}
