package sensitive

import "testing"

func TestSecretsAreHiddenAndLittleElse(t *testing.T) {
	for _, c := range []struct {
		key, value     string
		secret, hidden bool
	}{
		{"vm-auth-key", "123456789", true, true},
		{"authcodes", "D1234567", true, true},
		{"vm-series-auto-registration-pin-value", "0f3a9c", true, true},
		{"ipsec-psk", "hunter2", true, true},
		{"admin-phash", "$1$ab$cd", true, true},
		{"DBPASS", "hunter2", true, true},
		{"feed", "https://bob:hunter2@feeds.example/list", true, true},
		{"", "-----BEGIN EC PRIVATE KEY-----", true, true},
		{"", "hostname=fw\nipsec-psk=hunter2", true, true},
		{"", "UFNLPWh1bnRlcjI=", true, true}, // PSK=hunter2

		// Refusal IDs rest on these being hidden.
		{"metadata_startup_script", "echo hello", false, true},
		{"user_inputs_values", "", false, true},
		{"TOKEN", "YES", false, true},
		{"", `{"api_key": 1}`, false, true},
		{"", `{"vpn": {"psk": "hunter2"}}`, false, true},

		// And on these being shown.
		{"psk-enabled", "true", false, false},
		{"", "use_psk: no", false, false},
		{"dns-bypass", "10.0.0.1", false, false},
		{"instance_encryption_key", "", false, false},
		{"disk_encryption_key_sha256", "c2hh", false, false},
		{"ssh-keys", "admin:ssh-ed25519 AAAA admin@host", false, false},
		{"feed", "https://feeds.example:8443/list", false, false},
	} {
		if secret, hidden := Secret(c.key, c.value), Hidden(c.key, c.value); secret != c.secret || hidden != c.hidden {
			t.Errorf("%q under %q: secret %t and hidden %t, want %t and %t", c.value, c.key, secret, hidden, c.secret, c.hidden)
		}
		if BootstrapKey(c.key) && !c.secret {
			t.Errorf("%q is a bootstrap secret that the general list lacks", c.key)
		}
	}
}
