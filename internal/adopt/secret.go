package adopt

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/token"
)

// A secret is a Terraform variable that stands for a live value.
type secret struct {
	variable string
	source   string // where the old state has the value

	key, value string
}

var (
	secretWord = regexp.MustCompile(`(?i)passw|passphrase|phash|secret|token|credential|auth[-_]?code|pin[-_]value|` +
		`(auth|api|access|licen[cs]e|shared|encryption)[-_]?key|private[-_ ]key`)
	// These are too short to look for in anything but a name.
	secretAbbreviation = regexp.MustCompile(`(?i)(pass|pwd|psk|(^|[^a-z])pw)($|[^a-z])`)

	// A password in a URL, or a key in PEM.
	credentials = regexp.MustCompile(`://[^/\s:@]*:[^/\s@$][^/\s@]*@|PRIVATE KEY-----`)
	assignment  = regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s,\[\]"']+))`)

	// A switch, such as CONTEXT's TOKEN=YES, a small number, or a placeholder, such as $PASSWORD.
	notASecret = regexp.MustCompile(`^(?i:|yes|no|true|false|\d{1,4}|\$\w+|\$\{[\w.]+\})$`)

	notInName = regexp.MustCompile(`\W+`)
)

// looksSecret reports whether value is a secret by its key, or has one inside it.
func looksSecret(key, value string) bool {
	switch {
	case notASecret.MatchString(value):
		return false
	case secretWord.MatchString(key), secretAbbreviation.MatchString(key), credentials.MatchString(value):
		return true
	}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && looksSecret("", string(decoded)) {
		return true
	}
	_, found := assignedSecret(value)
	return found
}

// assignedSecret finds NAME=SECRET in a script or in OpenNebula's template syntax.
func assignedSecret(text string) (name string, found bool) {
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		if looksSecret(match[1], strings.Join(match[2:], "")) {
			return match[1], true
		}
	}
	return "", false
}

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

// mustHide reports whether value looks like a secret, or repeats one that was found elsewhere.
func (a *Adoption) mustHide(key, value string) bool {
	const tellTale = 6 // a shorter value turns up by chance
	return looksSecret(key, value) ||
		slices.ContainsFunc(a.known, func(s secret) bool { return len(s.value) >= tellTale && strings.Contains(value, s.value) })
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

// isSecret reports whether a metadata entry is a secret to PAN-OS or to Terraform.
func (f *firewall) isSecret(key string) bool {
	// One sensitive map among those that the module merges marks all of the metadata.
	plain := key == serialPortKey || slices.Contains(plainBootstrapKeys, key)
	return token.SecretKey(key) || f.vm.Marks("metadata", key) || f.vm.Marks("metadata") && !plain
}

// sortMetadata hides the secrets in each firewall's metadata, and moves entries to the keys that
// they are usually written under. The VM gets the same metadata either way.
func (a *Adoption) sortMetadata(firewalls []*firewall) {
	values := map[string][]string{} // by key, of all firewalls
	for _, f := range firewalls {
		for key, value := range f.props.Metadata {
			values[key] = append(values[key], value)
		}
	}
	for _, f := range firewalls {
		p, live := &f.props, f.props.Metadata
		hide := func(key, value, attribute string, marked bool) string {
			if value == "" || !marked && !a.mustHide(key, value) && (key == sshKeysKey || !secretWord.MatchString(value)) {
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
