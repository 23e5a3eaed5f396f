package effect

import "github.com/standpat/standpat/internal/model/address"

const (
	// The Google provider works these out from labels.
	googleLabels = " labels terraform_labels effective_labels label_fingerprint"

	oneFlowAccess = " permissions uid uname gid gname"
)

var tables = map[string]table{
	address.TypeInstance: classes(map[Class]string{
		// The provider takes the old resource policy off first, which no packet notices.
		Live: `allow_stopping_for_update deletion_policy deletion_protection metadata metadata_fingerprint resource_policies tags tags_fingerprint
			boot_disk.initialize_params.labels network_interface.stack_type` + googleLabels,
		// The first four are under ignore_changes. For the others the provider makes no call.
		Held: `description metadata_startup_script boot_disk.initialize_params.image boot_disk.initialize_params.type
			network_interface.ipv6_access_config.network_tier network_interface.ipv6_access_config.public_ptr_domain_name`,
		// It stops the VM for the first four. It removes an access config or a range before it adds the new one.
		Disruptive: `machine_type min_cpu_platform service_account network_interface.subnetwork
			network_interface.access_config network_interface.alias_ip_range network_interface.ipv6_address can_ip_forward`,
		Rebuilding: `name project zone network_interface.network_ip
			network_interface.ipv6_access_config.external_ipv6 network_interface.ipv6_access_config.external_ipv6_prefix_length`,
	}),
	address.TypeIP: classes(map[Class]string{
		Live:       "deletion_policy" + googleLabels,
		Rebuilding: "name project region address address_type subnetwork ip_version ipv6_endpoint_type",
	}),
	address.TypeInstanceGroup: classes(map[Class]string{
		Live:       "deletion_policy named_port",
		Rebuilding: "name project zone network",
	}),
	address.TypeMembership: classes(map[Class]string{
		Live:       "deletion_policy",
		Rebuilding: "project zone instance instance_group",
	}),

	address.TypeTemplate: classes(map[Class]string{
		Live: "name template" + oneFlowAccess, // a running service has a copy of the body
	}),
	address.TypeService: classes(map[Class]string{
		Live: "name" + oneFlowAccess,
		Held: "template_id extra_template",
	}),

	address.TypeRule: classes(map[Class]string{
		// A rule's content is in its key. The provider's own update only undoes an edit by hand, in one call.
		Rebuilding: `name description action protocol ip_version enabled shared
			source_ip_address source_port destination_ip_address destination_port`,
	}),
	address.TypePolicy: classes(map[Class]string{
		Live: "name description shared rules",
		Held: "audited",
	}),
	address.TypeGroup: classes(map[Class]string{
		Live: "name description shared",
		// Each is one call, after which the agent may filter other ports than the group has.
		Disruptive: "ports ingress_firewall_policy_id egress_firewall_policy_id",
	}),
}
