provider "google" {
  project = "acme-hub"
  region  = "us-east1"
}

# A config cannot express this VPC, so it stays here with its subnetwork.
resource "google_compute_network" "mgmt" {
  name                                      = "mgmt"
  auto_create_subnetworks                   = false
  delete_default_routes_on_create           = true
  network_firewall_policy_enforcement_order = "BEFORE_CLASSIC_FIREWALL"
}

resource "google_compute_subnetwork" "mgmt" {
  name          = "mgmt"
  network       = google_compute_network.mgmt.id
  ip_cidr_range = "10.0.0.0/24"
}
