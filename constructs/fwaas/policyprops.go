package fwaas

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/quota"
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

	// Quota is the project's limit on firewall rules, or -1 if it has none. It only decides when to
	// warn. Without it the limit is Neutron's default, 100.
	Quota int `yaml:"-"`
}

// Validate reports every fault in the props, and each expectation that the rules do not meet.
func (p PolicyProps) Validate() error {
	_, err := p.check()
	return err
}

// Warnings returns what is allowed but deserves a look, in props that are valid.
func (p PolicyProps) Warnings() []error {
	var warnings []error
	for i := range p.Rules {
		if err := p.Rules[i].halfOfBoth(); err != nil {
			warnings = append(warnings, problem.Problem{Path: problem.At("rules", i, "ip_version"), Message: err.Error()})
		}
	}
	if p.Import != nil {
		if keys, err := p.RuleKeys(); err == nil {
			warnings = append(warnings, p.Import.stale(keys)...)
		}
	}
	return warnings
}

// PolicyRules returns the enabled rules, under their written names, for package policy to analyse.
func (p PolicyProps) PolicyRules() ([]policy.Rule, error) {
	rules, _, err := p.parse()
	if err != nil {
		return nil, err
	}
	return analysable(rules), nil
}

// RuleKeys returns the for_each key of each rule that Neutron gets, in order. A key is the rule's
// written name, an @ and a hash of its content. No release will change a key.
func (p PolicyProps) RuleKeys() ([]string, error) {
	rules, _, err := p.parse()
	if err != nil {
		return nil, err
	}
	return keysOf(p.expand(rules)), nil
}

// RuleCount returns how many rules Neutron gets, which is what counts against the quota.
// Its error is that of [PolicyProps.Validate].
func (p PolicyProps) RuleCount() (int, error) {
	rules, err := p.check()
	if err != nil {
		return 0, err
	}
	count := 0
	for range partsToSend(rules) {
		count++
	}
	return count, nil
}

// InsertBefore puts rules just before the rule called name.
func (p *PolicyProps) InsertBefore(name string, rules ...Rule) error { return p.insert(name, 0, rules) }

// InsertAfter puts rules just after the rule called name.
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

// check returns the enabled rules of valid props.
func (p PolicyProps) check() ([]parsedRule, error) {
	var problems problem.List
	if p.Name != nil {
		problems.Nest(problem.At("name"), checkOwnName(*p.Name, "default ingress", "default egress"))
	}
	problems.Nest(problem.At("description"), checkText(p.Description))
	problems.Nest(problem.At("import"), p.Import.validate())

	rules, networks, err := p.parse()
	problems.Nest(nil, err)
	if len(p.Expect) > 0 {
		problems.Nest(problem.At("expect"), checkExpectations(p.Expect, analysable(rules), prefixesOf(networks), err == nil))
	}
	return rules, problems.Err()
}

// parse returns the enabled rules. It checks the others too, so that enabling one holds no surprise.
func (p PolicyProps) parse() ([]parsedRule, map[string]endpoints, error) {
	var (
		rules    = make([]parsedRule, 0, len(p.Rules))
		problems problem.List
		named    = make(map[string]bool, len(p.Rules))
		total    float64
	)
	networks, err := p.Networks.parse()
	problems.Nest(problem.At("networks"), err)

	for i := range p.Rules {
		if len(problems) > problem.Enough {
			break
		}
		written := &p.Rules[i]
		if named[written.Name] && written.Name != "" {
			problems.Add(problem.At("rules", i, "name"), "an earlier rule is called %q too, and reports could not tell them apart; rename one", written.Name)
		}
		named[written.Name] = true

		rule, err := written.parse(networks)
		problems.Nest(problem.At("rules", i), err)
		if err != nil || !rule.enabled() {
			continue
		}
		if !p.VerbatimAddresses {
			rule.sources, rule.destinations = rule.sources.distinct(), rule.destinations.distinct()
		}
		if total += rule.size(); total > quota.MaxRules {
			problems.Add(problem.At("rules", i), "with this rule the policy expands to %.0f Neutron rules, and the limit is %d; merge addresses into CIDRs and ports into ranges",
				total, quota.MaxRules)
			break
		}
		rules = append(rules, rule)
	}
	return rules, networks, problems.Err()
}

// checkOwnName checks the name of a policy or a group.
func checkOwnName(name string, reserved ...string) error {
	if slices.Contains(reserved, name) {
		return fmt.Errorf("the name %q is reserved for a project's default firewall group; choose another", name)
	}
	return checkText(name)
}

func analysable(rules []parsedRule) []policy.Rule {
	converted := make([]policy.Rule, len(rules))
	for i, rule := range rules {
		converted[i] = policy.Rule{Name: rule.Name, Verdict: rule.verdict, Match: rule.match}
	}
	return converted
}

func keysOf(rules []neutronRule) []string {
	keys := make([]string, len(rules))
	for i, rule := range rules {
		keys[i] = rule.key
	}
	return keys
}
