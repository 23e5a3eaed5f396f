package adopt

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/token"
)

// A secret is a Terraform variable that stands for a live value.
type secret struct {
	variable string
	source   string // where the old state has the value

	key, value string
}

var (
	secretWord = regexp.MustCompile(`(?i)passw|passphrase|phash|secret|token|credential|auth[-_]?(key|code)|api[-_]?key|private[-_ ]key|pin[-_]value`)
	notInName  = regexp.MustCompile(`\W+`)
)

// secretFor returns the string that stands for value. Objects that have one value under one key
// share a variable. Its name has no -, so that a shell can set it.
func (a *Adoption) secretFor(owner, key, value, source string) string {
	if i := slices.IndexFunc(a.secrets, func(s secret) bool { return s.key == key && s.value == value }); i >= 0 {
		return token.Secret(a.secrets[i].variable)
	}
	free := func(name string) bool {
		return token.CheckSecretName(name) == nil && !slices.ContainsFunc(a.secrets, func(s secret) bool { return s.variable == name })
	}
	name := strings.ToLower(notInName.ReplaceAllString(key, "_"))
	for n, stem := 1, name; !free(name); n++ {
		name = notInName.ReplaceAllString(owner, "_") + "_" + stem
		if n > 1 {
			name = fmt.Sprintf("secret_%d_%s", n, name)
		}
	}
	a.secrets = append(a.secrets, secret{variable: name, source: source, key: key, value: value})
	return token.Secret(name)
}

// holdsSecret reports whether text contains the value of a secret, as a script may.
func holdsSecret(text string, values []string) bool {
	const tellTale = 6 // a shorter value turns up by chance
	return slices.ContainsFunc(values, func(value string) bool { return len(value) >= tellTale && strings.Contains(text, value) })
}

const (
	serialPortKey = "serial-port-enable"
	sshKeysKey    = "ssh-keys"
)

// plainBootstrapKeys are the bootstrap options that are known to hold no secret.
var plainBootstrapKeys = strings.Fields(`cgname default-gateway dgname dhcp-accept-server-domain dhcp-accept-server-hostname
	dhcp-send-client-id dhcp-send-hostname dns-primary dns-secondary hostname ip-address ipv6-address ipv6-default-gateway
	mgmt-interface-swap netmask op-cmd-dpdk-pkt-io op-command-modes panorama-server panorama-server-2 plugin-op-commands
	tplname type vm-series-auto-registration-pin-id vmseries-bootstrap-gce-storagebucket`)

// isSecret reports whether a metadata entry is a secret by its key or by Terraform's marks.
func (f *firewall) isSecret(key string) bool {
	// One sensitive map among those that the module merges marks all of the metadata.
	plain := key == serialPortKey || slices.Contains(plainBootstrapKeys, key)
	return token.SecretKey(key) || secretWord.MatchString(key) || f.vm.Marks("metadata", key) || f.vm.Marks("metadata") && !plain
}

// sortMetadata hides the secrets in each firewall's metadata, and moves entries to the keys that
// they are usually written under. The VM gets the same metadata either way.
func (a *Adoption) sortMetadata(firewalls []*firewall) {
	var hidden []string
	values := map[string][]string{} // by key, of all firewalls
	for _, f := range firewalls {
		for key, value := range f.props.Metadata {
			if values[key] = append(values[key], value); f.isSecret(key) {
				hidden = append(hidden, value)
			}
		}
	}
	for _, f := range firewalls {
		p, live := &f.props, f.props.Metadata
		hide := func(key, value, attribute string, marked bool) string {
			if value == "" || !marked && !holdsSecret(value, hidden) && (key == sshKeysKey || !secretWord.MatchString(value)) {
				return value
			}
			if slices.ContainsFunc(values[key], func(other string) bool { return other != value }) {
				key = f.key + "_" + key
			}
			return a.secretFor(f.key, key, value, attribute+" of "+f.vm.Address())
		}
		const script = "metadata_startup_script"
		p.MetadataStartupScript = hide("startup_script", p.MetadataStartupScript, script, f.vm.Marks(script))

		p.BootstrapOptions, p.Metadata = map[string]string{}, map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(live)) {
			switch value := hide(key, live[key], fmt.Sprintf("metadata[%q]", key), f.isSecret(key)); {
			case key == serialPortKey && value == "true":
			case key == sshKeysKey && value != "":
				p.SSHKeys = value
			case token.SecretKey(key) || slices.Contains(plainBootstrapKeys, key):
				p.BootstrapOptions[key] = value
			default:
				p.Metadata[key] = value
			}
		}
	}
}
