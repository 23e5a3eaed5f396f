# One VM with every feature that the simulator knows. Step 2 changes all that can change in place.
variable "step" { type = number }

provider "google" {
  project = "p"
  region  = "us-east1"
  zone    = "us-east1-b"
}

locals {
  first = var.step == 1
}

resource "google_compute_network" "net" {
  name                    = "net"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "front" {
  name             = "front"
  network          = google_compute_network.net.id
  ip_cidr_range    = "10.1.0.0/28"
  stack_type       = "IPV4_IPV6"
  ipv6_access_type = "EXTERNAL"
}

data "google_compute_image" "custom" {
  family = "hardened"
}

data "google_compute_images" "usable" {
  filter = "(family = \"hardened\") AND (deprecated.state != \"OBSOLETE\")"
}

data "google_compute_machine_types" "wanted" {
  zone   = "us-east1-b"
  filter = "name = \"n2-standard-8\""
}

data "google_compute_zones" "up" {
  status = "UP"
}

data "google_compute_subnetwork" "trust" {
  name = "trust"
}

output "found" {
  value = join(" ", concat(
    data.google_compute_images.usable.images[*].name,
    [for type in data.google_compute_machine_types.wanted.machine_types : "${type.name}:${type.guest_cpus}"],
    data.google_compute_zones.up.names,
    [data.google_compute_subnetwork.trust.ip_cidr_range, data.google_compute_subnetwork.trust.secondary_ip_range[0].range_name],
  ))
}

resource "google_compute_address" "private" {
  name         = "private"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.front.id
  labels       = { step = var.step }
}

resource "google_compute_address" "public" {
  name = "public"
}

resource "google_compute_address" "public_ipv6" {
  name               = "public-ipv6"
  ip_version         = "IPV6"
  ipv6_endpoint_type = "VM"
  subnetwork         = google_compute_subnetwork.front.id
}

resource "google_compute_address" "private_ipv6" {
  name         = "private-ipv6"
  address_type = "INTERNAL"
  ip_version   = "IPV6"
  subnetwork   = "back"
}

resource "google_compute_instance" "vm" {
  name                      = "vm"
  machine_type              = local.first ? "n2-standard-4" : "n2-standard-8"
  min_cpu_platform          = local.first ? "Intel Cascade Lake" : "Intel Ice Lake"
  allow_stopping_for_update = true
  deletion_protection       = local.first
  labels                    = { step = var.step }
  metadata                  = { step = var.step }
  tags                      = ["step-${var.step}"]
  resource_policies         = ["projects/p/regions/us-east1/resourcePolicies/step-${var.step}"]

  service_account {
    email  = local.first ? null : "fw@p.iam.gserviceaccount.com"
    scopes = ["cloud-platform"]
  }

  boot_disk {
    initialize_params {
      image = data.google_compute_image.custom.self_link
      type  = "pd-ssd"
    }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.front.id
    network_ip = google_compute_address.private.address
    stack_type = "IPV4_IPV6"
    access_config {
      nat_ip                 = google_compute_address.public.address
      public_ptr_domain_name = "step-${var.step}.example.com."
    }
    ipv6_access_config {
      external_ipv6               = google_compute_address.public_ipv6.address
      external_ipv6_prefix_length = google_compute_address.public_ipv6.prefix_length
      network_tier                = "PREMIUM"
      public_ptr_domain_name      = "v6.example.com."
    }
  }

  network_interface {
    subnetwork   = "back"
    network_ip   = "10.2.0.2"
    stack_type   = "IPV4_IPV6"
    ipv6_address = google_compute_address.private_ipv6.address
    alias_ip_range {
      ip_cidr_range         = local.first ? "10.20.1.0/24" : "10.2.2.0/24"
      subnetwork_range_name = local.first ? "pods" : null
    }
  }

  network_interface {
    subnetwork = "side-${var.step}"
    network_ip = "10.3.${var.step}.2"
  }
}

resource "google_compute_instance_group" "group" {
  name    = "group"
  network = google_compute_network.net.self_link
  named_port {
    name = "https"
    port = local.first ? 443 : 8443
  }
}

resource "google_compute_instance_group_membership" "vm" {
  instance_group = google_compute_instance_group.group.name
  instance       = google_compute_instance.vm.self_link
}

resource "google_compute_region_health_check" "check" {
  name = "check"
  tcp_health_check {
    port = 22
  }
}

resource "google_compute_region_backend_service" "balancer" {
  name          = "balancer"
  timeout_sec   = 10 * var.step
  health_checks = [google_compute_region_health_check.check.id]
  backend {
    group          = google_compute_instance_group.group.self_link
    balancing_mode = "CONNECTION"
  }
}
