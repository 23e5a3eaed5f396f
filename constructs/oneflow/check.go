package oneflow

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow/internal/trigger"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

var (
	word   = regexp.MustCompile(`^\w+$`)
	digits = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)

	errOnHold = errors.New("a service that starts on hold does not run, so its deployment would time out; remove on_hold")
)

// check reports what the server refuses, and what it accepts and then hangs on or loses.
func (b Body) check(version Version) error {
	var problems problem.List
	problems.Nest(problem.At("deployment"), checkChoice(b.Deployment, "", AllAtOnce, Straight))
	problems.Nest(problem.At("shutdown_action"), b.ShutdownAction.check())
	if b.OnHold {
		problems.Nest(problem.At("on_hold"), errOnHold)
	}
	problems.Nest(nil, checkInputs(b.UserInputs, b.UserInputsValues))
	problems.Nest(problem.At("networks_values"), b.checkNetworksValues())
	problems.Nest(problem.At(extraKey), checkExtra(b, b.Extra, bodyKeys6))
	if _, ok := b.Extra["registration_time"]; ok {
		problems.Add(problem.At(extraKey, "registration_time"), "with this key OneFlow silently discards every later edit; remove it")
	}

	names := b.roleNames()
	for i, role := range b.Roles {
		at := problem.At("roles", i)
		if role.Name != "" && slices.Contains(names[:i], role.Name) {
			problems.Add(at.At("name"), "another role is named %q; rename one", role.Name)
		}
		for j, parent := range role.Parents {
			if !slices.Contains(names, parent) {
				problems.Add(at.At("parents", j), "there is no role %q; %s", parent, problem.Suggest(parent, names))
			}
		}
		problems.Nest(at, role.check(version))
		problems.Nest(at, b.checkContents(role, version))
	}
	if cycle := b.parentCycle(); cycle != nil {
		problems.Add(problem.At("roles", slices.Index(names, cycle[0]), "parents"),
			"the parents form a cycle (%s), so none of these roles could start; remove one link", strings.Join(cycle, " -> "))
	}
	checkJSON(toObject(b), nil, &problems)
	return problems.Err()
}

func (b Body) roleNames() []string {
	names := make([]string, len(b.Roles))
	for i, role := range b.Roles {
		names[i] = role.Name
	}
	return names
}

// parentCycle returns a walk from child to parent that ends where it began, or nil.
func (b Body) parentCycle() []string {
	parents, cleared := map[string][]string{}, map[string]bool{}
	for _, role := range b.Roles {
		parents[role.Name] = role.Parents
	}
	var follow func(walk, next []string) []string
	follow = func(walk, next []string) []string {
		for _, name := range next {
			if start := slices.Index(walk, name); start >= 0 {
				return append(walk[start:], name)
			}
			if cleared[name] {
				continue
			}
			if cycle := follow(append(walk, name), parents[name]); cycle != nil {
				return cycle
			}
			cleared[name] = true
		}
		return nil
	}
	return follow(nil, b.roleNames())
}

func (r Role) check(version Version) error {
	var problems problem.List
	switch {
	case r.Name == "":
		problems.Add(problem.At("name"), "a role needs a name; give it one")
	case !word.MatchString(r.Name):
		problems.Add(problem.At("name"), "%q cannot name a role; use letters, digits and _", r.Name)
	}
	problems.Nest(problem.At("type"), checkChoice(r.Type, "", VM, VirtualRouter))
	if r.TemplateID == "" {
		problems.Add(problem.At("template_id"), "a role needs a VM template; give its ID as template_id, or under the template's template_ids")
	} else {
		problems.Nest(problem.At("template_id"), checkID(r.TemplateID))
	}
	if r.OnHold {
		problems.Nest(problem.At("on_hold"), errOnHold)
	}
	problems.Nest(problem.At("cardinality"), r.checkCardinality(r.cardinality()))
	problems.Nest(nil, checkInputs(r.UserInputs, r.UserInputsValues))
	problems.Nest(problem.At(extraKey), checkExtra(r, r.Extra, roleKeys6))
	if r.Type == VirtualRouter {
		problems.Nest(nil, r.checkRouter(version))
	} else {
		problems.Nest(nil, r.checkScaling())
	}
	return problems.Err()
}

// checkCardinality reports why the role cannot start with n VMs.
func (r Role) checkCardinality(n int) error {
	switch {
	case n < 0:
		return checkAtLeast(&n, 0)
	case r.MinVMs != nil && r.MaxVMs != nil && *r.MinVMs > *r.MaxVMs:
		return nil // checkScaling reports it
	case r.MinVMs != nil && n < *r.MinVMs:
		return fmt.Errorf("cardinality is %d, which is below min_vms (%d); raise it, or lower min_vms", n, *r.MinVMs)
	case r.MaxVMs != nil && n > *r.MaxVMs:
		return fmt.Errorf("cardinality is %d, which is above max_vms (%d); lower it, or raise max_vms", n, *r.MaxVMs)
	case r.Type == VirtualRouter && n > 1 && r.lacksFloatingIP():
		return errors.New(`a virtual router with several VMs needs a floating IP; give one NIC FLOATING_IP: "YES", or lower cardinality to 1`)
	}
	return nil
}

func (r Role) checkRouter(version Version) error {
	var problems problem.List
	if version.is6() {
		problems.Add(problem.At("type"), "OpenNebula %s has no virtual-router roles; remove this role, or move to 7.0 or later", version)
	}
	problems.Nest(nil, r.ignoredInRouter("elasticity_policies", "scheduled_policies"))
	return problems.Err()
}

func (r Role) ignoredInRouter(keys ...string) error {
	var problems problem.List
	given := toObject(r)
	for _, key := range keys {
		if !blank(given[key]) {
			problems.Add(problem.At(key), "OneFlow ignores %s in a role of type vr; remove it", key)
		}
	}
	return problems.Err()
}

func (r Role) checkScaling() error {
	var problems problem.List
	problems.Nest(problem.At("shutdown_action"), r.ShutdownAction.check())
	problems.Nest(problem.At("min_vms"), checkAtLeast(r.MinVMs, 0))
	problems.Nest(problem.At("max_vms"), checkAtLeast(r.MaxVMs, 0))
	problems.Nest(problem.At("cooldown"), checkAtLeast(r.Cooldown, 0))
	switch bounded := r.MinVMs != nil && r.MaxVMs != nil; {
	case bounded && *r.MinVMs > *r.MaxVMs:
		problems.Add(problem.At("min_vms"), "min_vms (%d) is above max_vms (%d); swap or correct them", *r.MinVMs, *r.MaxVMs)
	case !bounded && r.scalesItself():
		problems.Add(nil, "a role with policies needs both min_vms and max_vms; add what is missing")
	}
	for i, policy := range r.ElasticityPolicies {
		problems.Nest(problem.At("elasticity_policies", i), policy.check())
	}
	for i, policy := range r.ScheduledPolicies {
		problems.Nest(problem.At("scheduled_policies", i), policy.check())
	}
	return problems.Err()
}

func (p ElasticityPolicy) check() error {
	problems := checkAdjustment(p.Type, p.Adjust, p.MinAdjustStep)
	problems.Nest(problem.At("expression"), checkKnown(p.Expression, trigger.CheckExpression))
	problems.Nest(problem.At("period"), checkAtLeast(p.Period, 0))
	problems.Nest(problem.At("period_number"), checkAtLeast(p.PeriodNumber, 0))
	problems.Nest(problem.At("cooldown"), checkAtLeast(p.Cooldown, 0))
	problems.Nest(problem.At(extraKey), checkExtra(p, p.Extra, nil))
	return problems.Err()
}

func (p ScheduledPolicy) check() error {
	problems := checkAdjustment(p.Type, p.Adjust, p.MinAdjustStep)
	switch {
	case (p.StartTime == "") == (p.Recurrence == ""):
		problems.Add(nil, "a scheduled policy runs at a start_time or on a recurrence; give exactly one of them")
	case p.StartTime != "":
		problems.Nest(problem.At("start_time"), checkKnown(p.StartTime, trigger.CheckStartTime))
	default:
		problems.Nest(problem.At("recurrence"), checkKnown(p.Recurrence, trigger.CheckRecurrence))
	}
	problems.Nest(problem.At(extraKey), checkExtra(p, p.Extra, nil))
	return problems.Err()
}

func checkAdjustment(kind Adjustment, adjust, minStep *int) (problems problem.List) {
	problems.Nest(problem.At("type"), checkChoice(kind, Change, Cardinality, PercentageChange))
	if adjust == nil {
		problems.Add(problem.At("adjust"), "a policy needs adjust; give the number of VMs or the percentage")
	}
	problems.Nest(problem.At("min_adjust_step"), checkAtLeast(minStep, 1))
	return problems
}

func (a ShutdownAction) check() error {
	return checkChoice(a, "", Terminate, TerminateHard, Shutdown, ShutdownHard)
}

// checkExtra keeps a known key from getting past its checks. It may only be sent empty this way.
func checkExtra(model any, extra object, keys6 map[string]string) error {
	var problems problem.List
	for key, field := range fields(reflect.ValueOf(model)) {
		// The server takes "" for a value, and refuses it wherever it checks one.
		if value, ok := extra[key]; ok && (!blankOfType(plain(value), field) || value == "" && key != "vm_template_contents") {
			problems.Add(problem.At(key), "standpat knows the key %s; move it out of extra, or remove it if it is empty", key)
		}
		if key6, renamed := keys6[key]; renamed {
			if _, ok := extra[key6]; ok {
				problems.Add(problem.At(key6), "%s is the 6.10 name of %s; write that, outside extra", key6, key)
			}
		}
	}
	return problems.Err()
}

// checkChoice takes "" among the choices to mean that the value is optional.
func checkChoice[T ~string](value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	var names []string
	for _, choice := range choices {
		if choice != "" {
			names = append(names, string(choice))
		}
	}
	if value == "" {
		return fmt.Errorf("this is required; choose from %s", strings.Join(names, ", "))
	}
	return fmt.Errorf("%q is not a choice; %s", value, problem.Suggest(string(value), names))
}

func checkAtLeast(n *int, least int) error {
	if n != nil && *n < least {
		return fmt.Errorf("%d is too small; write %d or more", *n, least)
	}
	return nil
}

// checkKnown leaves to the server what only Terraform will know.
func checkKnown(text string, check func(string) error) error {
	if !token.Known(text) {
		return nil
	}
	return check(text)
}

// checkID accepts the ID of anything in OpenNebula, or a reference.
func checkID(id string) error {
	switch {
	case token.HasSecret(id):
		return errors.New("an ID cannot be a secret; write the number")
	case !token.HasReference(id) && !digits.MatchString(id):
		return fmt.Errorf("%q is not an ID; write the number that OpenNebula shows, such as 3", id)
	}
	return nil
}
