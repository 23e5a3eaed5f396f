// Package tfplan is the one model of Terraform's plan JSON: what changes, from what to what, and
// which values are unknown or secret. It judges nothing.
package tfplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// A Plan is the part of the output of terraform show -json that standpat reads. terraform-json would turn a
// newer format into an error where a refusal is due, and would decode every value three times.
type Plan struct {
	FormatVersion string `json:"format_version"`
	Complete      *bool  `json:"complete"` // OpenTofu does not say
	Errored       bool   `json:"errored"`

	// Records are standpat's own resources, which stand for nothing in a cloud and are not among Resources.
	Records []*Resource `json:"-"`

	Variables map[string]struct {
		Value any `json:"value"`
	} `json:"variables"`
	Resources []*Resource `json:"resource_changes"`
	Drift     []*Resource `json:"resource_drift"`
	Outputs   map[string]struct {
		Actions []string `json:"actions"`
		Before  any      `json:"before"`
		After   any      `json:"after"`
	} `json:"output_changes"`
	Deferred    []struct{} `json:"deferred_changes"`
	Invocations []struct {
		Address string `json:"address"`
	} `json:"action_invocations"`
	Checks []struct {
		Address struct {
			Display string `json:"to_display"`
		} `json:"address"`
		Status string `json:"status"`
	} `json:"checks"`

	PlannedValues *stateValues `json:"planned_values"`
	PriorState    struct {
		Values stateValues `json:"values"`
	} `json:"prior_state"`
	Configuration struct {
		Root struct {
			Variables map[string]struct {
				Sensitive bool `json:"sensitive"`
			} `json:"variables"`
			Blocks []block `json:"resources"`
		} `json:"root_module"`
	} `json:"configuration"`

	// Answers has what was asked of the clouds beside the plan, by name. A plan that is only read has none.
	Answers map[string]Answer `json:"-"`

	reads   []*Resource
	secrets *secrets
}

// An Answer is what a look-up found, or else why it failed.
type Answer struct {
	Data    any
	Failure string
}

// Found returns the data of an answer, which is null if there is none.
func (p *Plan) Found(name string) Value { return p.Value(p.Answers[name].Data) }

// Value returns data from elsewhere as a value that hides the plan's secrets.
func (p *Plan) Value(data any) Value { return Value{Data: data, secrets: p.secrets} }

type stateValues struct {
	Root stateModule `json:"root_module"`
}

type stateModule struct {
	Resources []stateResource `json:"resources"`
	Children  []stateModule   `json:"child_modules"`
}

type stateResource struct {
	Address string `json:"address"`
	Mode    string `json:"mode"`
	Deposed string `json:"deposed_key"`
	Tainted bool   `json:"tainted"`

	Values json.RawMessage `json:"values"`
}

func (r stateResource) managed() bool { return r.Mode == "managed" }

// copyTo overwrites attributes with those that the state has, if it has the resource.
func (r stateResource) copyTo(attributes map[string]any) {
	var values map[string]any
	if attributes != nil && jsontree.Decode(r.Values, &values) == nil {
		maps.Copy(attributes, values)
	}
}

func (r stateResource) record() bool {
	resourceType, name, _ := strings.Cut(r.Address, ".")
	return address.IsRecord("", resourceType, name)
}

func (m stateModule) all() []stateResource {
	all := slices.Clone(m.Resources)
	for _, child := range m.Children {
		all = append(all, child.all()...)
	}
	return all
}

const showPlan = "pass the output of: terraform show -json PLANFILE"

// Read decodes exactly one plan. Its errors never quote the input, which may hold secrets.
func Read(data []byte) (*Plan, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, errors.New("this is a binary plan file; " + showPlan)
	}
	data = text.Decode(data)

	var p Plan
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&p)
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the input is empty; " + showPlan)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the JSON is cut short; " + showPlan)
	case err != nil && !errors.As(err, &mistyped):
		return nil, errors.New("this is not JSON; " + showPlan)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first JSON document, as in the log of terraform plan -json; " + showPlan)
	}
	if p.FormatVersion != "" && !p.Readable() {
		return &Plan{FormatVersion: p.FormatVersion}, nil
	}
	if p.FormatVersion == "" || p.PlannedValues == nil && p.Resources == nil && !p.Errored {
		return nil, fmt.Errorf("this is %s; %s", describeForeign(data), showPlan)
	}
	if mistyped != nil {
		return nil, fmt.Errorf("this is not a plan as Terraform writes it, as %s has the wrong type; %s", mistyped.Field, showPlan)
	}
	if err := p.prepare(); err != nil {
		return nil, fmt.Errorf("this is not a plan as Terraform writes it, as %w; %s", err, showPlan)
	}
	return &p, nil
}

func describeForeign(data []byte) string {
	var keys map[string]json.RawMessage
	if json.Unmarshal(data, &keys) == nil && (keys["values"] != nil || keys["lineage"] != nil) {
		return "a state, not a plan"
	}
	return "JSON, but not a plan"
}

// Readable reports whether the format is one whose fields mean what they are taken to mean here.
func (p *Plan) Readable() bool { return strings.HasPrefix(p.FormatVersion, "1.") }

// Known reports whether every field of the format is understood.
func (p *Plan) Known() bool { return slices.Contains([]string{"1.0", "1.1", "1.2"}, p.FormatVersion) }

// prepare checks the changes, drops those that only read, and adds what only the prior state tells.
func (p *Plan) prepare() error {
	if len(p.Resources) == 0 && p.PlannedValues != nil && slices.ContainsFunc(p.PlannedValues.Root.all(), stateResource.managed) {
		return errors.New("it has planned values and no resource_changes")
	}
	prior := map[[2]string]stateResource{}
	for _, r := range p.PriorState.Values.Root.all() {
		prior[[2]string{r.Address, r.Deposed}] = r
	}
	for _, r := range slices.Concat(p.Resources, p.Drift) {
		if r == nil || r.Address == "" || r.Type == "" || len(r.Change.Actions) == 0 {
			return errors.New("a change lacks its address, type or actions")
		}
		r.op = parseOp(r.Change.Actions)
		r.Tainted = r.Reason == "replace_because_tainted" || prior[[2]string{r.Address, r.Deposed}].Tainted
	}
	// Terraform refreshes what has left the config, and yet gives its change the values of the last apply.
	for _, r := range p.Resources {
		if r.Dropped() {
			prior[[2]string{r.Address, r.Deposed}].copyTo(r.Change.Before)
		}
	}
	p.reads = slices.DeleteFunc(slices.Clone(p.Resources), func(r *Resource) bool { return r.Mode != "data" })
	p.Resources = slices.DeleteFunc(p.Resources, func(r *Resource) bool { return r.Mode == "data" || r.Mode == "ephemeral" })
	p.Records = slices.DeleteFunc(slices.Clone(p.Resources), func(r *Resource) bool { return !r.record() })
	p.Resources = slices.DeleteFunc(p.Resources, (*Resource).record)
	slices.SortStableFunc(p.Resources, func(a, b *Resource) int { return strings.Compare(a.String(), b.String()) })
	p.secrets = secretsOf(p)
	for _, r := range slices.Concat(p.Resources, p.Drift) {
		r.secrets = p.secrets
	}
	return nil
}

// Existing returns the addresses of the managed resources that the state had before the plan.
func (p *Plan) Existing() []string {
	var addresses []string
	for _, r := range p.PriorState.Values.Root.all() {
		if r.managed() && !r.record() {
			addresses = append(addresses, r.Address)
		}
	}
	return addresses
}

// ChangesRecords reports whether applying the plan would alter a record.
func (p *Plan) ChangesRecords() bool {
	return slices.ContainsFunc(p.Records, func(r *Resource) bool { return !r.Is(NoOp) || r.Moved() })
}

// ChangesOutputs reports whether applying the plan would alter an output whose name has a prefix.
func (p *Plan) ChangesOutputs(prefix string) bool {
	for name, output := range p.Outputs {
		if strings.HasPrefix(name, prefix) && parseOp(output.Actions) != NoOp {
			return true
		}
	}
	return false
}

// Check returns the status of the check block at an address, or "" if the plan has none there.
func (p *Plan) Check(address string) string {
	for _, check := range p.Checks {
		if check.Address.Display == address {
			return check.Status
		}
	}
	return ""
}

// Data returns what a check block's data source answered while the plan was made.
func (p *Plan) Data(address string) Value {
	for _, r := range p.reads {
		if r.Address == address {
			return r.After()
		}
	}
	return Value{}
}

// DriftOf returns what the refresh found to have happened to r outside Terraform, or nil.
func (p *Plan) DriftOf(r *Resource) *Resource {
	for _, drift := range p.Drift {
		if r != nil && drift.Address == r.Address {
			return drift
		}
	}
	return nil
}

// Vanished reports whether r is created again because it was deleted outside Terraform.
func (p *Plan) Vanished(r *Resource) bool { return r.Is(Create) && p.DriftOf(r).Is(Delete) }
