package oneflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	serviceType  = 100
	templateType = 101
)

// A document is how OpenNebula's core stores a template or a service.
type document struct {
	id, kind    int
	name        string
	uid, gid    int
	permissions [3]int
	body        object
	next        *time.Timer // a service's coming change of state
}

// allocate stores a new document. The core gets it as XML that OneFlow does not escape.
func (s *Sim) allocate(kind int, body object) (*document, error) {
	name := as[string](body["name"])
	if len(name) > 128 {
		return nil, errors.New("invalid NAME, max length is 128 chars")
	}
	if strings.ContainsAny(name, "&<") || breaksXML(body) {
		return nil, errors.New("the document is not well-formed XML")
	}
	d := &document{id: s.nextID, kind: kind, name: name, permissions: [3]int{6, 0, 0}, body: body}
	s.documents[d.id] = d
	s.nextID++
	return d, nil
}

func breaksXML(body object) bool { return strings.Contains(fmt.Sprint(body), "]]>") }

func (s *Sim) find(kind, id int) (*document, error) {
	switch d, ok := s.documents[id]; {
	case !ok:
		return nil, refusal{http.StatusNotFound, fmt.Errorf("error getting document [%d]", id)}
	case d.kind != kind:
		return nil, fmt.Errorf("document [%d] is of another type", id)
	default:
		return d, nil
	}
}

func (s *Sim) findInPath(kind int, r *http.Request) (*document, error) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil {
		id = -1
	}
	return s.find(kind, id)
}

// on makes an endpoint of a function of the document that a path names.
func (s *Sim) on(kind int, serve func(*document, *http.Request) (int, any, error)) endpoint {
	return func(r *http.Request) (int, any, error) {
		d, err := s.findInPath(kind, r)
		if err != nil {
			return 0, nil, err
		}
		return serve(d, r)
	}
}

func (s *Sim) all(kind int) (found []*document) {
	for _, id := range slices.Sorted(maps.Keys(s.documents)) {
		if d := s.documents[id]; d.kind == kind {
			found = append(found, d)
		}
	}
	return found
}

func (s *Sim) pool(kind int) endpoint {
	return func(*http.Request) (int, any, error) {
		pool := object{}
		for _, d := range s.all(kind) {
			pool["DOCUMENT"] = append(as[[]any](pool["DOCUMENT"]), d.reply()["DOCUMENT"])
		}
		return http.StatusOK, object{"DOCUMENT_POOL": pool}, nil
	}
}

func getDocument(d *document, _ *http.Request) (int, any, error) {
	return http.StatusOK, d.reply(), nil
}

func (d *document) reply() object {
	permissions := object{}
	for i, who := range []string{"OWNER_", "GROUP_", "OTHER_"} {
		for bit, right := range []string{"A", "M", "U"} {
			permissions[who+right] = strconv.Itoa(d.permissions[i] >> bit & 1)
		}
	}
	fields := d.ownership()
	maps.Copy(fields, object{
		"ID": strconv.Itoa(d.id), "NAME": d.name, "TYPE": strconv.Itoa(d.kind),
		"PERMISSIONS": permissions, "TEMPLATE": object{"BODY": clone(d.body)},
	})
	return object{"DOCUMENT": fields}
}

func (d *document) ownership() object {
	return object{"UID": strconv.Itoa(d.uid), "UNAME": users[d.uid], "GID": strconv.Itoa(d.gid), "GNAME": groups[d.gid]}
}

type actionRequest struct {
	Action action `json:"action"`
}

type action struct {
	Perform string `json:"perform"`
	Params  struct {
		Name          string      `json:"name"`
		Octet         string      `json:"octet"`
		Owner         json.Number `json:"owner_id"`
		Group         json.Number `json:"group_id"`
		TemplateJSON  string      `json:"template_json"`
		Append        bool        `json:"append"`
		MergeTemplate object      `json:"merge_template"`
		Delete        bool        `json:"delete"`
	} `json:"params"`
}

var errUnknownAction = errors.New("unknown action")

// perform carries out the actions that templates and services share.
func (d *document) perform(a action) error {
	owner, _ := strconv.Atoi(a.Params.Owner.String())
	group, _ := strconv.Atoi(a.Params.Group.String())
	switch a.Perform {
	case "rename":
		return d.rename(a.Params.Name)
	case "chmod":
		d.chmod(a.Params.Octet)
		return nil
	case "chown":
		return d.chown(owner, group)
	case "chgrp":
		return d.chown(-1, group)
	}
	return errUnknownAction
}

func (d *document) rename(name string) error {
	if name == "" || len(name) > 128 || strings.ContainsAny(name, "&|:\\\";/'#{}$<>\t\n\v\f\r") {
		return fmt.Errorf("invalid NAME %q", name)
	}
	d.name = name
	return nil
}

// chmod reads digits by position, so 64 means 640.
func (d *document) chmod(octet string) {
	for i, digit := range []byte((octet + "000")[:3]) {
		d.permissions[i] = int(digit-'0') & 7
	}
}

// chown keeps the owner or the group where it is given -1.
func (d *document) chown(uid, gid int) error {
	if uid == -1 {
		uid = d.uid
	}
	if gid == -1 {
		gid = d.gid
	}
	if users[uid] == "" || groups[gid] == "" {
		return refusal{http.StatusNotFound, fmt.Errorf("error getting user [%d] or group [%d]", uid, gid)}
	}
	d.uid, d.gid = uid, gid
	return nil
}
