package report

import (
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// A Query says what is analysed.
type Query struct {
	Policy string // the key of one policy; all of them if empty
	Group  string // the key of a group; a trace or a table then covers only its policies
	Budget int64  // steps for each policy; policy.DefaultBudget if 0

	Verdicts []policy.Verdict // those that a trace lists; all of them if empty
	Now      time.Time        // decides which rules have expired
}

// An Answer is the complete result of analysing policies. Its exported fields are its JSON.
type Answer interface {
	// Found reports whether there are findings or differences.
	Found() bool
	show(*page)
}

// Analysis writes an answer. Text and Markdown shorten a long one, unless the options ask for all.
func Analysis(w io.Writer, answer Answer, options Options) error {
	if options.Format == JSON {
		return writeJSON(w, answer)
	}
	if table, ok := answer.(*ruleTable); ok && options.Format == CSV {
		return table.writeCSV(w)
	}
	return write(w, options, answer.show)
}

// some is [shorten] for an analysis.
func some[T any](p *page, items []T, limit int, lines func(T) []string) []detail {
	if p.all {
		limit = len(items)
	}
	return shorten(items, limit, p.name("--all"), lines)
}

func namesOf(s config.FWaaS) (policy.Names, error) {
	return fwaas.PolicyProps{Networks: s.Networks, Services: s.Services}.Names()
}

// expired reports whether the last day of a rule that is in force has passed.
func (q Query) expired(rule fwaas.Rule) bool {
	return rule.Expires != "" && rule.Expires < q.Now.Format(time.DateOnly) && isEnabled(rule)
}

func isEnabled(rule fwaas.Rule) bool { return rule.Enabled == nil || *rule.Enabled }

// fwaasOf returns an environment's fwaas section, which is empty if it has none.
func fwaasOf(env *config.Environment) config.FWaaS {
	if env.FWaaS == nil {
		return config.FWaaS{}
	}
	return *env.FWaaS
}

// keys returns in order the keys of the policies to analyse.
func (q Query) keys(sections ...config.FWaaS) ([]string, error) {
	var keys []string
	for _, s := range sections {
		keys = slices.AppendSeq(keys, maps.Keys(s.Policies))
	}
	slices.Sort(keys)
	switch keys = slices.Compact(keys); {
	case q.Policy == "":
		return keys, nil
	case slices.Contains(keys, q.Policy):
		return []string{q.Policy}, nil
	}
	return nil, fmt.Errorf("there is no policy %q; %s", q.Policy, problem.Suggest(q.Policy, keys))
}

// rulesOf returns the rules of a policy. One that does not exist has none, and so
// denies everything, as a direction of a group does when it has no policy.
func rulesOf(s config.FWaaS, key string) ([]policy.Rule, error) {
	props, ok := s.Policies[key]
	if !ok {
		return nil, nil
	}
	return props.PolicyRules()
}

// runs yields each run of consecutive items that share a key, with that key.
func runs[T any](items []T, key func(T) string) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) {
		for len(items) > 0 {
			n := 1
			for n < len(items) && key(items[n]) == key(items[0]) {
				n++
			}
			if !yield(key(items[0]), items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
