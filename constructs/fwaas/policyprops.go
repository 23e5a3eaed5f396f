package fwaas

import (
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// PolicyProps describe a firewall policy: an ordered list of rules.
type PolicyProps struct {
	// Name is the name in Neutron, and can change in place. Without it the policy is named by its key.
	Name *string `yaml:"name"`

	// Description is kept with the policy in Neutron. Without it the policy has none.
	Description string `yaml:"description"`

	// Shared lets other projects see and use the policy and its rules. Without it they cannot.
	Shared bool `yaml:"shared"`

	// VerbatimAddresses sends addresses to Neutron as they are spelled, which keeps adopted rules as
	// they are. Without it 10.0.0.1/24 is sent as 10.0.0.0/24, 10.0.0.1 as 10.0.0.1/32, and 0.0.0.0/0
	// as no address. Either way a rule matches the same packets.
	VerbatimAddresses bool `yaml:"verbatim_addresses"`

	// Rules are tried in order. The first that matches a new connection decides it, and one that
	// matches none is denied. Without any the policy denies everything.
	Rules []Rule `yaml:"rules"`

	// Expect lists verdicts that the rules must give. Without it any rules will do.
	Expect []Expectation `yaml:"expect"`

	// Import takes over a policy that exists, with its rules. Without it they are created.
	Import *PolicyImport `yaml:"import"`

	// Networks has the names that rules and expectations may use. Without it they use only addresses.
	Networks Networks `yaml:"-"`

	// Services has the names that rules and expectations may use. Without it they use only ports.
	Services Services `yaml:"-"`

	// RuleSets has the lists that Rules may include. Without it there are none.
	RuleSets RuleSets `yaml:"-"`

	// Quota is the project's limit on firewall rules, or -1 if it has none. It only decides when to
	// warn. Without it the limit is Neutron's default, 100.
	Quota int `yaml:"-"`

	// Driver is the cloud's firewall driver. It only decides what reports warn of. Without it the
	// driver is taken to be iptables.
	Driver Driver `yaml:"-"`
}

// Validate reports every fault in the props, and each expectation that the rules do not meet.
func (p PolicyProps) Validate() error {
	_, err := p.check()
	return err
}

// Warnings returns what is allowed but deserves a look, in props that are valid.
func (p PolicyProps) Warnings() []error {
	parsed, err := p.parse()
	if err != nil {
		return nil
	}
	found := parsed.emptyFiles
	for _, name := range slices.Sorted(maps.Keys(p.Networks)) {
		found.Nest(problem.At("networks", name), hostBitWarnings(p.Networks[name]))
	}
	for _, rule := range parsed.written {
		found.Nest(nil, rule.locate(rule.warnings(parsed.names)))
	}
	found.Nest(problem.At("expect"), emptyExpectations(p.Expect, parsed.names))
	var warnings []error
	for _, warning := range found {
		warnings = append(warnings, warning)
	}
	if p.Import != nil {
		warnings = append(warnings, p.Import.stale(keysOf(p.expand(parsed.rules)))...)
	}
	return warnings
}

// FlatRules returns the rules, disabled ones too, with those of each set and file in its place and
// each date written as 2031-03-31. It does not check them.
func (p PolicyProps) FlatRules() ([]Rule, error) {
	written, _, err := p.flatten()
	if err != nil {
		return nil, err
	}
	rules := make([]Rule, len(written))
	for i, rule := range written {
		rules[i] = *rule.Rule
		if date, err := parseDate(rule.Expires); err == nil {
			rules[i].Expires = date
		}
	}
	return rules, nil
}

// Names returns the networks and services, for package policy to read and write flows with.
func (p PolicyProps) Names() (policy.Names, error) {
	known, err := p.parseNames()
	if err != nil {
		return policy.Names{}, err
	}
	return known.forFlows(), nil
}

// PolicyRules returns the enabled rules, under their written names, for package policy to analyse.
// A rule whose services have several protocols is there once for each.
func (p PolicyProps) PolicyRules() ([]policy.Rule, error) {
	parsed, err := p.parse()
	if err != nil {
		return nil, err
	}
	return analysable(parsed.rules), nil
}

// RuleKeys returns the for_each key of each rule that Neutron gets, in order. A key is the rule's
// written name, an @ and a hash of its content. No release will change a key.
func (p PolicyProps) RuleKeys() ([]string, error) {
	parsed, err := p.parse()
	if err != nil {
		return nil, err
	}
	return keysOf(p.expand(parsed.rules)), nil
}

// RuleCount returns how many rules Neutron gets, which is what counts against the quota.
// Its error is that of [PolicyProps.Validate].
func (p PolicyProps) RuleCount() (int, error) {
	parsed, err := p.check()
	if err != nil {
		return 0, err
	}
	count := 0
	for range partsToSend(parsed.rules) {
		count++
	}
	return count, nil
}

// InsertBefore puts rules just before the rule called name, which must be in Rules itself.
func (p *PolicyProps) InsertBefore(name string, rules ...Rule) error { return p.insert(name, 0, rules) }

// InsertAfter puts rules just after the rule called name, which must be in Rules itself.
func (p *PolicyProps) InsertAfter(name string, rules ...Rule) error { return p.insert(name, 1, rules) }

func (p *PolicyProps) insert(name string, offset int, rules []Rule) error {
	names := make([]string, len(p.Rules))
	for i, rule := range p.Rules {
		names[i] = rule.Name
	}
	at := slices.Index(names, name)
	if at < 0 {
		return fmt.Errorf("there is no rule %q to insert beside; %s", name, problem.Suggest(name, names))
	}
	// The list may be a baseline that other props use too, so it is not changed in place.
	p.Rules = slices.Concat(p.Rules[:at+offset], rules, p.Rules[at+offset:])
	return nil
}
