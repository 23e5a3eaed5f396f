package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/policy"
)

type diffReport struct {
	Changes     []policyChange   `json:"changes"`
	Added       []string         `json:"added_policies"`
	Removed     []string         `json:"removed_policies"`
	Switches    []groupSwitch    `json:"switches"`
	NotCompared []uncomparedEdit `json:"not_compared"`
	Renamed     []rename         `json:"renamed_rules,omitempty"`
	compared    []comparison
	names       policy.Names
}

// A comparison is of the policy with one key before and that with another after. "" is no policy.
type comparison struct{ from, to string }

// key is the one under which the changes are listed.
func (c comparison) key() string { return cmp.Or(c.to, c.from) }

type policyChange struct {
	Policy string `json:"policy"`
	policy.Change
}

// A groupSwitch is a direction of a group that gets another policy. Its traffic can change while
// neither policy does, and can stay the same while one is added and the other removed.
type groupSwitch struct {
	Group     string          `json:"group"`
	Direction string          `json:"direction"`
	From      *string         `json:"from"` // nil for no policy
	To        *string         `json:"to"`
	Changes   []policy.Change `json:"changes"`
	compared  comparison
}

// An uncomparedEdit is an edit to a group whose effect on traffic the two files do not show.
type uncomparedEdit struct {
	Group  string `json:"group"`
	Reason string `json:"reason"`
}

// Diff finds the packets whose verdict differs between two environments: in each policy, and in
// each direction of a group that switches policy.
func Diff(before, after *config.Environment, query Query) (Answer, error) {
	d := differ{query, fwaasOf(before), fwaasOf(after)}
	if _, err := query.keys(d.before, d.after); err != nil {
		return nil, err
	}
	names, err := sharedNames(d.before, d.after)
	if err != nil {
		return nil, err
	}
	r := &diffReport{names: names, Changes: []policyChange{}, Added: []string{}, Removed: []string{}, Switches: []groupSwitch{}, NotCompared: []uncomparedEdit{}}
	for _, c := range d.comparisons() {
		if !d.picks(c.from, c.to) {
			continue
		}
		changes, renamed, err := d.compare(c.from, c.to)
		if err != nil {
			return nil, fmt.Errorf("policy/%s: %w", c.key(), err)
		}
		r.compared, r.Renamed = append(r.compared, c), append(r.Renamed, renamed...)
		for _, found := range changes {
			r.Changes = append(r.Changes, policyChange{c.key(), found})
		}
		if c.from != c.to && c.to != "" {
			r.Added = append(r.Added, c.to)
		}
		if c.from != c.to && c.from != "" {
			r.Removed = append(r.Removed, c.from)
		}
	}

	slices.Sort(r.Removed)

	groups := slices.AppendSeq(slices.Collect(maps.Keys(d.before.Groups)), maps.Keys(d.after.Groups))
	slices.Sort(groups)
	for _, key := range slices.Compact(groups) {
		if err := d.addGroup(r, key); err != nil {
			return nil, fmt.Errorf("group/%s: %w", key, err)
		}
	}
	return r, nil
}

func (r *diffReport) Found() bool {
	return len(r.Changes)+len(r.NotCompared) > 0 ||
		slices.ContainsFunc(r.Switches, func(s groupSwitch) bool { return len(s.Changes) > 0 })
}

type differ struct {
	Query
	before, after config.FWaaS
}

// comparisons pairs each policy with itself, or with none if it is on one side only. A new key that
// takes over from a removed one, in every group that used that and no other, is the same policy.
func (d differ) comparisons() []comparison {
	was, is := placesOf(d.before), placesOf(d.after)
	removed := map[string]string{} // the key of each removed policy that was in use, by its uses
	for key := range d.before.Policies {
		if _, stays := d.after.Policies[key]; !stays && was[key] != "" {
			removed[was[key]] = key
		}
	}
	var all []comparison
	unpaired := maps.Clone(d.before.Policies)
	for key := range d.after.Policies {
		from := key
		if _, existed := d.before.Policies[key]; !existed {
			from = removed[is[key]]
		}
		delete(unpaired, from)
		all = append(all, comparison{from, key})
	}
	for key := range unpaired {
		all = append(all, comparison{from: key})
	}
	slices.SortFunc(all, func(a, b comparison) int { return cmp.Compare(a.key(), b.key()) })
	return all
}

// placesOf returns, for each policy in use, text that lists the directions of groups which have it.
func placesOf(s config.FWaaS) map[string]string {
	places := map[string]string{}
	for key, uses := range usesOf(s) {
		places[key] = strings.Join(each(uses, func(u use) string { return u.Group + "/" + u.Direction }), " ")
	}
	return places
}

// compare returns the changes from one policy before to one after, and the rules that are renamed.
func (d differ) compare(from, to string) ([]policy.Change, []rename, error) {
	before, beforeErr := rulesOf(d.before, from)
	after, afterErr := rulesOf(d.after, to)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, nil, err
	}
	changes, err := policy.Diff(before, after, d.Budget)
	return list(changes), renames(to, before, after), err
}

func (d differ) picks(keys ...string) bool { return d.Policy == "" || slices.Contains(keys, d.Policy) }

func (d differ) addGroup(r *diffReport, key string) error {
	was, existed := d.before.Groups[key]
	is, exists := d.after.Groups[key]
	cannotTell := func(reason string) { r.NotCompared = append(r.NotCompared, uncomparedEdit{key, reason}) }
	switch {
	case !d.picks(was.Ingress, was.Egress, is.Ingress, is.Egress):
		return nil
	case !existed:
		cannotTell("it is new, and what its ports had before is not known")
		return nil
	case !exists:
		cannotTell("it is removed, and what its ports get instead is not known")
		return nil
	case !samePorts(was.Props.Ports, is.Props.Ports):
		cannotTell("its ports differ, so a port may come under other policies")
	}
	switch passed, passes := passesEverything(d.before, was), passesEverything(d.after, is); {
	case passes && !passed:
		cannotTell("it is left with no policy in either direction, so everything will pass")
		return nil
	case passed && !passes:
		cannotTell("it had no policy in either direction, so everything passed, and now only what a policy allows will")
		return nil
	case d.before.ExplicitDeny != d.after.ExplicitDeny && (len(is.Props.Ports) != 1 || len(d.after.Groups) > 1):
		cannotTell("explicit_deny differs, which may change the verdict of packets that cross two filtered ports, and of others if groups share a router")
	}

	for _, direction := range []struct{ name, from, to, fromID, toID string }{
		{"ingress", was.Ingress, is.Ingress, was.Props.IngressID, is.Props.IngressID},
		{"egress", was.Egress, is.Egress, was.Props.EgressID, is.Props.EgressID},
	} {
		switch {
		case !d.picks(direction.from, direction.to):
		case direction.fromID != direction.toID:
			cannotTell("its " + direction.name + " switches to or from a policy that is managed elsewhere")
		case direction.from != direction.to:
			changes, _, err := d.compare(direction.from, direction.to)
			if err != nil {
				return err
			}
			r.Switches = append(r.Switches, groupSwitch{
				Group: key, Direction: direction.name, From: orNil(direction.from), To: orNil(direction.to),
				Changes: changes, compared: comparison{direction.from, direction.to},
			})
		}
	}
	return nil
}

// samePorts tells nil, which leaves a group's ports to others, from an empty list, which removes them.
func samePorts(a, b []string) bool {
	return (a == nil) == (b == nil) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
