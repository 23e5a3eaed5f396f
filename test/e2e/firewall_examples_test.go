package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

func TestFirewallExampleConfigs(t *testing.T) {
	t.Parallel()
	// Each VM is its zone, its image and its interfaces: the private IPv4 address, then what else it has.
	examples := map[string][]string{
		"standalone": {"us-central1-b 10210h9 10.10.10.2+public"},
		"ha": {
			"us-east1-b 10210h9 10.10.11.2+public 10.10.10.2+public 10.10.12.2 10.10.13.2",
			"us-east1-c 10210h9 10.10.11.3+public 10.10.10.3+public 10.10.12.3 10.10.13.3",
		},
		"dual-stack": {
			"us-east1-b 1114h7 10.10.11.2+public+public6 10.10.10.2+public 10.10.12.2+private6",
			"us-east1-c 1114h7 10.10.11.3+public+public6 10.10.10.3+public 10.10.12.3+private6",
		},
	}
	for name, want := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sb := sandbox.NewExtended(t)
			config := fmt.Sprintf("extends: %q\nvmseries:\n  project: acme-net\n", sb.Checkout("examples/firewalls/"+name+".yaml"))
			s := newFirewallSite(t, sb, config, false)
			firewallWant(t, "the warnings", s.Standpat("validate", "-f", "dev.yaml").Want(0).Stderr, "")
			s.deploy()

			var got []string
			for _, vm := range s.Compute.Instances() {
				text := vm.Zone + " " + strings.TrimPrefix(vm.Image, "vmseries-flex-byol-")
				for _, nic := range vm.Interfaces {
					text += " " + nic.PrivateIP
					for _, other := range [][2]string{{nic.PublicIP, "+public"}, {nic.PublicIPv6, "+public6"}, {nic.PrivateIPv6, "+private6"}} {
						if other[0] != "" {
							text += other[1]
						}
					}
				}
				got = append(got, text)
				firewallWant(t, "the groups", vm.Groups, []string{vm.Name + "-" + vm.Zone})
				firewallWant(t, "a bootstrap option", vm.Metadata["dns-primary"], "8.8.8.8")
			}
			firewallWant(t, "the firewalls", got, want)

			s.switchWay()
			firewallWantCalls(t, "the same config through the module", s.deploy())
		})
	}
}

func TestFirewallLibraryExample(t *testing.T) {
	t.Parallel()
	scenario := func(t *testing.T, sb *sandbox.Sandbox, inModule bool) {
		s := &firewallSite{Sandbox: sb, t: t}
		program, stack := s.Build("examples/loadbalancer"), s.Stack("edge")
		flags := []string{"-project", "acme-net"}
		if inModule {
			flags = append(flags, "-module", firewallModule(s.Sandbox))
		}
		deploy := func(args ...string) journal.Entries {
			t.Helper()
			s.Command(program, append(flags, args...)...).Run().Want(0)
			return stack.Apply().Journal
		}

		fault := s.Journal.Fail(journal.Match{Path: "/global/firewalls$"}, 400)
		s.Command(program, flags...).Run().Want(0)
		run := stack.TryApply().Want(1, journal.FaultMessage).Journal
		firewallWant(t, "VMs made before their dependency", len(s.Compute.Instances()), 0)
		fault.Clear()

		run = append(run, deploy("fw-a", "fw-b")...)
		a := s.vm("fw-a")
		firewallWant(t, "the backends", s.Compute.Backends("firewalls"), []string{"fw-a-us-east1-b", "fw-b-us-east1-b"})
		firewallWant(t, "the networks", []string{a.Interfaces[0].Network, a.Interfaces[1].Network}, []string{"trust", "mgmt"})
		firewallWant(t, "routes to fw-a", len(run.Filter(journal.Match{Path: "/routes$", Body: `"` + a.PrivateIPs[0] + `"`})), 1)
		firewallWant(t, "the VM's label", a.Labels["team"], "netops")
		if !inModule {
			for _, address := range s.Compute.Addresses() {
				firewallWant(t, "the label of "+address.Name, address.Labels["team"], "netops")
			}
		}

		firewallWant(t, "a redeploy", firewallCalls(deploy("fw-a=r2", "fw-b")), []string{
			"POST fw-a-us-east1-b/removeInstances", "DELETE instances/fw-a", "POST us-east1-b/instances", "POST fw-a-us-east1-b/addInstances",
		})
		firewallWant(t, "the addresses after it", s.vm("fw-a-r2").PrivateIPs, a.PrivateIPs)

		s.Command(program, append(flags, "fw-a=r2")...).Run().Want(0)
		applyWantNoWrites(t, stack.TryApply().Want(1, "firewall/fw-b"+protectLeft))
		s.Command(program, append(flags, "fw-a=r3", "fw-b=r3")...).Run().Want(0)
		applyWantNoWrites(t, stack.TryApply().Want(1, "of the fleet with no name would go down at the same time"))

		deploy("-retire", "fw-b", "fw-a=r2")
		firewallWant(t, "the backends after a retirement", s.Compute.Backends("firewalls"), []string{"fw-a-us-east1-b"})
		firewallWant(t, "the VMs, groups and addresses", []int{len(s.Compute.Instances()), len(s.Compute.Groups()), len(s.Compute.Addresses())}, []int{1, 1, 2})
		stack.AssertNoChanges()
	}
	t.Run("resources", func(t *testing.T) {
		t.Parallel()
		scenario(t, sandbox.NewExtended(t), false)
	})
	t.Run("module", func(t *testing.T) {
		t.Parallel()
		scenario(t, sandbox.NewExtended(t), true)
	})
}
