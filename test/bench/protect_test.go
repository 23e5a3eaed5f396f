package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
)

// fleetsConfig has n firewalls of seven resources each, in fleets of the given size.
func fleetsConfig(n, size int) string {
	var b strings.Builder
	b.WriteString(`version: 1
x-fleet: &fleet
  zone: us-east1-b
  create_instance_group: true
  network_interfaces: [{network: outside, subnetwork: outside, create_public_ip: true}, {subnetwork: admin}, {subnetwork: inside}]
vmseries:
  project: acme-net
  fleets:
`)
	for i := range n {
		if i%size == 0 {
			fmt.Fprintf(&b, "    fleet-%d:\n      <<: *fleet\n      firewalls:\n", i/size)
		}
		fmt.Fprintf(&b, "        fw-%d: {}\n", i)
	}
	return b.String()
}

// BenchmarkProtect compares plain Terraform's plan of deployed firewalls with and without protect.
func BenchmarkProtect(b *testing.B) {
	sb := sandbox.New(b)
	stack := sb.Stack("bench-vmseries")
	plan := func(config string) time.Duration {
		sb.Write("bench.yaml", config)
		sb.Synth("bench.yaml")
		stack.Apply()
		var runs []time.Duration
		for range 3 {
			runs = append(runs, stack.Run("plan", "-detailed-exitcode").Want(0).CPU)
		}
		slices.Sort(runs)
		return runs[1]
	}
	for _, c := range []struct{ firewalls, fleet int }{{100, 2}, {100, 100}} {
		config := fleetsConfig(c.firewalls, c.fleet)
		without, with := plan(config), plan("protect: true\n"+config)
		b.ReportMetric(without.Seconds(), fmt.Sprintf("cpu-s/fleets-of-%d", c.fleet))
		b.ReportMetric(with.Seconds()/without.Seconds(), fmt.Sprintf("protected-ratio/fleets-of-%d", c.fleet))
	}
}
