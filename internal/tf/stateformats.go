package tf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text"
)

const stateVersion = 4

// ParseState reads a state file, or the output of terraform show -json, which gives only the
// resources. Its errors quote nothing from the state, which holds secrets.
func ParseState(data []byte) (*State, error) {
	const remedy = "give the output of terraform state pull, or of terraform show -json"
	var top struct {
		State
		FormatVersion string          `json:"format_version"`
		Shown         shownValues     `json:"values"`
		Encrypted     json.RawMessage `json:"encrypted_data"`
		PlannedValues json.RawMessage `json:"planned_values"`
		Backend       json.RawMessage `json:"backend"`
	}
	data = text.Decode(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&top)
	notJSON := func(offset int64) error {
		return fmt.Errorf("it is not JSON, or is cut short, at line %d; %s", 1+bytes.Count(data[:offset], []byte("\n")), remedy)
	}

	switch syntax, malformed := errors.AsType[*json.SyntaxError](err); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty; " + remedy)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, notJSON(int64(len(data)))
	case malformed:
		return nil, notJSON(syntax.Offset)
	case decoder.More():
		return nil, notJSON(decoder.InputOffset())
	case top.Encrypted != nil:
		return nil, errors.New("it is encrypted; give the output of tofu show -json")
	case top.PlannedValues != nil:
		return nil, errors.New("it is a plan and not a state; run terraform show -json without a plan file")
	case err != nil, top.Version == 0 && top.FormatVersion == "":
		return nil, errors.New("it is not a Terraform state; " + remedy)
	case top.Backend != nil:
		return nil, errors.New("it only says where the state is kept; " + remedy)
	case top.Version == stateVersion:
	case top.Version != 0:
		return nil, fmt.Errorf("it has state version %d and standpat reads version %d; give the output of terraform show -json", top.Version, stateVersion)
	case strings.HasPrefix(top.FormatVersion, "0."), strings.HasPrefix(top.FormatVersion, "1."):
		top.Resources = top.Shown.Root.resources()
	default:
		return nil, fmt.Errorf("it has the format version %q, which is newer than this standpat; upgrade standpat", top.FormatVersion)
	}
	top.Resources = slices.DeleteFunc(top.Resources, func(r Resource) bool {
		return r.Mode != "managed" || len(r.Instances) == 0 || address.IsRecord(r.Module, r.Type, r.Name)
	})
	return &top.State, nil
}

// A Path leads into an instance's attributes, with list positions in decimal.
type Path []string

// UnmarshalJSON reads the steps as a state file has them.
func (p *Path) UnmarshalJSON(data []byte) error {
	var steps []struct{ Value any }
	err := json.Unmarshal(data, &steps)
	for _, step := range steps {
		if index, typed := step.Value.(map[string]any); typed {
			step.Value = index["value"]
		}
		*p = append(*p, fmt.Sprint(step.Value))
	}
	return err
}

type shownValues struct {
	Root shownModule `json:"root_module"`
}

type shownModule struct {
	Address   string
	Children  []shownModule `json:"child_modules"`
	Resources []struct {
		Mode, Type, Name string
		Index            any
		Values           map[string]any
		Sensitive        any      `json:"sensitive_values"`
		DependsOn        []string `json:"depends_on"`
		Tainted          bool
		DeposedKey       string `json:"deposed_key"`
	}
}

// resources returns a Resource for each instance in m and below it.
func (m shownModule) resources() (resources []Resource) {
	for _, r := range m.Resources {
		instance := Instance{Key: r.Index, Deposed: r.DeposedKey, Attributes: r.Values, Sensitive: markedPaths(nil, r.Sensitive), Dependencies: r.DependsOn}
		if r.Tainted {
			instance.Status = Tainted
		}
		resources = append(resources, Resource{Module: m.Address, Mode: r.Mode, Type: r.Type, Name: r.Name, Instances: []Instance{instance}})
	}
	for _, child := range m.Children {
		resources = append(resources, child.resources()...)
	}
	return resources
}

// markedPaths returns the paths at which marks, which lies at path, is true.
func markedPaths(path Path, marks any) (paths []Path) {
	switch marks := marks.(type) {
	case bool:
		if marks {
			return []Path{slices.Clone(path)}
		}
	case []any:
		for i, mark := range marks {
			paths = append(paths, markedPaths(append(path, strconv.Itoa(i)), mark)...)
		}
	case map[string]any:
		for key, mark := range marks {
			paths = append(paths, markedPaths(append(path, key), mark)...)
		}
	}
	return paths
}
