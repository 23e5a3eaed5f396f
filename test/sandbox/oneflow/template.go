package oneflow

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
)

const registrationTime = "registration_time"

func (s *Sim) postTemplate(r *http.Request) (int, any, error) {
	var body object
	if err := decode(r.Body, &body); err != nil {
		return 0, nil, err
	}
	if err := s.dialect().accept(body); err != nil {
		return 0, nil, err
	}
	body[registrationTime] = int(time.Now().Unix())
	d, err := s.allocate(templateType, body)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusCreated, d.reply(), nil
}

func (s *Sim) putTemplate(d *document, r *http.Request) (int, any, error) {
	var body object
	if err := decode(r.Body, &body); err != nil {
		return 0, nil, err
	}
	err := s.updateTemplate(d, body, false)
	return http.StatusOK, d.reply(), err
}

func (s *Sim) updateTemplate(d *document, body object, overlay bool) error {
	if sent, ok := body[registrationTime]; ok && (overlay || fmt.Sprint(sent) != fmt.Sprint(d.body[registrationTime])) {
		return errors.New("registration_time is immutable")
	}
	next := object{registrationTime: d.body[registrationTime]}
	if overlay {
		next = clone(d.body)
	}
	maps.Copy(next, body)
	if err := s.dialect().accept(next); err != nil {
		return err
	}
	if breaksXML(next) {
		return errors.New("the document is not well-formed XML")
	}
	d.body = next
	return nil
}

// deleteTemplate leaves services alone: each has its own copy of the body.
func (s *Sim) deleteTemplate(d *document, _ *http.Request) (int, any, error) {
	delete(s.documents, d.id)
	return http.StatusNoContent, nil, nil
}

func (s *Sim) templateAction(r *http.Request) (int, any, error) {
	var request actionRequest
	if err := decode(r.Body, &request); err != nil {
		return 0, nil, err
	}
	a := request.Action
	d, err := s.findInPath(templateType, r)
	if a.Perform == "instantiate" {
		if err != nil {
			return 0, nil, err
		}
		reply, err := s.instantiate(d, a.Params.MergeTemplate)
		return http.StatusCreated, reply, err
	}

	if err == nil {
		err = s.changeTemplate(d, a)
	}
	switch {
	case errors.Is(err, errUnknownAction):
		return http.StatusOK, nil, nil
	case statusOf(err) == http.StatusBadRequest:
		return 0, nil, err
	case err != nil:
		// OneFlow drops every error but a failed validation, so only the journal tells.
		s.journal.Event(Name, Swallowed.Path, fmt.Sprintf("%s: %v", a.Perform, err))
	}
	return http.StatusNoContent, nil, nil
}

func (s *Sim) changeTemplate(d *document, a action) error {
	switch {
	case a.Perform != "update":
		return d.perform(a)
	case s.fault == UpdateIgnored:
		return errors.New("the sandbox was told to ignore updates")
	case s.fault == UpdateRefused:
		return invalid("the sandbox was told to refuse updates")
	}
	var body object
	if err := decode(strings.NewReader(a.Params.TemplateJSON), &body); err != nil {
		return err
	}
	return s.updateTemplate(d, body, a.Params.Append)
}
