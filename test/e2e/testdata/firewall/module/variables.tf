# The inputs of the vendor's vmseries module, with its types and defaults.

variable "name" { type = string }
variable "zone" { type = string }
variable "network_interfaces" { type = list(any) }

variable "project" { default = null }
variable "service_account" { default = null }
variable "ssh_keys" { default = null }
variable "metadata_startup_script" { default = null }
variable "custom_image" { default = null }
variable "vmseries_image" { default = "vmseries-flex-byol-10210h9" }
variable "machine_type" { default = "n2-standard-4" }
variable "min_cpu_platform" { default = "Intel Cascade Lake" }
variable "disk_type" { default = "pd-standard" }
variable "deletion_protection" { default = false }
variable "create_instance_group" { default = false }
variable "named_ports" { default = [] }
variable "tags" { default = [] }
variable "resource_policies" { default = [] }
variable "dependencies" { default = [] }
variable "labels" { default = {} }

variable "bootstrap_options" {
  type    = map(string)
  default = {}
}

variable "metadata" {
  type    = map(string)
  default = {}
}

variable "scopes" {
  default = [
    "https://www.googleapis.com/auth/cloud.useraccounts.readonly",
    "https://www.googleapis.com/auth/compute.readonly",
    "https://www.googleapis.com/auth/devstorage.read_only",
    "https://www.googleapis.com/auth/logging.write",
    "https://www.googleapis.com/auth/monitoring.write",
  ]
}
