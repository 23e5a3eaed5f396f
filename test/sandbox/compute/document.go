package compute

import (
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A document is a resource that the simulator stores as it was sent: one that
// only surrounds a firewall, such as a network or a backend service.
type document map[string]any

var documentCollections = []string{
	"backendServices", "firewalls", "forwardingRules", "healthChecks", "images",
	"networks", "resourcePolicies", "routes", "subnetworks",
}

func (d document) text(key string) string {
	s, _ := d[key].(string)
	return s
}

// clone is deep, so that a refused change leaves no trace.
func (d document) clone() (c document) {
	text, _ := json.Marshal(d) // All of it was decoded from JSON.
	_ = json.Unmarshal(text, &c)
	return c
}

func (d document) texts(key string) (texts []string) {
	items, _ := d[key].([]any)
	for _, item := range items {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	return texts
}

// fill sets what the request left to the API.
func (d document) fill(defaults document) {
	for key, value := range defaults {
		if d[key] == nil || d[key] == "" {
			d[key] = value
		}
	}
}

// all returns the documents of a collection in every project, in the order of their links.
func (s *Sim) all(collection string) (all []document) {
	for link, doc := range s.documents {
		if path.Base(path.Dir(link)) == collection {
			all = append(all, doc)
		}
	}
	slices.SortFunc(all, func(a, b document) int { return strings.Compare(a.text("selfLink"), b.text("selfLink")) })
	return all
}

func (s *Sim) serveDocument(r *request) (any, error) {
	if !slices.Contains(documentCollections, r.collection) {
		return nil, unsupported(r)
	}
	if r.creates() {
		return nil, s.createDocument(r)
	}
	if r.lists() {
		return s.listDocuments(r)
	}
	if r.collection == "images" && r.name == "family" {
		return s.image(r.link() + "/" + r.verb)
	}
	doc, ok := s.documents[r.link()]
	switch {
	case !ok && !s.assumes(r.link()):
		return nil, notFound(r.link())
	case !ok && r.action() == http.MethodGet && r.collection == "subnetworks":
		return s.subnetwork(r.link()).document(), nil
	case !ok && r.action() == http.MethodGet && (r.collection == "networks" || r.collection == "resourcePolicies"):
		return document{"name": r.name, "selfLink": r.link()}, nil
	case !ok:
		return nil, notFound(r.link())
	}
	switch r.action() {
	case http.MethodGet:
		return doc, nil
	case "getHealth":
		return s.getHealth(r, doc)
	case http.MethodDelete:
		if user := s.userOf(r.link()); user != "" {
			return nil, inUse(r.link(), user)
		}
		delete(s.documents, r.link())
		return nil, nil
	case http.MethodPut:
		kept := document{}
		for _, key := range []string{"id", "name", "selfLink", "creationTimestamp"} {
			kept[key] = doc[key]
		}
		return nil, s.storeDocument(r, kept)
	case http.MethodPatch, "setLabels", "expandIpCidrRange":
		return nil, s.storeDocument(r, doc.clone())
	}
	return nil, unsupported(r)
}

func (s *Sim) listDocuments(r *request) (any, error) {
	var all []document
	for link, doc := range s.documents {
		if link == r.linkTo(path.Base(link)) {
			all = append(all, doc)
		}
	}
	return list(all, r.query.Get("filter"))
}

func (s *Sim) createDocument(r *request) error {
	var id identity
	if err := r.decode(&id); err != nil {
		return err
	}
	if err := identify(s, r, &id, s.documents); err != nil {
		return err
	}
	return s.storeDocument(r, document{"id": id.ID, "selfLink": id.SelfLink, "creationTimestamp": id.Created})
}

// storeDocument lays the request's body over doc.
func (s *Sim) storeDocument(r *request, doc document) error {
	if err := r.decode(&doc); err != nil {
		return err
	}
	doc["fingerprint"] = s.nextID()
	if segment(r.scope, "regions") != "" {
		doc["region"] = r.scope
	}
	for _, key := range []string{"network", "subnetwork", "backendService"} {
		if ref := doc.text(key); ref != "" {
			doc[key] = selfLink(ref)
		}
	}
	for _, backend := range doc.backends() {
		backend["group"] = selfLink(backend.text("group"))
		if s.groups[backend.text("group")] == nil {
			return notFound(backend.text("group"))
		}
	}
	if r.collection == "images" {
		doc["status"] = "READY"
	}
	if err := s.admit(r.collection, doc); err != nil {
		return err
	}
	s.documents[doc.text("selfLink")] = doc
	return nil
}

func (d document) backends() []document { return d.objects("backends") }

// objects returns the list of objects under a key.
func (d document) objects(key string) (objects []document) {
	items, _ := d[key].([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// userOf returns a resource that refers to link, or "". Disks are left out, as an image may be deleted under them.
func (s *Sim) userOf(link string) string {
	var users []string
	check := func(self string, resource any) {
		text, _ := json.Marshal(resource) // All of it was decoded from JSON.
		if self != link && strings.Contains(string(text), relative(link)+`"`) {
			users = append(users, self)
		}
	}
	for self, doc := range s.documents {
		if doc.text("description") != defaultRoute && path.Base(path.Dir(self)) != "networks" { // a peer does not hold a network
			check(self, doc)
		}
	}
	for self, vm := range s.instances {
		check(self, vm)
	}
	for self, a := range s.addresses {
		check(self, a)
	}
	for self, g := range s.groups {
		check(self, g)
	}
	if len(users) == 0 {
		return ""
	}
	return slices.Min(users)
}

// image finds an image by its link, or by a family's the newest of it that is not deprecated.
func (s *Sim) image(link string) (document, error) {
	found := s.documents[link]
	if images, family, ok := strings.Cut(link, "/family/"); ok {
		for self, doc := range s.documents {
			if self == images+"/"+path.Base(self) && doc.text("family") == family && doc["deprecated"] == nil && doc.text("id") > found.text("id") {
				found = doc
			}
		}
	}
	if found == nil {
		return nil, notFound(link)
	}
	return found, nil
}
