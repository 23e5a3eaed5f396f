package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// These benchmarks grow this process, and Linux counts its memory as the least that any later child had.
// So the file is named to come after those that measure small programs.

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

// deploy applies a config with plain Terraform, and returns what measures a plan of it.
func deploy(sb *sandbox.Sandbox, config string) func() usage {
	sb.Write("bench.yaml", config)
	sb.Synth("bench.yaml")
	stack := sb.Stack("bench-vmseries")
	stack.Apply("-parallelism=100") // the provider idles 5 s for each new VM
	return func() usage { return planAsAUser(stack.Command("plan", "-detailed-exitcode")) }
}

// planAsAUser measures a plan that must be empty, without the sandbox's setting of the garbage collector.
func planAsAUser(plan *sandbox.Command) usage {
	plan.Env = append(plan.Env, "GOGC=")
	run := plan.Run().Want(0)
	return usage{cpu: run.CPU, memory: run.PeakMB}
}

// BenchmarkPlan compares standpat's plan of 100 deployed firewalls with plain Terraform's. It must stay under 600 MB.
func BenchmarkPlan(b *testing.B) {
	sb := sandbox.New(b)
	bare := deploy(sb, fleetsConfig(100, 2))
	runs := inTurns(3, bare, func() usage {
		return planAsAUser(sb.Command("standpat", "plan", "-f", "bench.yaml", "--detailed-exitcode"))
	})
	theirs, ours := runs[0], runs[1]
	if ours.peakMemory() > 600 {
		b.Errorf("the plan took %.0f MB", ours.peakMemory())
	}
	b.ReportMetric(ours.median().cpu.Seconds(), "cpu-s")
	b.ReportMetric(ours.over(theirs), "of-terraform")
	b.ReportMetric(ours.peakMemory(), "MB")
	b.ReportMetric(theirs.peakMemory(), "terraform-MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkProtect compares plain Terraform's plan of 100 deployed firewalls with and without protect.
func BenchmarkProtect(b *testing.B) {
	const state = "state/bench-vmseries.tfstate"
	plain := sandbox.New(b)
	protected := plain.In("../protected")
	for _, fleet := range []int{2, 100} {
		config := fleetsConfig(100, fleet)
		without := deploy(plain, config)
		protected.Write(state, plain.Read(state))
		runs := inTurns(3, without, deploy(protected, "protect: true\n"+config))
		b.ReportMetric(runs[0].median().cpu.Seconds(), fmt.Sprintf("cpu-s/fleets-of-%d", fleet))
		b.ReportMetric(runs[1].over(runs[0]), fmt.Sprintf("protected-ratio/fleets-of-%d", fleet))
	}
	b.ReportMetric(0, "ns/op")
}
