package rollout

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
)

// An import entry that was left in applies again when its address is free: after an edit is
// reverted, a redeploy fails or the stack is destroyed. What it names is gone by then, so the plan fails.

var (
	importTarget  = regexp.MustCompile(`^(?:(module\.[^.]+)\.)?([^.]+)\.([^.\[]+)`)
	absentAddress = regexp.MustCompile(`While attempting to import an existing object to (".*"), the provider`)
)

// failedImports returns the objects whose import entries made a plan fail.
func (s *Stack) failedImports(failure *tf.Failure) []address.Object {
	absent := func(to, id string) bool {
		return slices.ContainsFunc(absentAddress.FindAllStringSubmatch(failure.Error(), -1), func(match []string) bool { return match[1] == strconv.Quote(to) }) ||
			slices.ContainsFunc(s.Options.Steps, func(steps Steps) bool { return steps.MissingImport != nil && steps.MissingImport(failure, id) })
	}
	var objects []address.Object
	blocks, _ := s.Dir.Config["import"].([]any)
	for _, block := range blocks {
		block, _ := block.(map[string]any)
		to := fmt.Sprint(block["to"])
		target := importTarget.FindStringSubmatch(to)
		if target == nil || !absent(to, fmt.Sprint(block["id"])) {
			continue
		}
		if owner, ok := address.Owner(target[1], target[2], target[3]); ok && !slices.Contains(objects, owner) {
			objects = append(objects, owner)
		}
	}
	return objects
}
