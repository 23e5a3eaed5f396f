package fwaas

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// A parsedPolicy is a policy's rules and names, once they have been read and checked.
type parsedPolicy struct {
	written []writtenRule
	rules   []parsedRule // those in force
	names   names

	emptyFiles problem.List // as warnings
}

// names has what the words in rules stand for.
type names struct {
	networks map[string]endpoints
	services map[string][]protocolPort
}

func (p PolicyProps) parseNames() (names, error) {
	var problems problem.List
	networks, err := p.Networks.parse()
	problems.Nest(problem.At("networks"), err)
	services, err := p.Services.parse()
	problems.Nest(problem.At("services"), err)
	return names{networks, services}, problems.Err()
}

func (n names) forFlows() policy.Names {
	services := make(map[string][]policy.Flow, len(n.services))
	for name, service := range n.services {
		services[name] = flowsOf(service)
	}
	return policy.Names{Networks: prefixesOf(n.networks), Services: services}
}

// check parses the rules, and checks the rest of the props too.
func (p PolicyProps) check() (parsedPolicy, error) {
	var problems problem.List
	if p.Name != nil {
		problems.Nest(problem.At("name"), checkOwnName(*p.Name, "default ingress", "default egress"))
	}
	problems.Nest(problem.At("description"), checkText(p.Description))
	problems.Nest(problem.At("driver"), driver.CheckName(string(p.Driver)))
	problems.Nest(problem.At("import"), p.Import.validate())

	parsed, err := p.parse()
	problems.Nest(nil, err)
	if len(p.Expect) > 0 {
		problems.Nest(problem.At("expect"), checkExpectations(p.Expect, analysable(parsed.rules), parsed.names.forFlows(), err == nil))
	}
	return parsed, problems.Err()
}

// parse checks disabled rules too, so that enabling one holds no surprise.
func (p PolicyProps) parse() (parsedPolicy, error) {
	var problems problem.List
	known, err := p.parseNames()
	problems.Nest(nil, err)
	written, emptyFiles, err := p.flatten()
	problems.Nest(nil, err)

	var (
		rules = make([]parsedRule, 0, len(written))
		first = make(map[string]int, len(written)) // the position of each name
		total float64
	)
	for i, rule := range written {
		if len(problems) > problem.Enough {
			break
		}
		if earlier, taken := first[rule.Name]; !taken {
			first[rule.Name] = i
		} else if rule.Name != "" {
			problems.Nest(nil, rule.locate(problem.Problem{Path: problem.At("name"), Message: fmt.Sprintf(
				"an earlier rule is called %q too, and reports could not tell them apart; rename this one, or the one at %s", rule.Name, written[earlier].place())}))
		}

		parsed, err := rule.parse(known)
		problems.Nest(nil, rule.locate(err))
		if err != nil || !rule.enabled() {
			continue
		}
		for _, one := range parsed {
			if !p.VerbatimAddresses {
				one.sources, one.destinations = one.sources.distinct(), one.destinations.distinct()
			}
			rules, total = append(rules, one), total+one.size()
		}
		if total > quota.MaxRules {
			problems.Nest(nil, rule.locate(fmt.Errorf(
				"with this rule the policy expands to %.0f Neutron rules, and the limit is %d; merge addresses into CIDRs and ports into ranges", total, quota.MaxRules)))
			break
		}
	}
	return parsedPolicy{written, rules, known, emptyFiles}, problems.Err()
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
