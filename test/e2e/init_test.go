package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// This follows what init prints and what the comments of its file say.
func TestInitDeploysIntoAnEmptyProject(t *testing.T) {
	t.Parallel()
	const file, key = "config/environments/dev.yaml", "admin:ssh-rsa AAAAB3NzaC1yc2E me@desk"
	s := &hubSite{Sandbox: sandbox.New(t), t: t, file: file}
	s.Compute.EmptyProject(hubProject)

	s.Standpat("init").Want(0, "export TF_VAR_ssh_keys=")
	firewallsOnly, _, _ := strings.Cut(s.Read(file), "# OneFlow services.")
	s.Write(file, firewallsOnly)
	s.Edit(file, "my-project", hubProject, "admins: {source: 198.51.100.0/24", "admins: {source: 192.0.2.7")
	s.Setenv("TF_VAR_ssh_keys", key)
	s.Standpat("apply", "--auto-approve").Want(0,
		"interface 1 (PUBLIC): subnetwork mgmt, a new private IP, a new public IP", "allow rule admins (PUBLIC): tcp [22, 443] from [192.0.2.7/32]",
		"allow rule spokes: all from [10.1.0.0/16]", "peering app-trust: with trust", "address: a new private IP, subnetwork trust",
		"firewalls: firewall/fw-a, firewall/fw-b", "role: roles/logging.logWriter")
	s.Standpat("plan", "--detailed-exitcode").Want(0)

	s.wantPaths(map[string]string{"from/app": "outbound: fw-a fw-b"})
	outputs := s.Standpat("output").Want(0).Stdout
	for _, name := range []string{"fw-a", "fw-b"} {
		vm, _ := s.Compute.Instance(name)
		if !s.Compute.Admits(name, 1, "192.0.2.7", 22) || s.Compute.Admits(name, 1, "203.0.113.9", 22) {
			t.Errorf("want SSH to %s open to the administrator alone", name)
		}
		if vm.Metadata["ssh-keys"] != key {
			t.Errorf("%s has the SSH keys %q", name, vm.Metadata["ssh-keys"])
		}
		if address := vm.PublicIPs[1]; !strings.Contains(outputs, fmt.Sprintf("%s.public_ips.1 = %q", name, address)) {
			t.Errorf("the outputs lack %s's management address %s:\n%s", name, address, outputs)
		}
	}
}
