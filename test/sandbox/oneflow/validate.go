package oneflow

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A check tests one value, and returns it as it is stored.
type check func(v any) (any, error)

type field struct {
	check    check
	required bool
	fallback any
}

// A schema describes the keys that OneFlow looks at. It keeps all others.
type schema map[string]field

func (s schema) check(v any) (any, error) {
	o := as[object](v)
	if o == nil {
		return nil, invalid("must be an object")
	}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		switch f := s[key]; {
		case !absent(o[key]):
			stored, err := f.check(o[key])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			o[key] = stored
		case f.required:
			return nil, invalid("%s is required", key)
		case f.fallback != nil:
			o[key] = f.fallback
		}
	}
	return o, nil
}

func (s schema) with(more schema) schema {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

func is[T any](what string) check {
	return func(v any) (any, error) {
		if _, ok := v.(T); !ok {
			return nil, invalid("must be %s", what)
		}
		return v, nil
	}
}

func textThat(what string, valid func(string) bool) check {
	return func(v any) (any, error) {
		if s, ok := v.(string); !ok || !valid(s) {
			return nil, invalid("%v is not %s", v, what)
		}
		return v, nil
	}
}

func oneOf(values ...string) check {
	return textThat("one of "+strings.Join(values, ", "), func(s string) bool { return slices.Contains(values, s) })
}

// integerFrom takes a numeric string or a fraction too, and stores a whole number.
func integerFrom(minimum int) check {
	return func(v any) (any, error) {
		var n int
		switch v := v.(type) {
		case int:
			n = v
		case json.Number:
			f, _ := v.Float64()
			n = int(f)
		case string:
			var err error
			if n, err = strconv.Atoi(v); err != nil {
				return nil, invalid("must be an integer")
			}
		default:
			return nil, fmt.Errorf("can't convert %v into Integer", v) // The server does not catch this one.
		}
		if n < minimum {
			return nil, invalid("must be at least %d", minimum)
		}
		return n, nil
	}
}

func arrayOf(item check) check {
	return func(v any) (any, error) {
		items, ok := v.([]any)
		if !ok {
			return nil, invalid("must be an array")
		}
		for i := range items {
			if _, err := item(items[i]); err != nil {
				return nil, fmt.Errorf("%d: %w", i, err)
			}
		}
		return items, nil
	}
}

var (
	text     = is[string]("a string")
	boolean  = is[bool]("a boolean")
	mapping  = is[object]("an object")
	integer  = integerFrom(math.MinInt)
	count    = integerFrom(0)
	shutdown = oneOf("terminate", "terminate-hard", "shutdown", "shutdown-hard")

	// The server's pattern is per line too.
	roleName = textThat("a role name", regexp.MustCompile(`(?m)^\w+$`).MatchString)

	policySchema = schema{
		"type":            {check: oneOf("CHANGE", "CARDINALITY", "PERCENTAGE_CHANGE"), required: true},
		"adjust":          {check: integer, required: true},
		"min_adjust_step": {check: integerFrom(1)},
	}
	scalingSchema = schema{
		"shutdown_action": {check: shutdown},
		"min_vms":         {check: count},
		"max_vms":         {check: count},
		"cooldown":        {check: count},
		"elasticity_policies": {check: arrayOf(policySchema.with(schema{
			"expression":    {check: textThat("an expression", isExpression), required: true},
			"period":        {check: count},
			"period_number": {check: count},
			"cooldown":      {check: count},
		}).check)},
		"scheduled_policies": {check: arrayOf(scheduledPolicy)},
	}
)

func scheduledPolicy(v any) (any, error) {
	if policy := as[object](v); absent(policy["start_time"]) == absent(policy["recurrence"]) {
		return nil, invalid("needs exactly one of start_time and recurrence")
	}
	return policySchema.with(schema{
		"start_time": {check: textThat("a time", isTime)},
		"recurrence": {check: textThat("a cron string", isCron)},
	}).check(v)
}

// validate checks a body, and fills in its defaults in place.
func (d dialect) validate(body object) error {
	_, err := schema{
		"name":               {check: text, required: true},
		"deployment":         {check: oneOf("none", "straight"), fallback: "none"},
		"description":        {check: text, fallback: ""},
		"shutdown_action":    {check: shutdown},
		"roles":              {check: arrayOf(d.role), required: true},
		d.inputs:             {check: mapping},
		d.inputValues:        {check: mapping},
		"networks":           {check: mapping},
		"networks_values":    {check: arrayOf(mapping)},
		"ready_status_gate":  {check: boolean},
		"automatic_deletion": {check: boolean},
		"on_hold":            {check: boolean},
		registrationTime:     {check: integer},
	}.check(body)
	if err != nil {
		return err
	}
	roles := objects(body["roles"])
	for i, role := range roles {
		if named(roles[:i], role["name"]) != nil {
			return invalid("role name %q is repeated", role["name"])
		}
	}
	return nil
}

func (d dialect) role(v any) (any, error) {
	fields := schema{
		"name":        {check: roleName, required: true},
		d.vmTemplate:  {check: integer, required: true},
		"cardinality": {check: count, fallback: 0},
		d.inputs:      {check: mapping},
		d.inputValues: {check: mapping},
		"parents":     {check: arrayOf(text)},
		"on_hold":     {check: boolean},
	}
	if d.v7 {
		fields["type"] = field{check: oneOf("vm", "vr"), required: true}
		fields[contents7] = field{check: mapping}
	} else {
		fields[contents6] = field{check: text}
	}
	role, checkSize := as[object](v), checkFloatingIP
	if !d.isRouter(role) {
		fields, checkSize = fields.with(scalingSchema), checkLimits
	}
	if _, err := fields.check(v); err != nil {
		return nil, err
	}
	return role, checkSize(role)
}

func (d dialect) isRouter(role object) bool { return d.v7 && role["type"] == "vr" }

func checkLimits(role object) error {
	_, hasMin := role["min_vms"].(int)
	_, hasMax := role["max_vms"].(int)
	if len(objects(role["elasticity_policies"]))+len(objects(role["scheduled_policies"])) > 0 && (!hasMin || !hasMax) {
		return invalid("a role with policies needs min_vms and max_vms")
	}
	if !withinLimits(role, as[int](role["cardinality"])) {
		return invalid("cardinality must be between min_vms and max_vms")
	}
	return nil
}

func withinLimits(role object, cardinality int) bool {
	maximum, hasMax := role["max_vms"].(int)
	return cardinality >= as[int](role["min_vms"]) && (!hasMax || cardinality <= maximum)
}

func checkFloatingIP(role object) error {
	nics, listed := as[object](role[contents7])["NIC"].([]any)
	if !listed || as[int](role["cardinality"]) <= 1 {
		return nil
	}
	for _, nic := range objects(nics) {
		if slices.ContainsFunc(sortedKeys(nic), func(key string) bool { return strings.HasPrefix(key, "FLOATING") }) {
			return nil
		}
	}
	return invalid("a virtual router with several VMs needs a floating IP")
}
