// Package panos knows what PAN-OS reads from a VM's metadata at its first boot. It knows nothing
// of Terraform or of config files.
package panos

import "slices"

// SSHKeys is the metadata key from which the first administrator's key is taken.
const SSHKeys = "ssh-keys"

// Bucket is the metadata key that names the folder with a firewall's bootstrap files, as BUCKET/FOLDER/.
const Bucket = "vmseries-bootstrap-gce-storagebucket"

// bootKeys is not complete, as PAN-OS and its plugins keep gaining keys. So no other key is refused.
var bootKeys = []string{
	"auth-key", "authcodes", "cgname", "default-gateway", "dgname",
	"dhcp-accept-server-domain", "dhcp-accept-server-hostname", "dhcp-send-client-id", "dhcp-send-hostname",
	"dns-primary", "dns-secondary", "hostname", "ip-address", "ipv6-address", "ipv6-default-gateway",
	"mgmt-interface-swap", "netmask", "op-cmd-dpdk-pkt-io", "op-command-modes", "panorama-server", "panorama-server-2",
	"plugin-op-commands", SSHKeys, "tplname", "type", "vm-auth-key",
	"vm-series-auto-registration-pin-id", "vm-series-auto-registration-pin-value", Bucket,
}

// BootKeys returns the metadata keys that PAN-OS is known to read, in order.
func BootKeys() []string { return slices.Clone(bootKeys) }

// Choices returns the values that PAN-OS understands under a key, or nil if it takes any text.
func Choices(key string) []string {
	switch key {
	case "type":
		return []string{"dhcp-client", "static"}
	case "mgmt-interface-swap":
		return []string{"enable", "disable"}
	case "op-cmd-dpdk-pkt-io":
		return []string{"on", "off"}
	case "dhcp-accept-server-domain", "dhcp-accept-server-hostname", "dhcp-send-client-id", "dhcp-send-hostname":
		return []string{"yes", "no"}
	}
	return nil
}
