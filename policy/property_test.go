package policy_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/standpat/standpat/policy"
)

const seeds = 600

// tally fails the test unless each named case arose, so that a change to the
// generator cannot leave a property true of nothing.
func tally(t *testing.T, cases ...string) map[string]int {
	seen := map[string]int{}
	t.Cleanup(func() {
		t.Log(seen)
		for _, c := range cases {
			if seen[c] < 5 && !t.Failed() {
				t.Errorf("the case %q arose only %d times", c, seen[c])
			}
		}
	})
	return seen
}

func TestLintAgainstBruteForce(t *testing.T) {
	seen := tally(t, "shadowed by 1", "shadowed by 2", "redundant by 0", "redundant by 1", "redundant by 2", "ipv4-only by 1")
	for seed := range uint64(seeds) {
		rules := newGenerator(seed).rules()
		for _, form := range [][]policy.Rule{rules, expand(rules)} {
			findings, err := policy.Lint(form, 0)
			if err == nil {
				err = checkLint(rules, findings)
			}
			if err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, show(form))
			}
			for _, f := range findings {
				seen[fmt.Sprint(f.Kind, " by ", len(f.By))]++
			}
		}
	}
}

func checkLint(rules []policy.Rule, findings []policy.Finding) error {
	for i, rule := range rules {
		earlier, later := rules[:i], rules[i+1:]
		takes := func(p *policy.Packet) bool { return matches(&rule.Match, p) && decide(earlier, p).Rule == "" }
		shadowedBy := func(by []policy.Rule) bool {
			return everyPacket(func(p *policy.Packet) bool { return !matches(&rule.Match, p) || decide(by, p).Rule != "" })
		}
		next := func(kind policy.Kind) (f policy.Finding) {
			if len(findings) > 0 && findings[0].Rule == rule.Name && findings[0].Kind == kind {
				f, findings = findings[0], findings[1:]
			}
			return f
		}

		if shadowedBy(earlier) {
			by := named(earlier, next(policy.Shadowed).By...)
			if !shadowedBy(by) {
				return fmt.Errorf("%s is shadowed, but not by %v", rule.Name, by)
			}
			for j := range by {
				if shadowedBy(slices.Delete(slices.Clone(by), j, j+1)) {
					return fmt.Errorf("%s is shadowed without %s", rule.Name, by[j].Name)
				}
			}
			if len(by) > 1 && slices.ContainsFunc(earlier, func(r policy.Rule) bool { return shadowedBy([]policy.Rule{r}) }) {
				return fmt.Errorf("%s is shadowed by one rule alone", rule.Name)
			}
		} else if everyPacket(func(p *policy.Packet) bool { return !takes(p) || decide(later, p).Verdict == rule.Verdict }) {
			f := next(policy.Redundant)
			heirs := named(later, f.By...)
			toDefault := !everyPacket(func(p *policy.Packet) bool { return !takes(p) || decide(later, p).Rule != "" })
			if f.By == nil || toDefault != (len(heirs) == 0) || !everyPacket(func(p *policy.Packet) bool {
				d := decide(heirs, p)
				return !takes(p) || d.Verdict == rule.Verdict && (d.Rule != "" || toDefault)
			}) {
				return fmt.Errorf("%s is redundant, got %+v", rule.Name, f)
			}
		}

		if m := rule.Match; rule.Verdict != policy.Allow && len(m.Sources)+len(m.Destinations) == 0 && m.Family <= policy.IPv4 {
			m.Family = policy.IPv6
			leaksBy := func(name string, p *policy.Packet) bool {
				return matches(&m, p) && decide(rules, p) == policy.Decision{Rule: name, Verdict: policy.Allow}
			}
			var want []string
			for _, r := range later {
				if !everyPacket(func(p *policy.Packet) bool { return !leaksBy(r.Name, p) }) {
					want = append(want, r.Name)
				}
			}
			if f := next(policy.IPv4Only); !slices.Equal(f.By, want) || want != nil && !leaksBy(want[0], &f.Packet) {
				return fmt.Errorf("IPv6 gets past %s by %v, got %+v", rule.Name, want, f)
			}
		}
	}
	if len(findings) > 0 {
		return fmt.Errorf("false finding %+v", findings[0])
	}
	return nil
}

func TestDiffAgainstBruteForce(t *testing.T) {
	seen := tally(t, "no change", "order only true", "order only false", "exact", "except", "partial")
	for seed := range uint64(seeds) {
		g := newGenerator(seed)
		before := g.rules()
		after := g.edit(before)
		if seed%10 == 0 {
			after = g.rules()
		}
		for _, form := range [][2][]policy.Rule{{before, after}, {expand(before), after}, {expand(before), expand(after)}} {
			changes, err := policy.Diff(form[0], form[1], 0)
			if err == nil {
				err = checkDiff(before, after, changes, seen)
			}
			if err != nil {
				t.Fatalf("seed %d: %v\nbefore:\n%safter:\n%s", seed, err, show(form[0]), show(form[1]))
			}
		}
	}
}

func checkDiff(before, after []policy.Rule, changes []policy.Change, seen map[string]int) error {
	type pair [2]policy.Decision
	want := group(func(p *policy.Packet) (pair, bool) {
		was, is := decide(before, p), decide(after, p)
		return pair{was, is}, was.Verdict != is.Verdict
	})
	unchanged := func(name string, here, there []policy.Rule) bool {
		own := named(here, name)
		return name == "" || slices.ContainsFunc(there, func(r policy.Rule) bool {
			other, renamed := named(there, r.Name), len(named(there, name))+len(named(here, r.Name)) == 0
			return (r.Name == name || renamed) && r.Verdict == own[0].Verdict &&
				everyPacket(func(p *policy.Packet) bool { return (decide(own, p).Rule == "") == (decide(other, p).Rule == "") })
		})
	}
	if len(want) == 0 {
		seen["no change"]++
	}
	for _, c := range changes {
		key := pair{c.Before, c.After}
		if want[key] == nil || (pair{decide(before, &c.Packet), decide(after, &c.Packet)}) != key {
			return fmt.Errorf("false or repeated change %+v", c)
		}
		if err := checkTraffic(c.Traffic, want[key], seen); err != nil {
			return fmt.Errorf("%v: %w", key, err)
		}
		if c.OrderOnly != (unchanged(c.Before.Rule, before, after) && unchanged(c.After.Rule, after, before)) {
			return fmt.Errorf("wrong OrderOnly in %+v", c)
		}
		seen[fmt.Sprint("order only ", c.OrderOnly)]++
		delete(want, key)
	}
	for key := range want {
		return fmt.Errorf("missed the change %v", key)
	}
	return nil
}

// group sorts the packets of the universe into sets by a key.
func group[K comparable](key func(*policy.Packet) (K, bool)) map[K][]bool {
	sets := map[K][]bool{}
	for i := range universe {
		if k, ok := key(&universe[i]); ok {
			if sets[k] == nil {
				sets[k] = make([]bool, len(universe))
			}
			sets[k][i] = true
		}
	}
	return sets
}

// checkTraffic holds a description to its set, as a user reads it: through its text.
func checkTraffic(traffic policy.Traffic, set []bool, seen map[string]int) error {
	var lists [2][]policy.Rule
	for i, flows := range [2][]policy.Flow{traffic.Flows, traffic.Except} {
		for _, f := range flows {
			read, err := policy.ParseFlow(f.String(), nil)
			if err != nil {
				return err
			}
			lists[i] = append(lists[i], policy.Rule{Name: "in", Match: read})
		}
	}
	exact := true
	for i := range universe {
		described := decide(lists[0], &universe[i]).Rule != "" && decide(lists[1], &universe[i]).Rule == ""
		if set[i] && !described {
			return fmt.Errorf("%q leaves out %v", traffic, universe[i])
		}
		exact = exact && described == set[i]
	}
	switch {
	case exact == traffic.Partial:
		return fmt.Errorf("%q: exact is %v", traffic, exact)
	case traffic.Partial:
		seen["partial"]++
	case len(traffic.Except) > 0:
		seen["except"]++
	default:
		seen["exact"]++
	}
	return nil
}

func TestTraceAgainstBruteForce(t *testing.T) {
	seen := tally(t, "exact", "except", "partial")
	for seed := range uint64(seeds) {
		g := newGenerator(seed)
		rules, flow, verdict := g.rules(), g.flow(), policy.Verdict(g.IntN(3))
		fail := func(problem any) { t.Fatalf("seed %d: trace %v: %v\n%s", seed, flow, problem, show(rules)) }

		want := group(func(p *policy.Packet) (policy.Decision, bool) { return decide(rules, p), matches(&flow, p) })
		traced, err := policy.Trace(rules, flow, 0)
		if err != nil {
			fail(err)
		}
		var wrong []policy.Match
		for _, m := range traced {
			if want[m.Decision] == nil || !matches(&flow, &m.Packet) || decide(rules, &m.Packet) != m.Decision {
				fail(m)
			}
			if err := checkTraffic(m.Traffic, want[m.Decision], seen); err != nil {
				fail(err)
			}
			delete(want, m.Decision)
			if m.Decision.Verdict != verdict {
				wrong = append(wrong, m)
			}
		}
		for missed := range want {
			fail("missed " + missed.String())
		}
		if got, err := policy.Check(rules, flow, verdict, 0); err != nil || !reflect.DeepEqual(got, wrong) {
			fail(fmt.Sprintf("Check(%v) = %v, %v; want %v", verdict, got, err, wrong))
		}
	}
}

func TestAnyBudgetGivesTheWholeAnswerOrNone(t *testing.T) {
	seen := tally(t, "decided", "undecided")
	for seed := range uint64(40) {
		g := newGenerator(seed)
		rules, flow := g.rules(), g.flow()
		edited := g.edit(rules)
		for name, analyse := range map[string]func(int64) (any, error){
			"lint":  func(budget int64) (any, error) { return policy.Lint(rules, budget) },
			"diff":  func(budget int64) (any, error) { return policy.Diff(rules, edited, budget) },
			"check": func(budget int64) (any, error) { return policy.Check(rules, flow, policy.Deny, budget) },
		} {
			whole, err := analyse(0)
			if err != nil {
				t.Fatal(err)
			}
			for budget := int64(1); ; budget += 1 + budget/8 {
				got, err := analyse(budget)
				if errors.Is(err, policy.ErrUndecided) && reflect.ValueOf(got).IsNil() {
					seen["undecided"]++
					continue
				}
				if err != nil || !reflect.DeepEqual(got, whole) {
					t.Fatalf("seed %d: %s with budget %d = %v, %v; want %v", seed, name, budget, got, err, whole)
				}
				seen["decided"]++
				break
			}
		}
	}
}

func TestDiffTakesAMoveWithARenameForAReorder(t *testing.T) {
	block := policy.Rule{Name: "block", Verdict: policy.Deny, Match: policy.Flow{Protocol: policy.TCP}}
	rest := policy.Rule{Name: "rest", Verdict: policy.Allow}
	renamed := block
	renamed.Name = "no-tcp"
	changes, err := policy.Diff([]policy.Rule{block, rest}, []policy.Rule{rest, renamed}, 0)
	if err != nil || len(changes) != 1 || !changes[0].OrderOnly {
		t.Errorf("got %+v, %v", changes, err)
	}
}
