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

	address.TypeNetwork: classes(map[Class]string{
		Live:       "deletion_policy delete_default_routes_on_create enable_ula_internal_ipv6",
		Disruptive: "mtu routing_mode",
		Rebuilding: "name project auto_create_subnetworks",
	}),
	address.TypeSubnetwork: classes(map[Class]string{
		Live:       "deletion_policy ip_cidr_range", // a range that does not contain the old one replaces it
		Disruptive: "stack_type ipv6_access_type secondary_ip_range",
		Rebuilding: "name project region network",
	}),
	address.TypeAllowRule: classes(map[Class]string{
		// One call makes these. The guard works out which packets they let in or shut out.
		Live:       "deletion_policy allow source_ranges destination_ranges target_tags disabled",
		Disruptive: "priority network", // rules that are kept elsewhere may then win
		Rebuilding: "name project direction",
	}),
	address.TypeRoute: classes(map[Class]string{
		Live:       "deletion_policy",
		Rebuilding: "name project network dest_range priority tags next_hop_ilb next_hop_gateway",
	}),
	address.TypePeering: classes(map[Class]string{
		Live:       "deletion_policy",
		Disruptive: "export_custom_routes import_custom_routes",
		Rebuilding: "name network peer_network",
	}),
	address.TypeForwardingRule: classes(map[Class]string{
		Live:       "deletion_policy" + googleLabels,
		Disruptive: "allow_global_access",
		Rebuilding: "name project region load_balancing_scheme backend_service ip_address ip_protocol ports all_ports network subnetwork",
	}),
	address.TypeBackendService: classes(map[Class]string{
		Live:       "deletion_policy connection_draining_timeout_sec",
		Disruptive: "backend health_checks protocol session_affinity connection_tracking_policy",
		Rebuilding: "name project region network load_balancing_scheme",
	}),
	address.TypeHealthCheck: classes(map[Class]string{
		Live:       "deletion_policy",
		Disruptive: "tcp_health_check http_health_check", // for all backends at once
		Rebuilding: "name project region",
	}),
	address.TypeGlobalHealthCheck: classes(map[Class]string{
		Live:       "deletion_policy",
		Disruptive: "tcp_health_check http_health_check",
		Rebuilding: "name project",
	}),
	address.TypeAccount: classes(map[Class]string{
		Live:       "deletion_policy",
		Disruptive: "disabled",
		Rebuilding: "account_id project",
	}),
	address.TypeRole:   classes(map[Class]string{Rebuilding: "project role member"}),
	address.TypeReader: classes(map[Class]string{Rebuilding: "bucket role member"}),
	address.TypeBucket: classes(map[Class]string{
		Live:       "deletion_policy force_destroy uniform_bucket_level_access public_access_prevention" + googleLabels,
		Rebuilding: "name project location",
	}),
	address.TypeFile: classes(map[Class]string{
		Live: "deletion_policy",
		// PAN-OS reads a file at its first boot only. The provider works the others out from the content.
		Held:       "content detect_md5hash md5hash md5hexhash crc32c generation",
		Rebuilding: "bucket name content_type",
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
