variable "name" {}
variable "cidr" {}
variable "sources" {}

resource "google_compute_network" "vpc" {
  name                            = var.name
  auto_create_subnetworks         = false
  delete_default_routes_on_create = var.name != "untrust"
}

resource "google_compute_subnetwork" "range" {
  name          = "${var.name}-east"
  network       = google_compute_network.vpc.id
  ip_cidr_range = var.cidr
}

resource "google_compute_firewall" "in" {
  name          = "into-${var.name}"
  network       = google_compute_network.vpc.id
  source_ranges = var.sources
  allow { protocol = "all" }
}

output "vpc" { value = google_compute_network.vpc.self_link }
output "subnetwork" { value = google_compute_subnetwork.range.self_link }
