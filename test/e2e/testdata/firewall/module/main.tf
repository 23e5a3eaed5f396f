# A stand-in for the vendor's vmseries module. It has the same inputs, outputs and resource
# addresses, and the habits that standpat has to work around: no lifecycle block, look-ups that feed
# the image and the region, a VM that may always be stopped, and a group that lists its VM inline.

locals {
  unset = {
    stack_type                  = "IPV4_ONLY"
    alias_ip_ranges             = []
    create_public_ip            = false
    create_public_ipv6          = false
    create_private_ipv6         = true
    private_ip                  = null
    public_ip                   = null
    public_ipv6                 = null
    public_ip_region            = null
    public_ptr_domain_name      = null
    public_ipv6_ptr_domain_name = null
  }
  nics = {
    for i, given in var.network_interfaces : i => merge(local.unset, {
      private_ip_name   = "${var.name}-${i}-private"
      public_ip_name    = "${var.name}-${i}-public"
      private_ipv6_name = "${var.name}-${i}-private-ipv6"
      public_ipv6_name  = "${var.name}-${i}-public-ipv6"
    }, given)
  }
}

data "google_compute_image" "vmseries" {
  count   = var.custom_image == null ? 1 : 0
  project = "paloaltonetworksgcp-public"
  name    = var.vmseries_image
}

data "google_compute_subnetwork" "this" {
  for_each  = local.nics
  self_link = each.value.subnetwork
  project   = var.project
}

resource "null_resource" "dependency_getter" {
  lifecycle {
    precondition {
      condition     = length(var.dependencies) >= 0
      error_message = "This only waits for the dependencies."
    }
  }
}

resource "google_compute_address" "private" {
  for_each     = local.nics
  project      = var.project
  region       = data.google_compute_subnetwork.this[each.key].region
  name         = each.value.private_ip_name
  subnetwork   = each.value.subnetwork
  address      = each.value.private_ip
  address_type = "INTERNAL"
}

resource "google_compute_address" "public" {
  for_each     = { for i, nic in local.nics : i => nic if tobool(nic.create_public_ip) && nic.public_ip == null }
  project      = var.project
  region       = each.value.public_ip_region
  name         = each.value.public_ip_name
  address_type = "EXTERNAL"
}

resource "google_compute_address" "private_ipv6" {
  for_each = {
    for i, nic in local.nics : i => nic
    if nic.stack_type == "IPV4_IPV6" && tobool(nic.create_private_ipv6) && !tobool(nic.create_public_ipv6)
  }
  project      = var.project
  region       = data.google_compute_subnetwork.this[each.key].region
  name         = each.value.private_ipv6_name
  subnetwork   = each.value.subnetwork
  address_type = "INTERNAL"
  ip_version   = "IPV6"
}

resource "google_compute_address" "public_ipv6" {
  for_each           = { for i, nic in local.nics : i => nic if tobool(nic.create_public_ipv6) && nic.public_ipv6 == null }
  project            = var.project
  region             = each.value.public_ip_region
  name               = each.value.public_ipv6_name
  subnetwork         = each.value.subnetwork
  address_type       = "EXTERNAL"
  ip_version         = "IPV6"
  ipv6_endpoint_type = "VM"
}

locals {
  public_ips = merge(
    { for i, nic in local.nics : i => nic.public_ip if nic.public_ip != null },
    { for i, reserved in google_compute_address.public : i => reserved.address },
  )
  public_ranges = merge(
    { for i, nic in local.nics : i => split("/", nic.public_ipv6) if nic.public_ipv6 != null },
    { for i, reserved in google_compute_address.public_ipv6 : i => [reserved.address, reserved.prefix_length] },
  )
}

resource "google_compute_instance" "this" {
  depends_on = [null_resource.dependency_getter]

  project                   = var.project
  zone                      = var.zone
  name                      = var.name
  allow_stopping_for_update = true
  can_ip_forward            = true
  deletion_protection       = var.deletion_protection
  labels                    = var.labels
  machine_type              = var.machine_type
  metadata                  = merge({ serial-port-enable = "true", ssh-keys = var.ssh_keys }, var.bootstrap_options, var.metadata)
  metadata_startup_script   = var.metadata_startup_script
  min_cpu_platform          = var.min_cpu_platform
  resource_policies         = var.resource_policies
  tags                      = var.tags

  boot_disk {
    initialize_params {
      type  = var.disk_type
      image = var.custom_image != null ? var.custom_image : one(data.google_compute_image.vmseries[*].self_link)
    }
  }

  service_account {
    scopes = var.scopes
    email  = var.service_account
  }

  dynamic "network_interface" {
    for_each = [for i in range(length(var.network_interfaces)) : local.nics[i]]
    iterator = nic
    content {
      subnetwork   = nic.value.subnetwork
      stack_type   = nic.value.stack_type
      network_ip   = google_compute_address.private[nic.key].address
      ipv6_address = one([for i, reserved in google_compute_address.private_ipv6 : reserved.address if i == tostring(nic.key)])

      dynamic "access_config" {
        for_each = [for i, ip in local.public_ips : ip if i == tostring(nic.key)]
        content {
          # As in the vendor's module, a public_ip that is null wins over the reservation, and gives an ephemeral address.
          nat_ip                 = try(var.network_interfaces[nic.key].public_ip, access_config.value)
          public_ptr_domain_name = nic.value.public_ptr_domain_name
        }
      }

      dynamic "ipv6_access_config" {
        for_each = [for i, parts in local.public_ranges : parts if i == tostring(nic.key)]
        content {
          network_tier                = "PREMIUM"
          external_ipv6               = ipv6_access_config.value[0]
          external_ipv6_prefix_length = ipv6_access_config.value[1]
          public_ptr_domain_name      = nic.value.public_ipv6_ptr_domain_name
        }
      }

      dynamic "alias_ip_range" {
        for_each = nic.value.alias_ip_ranges
        content {
          ip_cidr_range         = alias_ip_range.value.ip_cidr_range
          subnetwork_range_name = lookup(alias_ip_range.value, "subnetwork_range_name", null)
        }
      }
    }
  }
}

resource "google_compute_instance_group" "this" {
  count     = var.create_instance_group ? 1 : 0
  project   = var.project
  zone      = var.zone
  name      = "${var.name}-${var.zone}"
  instances = [google_compute_instance.this.self_link]

  dynamic "named_port" {
    for_each = var.named_ports
    iterator = each_port
    content {
      name = each_port.value.name
      port = each_port.value.port
    }
  }
}
