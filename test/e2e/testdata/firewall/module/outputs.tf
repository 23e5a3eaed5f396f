locals {
  live = google_compute_instance.this.network_interface
}

output "instance" { value = google_compute_instance.this }
output "self_link" { value = google_compute_instance.this.self_link }
output "instance_group" { value = one(google_compute_instance_group.this) }
output "instance_group_self_link" { value = one(google_compute_instance_group.this[*].self_link) }
output "private_ips" { value = { for i, nic in local.live : i => nic.network_ip } }
output "ipv6_private_ips" { value = { for i, nic in local.live : i => nic.ipv6_address } }
output "public_ips" { value = local.public_ips }
output "ipv6_public_ips" { value = { for i, parts in local.public_ranges : i => join("/", parts) } }
