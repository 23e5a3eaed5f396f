package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
)

// A workshop is a folder with the built program in it.
type workshop struct {
	*testing.B
	dir string
}

func newWorkshop(b *testing.B) workshop {
	w := workshop{b, b.TempDir()}
	w.build("../..", "standpat")
	return w
}

func (w workshop) build(dir, program string) {
	if out, err := exec.Command("go", "build", "-C", dir, "-o", w.path(program), ".").CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
}

func (w workshop) path(name string) string { return filepath.Join(w.dir, name) }

// measurer returns what runs a program once.
func (w workshop) measurer(env []string, program string, args ...string) func() usage {
	return func() usage {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = w.dir, append(os.Environ(), env...)
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			w.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return usage{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), time.Since(start), sandbox.PeakMB(cmd.ProcessState)}
	}
}

// median runs a program five times, and returns the run of median CPU time.
func (w workshop) median(env []string, program string, args ...string) usage {
	return inTurns(5, w.measurer(env, program, args...))[0].median()
}

// synth writes a config under a name, and returns what synthesizes it into the folder of that name.
func (w workshop) synth(name, config string) func() usage {
	if err := os.WriteFile(w.path(name+".yaml"), []byte("environment: bench\n"+config), 0o666); err != nil {
		w.Fatal(err)
	}
	return w.measurer(nil, w.path("standpat"), "synth", "-f", name+".yaml", "-o", name)
}

// resources counts the resources of each type in a synthesized stack of firewalls.
func (w workshop) resources(outdir string) string {
	var stack struct {
		Resource map[string]map[string]json.RawMessage
	}
	text, err := os.ReadFile(w.path(outdir + "/stacks/bench-vmseries/cdk.tf.json"))
	if err == nil {
		err = json.Unmarshal(text, &stack)
	}
	if err != nil {
		w.Fatal(err)
	}
	counts := map[string]int{}
	for resourceType, resources := range stack.Resource {
		counts[resourceType] = len(resources)
	}
	return fmt.Sprint(counts)
}

func firewallsConfig(n int) string {
	var b strings.Builder
	b.WriteString(`version: 1
vmseries:
  project: acme-net
  fleets:
    edge:
      image: vmseries-flex-byol-10210h9
      create_instance_group: true
      bootstrap_options: {type: dhcp-client}
      network_interfaces:
        - {network: untrust, subnetwork: untrust, create_public_ip: true}
        - {subnetwork: mgmt}
        - {subnetwork: trust}
      firewalls:
`)
	for i := range n {
		fmt.Fprintf(&b, "        fw-%d: {zone: us-east1-b}\n", i)
	}
	return b.String()
}

func rulesConfig(n int) string {
	var b strings.Builder
	b.WriteString("version: 1\nfwaas:\n  quota: -1\n  policies:\n    ingress:\n      rules:\n")
	for i := range n {
		fmt.Fprintf(&b, "        - {name: r%d, action: allow, protocol: tcp, source: 10.%d.%d.0/24, destination_port: %d}\n", i, i/256, i%256, 1+i%1000)
	}
	return b.String()
}

// BenchmarkSynthAgainstJavaScript reports our CPU time for 100 firewalls, from a config and from a Go
// program, over that of the same stack on the generated bindings, imported whole and file by file.
func BenchmarkSynthAgainstJavaScript(b *testing.B) {
	modules, _ := filepath.Abs("../../.tools/bindings/node_modules")
	peer, _ := filepath.Abs("testdata/peer.js")
	if _, err := os.Stat(modules); err != nil {
		b.Skip("the JavaScript bindings are not installed; make bench installs them")
	}
	w := newWorkshop(b)
	w.build("testdata/program", "program")
	javaScript := func(imports string) func() usage {
		return w.measurer([]string{"NODE_PATH=" + modules}, "node", peer, imports, "100", imports)
	}
	runs := inTurns(7, w.synth("config", firewallsConfig(100)), javaScript("files"), w.measurer(nil, w.path("program"), "100", "go"), javaScript("whole"))
	files, whole := runs[1], runs[3]
	for path, ours := range map[string]series{"config": runs[0], "go": runs[2]} {
		if ours, theirs := w.resources(path), w.resources("files"); ours != theirs {
			b.Fatalf("the stacks differ: %s and %s", ours, theirs)
		}
		b.ReportMetric(ours.median().cpu.Seconds(), path+"/cpu-s")
		b.ReportMetric(ours.peakMemory(), path+"/MB")
		b.ReportMetric(ours.over(files), path+"/of-js-files")
		b.ReportMetric(ours.over(whole), path+"/of-js-whole")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSynthGrowth reports what ten times as much costs.
func BenchmarkSynthGrowth(b *testing.B) {
	w := newWorkshop(b)
	grow := func(config func(int) string, n int) func(*testing.B) {
		return func(b *testing.B) {
			w.B = b
			runs := inTurns(5, w.synth("small", config(n/10)), w.synth("large", config(n)))
			small, large := runs[0].median(), runs[1].median()
			b.ReportMetric(large.cpu.Seconds(), "cpu-s")
			b.ReportMetric(large.memory, "MB")
			b.ReportMetric(runs[1].over(runs[0]), "cpu-of-tenth")
			b.ReportMetric(large.memory/small.memory, "memory-of-tenth")
			b.ReportMetric(0, "ns/op")
		}
	}
	b.Run("firewalls=1000", grow(firewallsConfig, 1000))
	b.Run("rules=10000", grow(rulesConfig, 10_000))
}

// BenchmarkRuleFile validates 10,000 rules from a spreadsheet, which must take under a second and 200 MB.
func BenchmarkRuleFile(b *testing.B) {
	w := newWorkshop(b)
	sheet := []byte("Name,Action,Protocol,Source,Destination,Destination Port,Owner,Ticket,Expires\r\n")
	for i := range 10_000 {
		sheet = fmt.Appendf(sheet, "r%d,allow,tcp,10.%d.%d.0/24,dmz,\"%d, 8443\",shop,CHG-%[1]d,31 Mar 2031\r\n", i, i/256, i%256, 1+i%1000)
	}
	const config = "{version: 1, fwaas: {quota: -1, networks: {dmz: 192.0.2.0/24}, policies: {ingress: {rules: [{file: rules.csv}]}}}}"
	if err := errors.Join(os.WriteFile(w.path("rules.csv"), sheet, 0o666), os.WriteFile(w.path("bench.yaml"), []byte(config), 0o666)); err != nil {
		b.Fatal(err)
	}
	took := w.median(nil, w.path("standpat"), "validate", "-f", "bench.yaml")
	if took.cpu > time.Second || took.memory > 200 {
		b.Errorf("it took %s of CPU time and %.0f MB", took.cpu, took.memory)
	}
	b.ReportMetric(took.cpu.Seconds(), "cpu-s")
	b.ReportMetric(took.wall.Seconds(), "elapsed-s")
	b.ReportMetric(took.memory, "MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStartUp times the commands that must feel instant. With an empty PATH they cannot start Node.
func BenchmarkStartUp(b *testing.B) {
	w := newWorkshop(b)
	config, _ := filepath.Abs("../../config/environments/prod.yaml")
	b.ReportMetric(float64(w.median([]string{"PATH="}, w.path("standpat"), "validate", "-f", config).wall.Milliseconds()), "validate-ms")

	sb := sandbox.New(b)
	sb.Setenv("TF_VAR_vm_auth_key", "unused")
	sb.Write("bench.yaml", fmt.Sprintf("{extends: %q, backend: null, require_guard: false}", config))
	sb.Synth("bench.yaml")
	sb.Stack("bench-vmseries").Apply()
	sb.Standpat("redeploy", "-f", "bench.yaml", "firewall/fw-a").Want(0)
	sb.Synth("bench.yaml")
	sb.Write("plan.json", sb.Stack("bench-vmseries").Plan().JSON)
	b.ReportMetric(float64(w.median([]string{"PATH="}, w.path("standpat"), "guard", sb.Path("plan.json")).wall.Milliseconds()), "guard-ms")
	b.ReportMetric(0, "ns/op")
}
