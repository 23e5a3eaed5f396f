package fwaas

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/standpat/standpat/constructs/fwaas/internal/sheet"
	"github.com/standpat/standpat/internal/text/problem"
)

// RuleSets gives names to lists of rules. An item with Include puts a set's rules in its place.
type RuleSets map[string][]Rule

// A writtenRule is a rule and the place where it is written.
type writtenRule struct {
	*Rule
	list  problem.Path // of the list that has the rule, or that names its file
	index int
	row   *sheet.Row // nil unless the rule is in a file
}

// locate moves the problems of a rule to where it is written.
func (r writtenRule) locate(err error) error {
	if err == nil {
		return nil
	}
	var problems problem.List
	if r.row != nil {
		err = r.row.Locate(err)
	}
	problems.Nest(r.list.At(r.index), err)
	return problems
}

func (r writtenRule) place() string {
	if r.row != nil {
		return r.row.String()
	}
	return r.list.At(r.index).String()
}

// flatten returns the policy's rules, with those of its sets and files in place, and a warning for each file that has none.
func (p PolicyProps) flatten() (rules []writtenRule, warnings problem.List, err error) {
	f := flattener{sets: p.RuleSets, rules: make([]writtenRule, 0, len(p.Rules)), taken: map[string]writtenRule{}, empty: map[string]bool{}}
	f.addList(problem.At("rules"), p.Rules)
	return f.rules, f.warnings, f.problems.Err()
}

// A flattener takes each set and file at most once, so includes of includes cannot multiply its work.
type flattener struct {
	sets     RuleSets
	rules    []writtenRule
	open     nesting                // the sets that are being added
	taken    map[string]writtenRule // for each set and file that gave rules, the item that named it
	empty    map[string]bool        // the sets and files that gave none
	problems problem.List
	warnings problem.List
}

func (f *flattener) addList(list problem.Path, rules []Rule) {
	for i := 0; i < len(rules) && len(f.problems) <= problem.Enough; i++ {
		item := writtenRule{Rule: &rules[i], list: list, index: i}
		switch {
		case item.Include == "" && item.File == "":
			f.rules = append(f.rules, item)
		case reflect.DeepEqual(rules[i], Rule{Include: item.Include}):
			f.problems.Nest(list.At(i, "include"), f.addSet(item))
		case reflect.DeepEqual(rules[i], Rule{File: item.File}):
			f.problems.Nest(list.At(i, "file"), f.addFile(item))
		default:
			f.problems.Add(list.At(i), "an item with include or file stands for other rules, and can have no other key; put the others in the rules themselves")
		}
	}
}

func (f *flattener) addSet(item writtenRule) error {
	name := item.Include
	rules, defined := f.sets[name]
	if !defined {
		return fmt.Errorf("there is no rule set %q; %s", name, problem.Suggest(name, slices.Collect(maps.Keys(f.sets))))
	}
	if circle := f.open.circle(name); circle != "" {
		return fmt.Errorf("these rule sets include each other in a circle: %s; remove one include", circle)
	}
	return f.once("the rule set "+name, item, func() error {
		f.open.enter(name)
		f.addList(problem.At("rule_sets", name), rules)
		f.open.leave(name)
		return nil
	})
}

func (f *flattener) addFile(item writtenRule) error {
	return f.once("the file "+filepath.Clean(item.File), item, func() error {
		rules, err := readRules(item)
		f.rules = append(f.rules, rules...)
		if err == nil && len(rules) == 0 {
			f.warnings.Add(item.list.At(item.index, "file"), "%s has a header and no rules; check that the whole sheet was saved, with no filter on", item.File)
		}
		return err
	})
}

// once calls add the first time that a policy names a set or a file. Naming it again is a fault, unless it is empty.
func (f *flattener) once(what string, item writtenRule, add func() error) error {
	if first, taken := f.taken[what]; taken {
		return fmt.Errorf("the policy already has %s, from %s, and no packet would reach its rules a second time; remove one", what, first.place())
	}
	if f.empty[what] {
		return nil
	}
	before := len(f.rules)
	err := add()
	if len(f.rules) == before {
		f.empty[what] = true
	} else {
		f.taken[what] = item
	}
	return err
}
