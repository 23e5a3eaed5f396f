package oneflow

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

func (s *Sim) instantiate(template *document, request object) (reply object, err error) {
	if s.fault == InstantiateRefused {
		return nil, invalid("the sandbox was told to refuse instantiation")
	}
	d, request := s.dialect(), clone(request)
	if err := d.checkInputs(template.body, request); err != nil {
		return nil, err
	}
	if err := chooseNetworks(template.body, request); err != nil {
		return nil, err
	}
	body := d.merge(clone(template.body), request)
	if err := d.validate(body); err != nil {
		return nil, errors.New(err.Error()) // This late it is a 500.
	}
	body["state"], body["start_time"] = Pending, int(time.Now().Unix())
	for _, role := range objects(body["roles"]) {
		role["state"] = Pending
	}

	service, err := s.allocate(serviceType, body)
	if err != nil {
		return nil, err
	}
	reply = service.reply()
	s.fillRoles(service)

	// From here on a failure leaves an orphan: a pending service whose ID the caller never learns.
	if err := s.createNetworks(body); err != nil {
		return nil, err
	}
	for _, role := range objects(body["roles"]) {
		if err := d.substitute(body, role); err != nil {
			return nil, err
		}
	}
	s.startDeploying(service)
	return reply, nil
}

// checkInputs wants a value for every input, even an optional one, and only from the request.
func (d dialect) checkInputs(body, request object) error {
	check := func(declaring, giving object) error {
		if d.v7 {
			rename(giving, "custom_attrs_values", d.inputValues)
		}
		for _, name := range sortedKeys(as[object](declaring[d.inputs])) {
			if _, given := as[object](giving[d.inputValues])[name]; !given {
				return invalid("input %s has no value in %s", name, d.inputValues)
			}
		}
		return nil
	}
	if err := check(body, request); err != nil {
		return err
	}
	sent := objects(request["roles"])
	for _, role := range objects(body["roles"]) {
		if absent(role[d.inputs]) {
			continue
		}
		entry := named(sent, role["name"])
		if entry == nil && d.v7 && len(sent) > 0 {
			continue
		}
		if entry == nil {
			return invalid("role %s has inputs, but no entry in roles", role["name"])
		}
		if err := check(role, entry); err != nil {
			return err
		}
	}
	return nil
}

// chooseNetworks gives a request without networks_values the defaults of the
// specs, which then override the values stored in the template.
func chooseNetworks(body, request object) error {
	specs, declared := body["networks"].(object)
	if declared && absent(request["networks_values"]) {
		values := []any{}
		for _, name := range sortedKeys(specs) {
			parts := strings.Split(as[string](specs[name]), "|")
			if len(parts) < 5 || parts[4] == "" {
				return invalid("network %s has no default", name)
			}
			choice := strings.Split(strings.TrimSpace(parts[4]), ":")
			value := object{choice[0]: nil}
			if len(choice) > 1 && choice[1] != "" {
				value[choice[0]] = choice[1]
			}
			values = append(values, object{name: value})
		}
		request["networks_values"] = values
	}
	for _, name := range sortedKeys(specs) {
		if network(request, name) == nil {
			return invalid("network %s has no value in networks_values", name)
		}
	}
	return nil
}

func (s *Sim) createNetworks(body object) error {
	for _, entry := range objects(body["networks_values"]) {
		for _, name := range sortedKeys(entry) {
			value, ok := entry[name].(object)
			if _, exists := value["id"]; exists || !ok {
				continue
			}
			if !absent(value["reserve_from"]) && !strings.Contains(strings.ToUpper(as[string](value["extra"])), "SIZE") {
				return fmt.Errorf("the reservation for network %s has no SIZE", name)
			}
			value["id"] = s.nextNetwork
			s.nextNetwork++
		}
	}
	return nil
}
