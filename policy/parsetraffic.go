package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	exceptWord = regexp.MustCompile(`(?i),?\s+except\s+`)
	andWord    = regexp.MustCompile(`(?i)\s+and\s+`)
)

// Parse reads what [ParseFlow] does, and also services and exceptions:
//
//	tcp office -> 10.0.1.0/24:web
//	tcp any except office, vpn -> any:22
//	tcp any -> any except dmz:80,443
//	any any -> any except tcp any -> dmz:443 and icmp office -> any
//
// A service stands for its ports of the flow's protocol or, if that is any, for
// all of its protocols. After an end, except takes away another end, with that
// one's own ports. After the flow, it takes away whole flows.
//
// A network or a service may be empty. It then stands for no packet, so the
// traffic may have no flows.
func (n Names) Parse(s string) (Traffic, error) {
	t, err := n.parseTraffic(s)
	if err != nil {
		return Traffic{}, fmt.Errorf("flow %q: %w", s, err)
	}
	return t, nil
}

func (n Names) parseTraffic(s string) (t Traffic, err error) {
	left, right, _ := strings.Cut(s, "->")
	sources := exceptWord.Split(strings.TrimSpace(left), -1)
	destinations := exceptWord.Split(strings.TrimSpace(right), -1)
	if len(sources) > 2 || len(destinations) > 2 {
		return t, errors.New("a second except could take more away, or give some back: write except once, and join the exceptions with and")
	}
	if t.Flows, err = n.parseFlows(sources[0] + " -> " + destinations[0]); err != nil {
		return t, err
	}

	protocol := strings.Fields(sources[0])[0]
	var exceptions []string
	for _, text := range sources[1:] {
		for _, end := range andWord.Split(text, -1) {
			exceptions = append(exceptions, protocol+" "+end+" -> any")
		}
	}
	for _, text := range destinations[1:] {
		for _, end := range andWord.Split(text, -1) {
			if !strings.Contains(end, "->") {
				end = protocol + " any -> " + end
			}
			exceptions = append(exceptions, end)
		}
	}
	for _, text := range exceptions {
		flows, err := n.parseFlows(text)
		if err != nil {
			return t, fmt.Errorf("in the exception %q: %w", text, err)
		}
		t.Except = append(t.Except, flows...)
	}
	return t, nil
}

// parseFlows reads one flow, which a service may make into several, and an empty network into none.
func (n Names) parseFlows(s string) ([]Flow, error) {
	f, services, err := n.parseFlow(s)
	if _, empty := errors.AsType[emptyNetwork](err); empty {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var flows []Flow
	if len(services) == 0 || len(f.DestinationPorts) > 0 {
		flows = append(flows, f)
	}
	for _, name := range services {
		parts := slices.DeleteFunc(slices.Clone(n.Services[name]), func(part Flow) bool {
			return f.Protocol != Any && part.Protocol != f.Protocol
		})
		if len(parts) == 0 && len(n.Services[name]) > 0 {
			return nil, fmt.Errorf("the service %s has no %v: write any as the protocol", name, f.Protocol)
		}
		for _, part := range parts {
			flow := f
			flow.Protocol, flow.DestinationPorts = part.Protocol, part.DestinationPorts
			flows = append(flows, flow)
		}
	}
	for _, flow := range flows {
		if err := flow.Validate(); err != nil {
			return nil, err
		}
	}
	return flows, nil
}
