package vmseries

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfmodule"
)

// A module call takes no lifecycle block, so two files lie beside the module's own, which stay
// unchanged. One adds variables and outputs. Terraform merges the other into the module's blocks.
const (
	additionsFile = emit.ModuleMark
	overridesFile = "standpat_override.tf.json"
)

// What the overlay adds to the module's interface.
const (
	vmNameInput       = "standpat_vm_name"
	regionInput       = "standpat_region"
	allowRestartInput = "standpat_allow_restart"
	recordInput       = "standpat_record"
	vmOutput          = "standpat_instance"
)

func (s slot) output() string { return fmt.Sprintf("standpat_%d_%s", s.nic, s.role) }
func (r role) block() string  { return "resource." + address.TypeIP + "." + string(r) }

// object is a JSON object in Terraform's syntax.
type object = map[string]any

var essentialBlocks = []string{"resource." + address.TypeInstance + ".this", privateIPv4.block(), "variable.custom_image", "variable.network_interfaces"}

// require reports the blocks that a module lacks.
func require(module *tfmodule.Module, blocks []string) error {
	missing := slices.DeleteFunc(slices.Clone(blocks), module.Has)
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	for i, block := range missing {
		missing[i] = strings.Replace(block, ".", " ", 1)
	}
	return fmt.Errorf("the module lacks %s; give the folder modules/vmseries of the vendor's repository, in a version that has this",
		strings.Join(slices.Compact(missing), ", "))
}

// neededBlocks returns what a module must declare to make this firewall.
func (p Props) neededBlocks() []string {
	blocks := slices.Clone(essentialBlocks)
	for name, value := range p.moduleInputs() {
		if v := reflect.ValueOf(value); v.Kind() == reflect.Bool || v.Len() > 0 { // an empty one is not passed
			blocks = append(blocks, "variable."+name)
		}
	}
	for _, r := range p.reservations() {
		blocks = append(blocks, r.role.block())
	}
	if slices.ContainsFunc(p.NetworkInterfaces, func(nic NetworkInterface) bool { return nic.StackType == DualStack }) {
		blocks = append(blocks, privateIPv6.block()) // a version without it would ignore stack_type
	}
	return blocks
}

// overlay returns the two files, by their names.
func (p Props) overlay(module *tfmodule.Module) (map[string][]byte, error) {
	if err := require(module, p.neededBlocks()); err != nil {
		return nil, err
	}
	overrides, err := p.overrides(module)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, content := range map[string]object{additionsFile: p.additions(), overridesFile: overrides} {
		content["//"] = "Written by standpat at every synth."
		if files[name], err = json.MarshalIndent(content, "", "  "); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (p Props) additions() object {
	outputs := object{vmOutput: object{"value": "${" + address.TypeInstance + ".this}"}}
	for _, r := range p.reservations() {
		outputs[r.output()] = object{"value": fmt.Sprintf(`${%s.%s["%d"]}`, address.TypeIP, r.role, r.nic)}
	}
	return object{
		"variable": object{
			vmNameInput:       object{"type": "string"},
			recordInput:       object{"type": "string"},
			regionInput:       object{"type": "string"},
			allowRestartInput: object{"type": "bool"},
		},
		"output": outputs,
	}
}

func (p Props) overrides(module *tfmodule.Module) (object, error) {
	resources := object{address.TypeInstance: object{"this": object{
		"name":                      "${var." + vmNameInput + "}",
		"description":               "${var." + recordInput + "}",
		"allow_stopping_for_update": "${var." + allowRestartInput + "}",
		"lifecycle":                 p.vmLifecycle().JSON(),
	}}}
	overrides := object{
		"resource": resources,
		// As list(any), interfaces that do not all have alias ranges are refused.
		"variable": object{"network_interfaces": object{"type": "any"}},
	}

	// The module takes its addresses' region from a look-up of the subnetwork, or from the provider.
	// When Terraform defers that look-up, it replaces the addresses and with them the VM.
	addresses, lookedUp := object{}, module.Uses("google_compute_subnetwork", "this")
	for _, r := range roles {
		if module.Has(r.block()) {
			addresses[string(r)] = object{"region": "${var." + regionInput + "}"}
			lookedUp = slices.DeleteFunc(lookedUp, func(use string) bool { return use == r.block()+".region" })
		}
	}
	resources[address.TypeIP] = addresses
	if len(lookedUp) > 0 {
		return nil, fmt.Errorf("the module takes %s from a look-up of the subnetwork, through which an edit could replace the firewall; "+
			"use another version, or leave the module out", strings.Join(lookedUp, ", "))
	}
	if module.Has("data.google_compute_subnetwork.this") {
		overrides["data"] = object{"google_compute_subnetwork": object{"this": object{"for_each": object{}}}}
	}

	// With nothing to wait for, this helper would be one more thing for an adoption to create.
	if len(p.Dependencies) == 0 && module.Has("resource.null_resource.dependency_getter") {
		resources["null_resource"] = object{"dependency_getter": object{"count": 0}}
	}
	return overrides, nil
}
