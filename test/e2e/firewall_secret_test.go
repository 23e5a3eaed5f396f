package e2e

import (
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
)

const firewallSecretConfig = `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      zone: us-east1-b
      network_interfaces: [{subnetwork: mgmt}]
      firewalls:
        fw-a:
          image: {secret: image}
          machine_type: {secret: machine}
          min_cpu_platform: {secret: cpu}
          disk_type: {secret: disk}
          service_account: {secret: account}
          scopes: [{secret: scope}]
          labels: {owner: {secret: word}}
          tags: [{secret: word}]
          resource_policies: [{secret: policy}]
          dependencies: [{secret: word}]
          create_instance_group: true
          named_ports: [{name: {secret: word}, port: 443}]
          network_interfaces:
            - network: {secret: subnet}
              subnetwork: {secret: subnet}
              stack_type: IPV4_IPV6
              create_public_ip: true
              public_ptr_domain_name: {secret: ptr}
              create_public_ipv6: true
              public_ipv6_ptr_domain_name: {secret: ptr}
              alias_ip_ranges: [{ip_cidr_range: {secret: alias}, subnetwork_range_name: {secret: word}}]
        fw-b: {image: {secret: url}}
        fw-c: {vmseries_image: {secret: image}}
        fw-d: {custom_image: {secret: url}}
`

func TestFirewallSecretsInEveryPlace(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"resources", "module"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newFirewallSite(t, sandbox.NewExtended(t), firewallSecretConfig, way == "module")
			s.Compute.AddImage("acme-net", "hush-image", "")
			subnetwork := s.Compute.AddSubnetwork("acme-net", "us-east1", "hush-net", "hush-net", "10.8.0.0/24")
			s.Compute.AddSecondaryRange(subnetwork, "hush-word", "10.9.0.0/24")
			for name, value := range map[string]string{
				"image": compute.NewImage, "url": "projects/acme-net/global/images/hush-image", "machine": "n2-standard-8", "cpu": "Intel Ice Lake",
				"disk": "pd-ssd", "account": "hush@acme-net.iam.gserviceaccount.com", "scope": "https://www.googleapis.com/auth/hush", "word": "hush-word",
				"policy": "projects/acme-net/regions/us-east1/resourcePolicies/hush", "subnet": "hush-net", "ptr": "hush.example.com.", "alias": "10.9.0.0/28",
			} {
				s.Setenv("TF_VAR_"+name, value)
			}
			quiet := func(code int, says string, args ...string) {
				t.Helper()
				output := s.Standpat(append(args, "-f", "dev.yaml")...).Want(code, says).Output()
				if strings.Contains(output, "hush") || strings.Contains(output, compute.NewImage) {
					t.Errorf("%s prints a secret:\n%s", args[0], output)
				}
			}
			quiet(0, "4 to create", "apply", "--auto-approve")
			a := s.vm("fw-a")
			firewallWant(t, "what the secrets set",
				[]string{a.Image, a.DiskType, a.Labels["owner"], a.Tags[0], s.vm("fw-b").Image, s.vm("fw-c").Image, s.vm("fw-d").Image},
				[]string{compute.NewImage, "pd-ssd", "hush-word", "hush-word", "hush-image", compute.NewImage, "hush-image"})
			s.stack.AssertNoChanges()

			s.Edit("dev.yaml", "        fw-a:\n", "        fw-a:\n          redeploy: r2\n")
			quiet(3, "its new image is a secret", "plan")
		})
	}
}

// The API answers each of these in another spelling, which must not pass for a change.
func TestFirewallSpellingsSettle(t *testing.T) {
	t.Parallel()
	s := newFirewallSite(t, sandbox.NewExtended(t), `version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      zone: us-east1-b
      lifecycle: {on_change: redeploy, allow_restart: true}
      image: paloaltonetworksgcp-public/vmseries-flex-byol-10210h9
      disk_type: zones/us-east1-b/diskTypes/pd-ssd
      machine_type: zones/us-east1-b/machineTypes/e2-standard-4
      min_cpu_platform: Automatic
      service_account: default
      scopes: [cloud-platform]
      resource_policies: [nightly]
      network_interfaces: [{subnetwork: "https://compute.googleapis.com/compute/beta/projects/acme-net/regions/us-east1/subnetworks/mgmt"}]
      firewalls: {fw-a: {}}
`, false)
	s.deploy()
	s.stack.AssertNoChanges()
}
