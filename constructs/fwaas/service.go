package fwaas

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// Services gives names to lists of protocols and destination ports, such as tcp/443, udp/5000-5010
// and icmp. A protocol alone means all of its ports.
type Services map[string][]string

// Validate reports every fault in the services.
func (s Services) Validate() error {
	_, err := s.parse()
	return err
}

// A protocolPort is one entry of a service. The zero range is every port.
type protocolPort struct {
	protocol policy.Protocol
	ports    policy.PortRange
}

// parse returns every name even when it fails, so that the rules which use one can still be checked.
func (s Services) parse() (map[string][]protocolPort, error) {
	var problems problem.List
	services := make(map[string][]protocolPort, len(s))
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if _, err := Protocol(name).parse(); err == nil || !nameSyntax.MatchString(name) {
			problems.Add(problem.At(name), "%q cannot name a service; start with a letter, use letters, digits, _ and -, and avoid tcp, udp, icmp and any", name)
			continue
		}
		if len(s[name]) == 0 {
			services[name] = nil
			problems.Add(problem.At(name), "the service is empty; add a protocol and a port, such as tcp/443, or remove it")
			continue
		}
		service, err := parseList(s[name], parseProtocolPort)
		services[name] = service
		problems.Nest(problem.At(name), err)
	}
	return services, problems.Err()
}

func parseProtocolPort(text string) ([]protocolPort, error) {
	name, port, hasPort := strings.Cut(text, "/")
	name = strings.TrimSpace(name)
	protocol, err := Protocol(name).parse()
	switch {
	case err != nil || protocol == policy.Any:
		return nil, fmt.Errorf("%q is not a protocol with a port; write one such as tcp/443, udp/5000-5010 or icmp", text)
	case !hasPort:
		return []protocolPort{{protocol: protocol}}, nil
	case protocol == policy.ICMP:
		return nil, fmt.Errorf("%q gives icmp a port or a type, and Neutron has neither; write icmp alone", text)
	}
	ports, err := policy.ParsePortRange(port)
	if err == nil && ports.First == 0 {
		err = fmt.Errorf("%q includes port 0, which Neutron takes to mean every port; start at 1, or write %s alone for every port", text, protocol)
	}
	return []protocolPort{{protocol, ports}}, err
}

// parseServices reads a rule's list, whose items are names of services or entries of one.
func parseServices(written []string, services map[string][]protocolPort) ([]protocolPort, error) {
	return parseList(written, func(text string) ([]protocolPort, error) {
		if service, named := services[text]; named {
			return service, nil
		}
		entry, err := parseProtocolPort(text)
		if err != nil && nameSyntax.MatchString(text) {
			err = fmt.Errorf("there is no service %q; %s", text, problem.Suggest(text, slices.Collect(maps.Keys(services))))
		}
		return entry, err
	})
}

// flowsOf returns a flow for each protocol of a service, in the order written.
func flowsOf(service []protocolPort) []policy.Flow {
	var flows []policy.Flow
	for _, entry := range service {
		i := slices.IndexFunc(flows, func(f policy.Flow) bool { return f.Protocol == entry.protocol })
		if i < 0 {
			i, flows = len(flows), append(flows, policy.Flow{Protocol: entry.protocol})
		}
		flows[i].DestinationPorts = append(flows[i].DestinationPorts, entry.ports)
	}
	for i, flow := range flows {
		if slices.Contains(flow.DestinationPorts, policy.PortRange{}) {
			flows[i].DestinationPorts = nil
		}
	}
	return flows
}
