package fwaas

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sort"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

// A rule is one entry of a policy's list in Neutron. One written rule may have several.
type rule struct {
	policy.Rule                  // under its written name
	resource    *tfplan.Resource // nil if it is not in the state
	value       tfplan.Value     // its attributes
	id          string           // empty if it is yet to be made
	content     string           // all that is set on it
	line        string           // equal for rules that make the same line of iptables
	disabled    bool
	opaque      bool // what it matches is not known, or may not be shown
}

// ruleIndex finds the rules of a plan.
type ruleIndex struct {
	byID    map[string]*tfplan.Resource
	names   map[*tfplan.Resource]string
	drift   map[string]*tfplan.Resource // what happened to them outside Terraform, by ID
	outside tfplan.Value                // those that are not in the state, by ID, if they were looked up
}

func (j *judge) indexRules() ruleIndex {
	index := ruleIndex{byID: map[string]*tfplan.Resource{}, names: map[*tfplan.Resource]string{}, drift: map[string]*tfplan.Resource{}, outside: j.Plan.Found(foundRules)}
	for _, drift := range j.Plan.Drift {
		if drift.Type == address.TypeRule {
			index.drift[drift.Before().At("id").Text()] = drift
		}
	}
	rules := guard.Where(j.Plan.Resources, func(r *tfplan.Resource) bool { return r.Type == address.TypeRule })
	uses := map[string]int{}
	for _, r := range rules {
		if id := r.Before().At("id").Text(); id != "" {
			index.byID[id] = r
		}
		index.names[r] = cmp.Or(r.After().At("name").Shown(), r.Before().At("name").Shown())
		uses[index.names[r]]++
	}
	for _, r := range rules {
		if _, ours := j.Owner(r); ours && strings.Contains(r.Key(), "@") {
			index.names[r], _ = address.CutDigest(r.Key())
		} else if index.names[r] == "" || uses[index.names[r]] > 1 {
			index.names[r] = r.Address
		}
	}
	return index
}

// list returns the rules with these IDs, as they are on one side of the plan.
func (x ruleIndex) list(ids tfplan.Value, side func(*tfplan.Resource) tfplan.Value) []rule {
	var rules []rule
	for _, id := range ids.List() {
		switch r, found := x.byID[id.Text()], x.outside.At(id.Text()); {
		case r != nil:
			rules = append(rules, x.read(r, side(r)))
		case found.Data != nil:
			outside := x.read(nil, found)
			outside.Name = cmp.Or(found.At("name").Shown(), id.String()) + addedByHand
			rules = append(rules, outside)
		default:
			rules = append(rules, rule{Rule: policy.Rule{Name: id.String()}, id: id.Text(), opaque: true})
		}
	}
	return rules
}

var matchAttributes = []string{"action", "protocol", "ip_version", "enabled", "source_ip_address", "source_port", "destination_ip_address", "destination_port"}

func (x ruleIndex) read(r *tfplan.Resource, v tfplan.Value) rule {
	read := rule{resource: r, value: v, id: v.At("id").Text(), disabled: v.At("enabled").Data == false, opaque: v.Data == nil}
	for _, name := range matchAttributes {
		read.opaque = read.opaque || !v.At(name).Known() || v.At(name).Hidden()
		read.content += v.At(name).String() + "\n"
	}
	oneAddress := "/32\n"
	if v.At("ip_version").Text() == "6" {
		oneAddress = "/128\n"
	}
	read.line = strings.ReplaceAll(read.content, oneAddress, "\n")
	read.content += v.At("name").String() + "\n" + v.At("description").String()

	parsed, err := parseRule(v)
	read.opaque = read.opaque || err != nil
	if !read.opaque {
		read.Rule = parsed
	}
	read.Name = x.names[r]
	return read
}

func parseRule(v tfplan.Value) (r policy.Rule, err error) {
	if r.Verdict, err = policy.ParseVerdict(cmp.Or(v.At("action").Text(), "deny")); err != nil {
		return r, err
	}
	if r.Match.Protocol, err = policy.ParseProtocol(cmp.Or(v.At("protocol").Text(), "any")); err != nil {
		return r, err
	}
	r.Match.Family = policy.IPv4
	if v.At("ip_version").Text() == "6" {
		r.Match.Family = policy.IPv6
	}
	if r.Match.Sources, r.Match.SourcePorts, err = parseEnd(v, "source"); err != nil {
		return r, err
	}
	if r.Match.Destinations, r.Match.DestinationPorts, err = parseEnd(v, "destination"); err != nil {
		return r, err
	}
	return r, r.Match.Validate()
}

func parseEnd(v tfplan.Value, end string) (prefixes []netip.Prefix, ports []policy.PortRange, err error) {
	if text := v.At(end + "_ip_address").Text(); text != "" {
		prefix, err := policy.ParsePrefix(text)
		if err != nil {
			return nil, nil, err
		}
		prefixes = append(prefixes, prefix)
	}
	if text := v.At(end + "_port").Text(); text != "" {
		span, err := policy.ParsePortRange(text)
		if err != nil {
			return nil, nil, err
		}
		if span.First > 0 { // Neutron takes a range from 0 for every port
			ports = append(ports, span)
		}
	}
	return prefixes, ports, nil
}

// analysable returns the rules that decide packets in a known way.
func analysable(rules []rule) []policy.Rule {
	var known []policy.Rule
	for _, r := range rules {
		if !r.opaque && !r.disabled {
			known = append(known, r.Rule)
		}
	}
	return known
}

// byWrittenName groups a list by written name, and returns the names in order.
func byWrittenName(rules []rule) (names []string, parts map[string][]rule) {
	parts = map[string][]rule{}
	for _, r := range rules {
		if parts[r.Name] == nil {
			names = append(names, r.Name)
		}
		parts[r.Name] = append(parts[r.Name], r)
	}
	return names, parts
}

// ruleChanges returns the fewest edits that make one list of the other.
func ruleChanges(before, after []rule) []guard.RuleChange {
	renamed, formerNames := renames(before, after), map[string]string{}
	before = slices.Clone(before)
	for i, r := range before {
		if name := renamed[r.Name]; name != "" {
			before[i].Name, formerNames[name] = name, r.Name
		}
	}
	oldNames, oldParts := byWrittenName(before)
	newNames, newParts := byWrittenName(after)
	stay := unmoved(oldNames, newNames)

	var changes []guard.RuleChange
	for i, name := range newNames {
		place := "at the top"
		if i > 0 {
			place = "after " + newNames[i-1]
		}
		old, now := oldParts[name], describe(newParts[name])
		if old == nil {
			changes = append(changes, guard.RuleChange{Rule: name, Edit: guard.Inserted, Detail: fmt.Sprintf("%s (%s)", place, now)})
			continue
		}
		if !stay[name] {
			changes = append(changes, guard.RuleChange{Rule: name, Edit: guard.Moved, Detail: strings.Replace(place, "at the", "to the", 1)})
		}
		if former := formerNames[name]; former != "" {
			changes = append(changes, guard.RuleChange{Rule: name, Edit: guard.Renamed, Detail: "(was " + former + ")"})
		} else if !slices.EqualFunc(old, newParts[name], func(a, b rule) bool { return a.content == b.content }) {
			detail := fmt.Sprintf("(was %s, now %s)", describe(old), now)
			if describe(old) == now && !old[0].opaque {
				detail = "(it matches the same packets)"
			}
			changes = append(changes, guard.RuleChange{Rule: name, Edit: guard.Edited, Detail: detail})
		}
	}
	for _, name := range oldNames {
		if newParts[name] == nil {
			changes = append(changes, guard.RuleChange{Rule: name, Edit: guard.Removed, Detail: "(" + describe(oldParts[name]) + ")"})
		}
	}
	return changes
}

// unmoved returns a largest set of names that are in both lists in the same order: the longest
// rising run of their old places.
func unmoved(before, after []string) map[string]bool {
	place := map[string]int{}
	for i, name := range before {
		place[name] = i
	}
	var ends []string // ends[n] ends the best run of n+1 names so far
	previous := map[string]string{}
	for _, name := range after {
		if _, kept := place[name]; !kept {
			continue
		}
		n := sort.Search(len(ends), func(i int) bool { return place[ends[i]] > place[name] })
		if n > 0 {
			previous[name] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, name)
		}
		ends[n] = name
	}
	stay := map[string]bool{}
	if len(ends) > 0 {
		for name, more := ends[len(ends)-1], true; more; name, more = previous[name] {
			stay[name] = true
		}
	}
	return stay
}

// describe puts the parts of one written rule back together. That takes several clauses if they
// differ in more than addresses and ports, as those of a service with two protocols do.
func describe(parts []rule) string {
	if slices.ContainsFunc(parts, func(r rule) bool { return r.opaque }) {
		return "content unknown"
	}
	type kind struct {
		verdict                                     policy.Verdict
		protocol                                    policy.Protocol
		disabled, anySourcePort, anyDestinationPort bool
	}
	var kinds []kind
	alike := map[kind][]rule{}
	for _, r := range parts {
		k := kind{disabled: true}
		if !r.disabled {
			k = kind{r.Verdict, r.Match.Protocol, false, len(r.Match.SourcePorts) == 0, len(r.Match.DestinationPorts) == 0}
		}
		if alike[k] == nil {
			kinds = append(kinds, k)
		}
		alike[k] = append(alike[k], r)
	}
	var clauses []string
	for _, k := range kinds {
		clauses = append(clauses, describeAlike(alike[k]))
	}
	return strings.Join(clauses, "; ")
}

// describeAlike merges rules that differ only in their addresses and ports.
func describeAlike(parts []rule) string {
	first := parts[0]
	if first.disabled {
		return "disabled"
	}
	whole := policy.Flow{Protocol: first.Match.Protocol}
	for _, part := range parts {
		everyone := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)}
		if part.Match.Family == policy.IPv6 {
			everyone[0] = netip.PrefixFrom(netip.IPv6Unspecified(), 0)
		}
		whole.Family |= part.Match.Family
		whole.Sources = union(whole.Sources, part.Match.Sources, everyone)
		whole.Destinations = union(whole.Destinations, part.Match.Destinations, everyone)
		whole.SourcePorts = union(whole.SourcePorts, part.Match.SourcePorts, nil)
		whole.DestinationPorts = union(whole.DestinationPorts, part.Match.DestinationPorts, nil)
	}
	for _, end := range []*[]netip.Prefix{&whole.Sources, &whole.Destinations} {
		if !slices.ContainsFunc(*end, func(p netip.Prefix) bool { return p.Bits() > 0 }) {
			*end = nil
		}
	}
	return first.Verdict.String() + " " + whole.String()
}

// union adds more to all, or else what an empty list stands for.
func union[T comparable](all, more, ifEmpty []T) []T {
	if len(more) == 0 {
		more = ifEmpty
	}
	return append(all, guard.Where(more, func(item T) bool { return !slices.Contains(all, item) })...)
}
