# A hub with the habits of the vendor's examples: ephemeral public addresses, an unreserved address and a
# global health check on the internal load balancer, and peerings that pass routes both ways.

module "network" {
  source = "./network"
  for_each = {
    untrust = { cidr = "10.1.0.0/24", sources = ["203.0.113.0/24", "35.191.0.0/16", "209.85.152.0/22", "209.85.204.0/22"] }
    trust   = { cidr = "10.2.0.0/24", sources = ["172.16.0.0/12", "35.191.0.0/16", "130.211.0.0/22"] }
    shop    = { cidr = "172.16.0.0/24", sources = ["172.16.0.0/12"] }
  }
  name    = each.key
  cidr    = each.value.cidr
  sources = each.value.sources
}

resource "google_compute_firewall" "admins" {
  name          = "mgmt-admins"
  network       = google_compute_network.mgmt.id
  source_ranges = ["198.51.100.0/24"]
  target_tags   = ["edge"]
  priority      = 900
  allow {
    protocol = "tcp"
    ports    = ["443", "22"]
  }
}

resource "google_compute_route" "internet" {
  name             = "way-out"
  network          = google_compute_network.mgmt.id
  dest_range       = "0.0.0.0/0"
  next_hop_gateway = "default-internet-gateway"
}

resource "google_compute_network_peering" "halves" {
  for_each             = { trust = "shop", shop = "trust" }
  name                 = "to-${each.value}"
  network              = module.network[each.key].vpc
  peer_network         = module.network[each.value].vpc
  export_custom_routes = true
  import_custom_routes = true
  depends_on           = [google_compute_route.inspect]
}

resource "google_service_account" "edge" {
  account_id   = "edge-firewalls"
  display_name = "Edge"
}

resource "google_project_iam_member" "logs" {
  project = "acme-hub"
  role    = "roles/logging.logWriter"
  member  = google_service_account.edge.member
}

module "edge" {
  source   = "FIREWALL_MODULE"
  for_each = { fw-a = "us-east1-b", fw-b = "us-east1-c" }

  name                  = each.key
  zone                  = each.value
  project               = "acme-hub"
  service_account       = google_service_account.edge.email
  tags                  = ["edge"]
  create_instance_group = true
  bootstrap_options     = { type = "dhcp-client", mgmt-interface-swap = "enable" }
  network_interfaces = [
    { subnetwork = module.network["untrust"].subnetwork, create_public_ip = false, public_ip = null },
    { subnetwork = google_compute_subnetwork.mgmt.self_link, create_public_ip = true, public_ip = null },
    { subnetwork = module.network["trust"].subnetwork, create_public_ip = false, public_ip = null },
  ]
}

resource "google_compute_health_check" "inside" {
  name = "inside-tcp"
  tcp_health_check { port = 80 }
}

resource "google_compute_region_health_check" "outside" {
  name = "outside-http"
  http_health_check {
    port         = 80
    request_path = "/php/login.php"
    host         = "localhost"
  }
}

resource "google_compute_region_backend_service" "edge" {
  for_each = {
    inside  = { scheme = "INTERNAL", protocol = "TCP", network = module.network["trust"].vpc, check = google_compute_health_check.inside.id }
    outside = { scheme = "EXTERNAL", protocol = "UNSPECIFIED", network = null, check = google_compute_region_health_check.outside.id }
  }
  name                            = "${each.key}-backends"
  load_balancing_scheme           = each.value.scheme
  protocol                        = each.value.protocol
  network                         = each.value.network
  health_checks                   = [each.value.check]
  connection_draining_timeout_sec = 1

  dynamic "backend" {
    for_each = module.edge
    content {
      group          = backend.value.instance_group_self_link
      balancing_mode = "CONNECTION"
    }
  }
}

resource "google_compute_forwarding_rule" "inside" {
  name                  = "inside"
  load_balancing_scheme = "INTERNAL"
  backend_service       = google_compute_region_backend_service.edge["inside"].id
  subnetwork            = module.network["trust"].subnetwork
  ip_address            = "10.2.0.100"
  all_ports             = true
}

resource "google_compute_address" "outside" {
  name = "front-door"
}

resource "google_compute_forwarding_rule" "outside" {
  name            = "outside"
  backend_service = google_compute_region_backend_service.edge["outside"].id
  ip_address      = google_compute_address.outside.address
  ip_protocol     = "L3_DEFAULT"
  all_ports       = true
}

resource "google_compute_route" "inspect" {
  name         = "inspect-all"
  network      = module.network["trust"].vpc
  dest_range   = "0.0.0.0/0"
  priority     = 100
  next_hop_ilb = google_compute_forwarding_rule.inside.self_link
}
