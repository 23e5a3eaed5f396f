package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/policy"
)

// The types here are the published format, kept apart from the guard's so that those may change.
// Fields may be added. None may be renamed, removed or given another meaning.

const jsonVersion = 1

type jsonReport[O any] struct {
	Version       int            `json:"version"`
	Refused       bool           `json:"refused"`
	Changes       bool           `json:"changes"`
	Held          bool           `json:"held"`
	Stacks        []jsonStack[O] `json:"stacks"`
	UnusedAccepts []string       `json:"unused_accepts"`
}

type jsonStack[O any] struct {
	Name     string         `json:"name"`
	Notes    []string       `json:"notes"`
	Objects  []O            `json:"objects"`
	Others   []jsonResource `json:"not_judged"`
	Refusals []jsonRefusal  `json:"refusals"`

	Terraform string `json:"terraform_plan,omitempty"`
}

type jsonPlanned struct {
	Address  string        `json:"address"`
	Action   guard.Action  `json:"action"`
	Fleet    string        `json:"fleet,omitempty"`
	Summary  string        `json:"summary,omitempty"`
	Details  []jsonDetail  `json:"details,omitempty"`
	Changes  []jsonChange  `json:"changes"`
	Held     []jsonSetting `json:"held"`
	Command  string        `json:"command,omitempty"`
	Rules    []jsonRule    `json:"rules,omitempty"`
	Verdicts []jsonTraffic `json:"verdicts,omitempty"`
	Notes    []string      `json:"notes"`
}

type jsonStatus struct {
	Address   string        `json:"address"`
	State     guard.State   `json:"state"`
	Action    guard.Action  `json:"action"`
	Fleet     string        `json:"fleet,omitempty"`
	Down      string        `json:"down,omitempty"`
	Condition string        `json:"condition,omitempty"`
	Settings  []jsonSetting `json:"settings"`
	Rules     []jsonRule    `json:"rules,omitempty"`
	Command   string        `json:"command,omitempty"`
}

type jsonDetail struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Public bool   `json:"public,omitempty"`
}

type jsonChange struct {
	Attribute string `json:"attribute"`
	Before    string `json:"before"`
	After     string `json:"after"`
}

type jsonSetting struct {
	Name   string      `json:"name"`
	Live   string      `json:"live"`
	Wanted string      `json:"wanted"`
	State  guard.State `json:"state"`
	Why    string      `json:"why,omitempty"`

	Changes []jsonChange `json:"changes,omitempty"`
	Advice  string       `json:"advice,omitempty"`
}

type jsonRule struct {
	Rule   string     `json:"rule"`
	Edit   guard.Edit `json:"edit"`
	Detail string     `json:"detail,omitempty"`
}

type jsonTraffic struct {
	Direction string          `json:"direction,omitempty"`
	Decided   bool            `json:"decided"`
	Why       string          `json:"why,omitempty"`
	Changes   []policy.Change `json:"changes"` // null when undecided, so that it cannot be read as none
}

type jsonResource struct {
	Address string       `json:"address"`
	Action  guard.Action `json:"action"`
}

type jsonRefusal struct {
	ID         string   `json:"id"`
	Kind       string   `json:"kind"`
	Objects    []string `json:"objects"`
	Cause      string   `json:"cause"`
	Remedy     string   `json:"remedy"`
	Command    string   `json:"command,omitempty"` // the end of the remedy, if that is a command
	Acceptable bool     `json:"acceptable"`
	Accepted   bool     `json:"accepted"`
	Reason     string   `json:"reason,omitempty"`
}

func planJSON(stacks []Stack, options Options) jsonReport[jsonPlanned] {
	return reportJSON(stacks, options, func(o guard.Object, command string) jsonPlanned {
		return jsonPlanned{
			Address:  o.Address,
			Action:   o.Action,
			Fleet:    o.Fleet,
			Summary:  o.Summary,
			Details:  each(o.Details, func(d guard.Detail) jsonDetail { return jsonDetail(d) }),
			Changes:  each(o.Changes, changeJSON),
			Held:     each(o.Held(), settingJSON),
			Command:  command,
			Rules:    each(o.Rules, ruleJSON),
			Verdicts: each(o.Traffic, trafficJSON),
			Notes:    list(o.Notes),
		}
	})
}

func statusJSON(stacks []Stack, options Options) jsonReport[jsonStatus] {
	return reportJSON(stacks, options, func(o guard.Object, command string) jsonStatus {
		return jsonStatus{
			Address:   o.Address,
			State:     stateOf(o),
			Action:    o.Action,
			Fleet:     o.Fleet,
			Down:      o.Outage,
			Condition: o.Condition,
			Settings:  each(o.Settings, settingJSON),
			Rules:     each(o.Rules, ruleJSON),
			Command:   command,
		}
	})
}

func reportJSON[O any](stacks []Stack, options Options, object func(o guard.Object, heldCommand string) O) jsonReport[O] {
	some := func(is func(*guard.Result) bool) bool {
		return slices.ContainsFunc(stacks, func(s Stack) bool { return is(s.Result) })
	}
	refusal := func(r guard.Refusal) jsonRefusal {
		return jsonRefusal{
			ID: r.ID, Kind: r.Kind.Name, Objects: list(r.Objects), Cause: r.Cause, Remedy: remedy(r, options), Command: withFlags(r.Command, options),
			Acceptable: r.Kind.Acceptable, Accepted: r.Accepted, Reason: r.Reason,
		}
	}
	return jsonReport[O]{
		Version: jsonVersion,
		Refused: some((*guard.Result).Refused),
		Changes: some(func(r *guard.Result) bool { return r.Changes }),
		Held:    some((*guard.Result).Holds),
		Stacks: each(stacks, func(s Stack) jsonStack[O] {
			withCommand := func(o guard.Object) O {
				_, command := heldAdvice(s.Result, o, options)
				return object(o, command)
			}
			return jsonStack[O]{
				Name:     s.name(),
				Notes:    list(s.notes()),
				Objects:  each(s.Result.Objects, withCommand),
				Others:   each(s.Result.Others, func(r guard.Resource) jsonResource { return jsonResource(r) }),
				Refusals: each(s.Result.Refusals, refusal),

				Terraform: s.Terraform,
			}
		}),
		UnusedAccepts: list(unusedAccepts(stacks)),
	}
}

func settingJSON(s guard.Setting) jsonSetting {
	return jsonSetting{Name: s.Name, Live: s.Live, Wanted: s.Wanted, State: s.State, Why: s.Why, Changes: each(s.Changes, changeJSON), Advice: s.Advice}
}

func changeJSON(c guard.Change) jsonChange { return jsonChange(c) }

func ruleJSON(r guard.RuleChange) jsonRule { return jsonRule(r) }

func trafficJSON(t guard.Traffic) jsonTraffic {
	if t.Undecided != "" {
		return jsonTraffic{Direction: t.Direction, Why: t.Undecided}
	}
	return jsonTraffic{Direction: t.Direction, Decided: true, Changes: list(t.Changes)}
}

// each and list give [] where a nil slice would give null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func list[T any](items []T) []T { return append([]T{}, items...) }

func writeJSON(w io.Writer, report any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(report); err != nil {
		return err
	}
	// encoding/json lets some control characters through, and JSON is read on terminals too.
	var safe []byte
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsPrint(r) {
			safe = append(safe, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	_, err := w.Write(safe)
	return err
}
