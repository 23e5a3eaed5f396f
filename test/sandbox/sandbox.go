// Package sandbox runs standpat, Terraform and the cdktf CLI, with real providers,
// against simulated clouds on loopback. It drives them as a user would, as
// programs, and must not import the product.
//
//	sb := sandbox.New(t)
//	sb.Write("dev.yaml", config)
//	sb.Synth("dev.yaml")
//	stack := sb.Stack("dev-vmseries")
//	run := stack.Apply()
//	stack.AssertNoChanges()
//
// After that run.Journal has the API writes of the apply, and sb.Compute the VMs.
package sandbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
	"github.com/standpat/standpat/test/sandbox/oneflow"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
)

// An Owner is told what a sandbox runs and what goes wrong in it, and ends it. A *testing.T is one.
type Owner interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any) // must not return
	Cleanup(func())                    // run last to first
}

// A Sandbox is a working folder and three empty clouds. Whatever goes wrong in one of its methods is fatal to its owner.
type Sandbox struct {
	Dir     string // where commands run; relative names start here
	Journal *journal.Journal
	Compute *compute.Sim
	PANOS   *panos.Sim // runs on the VMs whose addresses it was told to listen on
	OneFlow *oneflow.Sim
	Neutron *neutron.Cloud
	Watch   *watch.Watch // an outage that it was not told to expect is fatal

	owner  Owner
	tools  *tools
	env    *environment
	bin    string // the folder that comes first on the PATH
	mirror string // of the providers that are this sandbox's own
}

type environment struct {
	mu   sync.Mutex
	vars []string // the last value of a name wins
}

// Open starts a sandbox that lasts until its owner cleans up. Tests call New instead.
func Open(owner Owner) *Sandbox {
	owner.Helper()
	sb := &Sandbox{Journal: new(journal.Journal), owner: owner, env: new(environment)}
	var err error
	sb.tools, err = findTools()
	sb.check(err)

	// The name is short because providers put sockets below it, and their paths have a limit.
	base, err := os.MkdirTemp("", "standpat")
	sb.check(err)
	owner.Cleanup(func() { _ = os.RemoveAll(base) })
	base, err = filepath.EvalSymlinks(base)
	sb.check(err)
	sb.Dir = filepath.Join(base, "work")
	sb.check(os.Mkdir(sb.Dir, 0o755))

	sb.Compute, sb.OneFlow = compute.New(sb.Journal), oneflow.New(sb.Journal)
	sb.PANOS = panos.New(sb.Journal)
	sb.Compute.Run(sb.PANOS)
	owner.Cleanup(sb.PANOS.Close)
	sb.Neutron, err = neutron.Open(sb.Journal, filepath.Join(sb.tools.dir, "neutron"))
	sb.check(err)
	sb.Watch = watch.New(sb.Journal)
	sb.Watch.Fleets(sb.Compute)
	sb.Watch.Paths(sb.Compute)
	sb.Watch.Services(sb.OneFlow)
	sb.Watch.Ports(sb.Neutron)
	owner.Cleanup(func() { sb.check(sb.Watch.Close()) })

	computeURL := sb.serve(sb.Compute)
	sb.Write(filepath.Join(base, "bin", "firewall-health"), healthScript(computeURL))
	sb.env.vars = slices.Concat(
		sb.isolate(base),
		sb.Compute.Env(computeURL),
		sb.OneFlow.Env(sb.serve(sb.OneFlow)),
		sb.Neutron.Env(sb.serve(sb.Neutron)),
	)
	// Closing a server waits for its calls, so the held ones are released first.
	owner.Cleanup(sb.Journal.ClearFaults)
	return sb
}

// healthScript returns the program firewall-health, a fleet's health command that probes the simulated VM.
func healthScript(computeURL string) string {
	socket := strings.NewReplacer("http://", "/dev/tcp/", ":", "/").Replace(computeURL)
	return fmt.Sprintf(`#!/usr/bin/env bash
exec 3<>%s
printf 'GET %s%%s HTTP/1.0\r\n\r\n' "$STANDPAT_INSTANCE" >&3
read -r _ status _ <&3
[ "$status" = 200 ] || { echo "$STANDPAT_INSTANCE does not answer"; exit 1; }
`, socket, compute.ProbePath)
}

// With returns the same sandbox reporting to another owner, such as a subtest.
func (sb *Sandbox) With(owner Owner) *Sandbox {
	c := *sb
	c.owner = owner
	return &c
}

// In returns the same clouds seen from another working folder, such as a second checkout or pipeline job.
func (sb *Sandbox) In(dir string) *Sandbox {
	sb.owner.Helper()
	c := *sb
	c.Dir = sb.Path(dir)
	sb.check(os.MkdirAll(c.Dir, 0o755))
	return &c
}

func (sb *Sandbox) serve(h http.Handler) (url string) {
	server := httptest.NewServer(h)
	sb.owner.Cleanup(server.Close)
	return server.URL
}

// isolate builds an environment from nothing, so that no credential or setting of the user's reaches it.
func (sb *Sandbox) isolate(base string) []string {
	sb.owner.Helper()
	home, tmp, bin := filepath.Join(base, "home"), filepath.Join(base, "tmp"), filepath.Join(base, "bin")
	sb.check(os.Mkdir(home, 0o755))
	sb.check(os.Mkdir(tmp, 0o755))
	sb.bin = bin
	for name, program := range sb.tools.programs {
		sb.Install(name, program)
	}

	cliConfig := filepath.Join(home, ".terraformrc")
	sb.mirror = filepath.Join(base, "providers")
	sb.ReleaseOpenNebula(openNebulaVersion)
	sb.Write(cliConfig, fmt.Sprintf(
		"provider_installation {\n  filesystem_mirror { path = %q }\n  filesystem_mirror { path = %q }\n}\n",
		filepath.Join(sb.tools.dir, "providers"), sb.mirror))

	// The Google provider calls its user-info host and the metadata server at each start.
	wall := sb.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "nothing leaves the sandbox", http.StatusForbidden)
	}))
	return append([]string{
		"HOME=" + home,
		"TMPDIR=" + tmp,
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TF_CLI_CONFIG_FILE=" + cliConfig,
		"HTTP_PROXY=" + wall, "HTTPS_PROXY=" + wall, "NO_PROXY=127.0.0.1",
		"http_proxy=" + wall, "https_proxy=" + wall, "no_proxy=127.0.0.1",
		"GCE_METADATA_HOST=" + strings.TrimPrefix(wall, "http://"),
		"CHECKPOINT_DISABLE=1", "DISABLE_VERSION_CHECK=1",
		// jsii would otherwise unpack its libraries into each new home.
		"JSII_RUNTIME_PACKAGE_CACHE_ROOT=" + filepath.Join(sb.tools.dir, "jsii-cache"),
		// Most of a short Terraform run is collecting the garbage of a provider's schema.
		"GOGC=400",
	}, sb.tools.goEnv...)
}

// Install puts a program on the PATH under a name.
func (sb *Sandbox) Install(name, program string) {
	sb.owner.Helper()
	sb.link(program, filepath.Join(sb.bin, name))
}

// Setenv sets a variable for every later command, such as TF_VAR_NAME for a secret.
func (sb *Sandbox) Setenv(name, value string) {
	sb.env.mu.Lock()
	defer sb.env.mu.Unlock()
	sb.env.vars = append(sb.env.vars, name+"="+value)
}

// Environ returns the environment that commands run in.
func (sb *Sandbox) Environ() []string {
	sb.env.mu.Lock()
	defer sb.env.mu.Unlock()
	return slices.Clone(sb.env.vars)
}

// Path returns the absolute form of a name.
func (sb *Sandbox) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(sb.Dir, name)
}

// Write creates or replaces a file, and its folders. Text that starts with #! is executable.
func (sb *Sandbox) Write(name, text string) {
	sb.owner.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	sb.check(os.MkdirAll(filepath.Dir(sb.Path(name)), 0o755))
	sb.check(os.WriteFile(sb.Path(name), []byte(text), mode))
}

// Read returns the text of a file.
func (sb *Sandbox) Read(name string) string {
	sb.owner.Helper()
	text, err := os.ReadFile(sb.Path(name))
	sb.check(err)
	return string(text)
}

// Edit takes pairs of old and new text and replaces each in turn. Old text must stand in the file exactly once.
func (sb *Sandbox) Edit(name string, oldNew ...string) {
	sb.owner.Helper()
	text := sb.Read(name)
	for pair := range slices.Chunk(oldNew, 2) {
		if n := strings.Count(text, pair[0]); n != 1 {
			sb.owner.Fatalf("%s has %q %d times, want once:\n%s", name, pair[0], n, text)
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	sb.Write(name, text)
}

func (sb *Sandbox) link(target, name string) {
	sb.owner.Helper()
	sb.check(os.MkdirAll(filepath.Dir(name), 0o755))
	sb.check(os.Symlink(target, name))
}

func (sb *Sandbox) check(err error) {
	sb.owner.Helper()
	if err != nil {
		sb.owner.Fatalf("sandbox: %v", err)
	}
}
