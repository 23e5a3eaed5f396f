package history

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The file is the only record of the config, because some advice is a command that edits it. A
// path into it has dots between its keys and positions, and a value is written in YAML.

const configFile = "dev.yaml"

func (s *site) decode(text string) (value any) {
	s.must(yaml.Unmarshal([]byte(text), &value))
	return value
}

func child(parent any, key string) any {
	switch parent := parent.(type) {
	case map[string]any:
		return parent[key]
	case []any:
		if i, _ := strconv.Atoi(key); i < len(parent) {
			return parent[i]
		}
	}
	return nil
}

// get returns what the config has at a path, or nil.
func (s *site) get(path string) any {
	value := s.decode(s.Read(configFile))
	for key := range strings.SplitSeq(path, ".") {
		value = child(value, key)
	}
	return value
}

// as returns the zero T for a value that is absent.
func as[T any](value any) T {
	t, _ := value.(T)
	return t
}

// put sets a key, or removes it if the value is nil. It does nothing if what would hold the key is absent.
func (s *site) put(path string, value any) {
	root := s.decode(s.Read(configFile))
	keys, parent := strings.Split(path, "."), root
	for _, key := range keys[:len(keys)-1] {
		parent = child(parent, key)
	}
	holder, key := as[map[string]any](parent), keys[len(keys)-1]
	if delete(holder, key); holder != nil && value != nil {
		holder[key] = value
	}
	text, err := yaml.Marshal(root)
	s.must(err)
	s.Write(configFile, string(text))
}

// cycle returns the edit that gives a key the value after the one that it has. "" stands for none.
func cycle(path string, values ...string) func(*site) {
	return func(s *site) {
		now := s.get(path)
		i := slices.IndexFunc(values, func(value string) bool { return reflect.DeepEqual(s.decode(value), now) })
		s.put(path, s.decode(values[(i+1)%len(values)]))
	}
}

// toggle returns the edit that removes a key, or sets it if it is absent.
func toggle(path, value string) func(*site) {
	return func(s *site) {
		if s.get(path) != nil {
			s.put(path, nil)
		} else {
			s.put(path, s.decode(value))
		}
	}
}

// object is toggle for an object, which must not be retired when it is added again.
func object(address, path, value string) func(*site) {
	return func(s *site) {
		toggle(path, value)(s)
		s.put("retire", without(as[[]any](s.get("retire")), address))
	}
}

func without(list []any, unwanted any) []any {
	return slices.DeleteFunc(list, func(item any) bool { return reflect.DeepEqual(item, unwanted) })
}

// bump returns the edit that gives the objects at the paths a suffix that none has had.
func bump(paths ...string) func(*site) {
	return func(s *site) {
		for _, path := range paths {
			n, _ := strconv.Atoi(strings.TrimPrefix(as[string](s.get(path+".redeploy")), "r")) // No suffix counts as 0.
			s.suffix = max(s.suffix, n)
		}
		s.suffix++
		for _, path := range paths {
			s.put(path+".redeploy", fmt.Sprint("r", s.suffix))
		}
	}
}

// correct undoes a mistake, if the config has it.
func (s *site) correct(path, mistake, right string) {
	if reflect.DeepEqual(s.get(path), s.decode(mistake)) {
		s.put(path, s.decode(right))
	}
}

// commit records the config as a run finds it.
func (s *site) commit() {
	if text := s.Read(configFile); text != s.commits[len(s.commits)-1] {
		s.commits = append(s.commits, text)
	}
}

// revert drops the edits since the last commit or, if there are none, that commit.
func (s *site) revert() {
	if len(s.commits) > 1 && s.Read(configFile) == s.commits[len(s.commits)-1] {
		s.commits = s.commits[:len(s.commits)-1]
	}
	s.Write(configFile, s.commits[len(s.commits)-1])
}
