package neutron

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

//go:embed serve.py
var serveScript string

// startTimeout is generous, because the first start compiles all of Neutron's Python.
const startTimeout = 5 * time.Minute

// Setting is the environment variable that picks the Neutron behind Open. Unset, it is the simulator.
const Setting = "STANDPAT_TEST_NEUTRON"

// The values of Setting.
const (
	RealServer  = "real"    // real Neutron, with the model of its agent
	RealPackets = "packets" // the real agent too, which needs root
)

// Real Neutron takes about 15 s to start, so a process starts one and each Cloud is a project of it.
var shared struct {
	once   sync.Once
	server *process
	agent  *realAgent
	err    error
}

// Open returns a project that holds only its default firewall group, on the
// Neutron that Setting picks. scripts/install-neutron.sh unpacks the real one in dir.
func Open(j *journal.Journal, dir string) (*Cloud, error) {
	value := os.Getenv(Setting)
	if value == "" {
		return New(j), nil
	}
	if value != RealServer && value != RealPackets {
		return nil, fmt.Errorf("%s is %q; set it to %s or %s, or unset it for the simulator", Setting, value, RealServer, RealPackets)
	}
	shared.once.Do(func() {
		shared.server, shared.err = startPython(dir, "server.log", serveScript)
		if shared.err == nil && value == RealPackets {
			shared.agent, shared.err = startAgent(dir)
		}
	})
	if shared.err != nil {
		return nil, shared.err
	}
	c := newRealProject(j, &url.URL{Scheme: "http", Host: shared.server.greeting})
	c.realAgent = shared.agent
	return c, nil
}

// A process is a script on Neutron's Python, which ends when this program does.
type process struct {
	stdin    io.Writer // the script runs until this pipe closes, so it must not be garbage collected
	stdout   *bufio.Reader
	greeting string // the line that it wrote once it was ready
	log      string // the file that has its standard error
}

func startPython(dir, logName, script string) (*process, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	cmd, err := python(filepath.Join(dir, "root"), "-c", script)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, logName))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // Only the script writes to it.
	cmd.Stderr = log
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting Neutron: %w", err)
	}

	deadline := time.AfterFunc(startTimeout, func() { _ = cmd.Process.Kill() })
	defer deadline.Stop()
	p := &process{stdin: stdin, stdout: bufio.NewReader(stdout), log: log.Name()}
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("real Neutron did not start (%w); see %s", cmd.Wait(), p.log)
	}
	p.greeting = strings.TrimSpace(line)
	return p, nil
}

// python runs the unpacked Python through the unpacked loader, as it needs a newer C library than most hosts have.
func python(root string, args ...string) (*exec.Cmd, error) {
	loaders, _ := filepath.Glob(filepath.Join(root, "usr/lib/*-linux-gnu/ld-linux-*.so.?"))
	if len(loaders) == 0 {
		return nil, fmt.Errorf("real Neutron is not unpacked in %s; run: make test-neutron", root)
	}
	args = append([]string{"--library-path", filepath.Dir(loaders[0]), filepath.Join(root, "usr/bin/python3")}, args...)
	cmd := exec.CommandContext(context.Background(), loaders[0], args...)
	cmd.Env = []string{
		"PYTHONHOME=" + filepath.Join(root, "usr"),
		"PYTHONPATH=" + filepath.Join(root, "usr/lib/python3/dist-packages"),
		"PYTHONNOUSERSITE=1",
		"PATH=" + filepath.Join(root, "wrappers") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TMPDIR=" + os.TempDir(),
	}
	return cmd, nil
}

func newRealProject(j *journal.Journal, server *url.URL) *Cloud {
	p := &realProject{id: newProjectID()}
	p.Handler = &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(server)
			r.Out.Host = r.In.Host // Links in replies must lead back through the journal.
			// Neutron finishes a write whose client was killed, so its pushes must be awaited.
			r.Out = r.Out.WithContext(context.WithoutCancel(r.Out.Context()))
			r.Out.Header.Set("X-Project-Id", p.id)
		},
	}
	must(call(p, http.MethodPost, "/sandbox/project", object{}, nil))
	return newCloud(j, p.id, p)
}

// A realProject is a proxy to one project of a server. The /sandbox routes are those of serve.py.
type realProject struct {
	http.Handler
	id, network string
}

func (p *realProject) createPort(routerID, name string) string {
	if p.network == "" {
		p.network = p.create("network", object{})
	}
	return p.create("port", object{"network_id": p.network, "name": name, "device_id": routerID, "device_owner": routerInterface})
}

func (p *realProject) setDistributed() {
	must(call(p, http.MethodPost, "/sandbox/distributed", object{}, nil))
}

func (p *realProject) create(resource string, fields object) (id string) {
	var created map[string]object
	must(call(p, http.MethodPost, "/v2.0/"+resource+"s", object{resource: fields}, &created))
	return created[resource].text("id")
}

func (p *realProject) setQuota(q Quota) {
	limits := object{ruleKind.singular: q.Rules, policyKind.singular: q.Policies, groupKind.singular: q.Groups, "force": true}
	must(call(p, http.MethodPut, "/v2.0/quotas/"+p.id, object{"quota": limits}, nil))
}

func (p *realProject) takePushes() (sent []message) {
	var raws []json.RawMessage
	must(call(p, http.MethodPost, "/sandbox/pushes", object{}, &raws))
	for _, raw := range raws {
		m := message{raw: raw}
		must(json.Unmarshal(raw, &m))
		sent = append(sent, m)
	}
	return sent
}

func (p *realProject) setStatus(groupID, status string) {
	must(call(p, http.MethodPost, "/sandbox/status", object{"group": groupID, "status": status}, nil))
}
