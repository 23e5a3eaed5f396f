package vmseries

import (
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/internal/ignore"
	"github.com/standpat/standpat/constructs/lifecycle"
)

// startupScriptKey is where the API keeps metadata_startup_script.
const startupScriptKey = "startup-script"

// vmLifecycle returns the VM's lifecycle block. It never creates before it destroys, as the old VM
// has the addresses.
func (p Props) vmLifecycle() emit.Lifecycle {
	ignored, _ := p.ignoreChanges() // Validate has reported its error
	return emit.Lifecycle{IgnoreChanges: ignored, PreventDestroy: p.Lifecycle.PreventDestroy}
}

func (p Props) ignoreChanges() ([]string, error) {
	paths := slices.Clone(p.Lifecycle.IgnoreChanges) // first, so that an error has the user's position
	if p.Lifecycle.OnChange != lifecycle.Redeploy {
		paths = append(paths, "boot_disk[0].initialize_params[0].image", "boot_disk[0].initialize_params[0].type", "metadata_startup_script")
		if p.MetadataStartupScript != "" {
			// An import leaves the script in the metadata, from where the next update would remove it.
			paths = append(paths, `metadata["`+startupScriptKey+`"]`)
		}
	}
	return instanceSchema(len(p.NetworkInterfaces)).Paths(paths)
}

// instanceSchema has what can be set on a google_compute_instance. It is more than the props set,
// since a Go user can override the rest, and other tools change it on the running VM.
func instanceSchema(nics int) ignore.Schema {
	const many = 128 // for a list that the props do not bound
	anyKey := ignore.Attribute{Map: true}
	return fields(`advanced_machine_features allow_stopping_for_update attached_disk can_ip_forward confidential_instance_config
		deletion_protection description desired_status enable_display guest_accelerator hostname instance_encryption_key
		key_revocation_action_type machine_type metadata_startup_script min_cpu_platform network_performance_config params
		project reservation_affinity resource_policies scratch_disk tags zone`, ignore.Schema{
		"name":     {Refuse: "a redeploy works by changing the name, and would do nothing; use lifecycle.prevent_destroy to forbid one"},
		"labels":   anyKey,
		"metadata": anyKey,
		"boot_disk": {Count: 1, Fields: fields("auto_delete device_name guest_os_features interface kms_key_self_link mode source", ignore.Schema{
			"initialize_params": {Count: 1, Fields: fields(
				"architecture image provisioned_iops provisioned_throughput resource_policies size snapshot storage_pool type",
				ignore.Schema{"labels": anyKey, "resource_manager_tags": anyKey})},
		})},
		"network_interface": {Count: max(nics, 1), Fields: fields(
			"internal_ipv6_prefix_length ipv6_address network network_ip nic_type queue_count stack_type subnetwork subnetwork_project", ignore.Schema{
				"access_config":      {Count: 1, Fields: fields("nat_ip network_tier public_ptr_domain_name", nil)},
				"alias_ip_range":     {Count: many, Fields: fields("ip_cidr_range subnetwork_range_name", nil)},
				"ipv6_access_config": {Count: 1, Fields: fields("external_ipv6 external_ipv6_prefix_length name network_tier public_ptr_domain_name", nil)},
			})},
		"scheduling": {Count: 1, Fields: fields(
			"automatic_restart instance_termination_action min_node_cpus node_affinities on_host_maintenance preemptible provisioning_model", nil)},
		"service_account":          {Count: 1, Fields: fields("email scopes", nil)},
		"shielded_instance_config": {Count: 1, Fields: fields("enable_integrity_monitoring enable_secure_boot enable_vtpm", nil)},
	})
}

// fields returns nested with the plain attributes added, which are separated by spaces.
func fields(plain string, nested ignore.Schema) ignore.Schema {
	if nested == nil {
		nested = ignore.Schema{}
	}
	for name := range strings.FieldsSeq(plain) {
		nested[name] = ignore.Attribute{}
	}
	return nested
}
