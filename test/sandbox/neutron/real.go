package neutron

import (
	"bufio"
	"context"
	_ "embed"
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

// Setting is the environment variable that picks the Neutron behind Open: "real", or unset for the simulator.
const Setting = "STANDPAT_TEST_NEUTRON"

// Real Neutron takes about 15 s to start, so a process starts one and each Cloud is a project of it.
var shared struct {
	once   sync.Once
	server *server
	err    error
}

// Open returns a project that holds only its default firewall group, on the
// Neutron that Setting picks. scripts/install-neutron.sh unpacks the real one in dir.
func Open(j *journal.Journal, dir string) (*Cloud, error) {
	switch value := os.Getenv(Setting); value {
	case "":
		return New(j), nil
	case "real":
		shared.once.Do(func() { shared.server, shared.err = startServer(dir) })
		if shared.err != nil {
			return nil, shared.err
		}
		return shared.server.newProject(j), nil
	default:
		return nil, fmt.Errorf("%s is %q; set it to real, or unset it for the simulator", Setting, value)
	}
}

// A server is a real Neutron process, which ends when this one does.
type server struct {
	url *url.URL
	// The server runs until this pipe closes, so it must not be garbage collected.
	lifeline io.Closer
}

func startServer(dir string) (*server, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	cmd, err := python(filepath.Join(dir, "root"), "-c", serveScript)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "server.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // Only the server writes to it.
	cmd.Stderr = log
	lifeline, err := cmd.StdinPipe()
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
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("real Neutron did not start (%w); see %s", cmd.Wait(), log.Name())
	}
	return &server{url: &url.URL{Scheme: "http", Host: strings.TrimSpace(address)}, lifeline: lifeline}, nil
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
		"PATH=" + os.Getenv("PATH"),
		"TMPDIR=" + os.TempDir(),
	}
	return cmd, nil
}

func (s *server) newProject(j *journal.Journal) *Cloud {
	p := &realProject{id: newProjectID()}
	p.Handler = &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(s.url)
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

func (p *realProject) createPort() string {
	if p.network == "" {
		p.network = p.create("network", object{})
	}
	return p.create("port", object{"network_id": p.network, "device_owner": "network:router_interface"})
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
	must(call(p, http.MethodPost, "/sandbox/pushes", object{}, &sent))
	return sent
}

func (p *realProject) setStatus(groupID, status string) {
	must(call(p, http.MethodPost, "/sandbox/status", object{"group": groupID, "status": status}, nil))
}
