// Package policyreport runs the analyses of package policy on environments, and shows the answers
// as text, Markdown or JSON.
//
// It knows nothing of flags or exit codes, and trusts no name to be free of markup.
package policyreport

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// Options say what is analysed.
type Options struct {
	Policy string // the key of one policy; all of them if empty
	Budget int64  // steps for each policy; policy.DefaultBudget if 0
}

// A Report is a complete answer. Its exported fields are its JSON.
type Report interface {
	// Found reports whether there are findings or differences.
	Found() bool
	show(*page)
}

// Write writes a report as text, markdown or json. Only JSON lists everything in a long one.
func Write(w io.Writer, r Report, format string) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false) // every flow has an arrow
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	p := page{markdown: format == "markdown"}
	r.show(&p)
	_, err := io.WriteString(w, p.String())
	return err
}

// section returns an environment's fwaas section, which is empty if it has none.
func section(env *config.Environment) config.FWaaS {
	if env.FWaaS == nil {
		return config.FWaaS{}
	}
	return *env.FWaaS
}

// keys returns in order the keys of the policies to analyse.
func (o Options) keys(sections ...config.FWaaS) ([]string, error) {
	var keys []string
	for _, s := range sections {
		keys = slices.AppendSeq(keys, maps.Keys(s.Policies))
	}
	slices.Sort(keys)
	switch keys = slices.Compact(keys); {
	case o.Policy == "":
		return keys, nil
	case slices.Contains(keys, o.Policy):
		return []string{o.Policy}, nil
	}
	return nil, fmt.Errorf("there is no policy %q; %s", o.Policy, problem.Suggest(o.Policy, keys))
}

// rules returns the rules of a policy. One that does not exist has none, and so
// denies everything, as a direction of a group does when it has no policy.
func rules(s config.FWaaS, key string) ([]policy.Rule, error) {
	props, ok := s.Policies[key]
	if !ok {
		return nil, nil
	}
	return props.PolicyRules()
}
