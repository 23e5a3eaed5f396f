// Package oneflow simulates the OneFlow REST API of OpenNebula 6.10 and 7.x, and
// the XML-RPC calls that the Terraform provider makes beside it. It keeps the
// server's faults, such as answering 204 to an update that failed, because those
// are what scenarios must survive. It knows nothing of standpat.
//
// Routes that neither the provider nor a scenario uses are absent, and no
// elasticity or scheduled policy ever fires.
package oneflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// Name is the name under which a Sim writes to the journal. An action is
// journalled with its name after the path: POST /service_template/0/action/update.
const Name = "oneflow"

// The versions of OpenNebula that the simulator follows.
const (
	V6 = "6.10.4"
	V7 = "7.0.1"
)

// MissingVMTemplate is the ID of a VM template that does not exist. Any other
// does, until it is passed to [Sim.RemoveVMTemplate].
const MissingVMTemplate = 999

const (
	username = "oneadmin"
	password = "sandbox-password"
)

// A Sim is an OpenNebula cloud, and is safe for concurrent use.
type Sim struct {
	journal *journal.Journal
	api     http.Handler

	mu          sync.Mutex
	version     string
	stepTime    time.Duration
	fault       Fault
	noVMs       map[int]bool // the VM templates that do not exist
	documents   map[int]*document
	nextID      int
	nextVM      int
	nextNetwork int
}

// New returns an empty cloud that runs V7.
func New(j *journal.Journal) *Sim {
	s := &Sim{
		journal:     j,
		version:     V7,
		stepTime:    100 * time.Millisecond,
		noVMs:       map[int]bool{MissingVMTemplate: true},
		documents:   map[int]*document{},
		nextNetwork: 1000, // clear of the IDs that tests give to existing networks
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+rpcPath, s.serveRPC)
	for route, serve := range map[string]endpoint{
		"GET /service_template":              s.pool(templateType),
		"POST /service_template":             s.postTemplate,
		"GET /service_template/{id}":         s.on(templateType, getDocument),
		"PUT /service_template/{id}":         s.on(templateType, s.putTemplate),
		"DELETE /service_template/{id}":      s.on(templateType, s.deleteTemplate),
		"POST /service_template/{id}/action": s.templateAction,
		"GET /service":                       s.pool(serviceType),
		"GET /service/{id}":                  s.on(serviceType, getDocument),
		"DELETE /service/{id}":               s.on(serviceType, s.deleteService),
		"POST /service/{id}/action":          s.on(serviceType, s.serviceAction),
		"POST /service/{id}/scale":           s.on(serviceType, s.postScale),
	} {
		mux.Handle(route, s.rest(serve))
	}
	s.api = j.Handler(Name, mux, describe)
	return s
}

// Env returns the variables that point the OpenNebula provider at s, served at url.
func (*Sim) Env(url string) []string {
	return []string{
		"OPENNEBULA_ENDPOINT=" + url + rpcPath,
		"OPENNEBULA_FLOW_ENDPOINT=" + url,
		"OPENNEBULA_USERNAME=" + username,
		"OPENNEBULA_PASSWORD=" + password,
	}
}

func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.api.ServeHTTP(w, r) }

// SetVersion picks the dialect and the way to merge: V6, V7 or another release of either line.
func (s *Sim) SetVersion(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = version
}

// SetStepTime sets how long a service stays in each passing state, 100 ms by
// default. A deployment takes three steps, and scaling and deletion two each.
func (s *Sim) SetStepTime(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stepTime = d
}

// RemoveVMTemplate makes later deployments of a VM template fail.
func (s *Sim) RemoveVMTemplate(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noVMs[id] = true
}

// RestoreVMTemplate undoes [Sim.RemoveVMTemplate].
func (s *Sim) RestoreVMTemplate(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.noVMs, id)
}

// A Fault is one way in which OneFlow can let a sound request down.
type Fault int

// The faults.
const (
	NoFault            Fault = iota
	UpdateIgnored            // a template update answers 204 and changes nothing
	UpdateRefused            // a template update answers 400
	InstantiateRefused       // an instantiate answers 400
	DeploymentFails          // a new service ends in FailedDeploying
	DeploymentHangs          // a new service stays in Deploying
)

// SetFault makes every later request meet f, in place of the fault before.
func (s *Sim) SetFault(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
}

func (s *Sim) dialect() dialect {
	if strings.HasPrefix(s.version, "6.") {
		return dialect6
	}
	return dialect7
}

func describe(e *journal.Entry) {
	if e.Path == rpcPath {
		e.Read = true
	}
	var r actionRequest
	if strings.HasSuffix(e.Path, "/action") && json.Unmarshal([]byte(e.Body), &r) == nil {
		e.Path += "/" + r.Action.Perform
	}
}

// An endpoint answers a request with a status and a body, or with an error.
type endpoint func(*http.Request) (status int, body any, err error)

func (s *Sim) rest(serve endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if user, secret, _ := r.BasicAuth(); user != username || secret != password {
			http.Error(w, "A username and password must be provided", http.StatusUnauthorized)
			return
		}
		status, body, err := serve(r)
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.Header().Set("Content-Type", "text/html;charset=utf-8") // as OneFlow labels its JSON
		w.WriteHeader(status)
		if body != nil {
			_ = json.NewEncoder(w).Encode(body) // The journal buffers every response, so this cannot fail.
		}
	})
}

// A refusal is an error with a status of its own. Any other error is a 500.
type refusal struct {
	status int
	error
}

func invalid(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Errorf(format, args...)}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	return http.StatusInternalServerError
}
