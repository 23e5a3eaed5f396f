package oneflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/text/problem"
)

// A Network says where a service gets one of its networks. Exactly one of the three IDs is set,
// and from Go it may be a reference.
type Network struct {
	// ID is an existing virtual network to use. Without it the service gets one of its own.
	ID string `yaml:"id"`

	// TemplateID is a network template to make a network from, which is deleted with the service.
	// Without it id or reserve_from is required.
	TemplateID string `yaml:"template_id"`

	// ReserveFrom is a network to reserve addresses from, which are freed with the service.
	// Without it id or template_id is required.
	ReserveFrom string `yaml:"reserve_from"`

	// Extra is text in OpenNebula's template syntax for the new network, such as SIZE=10.
	// A reservation needs it. Without it a network template is used as it is.
	Extra string `yaml:"extra"`
}

var networkSources = []string{"id", "template_id", "reserve_from"}

// object returns the network as an entry of networks_values has it.
func (n Network) object() object {
	o := object{}
	for i, id := range []string{n.ID, n.TemplateID, n.ReserveFrom} {
		if id != "" {
			o[networkSources[i]] = id
		}
	}
	if n.ID == "" {
		o[extraKey] = n.Extra // even if empty, as 6.10 would keep the template's
	}
	return o
}

func networkFrom(o object) Network {
	text := func(key string) string {
		value, _ := contents.Scalar(plain(o[key]))
		return value
	}
	return Network{ID: text("id"), TemplateID: text("template_id"), ReserveFrom: text("reserve_from"), Extra: text(extraKey)}
}

func (n Network) check() error {
	var problems problem.List
	given, sources := n.object(), 0
	for _, source := range networkSources {
		if id, ok := given[source].(string); ok {
			sources++
			problems.Nest(problem.At(source), checkID(id))
		}
	}
	switch {
	case sources != 1:
		problems.Add(nil, "a network comes from one place; give exactly one of id, template_id and reserve_from")
	case n.ReserveFrom != "" && !strings.Contains(strings.ToUpper(n.Extra), "SIZE"):
		problems.Add(problem.At(extraKey), "a reservation without a size fails and leaves a dead service behind; add one, as in extra: SIZE=10")
	case n.ID != "" && n.Extra != "":
		problems.Add(problem.At(extraKey), "extra shapes a new network, and id names an existing one; remove extra")
	}
	checkJSON(n.Extra, problem.At(extraKey), &problems)
	return problems.Err()
}

func (b Body) checkNetworksValues() error {
	var problems problem.List
	seen := map[string]bool{}
	for i, entry := range b.NetworksValues {
		if len(entry) != 1 {
			problems.Add(problem.At(i), "each entry is for one network; write it as NAME: {id: ID}")
		}
		for _, name := range sortedKeys(entry) {
			if seen[name] {
				problems.Add(problem.At(i, name), "the network %q already has a value; remove one", name)
			}
			seen[name] = true
			problems.Nest(problem.At(i, name), checkStoredNetwork(entry[name]))
		}
	}
	return problems.Err()
}

// checkStoredNetwork refuses what [networkFrom] would drop, since a service would then get another
// network than was meant. The value may be incomplete, as long as each service gives its own.
func checkStoredNetwork(stored object) error {
	var problems problem.List
	known := append([]string{extraKey}, networkSources...)
	for _, key := range sortedKeys(stored) {
		value := plain(stored[key])
		switch _, isScalar := contents.Scalar(value); {
		case blank(value):
		case !slices.Contains(known, key):
			problems.Add(problem.At(key), "OneFlow does not read %s in a network's value; %s", key, problem.Suggest(key, known))
		case !isScalar:
			problems.Add(problem.At(key), "this takes a single value; write it as text, such as 3 for an ID or SIZE=10 for extra")
		}
	}
	return problems.Err()
}

// networkNames has those with a value in the template first, in that order: 6.10 merges a
// request's networks into them by position.
func (b Body) networkNames() (names []string) {
	for _, entry := range b.NetworksValues {
		names = append(names, sortedKeys(entry)...)
	}
	for _, name := range sortedKeys(b.Networks) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// network returns the value of one of the template's networks: the given one, else the template's.
//
// The server would do without the template's value, and lose the size of a default reservation.
func (b Body) network(name string, given map[string]Network, version Version) (Network, error) {
	var stored object
	for _, entry := range b.NetworksValues {
		if value, ok := entry[name]; ok {
			stored = value
		}
	}
	network, ok := given[name]
	if !ok {
		if network = networkFrom(stored); network == (Network{}) {
			source, rest, _ := strings.Cut(spec(b.Networks[name]).defaultValue(), ":")
			id, extra, _ := strings.Cut(rest, ":")
			network = networkFrom(object{source: id, extraKey: extra})
		}
		if network == (Network{}) {
			return network, errors.New("the template has no default for this network; give it a value, such as {id: 3}")
		}
		if network.ID != "" {
			network.Extra = ""
		}
		if err := network.check(); err != nil {
			return network, fmt.Errorf("the template's default for this network cannot be used (%s); give it a value here", oneLine(err))
		}
	}
	// With both id and template_id, OneFlow would use the existing network and delete it with the service.
	for _, source := range networkSources {
		if _, isStored := stored[source]; version.is6() && isStored && network.object()[source] == nil {
			return network, fmt.Errorf("OpenNebula 6.10 would mix this with the %s in the template's networks_values; "+
				"use %[1]s here too, or make the template's value a default under networks", source)
		}
	}
	return network, nil
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", ", and ") }
