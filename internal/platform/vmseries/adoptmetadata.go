package vmseries

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/sensitive"
)

const (
	serialPortKey = "serial-port-enable"
	sshKeysKey    = "ssh-keys"
)

// plainBootstrapKeys are the bootstrap options that are known to hold no secret.
var plainBootstrapKeys = strings.Fields(`cgname default-gateway dgname dhcp-accept-server-domain dhcp-accept-server-hostname
	dhcp-send-client-id dhcp-send-hostname dns-primary dns-secondary hostname ip-address ipv6-address ipv6-default-gateway
	mgmt-interface-swap netmask op-cmd-dpdk-pkt-io op-command-modes panorama-server panorama-server-2 plugin-op-commands
	tplname type vm-series-auto-registration-pin-id vmseries-bootstrap-gce-storagebucket`)

// isSecret reports whether a metadata entry is a secret to PAN-OS or to Terraform.
func (f *oldFirewall) isSecret(key string) bool {
	// One sensitive map among those that the module merges marks all of the metadata.
	plain := key == serialPortKey || slices.Contains(plainBootstrapKeys, key)
	return sensitive.BootstrapKey(key) || f.vm.Marks("metadata", key) || f.vm.Marks("metadata") && !plain
}

// sortMetadata hides the secrets in each firewall's metadata, and moves entries to the keys that
// they are usually written under. The VM gets the same metadata either way.
func sortMetadata(a *adopt.Adoption, firewalls []*oldFirewall) {
	values := map[string][]string{} // by key, of all firewalls
	for _, f := range firewalls {
		for key, value := range f.props.Metadata {
			values[key] = append(values[key], value)
		}
	}
	for _, f := range firewalls {
		p, live := &f.props, f.props.Metadata
		hide := func(key, value, attribute string, marked bool) string {
			if value == "" || !marked && !a.MustHide(key, value) && (key == sshKeysKey || !sensitive.Mentioned(value)) {
				return value
			}
			if slices.ContainsFunc(values[key], func(other string) bool { return other != value }) {
				key = f.key + "_" + key
			}
			return a.SecretFor(f.key, key, value, attribute+" of "+f.vm.Address())
		}
		const script = "metadata_startup_script"
		p.MetadataStartupScript = hide("startup_script", p.MetadataStartupScript, script, f.vm.Marks(script))

		p.BootstrapOptions, p.Metadata = map[string]string{}, map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(live)) {
			switch value := hide(key, live[key], fmt.Sprintf("metadata[%q]", key), f.isSecret(key)); {
			case key == serialPortKey && value == "true":
			case key == sshKeysKey && value != "":
				p.SSHKeys = value
			case sensitive.BootstrapKey(key) || slices.Contains(plainBootstrapKeys, key):
				p.BootstrapOptions[key] = value
			default:
				p.Metadata[key] = value
			}
		}
	}
}
