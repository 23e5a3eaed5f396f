package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

const (
	fileVersion = 4
	managed     = "managed"
)

// A stateFile is terraform.tfstate.
type stateFile struct {
	Version   int
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Key          any `json:"index_key"`
			Status       string
			Deposed      string
			Attributes   json.RawMessage
			Sensitive    [][]struct{ Value any } `json:"sensitive_attributes"`
			Dependencies []string
		}
	}
}

func (f stateFile) instances() []*Resource {
	var resources []*Resource
	for _, block := range f.Resources {
		if block.Mode != managed {
			continue
		}
		for _, instance := range block.Instances {
			r := &Resource{
				Module: block.Module, Type: block.Type, Name: block.Name, Key: instance.Key,
				Values: instance.Attributes, DependsOn: instance.Dependencies,
				Tainted: instance.Status == "tainted", Deposed: instance.Deposed != "",
			}
			for _, steps := range instance.Sensitive {
				path := make([]string, len(steps))
				for i, step := range steps {
					if index, typed := step.Value.(map[string]any); typed {
						step.Value = index["value"]
					}
					path[i] = fmt.Sprint(step.Value)
				}
				r.Sensitive = append(r.Sensitive, path)
			}
			resources = append(resources, r)
		}
	}
	return resources
}

// A shownState is the output of `terraform show -json`. The types of terraform-json would do, but
// they decode the values, which each caller wants in a type of its own.
type shownState struct {
	FormatVersion string `json:"format_version"`
	Values        struct {
		Root shownModule `json:"root_module"`
	}
}

type shownModule struct {
	Address   string
	Children  []shownModule `json:"child_modules"`
	Resources []struct {
		Mode, Type, Name string
		Index            any
		Values           json.RawMessage
		Sensitive        any      `json:"sensitive_values"`
		DependsOn        []string `json:"depends_on"`
		Tainted          bool
		DeposedKey       string `json:"deposed_key"`
	}
}

func (m shownModule) instances() []*Resource {
	var resources []*Resource
	for _, r := range m.Resources {
		if r.Mode == managed {
			resources = append(resources, &Resource{
				Module: m.Address, Type: r.Type, Name: r.Name, Key: r.Index,
				Values: r.Values, Sensitive: markedPaths(nil, r.Sensitive), DependsOn: r.DependsOn,
				Tainted: r.Tainted, Deposed: r.DeposedKey != "",
			})
		}
	}
	for _, child := range m.Children {
		resources = append(resources, child.instances()...)
	}
	return resources
}

// markedPaths returns the paths at which marks, which lies at path, is true.
func markedPaths(path []string, marks any) (paths [][]string) {
	switch marks := marks.(type) {
	case bool:
		if marks {
			return [][]string{slices.Clone(path)}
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
