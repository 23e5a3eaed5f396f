package report

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// StackOutputs is a stack's state, of which only the outputs are shown.
type StackOutputs struct {
	Name, Location string
	State          *tf.State
}

// Outputs writes the stacks' outputs. The value of a sensitive one is left out in every format.
func Outputs(w io.Writer, stacks []StackOutputs, options Options) error {
	if options.Format == JSON {
		return writeJSON(w, outputsJSON(stacks))
	}
	return write(w, options, func(p *page) {
		for _, stack := range stacks {
			p.title(p.sentence(stack.Name))
			if stack.State.Empty() {
				p.note(p.sentence(fmt.Sprintf("Nothing is deployed: there are no resources in %s.", stack.Location)))
			}
			for _, name := range slices.Sorted(maps.Keys(stack.State.Outputs)) {
				for _, line := range outputLines(name, stack.State.Outputs[name]) {
					p.add("  "+p.name(line), "- "+p.name(line))
				}
			}
		}
		if len(stacks) == 0 {
			p.remark("No platform is configured, so there is no stack.")
		}
	})
}

// outputLines gives each key of an object a line of its own.
func outputLines(name string, output tf.Output) []string {
	if output.Sensitive {
		return []string{name + " = " + tfplan.Hidden}
	}
	object, _ := output.Value.(map[string]any)
	if len(object) == 0 {
		value, _ := json.Marshal(output.Value) // it was read from JSON
		return []string{name + " = " + string(value)}
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		lines = append(lines, outputLines(name+"."+key, tf.Output{Value: object[key]})...)
	}
	return lines
}

func outputsJSON(stacks []StackOutputs) any {
	type jsonOutput struct {
		Value     any  `json:"value"` // null if it is sensitive
		Sensitive bool `json:"sensitive"`
	}
	type jsonStack struct {
		Name    string                `json:"name"`
		Outputs map[string]jsonOutput `json:"outputs"`
	}
	return struct {
		Version int         `json:"version"`
		Stacks  []jsonStack `json:"stacks"`
	}{jsonVersion, each(stacks, func(stack StackOutputs) jsonStack {
		outputs := map[string]jsonOutput{}
		for name, output := range stack.State.Outputs {
			if output.Sensitive {
				output.Value = nil
			}
			outputs[name] = jsonOutput(output)
		}
		return jsonStack{stack.Name, outputs}
	})}
}
