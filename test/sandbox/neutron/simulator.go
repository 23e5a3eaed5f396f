package neutron

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// The names of what Neutron makes for every project.
const (
	defaultGroup   = "default"
	defaultIngress = "default ingress"
	defaultEgress  = "default egress"
)

// A simulator is one project's FWaaS API in memory.
type simulator struct {
	*http.ServeMux
	project string
	quota   Quota
	objects map[*kind]map[string]object
	outbox  []message

	newGroupStatus string
}

func newSimulator(project string) *simulator {
	s := &simulator{
		ServeMux: http.NewServeMux(),
		project:  project,
		quota:    Quota{}.withDefaults(),
		objects:  map[*kind]map[string]object{ruleKind: {}, policyKind: {}, groupKind: {}, portKind: {}},

		newGroupStatus: PendingCreate,
	}
	s.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"versions": []object{{"id": "v2.0", "status": "CURRENT"}}})
	})
	s.HandleFunc("GET /v2.0/ports", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, s.list(portKind, r))
	})
	s.route(ruleKind, s.writeRule, s.checkRuleUnused)
	s.route(policyKind, s.writePolicy, s.checkPolicyUnused)
	s.route(groupKind, s.writeGroup, checkGroupUnused)
	s.handle("PUT firewall_policies/{id}/insert_rule", http.StatusOK, s.editRules(insertRule))
	s.handle("PUT firewall_policies/{id}/remove_rule", http.StatusOK, s.editRules(removeRule))

	s.store(groupKind, s.newObject(groupKind, object{
		"name": defaultGroup, "status": Inactive,
		ingressPolicy: s.addDefaultPolicy(defaultIngress, "deny"),
		egressPolicy:  s.addDefaultPolicy(defaultEgress, "allow"),
	}))
	return s
}

func (s *simulator) addDefaultPolicy(name, action string) (id string) {
	var rules []string
	for _, version := range []int{4, 6} {
		rule := object{"name": fmt.Sprintf("%s ipv%d", name, version), "action": action, "ip_version": version}
		rules = append(rules, s.store(ruleKind, s.newObject(ruleKind, rule)))
	}
	return s.store(policyKind, s.newObject(policyKind, object{"name": name, "firewall_rules": rules}))
}

// A writer checks and stores an object with changes applied to it. For a create, old is nil.
type writer func(old, next, changes object) error

func (s *simulator) route(k *kind, write writer, checkUnused func(object) error) {
	s.handle("GET "+k.plural, http.StatusOK, func(r *http.Request) (any, error) { return s.list(k, r), nil })
	s.handle("GET "+k.plural+"/{id}", http.StatusOK, func(r *http.Request) (any, error) {
		o, err := s.find(k, r.PathValue("id"))
		if k == ruleKind && err == nil {
			o = with(o, object{"firewall_policy_id": idsOf(s.policiesWith(o))})
		}
		return object{k.singular: o}, err
	})
	s.handle("POST "+k.plural, http.StatusCreated, func(r *http.Request) (any, error) {
		fields, err := decode(r, k)
		if err != nil {
			return nil, err
		}
		if err := s.checkQuota(k); err != nil {
			return nil, err
		}
		o := s.newObject(k, fields)
		return object{k.singular: o}, write(nil, o, fields)
	})
	s.handle("PUT "+k.plural+"/{id}", http.StatusOK, func(r *http.Request) (any, error) {
		changes, err := decode(r, k)
		if err != nil {
			return nil, err
		}
		old, err := s.find(k, r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		next := with(old, changes)
		return object{k.singular: next}, write(old, next, changes)
	})
	s.handle("DELETE "+k.plural+"/{id}", http.StatusNoContent, func(r *http.Request) (any, error) {
		o, err := s.find(k, r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		if err := checkUnused(o); err != nil {
			return nil, err
		}
		delete(s.objects[k], o.text("id"))
		return nil, nil
	})
}

// list returns the objects that pass the request's filters.
func (s *simulator) list(k *kind, r *http.Request) object {
	return object{k.plural: s.where(k, func(o object) bool {
		for key, wanted := range r.URL.Query() {
			if value, ok := o[key].(string); ok && !slices.Contains(wanted, value) {
				return false
			}
		}
		return true
	})}
}

func (s *simulator) handle(route string, success int, serve func(*http.Request) (any, error)) {
	s.HandleFunc(strings.Replace(route, " ", " "+fwaasPath, 1), func(w http.ResponseWriter, r *http.Request) {
		body, err := serve(r)
		if refusal, ok := errors.AsType[*Error](err); ok {
			reply(w, refusal.Status, object{"NeutronError": refusal})
			return
		}
		must(err)
		reply(w, success, body)
	})
}

func refuse(status int, kind, format string, args ...any) error {
	return &Error{Status: status, Type: kind, Message: fmt.Sprintf(format, args...)}
}

func decode(r *http.Request, k *kind) (object, error) {
	var body map[string]object
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || body[k.singular] == nil {
		return nil, refuse(http.StatusBadRequest, "HTTPBadRequest", "Unable to find '%s' in request body", k.singular)
	}
	if r.Method == http.MethodPost { // There is one project, so a named owner is ignored.
		delete(body[k.singular], "tenant_id")
		delete(body[k.singular], "project_id")
	}
	return k.convert(body[k.singular])
}

func (s *simulator) checkQuota(k *kind) error {
	limit := map[*kind]int{ruleKind: s.quota.Rules, policyKind: s.quota.Policies, groupKind: s.quota.Groups}[k]
	if limit >= 0 && len(s.objects[k]) >= limit {
		return refuse(http.StatusConflict, "OverQuota", "Quota exceeded for resources: ['%s'].", k.singular)
	}
	return nil
}

func (s *simulator) newObject(k *kind, fields object) object {
	o := object{"id": newID(), "tenant_id": s.project, "project_id": s.project}
	for key, attr := range k.attributes {
		o[key] = attr.fallback
	}
	return with(o, fields)
}

func (s *simulator) store(k *kind, o object) (id string) {
	s.objects[k][o.text("id")] = o
	return o.text("id")
}

func (s *simulator) find(k *kind, id string) (object, error) {
	o, ok := s.objects[k][id]
	if !ok {
		return nil, refuse(http.StatusNotFound, k.title+"NotFound", "%s %s could not be found.", k.title, id)
	}
	return o, nil
}

// where returns the wanted objects by ID, which like Neutron's order tells nothing.
func (s *simulator) where(k *kind, wanted func(object) bool) []object {
	found := []object{}
	for _, id := range slices.Sorted(maps.Keys(s.objects[k])) {
		if o := s.objects[k][id]; wanted(o) {
			found = append(found, o)
		}
	}
	return found
}

func with(o, changes object) object {
	next := maps.Clone(o)
	maps.Copy(next, changes)
	return next
}

func idsOf(objects []object) (ids []string) {
	for _, o := range objects {
		ids = append(ids, o.text("id"))
	}
	return ids
}

func (s *simulator) createPort(routerID, name string) string {
	return s.store(portKind, s.newObject(portKind, object{"name": name, "device_id": routerID, "device_owner": routerInterface}))
}

func (s *simulator) setDistributed() { s.newGroupStatus = Created }

func (s *simulator) setQuota(q Quota) { s.quota = q }

func (s *simulator) takePushes() []message {
	sent := s.outbox
	s.outbox = nil
	return sent
}

func (s *simulator) setStatus(groupID, status string) {
	if group, ok := s.objects[groupKind][groupID]; ok {
		group["status"] = status
	}
}

func newID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func newProjectID() string { return strings.ReplaceAll(newID(), "-", "") }
