package e2e

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// One firewall sets every input, and the other none that it can leave out.
const firewallInputsConfig = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      zone: us-east1-b
      firewalls:
        bare:
          network_interfaces: [{subnetwork: mgmt, private_ip: 10.10.1.9}]
        full:
          name: edge-1
          redeploy: r2
          project: acme-edge
          vmseries_image: vmseries-flex-byol-1114h7
          custom_image: projects/acme-images/global/images/golden
          machine_type: n2-standard-8
          min_cpu_platform: Intel Ice Lake
          disk_type: pd-ssd
          service_account: fw@acme-edge.iam.gserviceaccount.com
          scopes: [https://www.googleapis.com/auth/cloud-platform]
          ssh_keys: "admin:ssh-ed25519 AAAA"
          bootstrap_options: {type: dhcp-client, hostname: from-options, serial-port-enable: false}
          metadata: {hostname: from-metadata, Owner: NetOps}
          metadata_startup_script: echo hello
          labels: {team: netops}
          tags: [vmseries, edge]
          resource_policies: [https://www.googleapis.com/compute/v1/projects/acme-edge/regions/us-east1/resourcePolicies/spread]
          deletion_protection: true
          dependencies: [nothing]
          create_instance_group: true
          named_ports: [{name: http, port: "80"}, {name: https, port: 443}]
          network_interfaces:
            - network: untrust
              subnetwork: projects/acme-host/regions/us-east1/subnetworks/untrust
              stack_type: IPV4_IPV6
              private_ip: 10.10.0.2
              private_ip_name: outside
              create_public_ip: true
              public_ip_name: front-door
              public_ip_region: us-east1
              public_ptr_domain_name: fw.example.com.
              create_public_ipv6: true
              public_ipv6_name: front-door-6
              public_ipv6_ptr_domain_name: fw6.example.com.
            - subnetwork: mgmt
              stack_type: IPV4_IPV6
              private_ip: 10.10.1.2
              create_public_ip: true
              public_ip: 192.0.2.7
              public_ipv6: 2001:db8:0:7::/96
            - subnetwork: trust
              stack_type: IPV4_IPV6
              private_ip: 10.10.2.2
              private_ipv6_name: inside-6
              alias_ip_ranges: [{ip_cidr_range: 10.10.2.16/28}, {ip_cidr_range: 10.20.0.0/24, subnetwork_range_name: pods}]
            - {subnetwork: dmz, stack_type: IPV4_IPV6, private_ip: 10.10.3.2, create_private_ipv6: false}
`

func TestFirewallInputsInBothWays(t *testing.T) {
	t.Parallel()
	deploy := func(inModule bool) (*firewallSite, journal.Entries) {
		s := newFirewallSite(t, sandbox.New(t), firewallInputsConfig, inModule)
		s.Compute.AddImage("acme-images", "golden", "")
		s.Compute.AddPublicAddress("acme-edge", "us-east1", "given", "192.0.2.7")
		s.Compute.AddPublicAddress("acme-edge", "us-east1", "given-6", "2001:db8:0:7::")
		// A look-up that is never made cannot be deferred, and so cannot replace anything.
		s.Journal.Fail(journal.Match{Path: "/subnetworks/", Read: true}, 403)
		run := s.deploy()
		s.stack.AssertNoChanges()
		return s, run
	}
	s, requests := deploy(false)
	module, moduleRequests := deploy(true)
	outputs := s.stack.Outputs()
	firewallWant(t, "the module's requests", firewallRequests(t, moduleRequests), firewallRequests(t, requests))
	firewallWant(t, "the module's outputs", firewallWithout(module.stack.Outputs(), "instance_id"), firewallWithout(outputs, "instance_id"))

	reserved := map[string]string{}
	for _, address := range s.Compute.Addresses() {
		reserved[address.Name] = address.IP
	}
	firewallWant(t, "the reserved addresses", reserved, map[string]string{
		"bare-0-private": "10.10.1.9", "outside": "10.10.0.2", "edge-1-1-private": "10.10.1.2", "edge-1-2-private": "10.10.2.2",
		"edge-1-3-private": "10.10.3.2", "given": "192.0.2.7", "given-6": "2001:db8:0:7::",
		"front-door": reserved["front-door"], "front-door-6": reserved["front-door-6"], "inside-6": reserved["inside-6"],
	})

	const auth = "https://www.googleapis.com/auth/"
	bare, full := s.vm("bare"), s.vm("edge-1-r2")
	firewallWant(t, "the defaults", bare, compute.Instance{
		Name: "bare", Project: "acme-net", Zone: "us-east1-b", ID: bare.ID, Running: true, CanIPForward: true,
		Image: compute.OldImage, ImageProject: compute.VendorProject, DiskType: "pd-standard",
		MachineType: "n2-standard-4", MinCPUPlatform: "Intel Cascade Lake", ServiceAccount: bare.ServiceAccount,
		Scopes: []string{
			auth + "cloud.useraccounts.readonly", auth + "compute.readonly", auth + "devstorage.read_only", auth + "logging.write", auth + "monitoring.write",
		},
		Metadata:   map[string]string{"serial-port-enable": "true"},
		Labels:     map[string]string{"goog-terraform-provisioned": "true"},
		Interfaces: []compute.Interface{{Network: "mgmt", Subnetwork: "mgmt", StackType: "IPV4_ONLY", PrivateIP: "10.10.1.9"}},
		PrivateIPs: []string{"10.10.1.9"},
	})
	ephemeral := full.Interfaces[3].PrivateIPv6
	firewallWant(t, "every input", full, compute.Instance{
		Name: "edge-1-r2", Project: "acme-edge", Zone: "us-east1-b", ID: full.ID, Running: true, CanIPForward: true,
		Image: "golden", ImageProject: "acme-images", DiskType: "pd-ssd", MachineType: "n2-standard-8", MinCPUPlatform: "Intel Ice Lake",
		DeletionProtection: true, ServiceAccount: "fw@acme-edge.iam.gserviceaccount.com", Scopes: []string{auth + "cloud-platform"},
		Metadata: map[string]string{
			"serial-port-enable": "false", "ssh-keys": "admin:ssh-ed25519 AAAA", "type": "dhcp-client",
			"hostname": "from-metadata", "Owner": "NetOps", "startup-script": "echo hello",
		},
		Labels: map[string]string{"goog-terraform-provisioned": "true", "team": "netops"},
		Tags:   []string{"edge", "vmseries"}, ResourcePolicies: []string{"spread"},
		Interfaces: []compute.Interface{
			{
				Network: "untrust", Subnetwork: "untrust", StackType: "IPV4_IPV6", PrivateIP: "10.10.0.2",
				PublicIP: reserved["front-door"], PTR: "fw.example.com.", PublicIPv6: reserved["front-door-6"], IPv6PTR: "fw6.example.com.",
			},
			{Network: "mgmt", Subnetwork: "mgmt", StackType: "IPV4_IPV6", PrivateIP: "10.10.1.2", PublicIP: "192.0.2.7", PublicIPv6: "2001:db8:0:7::"},
			{
				Network: "trust", Subnetwork: "trust", StackType: "IPV4_IPV6", PrivateIP: "10.10.2.2", PrivateIPv6: reserved["inside-6"],
				AliasRanges: []compute.AliasRange{{CIDR: "10.10.2.16/28"}, {CIDR: "10.20.0.0/24", RangeName: "pods"}},
			},
			{Network: "dmz", Subnetwork: "dmz", StackType: "IPV4_IPV6", PrivateIP: "10.10.3.2", PrivateIPv6: ephemeral},
		},
		PrivateIPs: []string{"10.10.0.2", "10.10.1.2", "10.10.2.2", "10.10.3.2"},
		PublicIPs:  []string{reserved["front-door"], "192.0.2.7"},
		Groups:     []string{"edge-1-us-east1-b"},
	})
	group, _ := s.Compute.Group("edge-1-us-east1-b")
	firewallWant(t, "the named ports", group.NamedPorts, []compute.NamedPort{{Name: "http", Port: 80}, {Name: "https", Port: 443}})
	if len(requests.Filter(journal.Match{Path: "/instanceGroups$", Body: "projects/acme-host/global/networks/untrust"})) != 1 {
		t.Errorf("the group is not in the network of the subnetwork's project:\n%s", requests)
	}

	const zone = "https://www.googleapis.com/compute/v1/projects/acme-edge/zones/us-east1-b"
	firewallWant[any](t, "the output", firewallWithout(outputs["firewall_full"], "instance", "instance_group"), map[string]any{
		"fleet": "edge", "name": "edge-1-r2", "self_link": zone + "/instances/edge-1-r2",
		"instance_group_self_link": zone + "/instanceGroups/edge-1-us-east1-b",
		"private_ips":              map[string]any{"0": "10.10.0.2", "1": "10.10.1.2", "2": "10.10.2.2", "3": "10.10.3.2"},
		"public_ips":               map[string]any{"0": reserved["front-door"], "1": "192.0.2.7"},
		"ipv6_private_ips":         map[string]any{"2": reserved["inside-6"], "3": ephemeral},
		"ipv6_public_ips":          map[string]any{"0": reserved["front-door-6"] + "/96", "1": "2001:db8:0:7::/96"},
	})
}

// firewallRequests returns each write with its body, in an order that does not depend on timing.
func firewallRequests(t *testing.T, entries journal.Entries) []string {
	t.Helper()
	var requests []string
	for _, e := range entries.Writes() {
		var body any
		if err := json.Unmarshal([]byte(e.Body), &body); err != nil {
			t.Fatalf("%s: %v", e, err)
		}
		text, _ := json.MarshalIndent(firewallWithout(body, "labelFingerprint"), "", " ") // it was JSON
		requests = append(requests, e.Method+" "+e.Path+"\n"+string(text))
	}
	slices.Sort(requests)
	return requests
}

// firewallWithout returns decoded JSON less some keys, in maps at any depth.
func firewallWithout(value any, keys ...string) any {
	object, ok := value.(map[string]any)
	if !ok {
		return value
	}
	rest := map[string]any{}
	for key, inner := range object {
		if !slices.Contains(keys, key) {
			rest[key] = firewallWithout(inner, keys...)
		}
	}
	return rest
}
