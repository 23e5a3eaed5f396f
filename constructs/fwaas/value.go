package fwaas

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// Most of what this file refuses would pass a plan and then fail halfway through the apply.

const maxText = 255

var errUnknown = errors.New("a secret or a reference cannot stand here, as policies are checked before Terraform runs; write the value itself")

// checkText checks a name or a description that goes to Neutron.
func checkText(text string) error {
	switch length := utf8.RuneCountInString(text); {
	case token.HasSecret(text):
		return errUnknown
	case !utf8.ValidString(text):
		return fmt.Errorf("%q is not UTF-8; remove the stray bytes", text)
	case length > maxText:
		return fmt.Errorf("this has %d characters and Neutron takes at most %d; shorten it", length, maxText)
	}
	return nil
}

// checkName checks a rule's name, which also goes into a Terraform address and into reports.
func checkName(name string) error {
	if err := checkText(name); err != nil {
		return err
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%q has a control character, such as a line break; remove it", name)
	}
	return nil
}

// checkNote checks text that is only for people.
func checkNote(text string) error {
	if token.HasSecret(text) {
		return errUnknown
	}
	return nil
}

func (p Protocol) parse() (policy.Protocol, error) {
	switch name := Protocol(strings.ToLower(string(cmp.Or(p, AnyProtocol)))); name {
	case AnyProtocol, TCP, UDP, ICMP:
		return policy.ParseProtocol(string(name))
	}
	if name := strings.ToLower(string(p)); strings.Contains(name, "icmp") && strings.Contains(name, "6") {
		return 0, fmt.Errorf("%q is not a protocol that the OpenStack provider takes; write icmp, with ip_version: 6 or IPv6 addresses", p)
	}
	what := "a protocol that the OpenStack provider takes"
	if _, err := strconv.Atoi(string(p)); err == nil {
		what = "a protocol's name, and the OpenStack provider takes no number"
	}
	return 0, fmt.Errorf("%q is not %s; write tcp, udp, icmp or any", p, what)
}

func (v IPVersion) parse() (policy.Family, error) {
	switch IPVersion(strings.ToLower(string(v))) {
	case "":
		return 0, nil
	case IPv4:
		return policy.IPv4, nil
	case IPv6:
		return policy.IPv6, nil
	case BothVersions:
		return policy.BothFamilies, nil
	}
	return 0, fmt.Errorf("%q is not an IP version; write 4, 6 or both", v)
}

func parsePorts(written []string, protocol policy.Protocol) ([]policy.PortRange, error) {
	if len(written) > 0 && protocol != policy.TCP && protocol != policy.UDP {
		return nil, fmt.Errorf("only tcp and udp have ports, and the protocol is %s; set protocol, or remove the ports", protocol)
	}
	return parseList(written, func(text string) ([]policy.PortRange, error) {
		ports, err := policy.ParsePortRange(text)
		switch {
		case strings.EqualFold(text, "any"):
			return nil, fmt.Errorf("%q is not a port; remove the key to match every port", text)
		case err != nil:
			return nil, err
		case ports.First == 0:
			return nil, fmt.Errorf("%q includes port 0, which Neutron takes to mean every port; start at 1, or remove the key to match every port", text)
		}
		return []policy.PortRange{ports}, nil
	})
}

// parseList returns the values that the items of a list stand for, in order and without repeats.
func parseList[T comparable](written []string, parse func(string) ([]T, error)) ([]T, error) {
	if written != nil && len(written) == 0 {
		// A list that was emptied by mistake must not open the rule to everything.
		return nil, errors.New("the list is empty; add a value, or remove the key to match everything")
	}
	var (
		values   []T
		seen     = map[T]bool{}
		problems problem.List
	)
	for i, text := range written {
		if !token.Known(text) {
			problems.Nest(problem.At(i), errUnknown)
			continue
		}
		parsed, err := parse(text)
		problems.Nest(problem.At(i), err)
		for _, value := range parsed {
			if !seen[value] {
				seen[value], values = true, append(values, value)
			}
		}
	}
	return values, problems.Err()
}
