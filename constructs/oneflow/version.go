package oneflow

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Version is a release of OpenNebula, such as "6.10" or "7.2". It picks the dialect that is sent.
type Version string

// The first release of each dialect.
const (
	V6 Version = "6.10"
	V7 Version = "7.0"
)

var supported = regexp.MustCompile(`^(6\.10|7)(\.(\d+|x))*$`)

// Validate reports why v is not a release that standpat supports.
func (v Version) Validate() error {
	switch {
	case v == "":
		return errors.New(`OneFlow has two dialects, so OpenNebula's version is required; write "6.10" or "7.0"`)
	case !supported.MatchString(string(v)):
		return fmt.Errorf(`OpenNebula %q is not supported; write "6.10", or a version such as "7.0"`, v)
	}
	return nil
}

func (v Version) is6() bool { return strings.HasPrefix(string(v), "6") }
func (v Version) is7() bool { return strings.HasPrefix(string(v), "7") }

// The keys that 6.10 spells differently, by their names in 7.x.
var (
	bodyKeys6 = map[string]string{"user_inputs": "custom_attrs", "user_inputs_values": "custom_attrs_values"}
	roleKeys6 = map[string]string{"user_inputs": "custom_attrs", "user_inputs_values": "custom_attrs_values", "template_id": "vm_template"}
)

// renameKeys gives the keys of o their names in v's dialect.
func (v Version) renameKeys(o object, keys6 map[string]string) {
	if !v.is6() {
		return
	}
	for key7, key6 := range keys6 {
		renameKey(o, key7, key6)
	}
}

func renameKey(o object, from, to string) {
	if value, ok := o[from]; ok {
		delete(o, from)
		o[to] = value
	}
}
