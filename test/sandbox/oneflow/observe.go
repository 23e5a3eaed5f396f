package oneflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/test/sandbox/journal"
)

const (
	eventRunning  = "service running"
	eventFailed   = "service failed"
	eventStopping = "service stopping"
	eventGone     = "service gone"
)

// Selections from the journal, for assertions and for faults.
var (
	TemplateUpdates = journal.Match{Service: Name, Path: `^/service_template/\d+/action/update$`}
	Instantiates    = journal.Match{Service: Name, Path: `/action/instantiate$`}
	Scales          = journal.Match{Service: Name, Path: `/scale$`}
	// ServiceWrites is every call that touches an existing service.
	ServiceWrites = journal.Match{Service: Name, Path: `^/service/`}
	// Swallowed is the event of a template action that failed and answered 204.
	Swallowed = journal.Match{Service: Name, Method: journal.Event, Path: "error swallowed"}
)

// ServiceRunning selects the event of a service's deployment succeeding.
func ServiceRunning(id int) journal.Match { return serviceEvent(eventRunning, id) }

// ServiceStopping selects the event of a service's deletion starting, which is when it stops serving.
func ServiceStopping(id int) journal.Match { return serviceEvent(eventStopping, id) }

// ServiceGone selects the event of a service's deletion ending.
func ServiceGone(id int) journal.Match { return serviceEvent(eventGone, id) }

func serviceEvent(what string, id int) journal.Match {
	return journal.Match{Service: Name, Method: journal.Event, Path: what, Body: fmt.Sprintf("id=%d ", id)}
}

// A Document is a snapshot of a template, or of what a service has in common with one.
// The users are oneadmin (0), serveradmin (1), alice (2) and bob (3). The groups
// are oneadmin (0), users (1), ops (100) and web (101).
type Document struct {
	ID           int
	Name         string
	Owner, Group string
	Permissions  string
	Body         map[string]any // as encoding/json decodes it
	Roles        []Role         // from Body, in either dialect
}

// Role returns the role with that name, or the zero Role.
func (d Document) Role(name string) Role {
	if i := slices.IndexFunc(d.Roles, func(r Role) bool { return r.Name == name }); i >= 0 {
		return d.Roles[i]
	}
	return Role{}
}

// VMs returns the IDs of all roles' VMs.
func (d Document) VMs() (ids []int) {
	for _, r := range d.Roles {
		ids = append(ids, r.VMs...)
	}
	return ids
}

// A Role is a role of a template or a service.
type Role struct {
	Name        string
	VMTemplate  int
	Cardinality int
	VMs         []int // oldest first
}

// A Service is a snapshot of a service.
type Service struct {
	Document
	State    State
	Inputs   map[string]any    // the service-wide values, in either dialect
	Networks map[string]string // each network's ID
}

// Templates returns every service template, oldest first.
func (s *Sim) Templates() (templates []Document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.all(templateType) {
		templates = append(templates, s.snapshot(d))
	}
	return templates
}

// Template returns the newest template with that name. If there is none, its ID is -1.
func (s *Sim) Template(name string) Document {
	for _, t := range slices.Backward(s.Templates()) {
		if t.Name == name {
			return t
		}
	}
	return Document{ID: -1}
}

// Services returns every service, oldest first, with the failed and the orphaned.
func (s *Sim) Services() (services []Service) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.all(serviceType) {
		service := Service{Document: s.snapshot(d), State: d.state(), Networks: map[string]string{}}
		service.Inputs = as[object](service.Body[s.dialect().inputValues])
		for _, entry := range objects(d.body["networks_values"]) {
			for name, value := range entry {
				service.Networks[name] = fmt.Sprint(as[object](value)["id"])
			}
		}
		services = append(services, service)
	}
	return services
}

// Service returns the newest service with that name. If there is none, its ID is -1.
func (s *Sim) Service(name string) Service {
	for _, service := range slices.Backward(s.Services()) {
		if service.Name == name {
			return service
		}
	}
	return Service{Document: Document{ID: -1}}
}

func (s *Sim) snapshot(d *document) Document {
	doc := Document{
		ID: d.id, Name: d.name, Owner: users[d.uid], Group: groups[d.gid],
		Permissions: fmt.Sprintf("%d%d%d", d.permissions[0], d.permissions[1], d.permissions[2]),
	}
	encoded, _ := json.Marshal(d.body) // It came from JSON, so it goes there and back.
	_ = json.Unmarshal(encoded, &doc.Body)
	for _, role := range d.roles() {
		r := Role{Name: as[string](role["name"]), VMTemplate: as[int](role[s.dialect().vmTemplate]), Cardinality: as[int](role["cardinality"])}
		for _, node := range objects(role["nodes"]) {
			r.VMs = append(r.VMs, as[int](node["deploy_id"]))
		}
		doc.Roles = append(doc.Roles, r)
	}
	return doc
}

// The methods below act as an operator or a policy would. They finish at once,
// are not journalled as writes and meet no fault.

// Scale sets the number of VMs in a role of a running service.
func (s *Sim) Scale(service int, role string, cardinality int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(serviceType, service)
	if err != nil {
		return err
	}
	r, err := s.scalable(d, role, cardinality, true)
	if err == nil && !s.resize(d, r, cardinality) {
		return fmt.Errorf("the VM template of role %s is missing", role)
	}
	return err
}

// SetState puts a service in a state, such as Warning for a VM that was powered off.
func (s *Sim) SetState(service int, state State) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(serviceType, service)
	if err == nil {
		s.enter(d, state, nil)
	}
	return err
}

// FinishDeploying lets a service that met DeploymentHangs come up after all.
func (s *Sim) FinishDeploying(service int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(serviceType, service)
	if err == nil {
		s.deploy(d, NoFault)
	}
	return err
}

// LoseVMInfo leaves a service as a failed scale-up can: its first role has a node whose vm_info is null.
func (s *Sim) LoseVMInfo(service int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(serviceType, service)
	if err != nil {
		return err
	}
	role := d.roles()[0]
	role["nodes"], role["state"] = append(as[[]any](role["nodes"]), object{"deploy_id": s.nextVM, "vm_info": nil}), FailedScaling
	s.nextVM++
	s.enter(d, FailedScaling, nil)
	return nil
}

// Recover is oneflow recover after a failed scale: it starts the VMs that are missing. A node with no vm_info stays.
func (s *Sim) Recover(service int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(serviceType, service)
	if err != nil {
		return err
	}
	if d.state() != FailedScaling {
		return fmt.Errorf("a service cannot be recovered in state %d", d.state())
	}
	for _, role := range d.roles() {
		if !s.resize(d, role, max(as[int](role["cardinality"]), len(as[[]any](role["nodes"])))) {
			return fmt.Errorf("the VM template of role %s is missing", role["name"])
		}
		role["state"] = Running
	}
	s.enter(d, Running, nil)
	return nil
}

// TerminateVM is onevm terminate. OneFlow notices it only in a running service, and lowers the role's cardinality.
func (s *Sim) TerminateVM(vm int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.all(serviceType) {
		for _, role := range d.roles() {
			if d.state() == Running {
				nodes := slices.DeleteFunc(as[[]any](role["nodes"]), func(node any) bool { return as[object](node)["deploy_id"] == vm })
				role["nodes"], role["cardinality"] = nodes, len(nodes)
			}
		}
	}
}

// UpdateTemplate replaces a template's body with a bare JSON one.
func (s *Sim) UpdateTemplate(template int, body string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(templateType, template)
	if err != nil {
		return err
	}
	var parsed object
	if err := decode(strings.NewReader(body), &parsed); err != nil {
		return err
	}
	return s.updateTemplate(d, parsed, false)
}

// DropTemplateKey takes a key out of a template's body behind OneFlow's back, so that no default fills it in.
func (s *Sim) DropTemplateKey(template int, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.find(templateType, template)
	if err == nil {
		delete(d.body, key)
	}
	return err
}

// Delete removes a service or a template. They share one sequence of IDs.
func (s *Sim) Delete(id int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch d, ok := s.documents[id]; {
	case !ok:
		return fmt.Errorf("there is no template or service %d", id)
	case d.kind == serviceType:
		s.remove(d)
	default:
		delete(s.documents, id)
	}
	return nil
}
