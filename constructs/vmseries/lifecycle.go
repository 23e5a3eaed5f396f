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
	paths = append(paths, "description")             // it records how the VM was made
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
	one := func(plain string, nested ignore.Schema) ignore.Attribute {
		return ignore.Attribute{Count: 1, Fields: fields(plain, nested)}
	}
	several := func(plain string) ignore.Attribute { return ignore.Attribute{Count: many, Fields: fields(plain, nil)} }
	const (
		diskKeys = "device_name disk_encryption_key_raw disk_encryption_key_rsa disk_encryption_service_account force_attach kms_key_self_link mode source"
		byName   = "a redeploy works by changing the name, and would do nothing; "
	)
	return fields(`allow_stopping_for_update can_ip_forward deletion_policy deletion_protection description desired_status enable_display
		hostname key_revocation_action_type machine_type metadata_startup_script min_cpu_platform project resource_policies tags zone`, ignore.Schema{
		"name":     {Refuse: byName + "use lifecycle.prevent_destroy to forbid one"},
		"all":      {Refuse: byName + "list the attributes, of which the image is held already"},
		"labels":   anyKey,
		"metadata": anyKey,
		"boot_disk": one(diskKeys+" auto_delete guest_os_features interface", ignore.Schema{
			"initialize_params": one(`architecture enable_confidential_compute image provisioned_iops provisioned_throughput replica_zones
				resource_policies size snapshot source_image_encryption_key source_snapshot_encryption_key storage_pool type`,
				ignore.Schema{"labels": anyKey, "resource_manager_tags": anyKey}),
		}),
		"network_interface": {Count: max(nics, 1), Fields: fields(`igmp_query internal_ipv6_prefix_length ipv6_address network network_attachment
			network_ip nic_type queue_count stack_type subnetwork subnetwork_project vlan`, ignore.Schema{
			"access_config":      one("nat_ip network_tier public_ptr_domain_name", nil),
			"alias_ip_range":     several("ip_cidr_range subnetwork_range_name"),
			"ipv6_access_config": one("external_ipv6 external_ipv6_prefix_length name network_tier public_ptr_domain_name", nil),
		})},
		"advanced_machine_features": one(
			"enable_nested_virtualization enable_uefi_networking performance_monitoring_unit threads_per_core turbo_mode visible_core_count", nil),
		"scheduling": one(`automatic_restart availability_domain instance_termination_action local_ssd_recovery_timeout max_run_duration min_node_cpus
			node_affinities on_host_maintenance on_instance_stop_action preemptible provisioning_model termination_time`, nil),
		"attached_disk":                several(diskKeys),
		"confidential_instance_config": one("confidential_instance_type enable_confidential_compute", nil),
		"guest_accelerator":            several("count type"),
		"instance_encryption_key":      one("kms_key_self_link kms_key_service_account", nil),
		"network_performance_config":   one("total_egress_bandwidth_tier", nil),
		"params":                       one("", ignore.Schema{"resource_manager_tags": anyKey}),
		"reservation_affinity":         one("specific_reservation type", nil),
		"scratch_disk":                 several("device_name interface size"),
		"service_account":              one("email scopes", nil),
		"shielded_instance_config":     one("enable_integrity_monitoring enable_secure_boot enable_vtpm", nil),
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
