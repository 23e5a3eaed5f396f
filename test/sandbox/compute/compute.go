// Package compute simulates the part of the Compute Engine API that the Google
// provider calls for firewalls and their load balancers. Its refusals follow
// Google's documentation; they were not recorded from a live project.
//
// Every project exists. So does every network, subnetwork, resource policy and
// service account, unless its name starts with [Missing]. A subnetwork that nobody
// created is dual stack and is in the network of its own name. Its range is
// 10.0.0.0/8, or for untrust, mgmt and trust 10.10.0.0/24, 10.10.1.0/24 and
// 10.10.2.0/24, and its secondary range pods is 10.20.0.0/16. Images and reserved
// public addresses exist only once they are added. In a project that
// [Sim.EmptyProject] names, that goes for everything.
//
// Every operation is done by the time it is answered, but that of a route or a
// peering keeps its network busy until it has been asked about.
//
// It also serves what a firewall needs of IAM and Cloud Storage.
package compute

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// Service is the simulator's name in the journal, where paths start with /compute/v1/projects/.
const Service = "compute"

// Missing starts the name of a resource that does not exist unless it is created.
const Missing = "no-such"

func missing(link string) bool { return strings.HasPrefix(path.Base(link), Missing) }

const (
	apiRoot  = "/compute/v1/"
	linkRoot = "https://www.googleapis.com" + apiRoot
)

// A Sim is an http.Handler, and safe for concurrent use.
type Sim struct {
	http.Handler
	journal *journal.Journal

	mu sync.Mutex
	// The maps are keyed by self link.
	instances map[string]*instance
	disks     map[string]*disk
	addresses map[string]*address
	groups    map[string]*group
	documents map[string]document
	allocated map[netip.Addr]bool // every address ever handed out
	serial    int

	emptyProjects map[string]bool
	busy          map[string]busyNetwork // by the link of an operation
	accounts      map[string]document    // by email address
	policies      map[string]*iamPolicy  // by project
	buckets       map[string]*bucket     // by name

	software     Software
	bootProbes   int
	bootsHeld    bool
	brokenImages map[string]bool // by name
	stockouts    map[string]bool // by machine type
}

// New returns a simulator that holds OldImage, NewImage and NewestImage.
func New(j *journal.Journal) *Sim {
	s := &Sim{
		journal:   j,
		instances: map[string]*instance{},
		disks:     map[string]*disk{},
		addresses: map[string]*address{},
		groups:    map[string]*group{},
		documents: map[string]document{},
		allocated: map[netip.Addr]bool{},

		emptyProjects: map[string]bool{},
		busy:          map[string]busyNetwork{},
		accounts:      map[string]document{},
		policies:      map[string]*iamPolicy{},
		buckets:       map[string]*bucket{},

		bootProbes:   1,
		brokenImages: map[string]bool{},
		stockouts:    map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc(ProbePath, s.serveProbe)
	mux.Handle("/", j.Handler(Service, http.HandlerFunc(s.serve), func(e *journal.Entry) {
		e.Read = e.Read || strings.HasSuffix(e.Path, "/listInstances") || strings.HasSuffix(e.Path, "/getHealth") || strings.HasSuffix(e.Path, ":getIamPolicy")
	}))
	s.Handler = mux
	for _, name := range []string{OldImage, NewImage, NewestImage} {
		s.AddImage(VendorProject, name, "")
	}
	return s
}

// Journal returns the one that the simulator writes to.
func (s *Sim) Journal() *journal.Journal { return s.journal }

// Env returns the variables that point the Google provider at the simulator.
func (s *Sim) Env(baseURL string) []string {
	return []string{
		"GOOGLE_COMPUTE_CUSTOM_ENDPOINT=" + baseURL + apiRoot,
		"GOOGLE_IAM_CUSTOM_ENDPOINT=" + baseURL + iamRoot,
		"GOOGLE_IAM_BETA_CUSTOM_ENDPOINT=" + baseURL + iamRoot,
		"GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT=" + baseURL + projectsRoot,
		"GOOGLE_STORAGE_CUSTOM_ENDPOINT=" + baseURL + storageRoot,
		"GOOGLE_OAUTH_ACCESS_TOKEN=sandbox",
	}
}

// A request is a call on projects/P/SCOPE/COLLECTION[/NAME[/VERB]].
type request struct {
	method     string
	scope      string // the link of the zone or region, or of projects/P/global
	collection string
	name, verb string
	query      url.Values
	body       []byte
}

var route = regexp.MustCompile(`^` + apiRoot + `(projects/[^/]+/(?:global|regions/[^/]+|zones/[^/]+))(?:/([^/]+)(?:/([^/]+)(?:/([^/]+))?)?)?$`)

var projectRoute = regexp.MustCompile(`^` + apiRoot + `projects/([^/]+)$`)

var zoneList = regexp.MustCompile(`^` + apiRoot + `(projects/[^/]+)/zones$`)

func (r *request) link() string { return r.linkTo(r.name) }

func (r *request) linkTo(name string) string { return r.scope + "/" + r.collection + "/" + name }

func (r *request) creates() bool { return r.method == http.MethodPost && r.name == "" }

func (r *request) lists() bool { return r.method == http.MethodGet && r.name == "" }

// action is the verb in the URL, or else the HTTP method.
func (r *request) action() string {
	if r.verb != "" {
		return r.verb
	}
	return r.method
}

func (r *request) decode(into any) error {
	if err := json.Unmarshal(r.body, into); err != nil {
		return invalid("Invalid JSON payload received: %v", err)
	}
	return nil
}

func (s *Sim) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	result, err := s.answer(r)
	if err != nil {
		refusal := &apiError{http.StatusBadRequest, "invalid", err.Error()}
		errors.As(err, &refusal)
		w.WriteHeader(refusal.status)
		result = document{"error": document{
			"code": refusal.status, "message": refusal.message,
			"errors": []document{{"domain": "global", "reason": refusal.reason, "message": refusal.message}},
		}}
	}
	_ = json.NewEncoder(w).Encode(result) // The journal's buffer cannot fail.
}

func (s *Sim) answer(hr *http.Request) (any, error) {
	switch path := hr.URL.Path; {
	case strings.HasPrefix(path, iamRoot):
		return s.serveAccounts(hr)
	case strings.HasPrefix(path, projectsRoot):
		return s.serveProjectPolicy(hr)
	case strings.HasPrefix(strings.TrimPrefix(path, "/upload"), storageRoot):
		return s.serveStorage(hr)
	}
	if parts := projectRoute.FindStringSubmatch(hr.URL.Path); parts != nil {
		return document{"name": parts[1], "defaultServiceAccount": defaultAccount}, nil
	}
	if parts := zoneList.FindStringSubmatch(hr.URL.Path); parts != nil {
		return list(zones(linkRoot+parts[1]), hr.URL.Query().Get("filter"))
	}
	parts := route.FindStringSubmatch(hr.URL.Path)
	if parts == nil {
		return nil, invalid("The simulator has no %s", hr.URL.Path)
	}
	body, err := io.ReadAll(hr.Body)
	if err != nil {
		return nil, err
	}
	r := &request{hr.Method, linkRoot + parts[1], parts[2], parts[3], parts[4], hr.URL.Query(), body}
	if zone := segment(r.scope, "zones"); zone != "" && !zoneExists(r.scope) {
		return nil, invalid("Invalid value for field 'zone': '%s'. Unknown zone.", zone)
	}

	// A handler returns no result for a write, whose answer is an operation.
	var result any
	switch r.collection {
	case "":
		result = serveScope(r.scope)
	case "machineTypes":
		result, err = serveMachineType(r)
	case "instances":
		result, err = s.serveInstance(r)
	case "disks":
		result, err = s.serveDisk(r)
	case "addresses":
		result, err = s.serveAddress(r)
	case "instanceGroups":
		result, err = s.serveGroup(r)
	case "operations":
		delete(s.busy, r.link())
		result = document{"kind": "compute#operation", "name": r.name, "status": "DONE", "selfLink": r.link()}
	case "networks", "routes":
		result, err = s.serveRouting(r)
	default:
		result, err = s.serveDocument(r)
	}
	if failure, failed := errors.AsType[*operationError](err); failed || result == nil && err == nil {
		return s.operation(r, failure), nil
	}
	return result, err
}

// operation is the answer to a write that was accepted, and then succeeded unless there is a failure.
func (s *Sim) operation(r *request, failure *operationError) document {
	name := "operation-" + s.nextID()
	op := document{"kind": "compute#operation", "name": name, "status": "DONE", "selfLink": r.scope + "/operations/" + name}
	if failure != nil {
		op["error"] = document{"errors": []document{{"code": failure.code, "message": failure.message}}}
	}
	return op
}

// timestamp returns the present as Google writes it, which is in Pacific time.
func timestamp() string {
	return time.Now().In(time.FixedZone("", -8*60*60)).Format("2006-01-02T15:04:05.000-07:00")
}

// identity is what every resource has.
type identity struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	SelfLink    string `json:"selfLink"`
	Created     string `json:"creationTimestamp"`
	Description string `json:"description,omitempty"`
}

var validName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

// identify completes the identity of a resource that is to join a collection.
func identify[T any](s *Sim, r *request, id *identity, collection map[string]T) error {
	if !validName.MatchString(id.Name) {
		return invalid("Invalid value for field 'resource.name': '%s'. Must be a match of regex '%s'", id.Name, validName)
	}
	id.ID, id.SelfLink, id.Created = s.nextID(), r.linkTo(id.Name), timestamp()
	if _, exists := collection[id.SelfLink]; exists {
		return &apiError{http.StatusConflict, "alreadyExists", fmt.Sprintf("The resource '%s' already exists", relative(id.SelfLink))}
	}
	return nil
}

// nextID also serves as a fingerprint, as no two are alike.
func (s *Sim) nextID() string {
	s.serial++
	return strconv.Itoa(1_000_000 + s.serial)
}

// selfLink turns a reference, which may be relative or name another host, into the form that the API returns.
func selfLink(ref string) string {
	if i := strings.Index(ref, "projects/"); i >= 0 {
		return linkRoot + ref[i:]
	}
	return ref
}

func relative(link string) string { return strings.TrimPrefix(link, linkRoot) }

// segment returns what follows key in a link: the P of projects/P.
func segment(link, key string) string {
	_, rest, _ := strings.Cut(link, "/"+key+"/")
	value, _, _ := strings.Cut(rest, "/")
	return value
}

func projectLink(link string) string { return linkRoot + "projects/" + segment(link, "projects") }

// regionOf returns the link of the region that a zonal or regional link lies in.
func regionOf(link string) string {
	region := segment(link, "regions")
	if zone := segment(link, "zones"); zone != "" {
		region = zone[:max(0, strings.LastIndex(zone, "-"))]
	}
	return projectLink(link) + "/regions/" + region
}

type apiError struct {
	status          int
	reason, message string
}

func (e *apiError) Error() string { return e.message }

// An operationError is a failure that comes after Google has answered a write with 200.
type operationError struct{ code, message string }

func (e *operationError) Error() string { return e.message }

func invalid(format string, args ...any) error {
	return &apiError{http.StatusBadRequest, "invalid", fmt.Sprintf(format, args...)}
}

func notFound(link string) error {
	return &apiError{http.StatusNotFound, "notFound", fmt.Sprintf("The resource '%s' was not found", relative(link))}
}

func inUse(link, user string) error {
	return &apiError{http.StatusBadRequest, "resourceInUseByAnotherResource",
		fmt.Sprintf("The resource '%s' is already being used by '%s'", relative(link), relative(user))}
}

func unsupported(r *request) error {
	return invalid("The simulator has no %s for %s", r.action(), r.collection)
}
