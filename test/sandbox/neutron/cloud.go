// Package neutron gives a test one OpenStack project with FWaaS v2, on a
// simulator or on real Neutron. Both sit behind the same Cloud, which adds the
// token endpoint, the journal, and routers with their firewall agent, so a scenario
// cannot tell them apart. It knows nothing of standpat.
package neutron

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// Service is the name under which a Cloud writes to the journal.
const Service = "neutron"

const (
	tokensPath = "/v3/auth/tokens"
	fwaasPath  = "/v2.0/fwaas/"
	region     = "RegionOne"
)

// A backend is the Neutron behind a Cloud, which calls it one method at a time.
type backend interface {
	http.Handler
	createPort(routerID, name string) (id string)
	setDistributed()
	setQuota(Quota)
	// takePushes returns what was sent to the agent since the last call.
	takePushes() []message
	// setStatus is the agent's answer to a push.
	setStatus(groupID, status string)
}

// A Cloud serves one project's Keystone tokens and Neutron API, and is safe for
// concurrent use. Its methods without an error result panic if real Neutron dies.
type Cloud struct {
	project string
	journal *journal.Journal
	api     http.Handler

	firstRouter func() *Router
	realAgent   *realAgent // nil if only its model runs

	mu           sync.Mutex
	backend      backend
	agentDelay   time.Duration
	unanswered   map[*message]*time.Timer
	pushes       []Push
	agentFailing bool
	routers      []*Router
	watchers     []func(map[string]Filter)
}

// New returns a simulated project that holds only its default firewall group.
func New(j *journal.Journal) *Cloud {
	project := newProjectID()
	return newCloud(j, project, newSimulator(project))
}

func newCloud(j *journal.Journal, project string, b backend) *Cloud {
	c := &Cloud{project: project, journal: j, backend: b, unanswered: map[*message]*time.Timer{}}
	c.firstRouter = sync.OnceValue(c.CreateRouter)
	mux := http.NewServeMux()
	mux.HandleFunc(tokensPath, c.serveToken)
	mux.HandleFunc("/", c.serveNeutron)
	c.api = j.Handler(Service, mux, func(e *journal.Entry) { e.Read = e.Read || e.Path == tokensPath })
	return c
}

// Env returns the variables that point the OpenStack provider at c, served at url.
func (*Cloud) Env(url string) []string {
	return []string{
		"OS_AUTH_URL=" + url + "/v3",
		"OS_REGION_NAME=" + region,
		"OS_PROJECT_NAME=sandbox",
		"OS_DOMAIN_NAME=Default",
		"OS_USERNAME=sandbox",
		"OS_PASSWORD=sandbox",
	}
}

func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.api.ServeHTTP(w, r) }

func (c *Cloud) serveNeutron(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.backend.ServeHTTP(w, r)
	if r.Method != http.MethodGet {
		for _, m := range c.backend.takePushes() {
			c.receive(&m)
		}
	}
}

// serveToken accepts any credentials.
func (c *Cloud) serveToken(w http.ResponseWriter, r *http.Request) {
	status := http.StatusOK
	if r.Method == http.MethodPost {
		status = http.StatusCreated
	}
	domain := object{"id": "default", "name": "Default"}
	service := func(kind, name, path string) object {
		endpoint := object{"interface": "public", "region": region, "region_id": region, "url": "http://" + r.Host + path}
		return object{"type": kind, "name": name, "endpoints": []object{endpoint}}
	}
	w.Header().Set("X-Subject-Token", "sandbox-token")
	reply(w, status, object{"token": object{
		"expires_at": time.Now().Add(24 * time.Hour).UTC(),
		"user":       object{"id": "sandbox", "name": "sandbox", "domain": domain},
		"project":    object{"id": c.project, "name": "sandbox", "domain": domain},
		"catalog":    []object{service("identity", "keystone", "/v3"), service("network", "neutron", "/")},
	}})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if status != http.StatusNoContent {
		_ = json.NewEncoder(w).Encode(body) // The journal buffers every response, so this cannot fail.
	}
}
